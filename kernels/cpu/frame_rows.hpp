#pragma once

#include <algorithm>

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

// The compiler can't vectorise the pixels of the next two steps, which hold a loop or a branch.

[[gnu::always_inline]] inline void makeRow(const AverageRows& step, const FrameOperands& operands, Index view,
                                           int row) {
    const AverageRows::Window rows = step.window(row, operands.from.shape.rows);
    const Index columns = operands.to.shape.columns;
    float* to = operands.to.row(view, row);
    std::fill_n(to, columns, 0.f);
    for (int line = rows.begin; line < rows.end; ++line) {
        const float* from = operands.from.row(view, line);
        const float weight = rows.weight(line);
#pragma GCC ivdep
        for (Index column = 0; column < columns; ++column) to[column] += weight * from[column];
    }
}

[[gnu::always_inline]] inline void makeRow(const ContinueRows& step, const FrameOperands& operands, Index view,
                                           int row) {
    const int begin = step.before, end = begin + static_cast<int>(operands.from.shape.columns);
    const int columns = static_cast<int>(operands.to.shape.columns);
    float* to = operands.to.row(view, row);
    std::copy_n(operands.from.row(view, row), end - begin, to + begin);
    const auto left = step.beyond(begin, to[begin]), right = step.beyond(end - 1, to[end - 1]);
#pragma omp simd
    for (int column = 0; column < begin; ++column) to[column] = left(column);
#pragma omp simd
    for (int column = end; column < columns; ++column) to[column] = right(column);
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
