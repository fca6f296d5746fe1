#include <oneapi/tbb/enumerable_thread_specific.h>

#include <algorithm>
#include <complex>
#include <cstring>
#include <unsupported/Eigen/FFT>

#include "kernels/cpu/fbp.hpp"
#include "kernels/cpu/quad.hpp"
#include "kernels/cpu/tasks.hpp"
#include "kernels/cpu/upright_row.hpp"

namespace tomodesk::cpu {
namespace {

/// The response is real and even, so the real and the imaginary part of each lane filter a row of their own.
using Octet = std::complex<Quad>;
constexpr Index linesPerTransform = 8;

/// One thread's filter. A line is a row of a view, counted through the whole stack.
class RowFilter {
public:
    RowFilter(const FilterTask& task, const Block& measured)
        : task_(task),
          measured_(measured),
          columns_(static_cast<int>(task.layout.upright.columns)),
          length_(task.layout.fftLength),
          weighted_(linesPerTransform * columns_),
          padded_(length_),
          spectrum_(length_) {
        for (int position = columns_; position < length_; ++position)
            padding_.push_back(paddedColumn(task.layout, position));
    }

    void filter(Range lines, const FilteredStack& stack) {
        for (Index k = 0; k < lines.size(); ++k) weigh(lines.begin + k, &weighted_[k * columns_]);
        std::fill(weighted_.begin() + lines.size() * columns_, weighted_.end(), 0.f);
        transpose(weighted_.data(), columns_, linesPerTransform, columns_, floatsAt(0), linesPerTransform,
                  Write::replace);
        for (int i = columns_; i < length_; ++i) {
            const auto [column, share] = padding_[i - columns_];
            padded_[i] = share == 0 ? Octet{} : padded_[column] * Quad(share);
        }

        // A second forward transform is the inverse, mirrored. One plan then serves both.
        fft_.fwd(spectrum_.data(), padded_.data(), length_);
        const float scale = 1 / static_cast<float>(length_);
        for (int i = 0; i < length_; ++i) spectrum_[i] *= Quad(scale * task_.response[lesser(i, length_ - i)]);
        fft_.fwd(padded_.data(), spectrum_.data(), length_);
        store(lines, stack);
    }

private:
    float* floatsAt(Index position) { return reinterpret_cast<float*>(&padded_[position]); }

    void weigh(Index line, float* values) const {
        const FilterLayout& layout = task_.layout;
        const Index index = line / layout.upright.rows;
        const int row = static_cast<int>(line % layout.upright.rows), columns = columns_;
        const FilterView view = task_.views[index];
        readUprightRow(layout, view, measured_.row(index, 0), measured_.shape, row, values);

        const float* weights = task_.columnWeights.data() + index * task_.columnWeightStride();
#pragma omp simd
        for (int column = 0; column < columns; ++column)
            values[column] *= view.weight * weights[column] * cosineWeight(view, column, row);
    }

    void store(Range lines, const FilteredStack& stack) {
        const Index rows = stack.shape().rows, pitch = stack.pitch();
        for (Index line = lines.begin; line < lines.end;) {
            const Index row = line % rows, count = lesser(rows - row, lines.end - line);
            const bool endsColumns = stack.zeroEnded() && row + count == rows;
            float* to = stack.column(line / rows, 0) + row;
            for (int column = 0; column < columns_; ++column, to += pitch) {
                const float* from = floatsAt(column == 0 ? 0 : length_ - column) + (line - lines.begin);
                if (count == linesPerTransform)
                    std::memcpy(to, from, sizeof(Octet));
                else
                    for (Index k = 0; k < count; ++k) to[k] = from[k];
                if (endsColumns) to[count] = 0;
            }
            line += count;
        }
    }

    const FilterTask& task_;
    Block measured_;
    int columns_, length_;
    std::vector<PaddedColumn> padding_;
    std::vector<float> weighted_;
    std::vector<Octet> padded_, spectrum_;
    Eigen::FFT<Quad> fft_;
};

}  // namespace

FilteredStack filterRows(const FilterTask& task, const Block& measured, Progress& progress) {
    const Shape shape = task.layout.upright;
    FilteredStack stack(shape);
    tbb::enumerable_thread_specific<RowFilter> filters([&] { return RowFilter(task, measured); });
    forEachPart(shape.planes * shape.rows, 8 * linesPerTransform, progress, [&](Range lines) {
        for (const Range group : lines.split(linesPerTransform)) filters.local().filter(group, stack);
    });
    return stack;
}

}  // namespace tomodesk::cpu
