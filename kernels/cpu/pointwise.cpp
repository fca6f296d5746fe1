#include "kernels/cpu/pointwise.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "engine/core/errors.hpp"
#include "kernels/cpu/tasks.hpp"

namespace tomodesk::cpu {
namespace {

constexpr Index elementsPerTask = Index{1} << 15;

template <class Operation>
struct Reducer {
    static constexpr double start = Operation::reduction == Reduction::maximum ? -INFINITY : 0;

    double operator()(double a, double b) const {
        return Operation::reduction == Reduction::maximum ? greater(a, b) : a + b;
    }
};

/// Over `count` elements that follow each other in memory, from the start of a row.
template <class Operation>
double applyToRun(Operation operation, const Block* blocks, Index plane, Index row, Index count) {
    constexpr int arrays = Operation::arrays, lanes = 4;
    constexpr Reducer<Operation> combine;
    float* values[arrays];
    for (int a = 0; a < arrays; ++a) values[a] = blocks[a].row(plane, row);

    const auto applyAt = [&](Index i) {
        std::conditional_t<Operation::usesNeighbours, PlacedCell<arrays>, Cell<arrays>> cell;
        if constexpr (Operation::usesNeighbours)
            cell.blocks = blocks, cell.at[0] = i, cell.at[1] = row, cell.at[2] = plane;
#pragma GCC unroll 16
        for (int a = 0; a < arrays; ++a) cell[a] = values[a][i];
        const double number = operation(cell);
#pragma GCC unroll 16
        for (int a = 0; a < Operation::outputs; ++a) values[a][i] = cell[a];
        return number;
    };

    if constexpr (Operation::reduction == Reduction::none) {
#pragma omp simd
        for (Index i = 0; i < count; ++i) applyAt(i);
        return 0;
    } else {
        double partial[lanes];
        std::fill_n(partial, lanes, combine.start);
        Index i = 0;
        for (; i + lanes <= count; i += lanes) {
#pragma omp simd
            for (int lane = 0; lane < lanes; ++lane) partial[lane] = combine(partial[lane], applyAt(i + lane));
        }
        for (; i < count; ++i) partial[0] = combine(partial[0], applyAt(i));
        return std::accumulate(partial, partial + lanes, combine.start, combine);
    }
}

template <class Operation>
double applyOperation(const Operation& operation, std::span<const Block> blocks, Range planes) {
    require(std::ssize(blocks) == Operation::arrays, "an operation gets as many arrays as it takes");
    const Shape shape = blocks[0].shape;
    if (planes.empty() || shape.planeSize() == 0) return 0;

    constexpr Reducer<Operation> combine;
    const Index lines = planes.size() * shape.rows, linesPerTask = ceilDiv(elementsPerTask, shape.columns);
    std::vector<double> results(ceilDiv(lines, linesPerTask), combine.start);
    forEachTask(std::ssize(results), [&](Index task) {
        const Index end = lesser(lines, (task + 1) * linesPerTask);
        double result = combine.start;
        for (Index line = task * linesPerTask; line < end;) {
            const Index plane = planes.begin + line / shape.rows, row = line % shape.rows;
            const Index rows = Operation::usesNeighbours ? 1 : lesser(shape.rows - row, end - line);
            result = combine(result, applyToRun(operation, blocks.data(), plane, row, rows * shape.columns));
            line += rows;
        }
        results[task] = result;
    });
    return std::accumulate(results.begin(), results.end(), combine.start, combine);
}

}  // namespace

double apply(const Pointwise& operation, std::span<const Block> blocks, Range planes) {
    return std::visit([&](const auto& chosen) { return applyOperation(chosen, blocks, planes); }, operation);
}

}  // namespace tomodesk::cpu
