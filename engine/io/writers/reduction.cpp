#include "engine/io/writers/reduction.hpp"

#include <algorithm>
#include <numbers>

#include "engine/core/in_order.hpp"
#include "engine/core/read_only_storage.hpp"

namespace tomodesk {
namespace {

constexpr Index bandFloats = Index{1} << 18;

/// Calls work(plane, rows) for bands of `bandRows`.
void forEachBand(Shape shape, Index bandRows, Progress& progress, const std::function<void(Index, Range)>& work) {
    const std::vector<Range> bands = Range{0, shape.rows}.split(bandRows);
    const Index count = std::ssize(bands);
    forEachInOrder(shape.planes * count, progress, [&](Index item) { work(item / count, bands[item % count]); });
}

/// The one or two indices below `count` that make up each of `coarse`.
Range finer(Range coarse, Index count) {
    return {2 * coarse.begin, std::min(2 * coarse.end, count)};
}

void addPairs(const float* __restrict fine, Index count, float weight, float* __restrict coarse) {
    for (Index i = 0; i < count / 2; ++i) coarse[i] += weight / 2 * (fine[2 * i] + fine[2 * i + 1]);
    if (count % 2 != 0) coarse[count / 2] += weight * fine[count - 1];
}

std::vector<float> scatteredValues(const Array& values, Progress& progress) {
    constexpr Index mostValues = Index{1} << 22, fewestLines = Index{1} << 15;
    const Shape shape = values.shape();
    const Index allLines = shape.planes * shape.rows;
    const Index lines = std::min(allLines, std::max(fewestLines, mostValues / shape.columns));
    const Index each = std::min(shape.columns, mostValues / lines);
    std::vector<float> taken(lines * each);
    const std::vector<Range> batches = Range{0, lines}.split(ceilDiv(bandFloats, shape.columns));
    forEachInOrder(std::ssize(batches), progress, [&](Index batch) {
        std::vector<float> row(shape.columns);
        for (Index i = batches[batch].begin; i < batches[batch].end; ++i) {
            // Jittered, since even steps could meet the same row of every plane, and the same columns.
            const auto pick = [](Index part, Index parts, Index count, double jitter) {
                const Index first = part * count / parts, end = (part + 1) * count / parts;
                return first + static_cast<Index>(jitter * (end - first));
            };
            const Index line = pick(i, lines, allLines, std::fmod(i * std::numbers::phi, 1));
            const double jitter = std::fmod(i * std::numbers::sqrt2, 1);
            readRows(values, line / shape.rows, {line % shape.rows, line % shape.rows + 1}, row.data());
            for (Index k = 0; k < each; ++k) taken[i * each + k] = row[pick(k, each, shape.columns, jitter)];
        }
    });
    return taken;
}

}  // namespace

Grid halved(const Grid& grid) {
    const Shape size = grid.size;
    const auto factor = [](Index side) { return side > 1 ? 2.0 : 1.0; };
    const Vec3 factors{factor(size.columns), factor(size.rows), factor(size.planes)};
    return {{ceilDiv(size.columns, 2), ceilDiv(size.rows, 2), ceilDiv(size.planes, 2)},
            scaled(grid.voxel, factors),
            grid.position((factors - Vec3{1, 1, 1}) / 2),
            grid.axes};
}

void halve(const Array& fine, const Array& coarse, Progress& progress) {
    const Shape from = fine.shape(), to = coarse.shape();
    forEachBand(to, ceilDiv(bandFloats / 4, from.columns), progress, [&](Index plane, Range rows) {
        const Range planes = finer({plane, plane + 1}, from.planes), lines = finer(rows, from.rows);
        std::vector<float> read(lines.size() * from.columns), means(rows.size() * to.columns);
        for (Index each = planes.begin; each < planes.end; ++each) {
            readRows(fine, each, lines, read.data());
            for (Index line = lines.begin; line < lines.end; ++line) {
                const Index row = line / 2, sharing = planes.size() * finer({row, row + 1}, from.rows).size();
                addPairs(&read[(line - lines.begin) * from.columns], from.columns, 1.f / sharing,
                         &means[(row - rows.begin) * to.columns]);
            }
        }
        coarse.planes({plane, plane + 1}).rows(rows).write(means.data());
    });
}

ValueWindow findWindow(const Array& values, Progress& progress) {
    std::vector<float> taken = scatteredValues(values, progress);
    std::erase_if(taken, [](float value) { return !std::isfinite(value); });
    if (taken.empty()) return {};
    const auto ranked = [&](Index rank) -> double {
        std::ranges::nth_element(taken, taken.begin() + rank);
        return taken[rank];
    };
    // In a nearly constant volume the few others are all that there is to see.
    constexpr Index oneIn = 10000;
    for (const Index clipped : {std::ssize(taken) / oneIn, Index{0}})
        if (const ValueWindow window{ranked(clipped), ranked(std::ssize(taken) - 1 - clipped)};
            window.low < window.high)
            return window;
    return {taken[0], taken[0] + std::max(1.0, std::abs(1.0 * taken[0]))};
}

}  // namespace tomodesk
