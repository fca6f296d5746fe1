#pragma once

#include "kernels/cpu/tasks.hpp"
#include "kernels/shared/frame_steps.hpp"

namespace tomodesk::cpu {

/// Makes one row of `to`, in a loop that the compiler vectorises for the caller's instruction set.
template <class Step>
[[gnu::always_inline]] inline void makeRow(const Step& step, const FrameOperands& operands, Index view, int row) {
    const auto pixel = step.row(operands, view, row);
    float* to = operands.to.row(view, row);
    const int columns = static_cast<int>(operands.to.shape.columns);
    const int begin = lesser(step.margin(operands.views[view]), columns), end = greater(begin, columns - begin);
    for (int column = 0; column < begin; ++column) storePixel<Step>(pixel(column, true), to + column);
#pragma GCC ivdep
    for (int column = begin; column < end; ++column) storePixel<Step>(pixel(column, false), to + column);
    for (int column = end; column < columns; ++column) storePixel<Step>(pixel(column, true), to + column);
}

/// Calls work(view, rows) for pieces that cover `shape`, on all threads.
template <class Work>
void forEachBand(Shape shape, Index pixelsEach, Work work) {
    const Index rows = ceilDiv(pixelsEach, shape.columns), bands = ceilDiv(shape.rows, rows);
    forEachTask(shape.planes * bands, [&](Index task) {
        const Index first = task % bands * rows;
        work(task / bands, Range{first, lesser(first + rows, shape.rows)});
    });
}

}  // namespace tomodesk::cpu
