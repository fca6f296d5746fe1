#include "engine/io/writers/reduction.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "engine/core/in_order.hpp"
#include "engine/core/read_only_storage.hpp"
#include "engine/io/bytes/samples.hpp"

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

TOMODESK_WIDE_LOOPS void addPairs(const float* __restrict fine, Index count, float weight, float* __restrict coarse) {
    for (Index i = 0; i < count / 2; ++i) coarse[i] += weight / 2 * (fine[2 * i] + fine[2 * i + 1]);
    if (count % 2 != 0) coarse[count / 2] += weight * fine[count - 1];
}

/// The least and the greatest finite value; crossed if there is none.
TOMODESK_WIDE_LOOPS Extent finiteRange(std::span<const float> values) {
    // Lane by lane, since the compiler may not reorder one running minimum.
    constexpr std::size_t lanes = 64;
    constexpr float largest = std::numeric_limits<float>::max();
    std::array<float, lanes> least, most;
    least.fill(largest);
    most.fill(-largest);
    for (std::size_t first = 0; first < values.size(); first += lanes) {
        const float* part = &values[first];
        const std::size_t count = std::min(lanes, values.size() - first);
        for (std::size_t lane = 0; lane < count; ++lane) {
            const bool finite = std::abs(part[lane]) <= largest;
            const float low = finite ? part[lane] : largest, high = finite ? part[lane] : -largest;
            least[lane] = low < least[lane] ? low : least[lane];
            most[lane] = high > most[lane] ? high : most[lane];
        }
    }
    return {std::ranges::min(least), std::ranges::max(most)};
}

ValueWindow windowOver(Extent values) {
    const double low = values.low, high = values.high;
    if (low > high) return {};
    return {low, low < high ? high : low + std::max(1.0, std::abs(low))};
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

void halve(const Array& fine, const Array& copy, Index chunkRows, const Array& coarse, Progress& progress) {
    const Shape from = fine.shape(), to = coarse.shape();
    const Index bandRows = std::min(chunkRows / std::gcd(chunkRows, 2), ceilDiv(bandFloats / 2, from.columns));
    forEachBand(to, bandRows, progress, [&](Index plane, Range rows) {
        const Range planes = finer({plane, plane + 1}, from.planes), lines = finer(rows, from.rows);
        std::vector<float> buffer, means(rows.size() * to.columns);
        for (Index each = planes.begin; each < planes.end; ++each) {
            const std::span<const float> read = rowsAtHand(fine, each, lines, buffer);
            if (copy) copy.planes({each, each + 1}).rows(lines).write(read.data());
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
    Extent all;
    std::mutex merging;
    forEachBand(values.shape(), ceilDiv(bandFloats, values.shape().columns), progress, [&](Index plane, Range rows) {
        std::vector<float> buffer;
        const Extent own = finiteRange(rowsAtHand(values, plane, rows, buffer));
        const std::scoped_lock lock(merging);
        all.add(own);
    });
    return windowOver(all);
}

void RangeWatcher::readRows(Index plane, Range rows, float* to) const {
    tomodesk::readRows(values_, plane, rows, to);
}

void RangeWatcher::writeRows(Index plane, Range rows, const float* from) {
    // In bands that are still in the cache when they are written.
    const Index columns = values_.shape().columns;
    Extent own;
    for (const Range band : rows.split(std::max<Index>(bandFloats / 2 / columns, 1))) {
        const std::span<const float> part(from + (band.begin - rows.begin) * columns, band.size() * columns);
        own.add(finiteRange(part));
        values_.planes({plane, plane + 1}).rows(band).write(part.data());
    }
    const std::scoped_lock lock(mutex_);
    rowsWritten_[plane] += rows.size();
    seen_.add(own);
}

ValueWindow RangeWatcher::window(Progress& progress) const {
    const bool sawAll = std::ranges::count(rowsWritten_, values_.shape().rows) == values_.shape().planes;
    return sawAll ? windowOver(seen_) : findWindow(values_, progress);
}

}  // namespace tomodesk
