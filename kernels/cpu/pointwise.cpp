#include "kernels/cpu/pointwise.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "kernels/base/errors.hpp"
#include "kernels/cpu/tasks.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/pointwise.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tomodesk::cpu::HWY_NAMESPACE {
namespace {

template <class Operation>
constexpr double neutral = Operation::reduction == Reduction::maximum ? -INFINITY : 0;

template <class Operation>
HWY_INLINE double combined(double a, double b) {
    return Operation::reduction == Reduction::maximum ? greater(a, b) : a + b;
}

/// Elements that follow each other in memory, from the start of a row.
struct Run {
    const Block* blocks;
    Index plane, row;
};

template <bool InsideRow, class Operation>
HWY_INLINE double applyAt(const Operation& operation, Run run, float* const* values, Index i) {
    std::conditional_t<Operation::usesNeighbours, PlacedCell<Operation::arrays>, Cell<Operation::arrays>> cell;
    if constexpr (Operation::usesNeighbours) {
        cell.blocks = run.blocks;
        cell.at[0] = i;
        cell.at[1] = run.row;
        cell.at[2] = run.plane;
        cell.insideRow = InsideRow;
    }
#pragma GCC unroll 16
    for (int a = 0; a < Operation::arrays; ++a) cell[a] = values[a][i];
    const double number = operation(cell);
#pragma GCC unroll 16
    for (int a = 0; a < Operation::outputs; ++a) values[a][i] = cell[a];
    return number;
}

template <class Operation>
HWY_INLINE double applyToRun(const Operation operation, Run run, Index count) {
    constexpr int lanes = 8;
    // A copy, which the compiler knows that no store changes.
    Block blocks[Operation::arrays];
    float* values[Operation::arrays];
    for (int a = 0; a < Operation::arrays; ++a) {
        blocks[a] = run.blocks[a];
        values[a] = blocks[a].row(run.plane, run.row);
    }
    run.blocks = blocks;

    double total = neutral<Operation>;
    Index i = 0;
    if constexpr (Operation::usesNeighbours) {
        total = applyAt<false>(operation, run, values, i++);
        if (count > 1) total = combined<Operation>(total, applyAt<false>(operation, run, values, --count));
    }
    if constexpr (Operation::reduction == Reduction::none) {
#pragma GCC ivdep
        for (; i < count; ++i) applyAt<true>(operation, run, values, i);
    } else {
        double partial[lanes];
        std::fill_n(partial, lanes, neutral<Operation>);
        for (; i + lanes <= count; i += lanes) {
#pragma omp simd
            for (int lane = 0; lane < lanes; ++lane)
                partial[lane] = combined<Operation>(partial[lane], applyAt<true>(operation, run, values, i + lane));
        }
        for (; i < count; ++i) total = combined<Operation>(total, applyAt<true>(operation, run, values, i));
        for (const double each : partial) total = combined<Operation>(total, each);
    }
    return total;
}

/// Link by link, so that the loops run along the row.
HWY_INLINE double applyToRun(const AddRampFiltered filter, Run run, Index count) {
    constexpr Index piece = 512;
    float* sums = run.blocks[0].row(run.plane, run.row);
    const float* values = run.blocks[1].row(run.plane, run.row);
    const float* weights = run.blocks[2].row(run.plane, run.row);
    for (Index first = 0; first < count; first += piece) {
        const Index end = lesser(first + piece, count);
        float sum[piece];
        for (Index i = first; i < end; ++i) sum[i - first] = filter.own(values[i], weights[i]);
        for (int link = 0; link < filter.links; ++link)
            for (const Index step : {-filter.strides[link], filter.strides[link]})
                for (Index i = greater(first, -step), last = lesser(end, count - step); i < last; ++i)
                    sum[i - first] += filter.linked(link, values[i], weights[i], values[i + step], weights[i + step]);
        for (Index i = first; i < end; ++i) sums[i] += filter.factor * sum[i - first];
    }
    return 0;
}

/// Runs `operation` if it is the alternative `Kind` or a later one. std::visit would leave this instruction set.
template <std::size_t Kind>
HWY_NOINLINE HWY_FLATTEN double applyFrom(const Pointwise& operation, const Block* blocks, Range lines) {
    using Operation = std::variant_alternative_t<Kind, Pointwise>;
    const Operation* chosen = std::get_if<Kind>(&operation);
    if constexpr (Kind + 1 < std::variant_size_v<Pointwise>)
        if (chosen == nullptr) return applyFrom<Kind + 1>(operation, blocks, lines);
    const Shape shape = blocks[0].shape;
    double total = neutral<Operation>;
    for (Index line = lines.begin; chosen != nullptr && line < lines.end;) {
        const Run run{blocks, line / shape.rows, line % shape.rows};
        const Index rows = Operation::usesNeighbours ? 1 : lesser(shape.rows - run.row, lines.end - line);
        total = combined<Operation>(total, applyToRun(*chosen, run, rows * shape.columns));
        line += rows;
    }
    return total;
}

/// A line is a row, counted through all planes.
double applyToLines(const Pointwise& operation, const Block* blocks, Range lines) {
    return applyFrom<0>(operation, blocks, lines);
}

}  // namespace
}  // namespace tomodesk::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tomodesk::cpu {

HWY_EXPORT(applyToLines);

double apply(const Pointwise& operation, std::span<const Block> blocks, Range planes) {
    constexpr Index elementsPerTask = Index{1} << 15;
    const auto [arrays, reduction] =
        std::visit([]<class Op>(const Op&) { return std::pair(Op::arrays, Op::reduction); }, operation);
    require(std::ssize(blocks) == arrays, "an operation gets as many arrays as it takes");
    const Shape shape = blocks[0].shape;
    if (planes.empty() || shape.planeSize() == 0) return 0;

    const Range lines{planes.begin * shape.rows, planes.end * shape.rows};
    const Index linesPerTask = ceilDiv(elementsPerTask, shape.columns);
    std::vector<double> results(ceilDiv(lines.size(), linesPerTask));
    forEachTask(std::ssize(results), [&](Index task) {
        const Range own = Range{0, linesPerTask}.shifted(lines.begin + task * linesPerTask).within(lines);
        results[task] = HWY_DYNAMIC_DISPATCH(applyToLines)(operation, blocks.data(), own);
    });
    return reduction == Reduction::maximum ? std::ranges::max(results)
                                           : std::accumulate(results.begin(), results.end(), 0.0);
}

}  // namespace tomodesk::cpu
#endif
