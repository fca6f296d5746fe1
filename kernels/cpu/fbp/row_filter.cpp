#include <oneapi/tbb/enumerable_thread_specific.h>

#include <algorithm>

#include "kernels/cpu/fbp/fbp.hpp"
#include "kernels/cpu/projector/upright_row.hpp"
#include "kernels/cpu/tasks.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/fbp/row_filter.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/convolution-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tomodesk::cpu::HWY_NAMESPACE {
namespace {

/// Transposes lanes x lanes floats.
HWY_INLINE void transposeSquare(const float* from, Index fromPitch, float* to, Index toPitch) {
    std::array<Floats, lanes> square;
    HWY_UNROLL(16)
    for (int k = 0; k < lanes; ++k) square[k] = load(from + k * fromPitch);
    HWY_UNROLL(4)
    for (int round = 1; round < lanes; round *= 2) {
        const auto before = square;
        HWY_UNROLL(8)
        for (int k = 0; k < lanes / 2; ++k) {
            square[2 * k] = hn::InterleaveWholeLower(floats, before[k], before[k + lanes / 2]);
            square[2 * k + 1] = hn::InterleaveWholeUpper(floats, before[k], before[k + lanes / 2]);
        }
    }
    HWY_UNROLL(16)
    for (int k = 0; k < lanes; ++k) store(square[k], to + k * toPitch);
}

/// One thread's filter. A line is a row of a view, counted through the whole stack.
class RowFilter {
public:
    RowFilter(const FilterTask& task, const ConvolutionPlan& plan, const Block& measured)
        : task_(task),
          plan_(plan),
          measured_(measured),
          columns_(static_cast<int>(task.layout.upright.columns)),
          pitch_(paddedPitch(columns_)),
          weighted_(Scratch::zeros(lanes * pitch_)),
          padded_(roundUp(task.layout.fftLength, lanes) * convolvedLines) {
        for (int position = columns_; position < task.layout.fftLength; ++position)
            padding_.push_back(paddedColumn(task.layout, position));
    }

    /// At most convolvedLines.
    void filter(Range lines, const FilteredStack& stack) {
        gather(lines);
        pad();
        // Memory is idle during the transforms, so it fetches where these lines go and what the next ones come from.
        const Index rows = stack.shape().rows, pitch = stack.pitch();
        const Index next = lesser(lines.end, stack.shape().planes * rows - 1);
        const float* target = stack.column(lines.begin / rows, 0) + lines.begin % rows;
        const float* source = measured_.row(next / rows, lesser(next % rows, measured_.shape.rows - 1));
        convolve(plan_, padded_.data(), [&](Range positions) HWY_ATTR {
            prefetch(source + positions.begin * lanes, positions.size() * lanes);
            for (Index column = positions.begin / 2; column < lesser<Index>(positions.end / 2, columns_); ++column)
                prefetch(target + column * pitch, convolvedLines);
        });
        scatter(lines, stack);
    }

private:
    float* at(Index position) const { return padded_.data() + position * convolvedLines; }

    HWY_NOINLINE void weigh(Index line, float* values) const {
        const FilterLayout& layout = task_.layout;
        const Index index = line / layout.upright.rows;
        const int row = static_cast<int>(line % layout.upright.rows), columns = columns_;
        const FilterView view = task_.views[index];
        cpu::readUprightRow(layout, view, measured_.row(index, 0), measured_.shape, row, values);

        const float* weights = task_.columnWeights.data() + index * task_.columnWeightStride();
#pragma omp simd simdlen(lanes)
        for (int column = 0; column < columns; ++column)
            values[column] *= view.weight * weights[column] * cosineWeight(view, column, row);
    }

    HWY_NOINLINE void gather(Range lines) const {
        for (int first = 0; first < convolvedLines; first += lanes) {
            for (int k = 0; k < lanes; ++k) {
                float* values = weighted_.data() + k * pitch_;
                if (first + k < lines.size())
                    weigh(lines.begin + first + k, values);
                else
                    std::fill_n(values, columns_, 0.f);
            }
            for (int column = 0; column < columns_; column += lanes)
                transposeSquare(weighted_.data() + column, pitch_, at(column) + first, convolvedLines);
        }
    }

    HWY_NOINLINE void pad() const {
        float* to = at(columns_);
        for (const auto [column, share] : padding_)
            for (int first = 0; first < convolvedLines; first += lanes, to += lanes)
                store(share == 0 ? splat(0.f) : load(at(column) + first) * splat(share), to);
    }

    HWY_NOINLINE void scatter(Range lines, const FilteredStack& stack) const {
        const Index rows = stack.shape().rows, pitch = stack.pitch();
        for (Index line = lines.begin; line < lines.end;) {
            const Index row = line % rows, count = lesser(rows - row, lines.end - line);
            const Index zeros = row + count == rows ? pitch - rows : 0;
            const float* from = at(0) + (line - lines.begin);
            float* to = stack.column(line / rows, 0) + row;
            for (int column = 0, columns = columns_; column < columns; ++column, from += convolvedLines, to += pitch) {
                Index k = 0;
                for (; k + lanes <= count; k += lanes) store(load(from + k), to + k);
                if (k < count) hn::StoreN(load(from + k), floats, to + k, count - k);
                for (k = 0; k < zeros; k += lanes) hn::StoreN(splat(0.f), floats, to + count + k, zeros - k);
            }
            line += count;
        }
    }

    const FilterTask& task_;
    const ConvolutionPlan& plan_;
    Block measured_;
    int columns_;
    Index pitch_;
    Scratch weighted_, padded_;
    std::vector<PaddedColumn> padding_;
};

void filterInto(const FilterTask& task, const Block& measured, const FilteredStack& stack, Progress& progress) {
    const ConvolutionPlan plan(task.layout.fftLength, task.response);
    tbb::enumerable_thread_specific<RowFilter> filters([&] { return RowFilter(task, plan, measured); });
    forEachPart(stack.shape().planes * stack.shape().rows, 64, progress, [&](Range lines) {
        for (const Range group : lines.split(convolvedLines)) filters.local().filter(group, stack);
    });
}

}  // namespace
}  // namespace tomodesk::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tomodesk::cpu {

HWY_EXPORT(filterInto);

FilteredStack filterRows(const FilterTask& task, const Block& measured, Progress& progress) {
    FilteredStack stack(task.layout.upright);
    HWY_DYNAMIC_DISPATCH(filterInto)(task, measured, stack, progress);
    return stack;
}

}  // namespace tomodesk::cpu
#endif
