#include <complex>
#include <unsupported/Eigen/FFT>

#include "kernels/cpu/fbp.hpp"
#include "kernels/cpu/tasks.hpp"

namespace tomodesk::cpu {

Array filterRows(const FilterTask& task, const Block& measured, Progress& progress) {
    const FilterLayout& layout = task.layout;
    const Shape shape = layout.upright;
    const int length = layout.fftLength;
    Array filtered = Array::allocate(shape);
    const Block out = filtered.block();
    forEachPart(shape.planes * shape.rows, 64, progress, [&](Range lines) {
        Eigen::FFT<float> fft;
        std::vector<std::complex<float>> padded(length), spectrum(length);
        const auto value = [&](Index line, int position) {
            const Index view = line / shape.rows;
            return paddedValue(layout, task.views[view], task.columnWeights.data() + view * task.columnWeightStride(),
                               measured.row(view, 0), measured.shape, position, static_cast<int>(line % shape.rows));
        };
        for (Index line = lines.begin; line < lines.end; line += 2) {
            const Index second = lesser(line + 1, lines.end - 1);
            for (int i = 0; i < length; ++i) padded[i] = {value(line, i), value(second, i)};
            fft.fwd(spectrum.data(), padded.data(), length);
            for (int i = 0; i < length; ++i) spectrum[i] *= task.response[lesser(i, length - i)];
            fft.inv(padded.data(), spectrum.data(), length);
            for (Index i = 0; i < shape.columns; ++i)
                out.row(0, second)[i] = padded[i].imag(), out.row(0, line)[i] = padded[i].real();
        }
    });
    return filtered;
}

void backprojectFiltered(const Block& filtered, std::span<const ViewMap> maps, const Block& volume,
                         Progress& progress) {
    const Shape size = volume.shape, detector = filtered.shape;
    forEachTask(size.planes * size.rows, progress, [&](Index line) {
        const Index z = line / size.rows, y = line % size.rows;
        for (Index view = 0; view < std::ssize(maps); ++view) {
            const auto at = [&](Index c, Index r) {
                return c < 0 || r < 0 || c >= detector.columns || r >= detector.rows ? 0 : filtered.row(view, r)[c];
            };
            for (Index x = 0; x < size.columns; ++x) {
                const auto [column, row, weight] = footprint(maps[view], Vector3<Index>{x, y, z}.as<float>());
                if (!(column > -1 && row > -1 && column < detector.columns && row < detector.rows)) continue;
                const Index c = static_cast<Index>(column + 1) - 1, r = static_cast<Index>(row + 1) - 1;
                const float f = column - c, g = row - r;
                volume.row(z, y)[x] += weight * ((1 - g) * ((1 - f) * at(c, r) + f * at(c + 1, r)) +
                                                 g * ((1 - f) * at(c, r + 1) + f * at(c + 1, r + 1)));
            }
        }
    });
}

}  // namespace tomodesk::cpu
