// Back-projection into a tile of one slice, from any views.
#include <algorithm>
#include <vector>

#include "kernels/cpu/fbp/fbp_tile.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/fbp/fbp_slice.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/footprints-inl.hpp"
#include "kernels/cpu/resampling-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tomodesk::cpu::HWY_NAMESPACE {
namespace {

/// What to prefetch from, since the next view is usually close to this one.
const float* nextImage(const TileWork& work, Index view) {
    return work.stack.column(lesser(view + 1, std::ssize(work.maps) - 1), 0);
}

/// Interpolates the one row that a slice meets, for the columns that it touches.
void stageRow(const FilteredStack& stack, Index view, double row, Range columns, std::vector<float>& line) {
    line.assign(columns.size() + lanes, 0);
    const Range measured = measuredPart(columns, stack);
    if (!(row > -1 && row < static_cast<double>(stack.shape().rows))) return;
    const auto above = static_cast<Index>(std::floor(row));
    for (Index r = greater<Index>(above, 0); r <= lesser(above + 1, stack.shape().rows - 1); ++r) {
        const auto weight = static_cast<float>(1 - std::abs(row - static_cast<double>(r)));
        const float* values = stack.column(view, 0) + r;
        for (Index c = measured.begin, pitch = stack.pitch(); c < measured.end; ++c)
            line[c - columns.begin] += weight * values[c * pitch];
    }
}

void addRowToSlice(const TileWork& work, const Footprints& found, const float* line) {
    const Ints firstColumn = splat(static_cast<int>(found.columns.begin));
    float* sums = work.sums;
    for (int point = 0, points = work.tile.points; point < points; point += lanes) {
        const Ints column = load(found.column + point) - firstColumn, lowest = hn::MinOfLanes(ints, column);
        Floats left, right;
        if (HWY_LIKELY(hn::AllTrue(ints, column - lowest < splat(lanes)))) {
            const float* window = line + hn::GetLane(lowest);
            left = permute(load(window), column - lowest);
            right = permute(load(window + 1), column - lowest);
        } else {
            left = hn::GatherIndex(floats, line, column);
            right = hn::GatherIndex(floats, line + 1, column);
        }
        const Floats sum = hn::MulAdd(left, load(found.left + point), load(sums + point));
        store(hn::MulAdd(right, load(found.right + point), sum), sums + point);
    }
}

/// Linear interpolation along one side of the detector, from a pair of pixels that is moved onto it.
struct Taps {
    HWY_INLINE Taps(Floats position, Index pixels) {
        const auto last = static_cast<float>(pixels - 1);
        const Floats whole = hn::Clamp(hn::Floor(position), splat(0.f), splat(greater(last - 1, 0.f)));
        pixel = toInts(whole);
        first = hn::Max(splat(1.f) - hn::AbsDiff(position, whole), splat(0.f));
        second = hn::Max(splat(lesser(last, 1.f)) - hn::AbsDiff(position - whole, splat(1.f)), splat(0.f));
    }

    Ints pixel;
    Floats first, second;
};

/// Where each point of a tile falls in one view, and its weight.
struct alignas(64) Hits {
    float column[VoxelTile::capacity], row[VoxelTile::capacity], weight[VoxelTile::capacity];
};

/// The vectors of a tile that a view has not yet been added to, by their first points.
struct Remainder {
    int first[VoxelTile::capacity / lanes], count = 0;
};

/// The widest vectors hold a window of 8 x 8 pixels in four registers. A patch of points mostly falls within one, and
/// permuting it is faster than loading each point's pixels.
constexpr int windowSide = lanes / 2;

/// `column` and `row` count from `window`. Of two neighbouring columns one is even and one odd, so each kind is a
/// table.
HWY_INLINE Floats interpolateInWindow(const float* window, Index pitch, Floats column, Floats row) {
    const hn::Half<decltype(floats)> half;
    const Ints left = toInts(column), above = toInts(row);
    const auto interpolated = [&](const float* from, Ints tableColumn) HWY_ATTR {
        const Floats low = hn::Combine(floats, hn::LoadU(half, from + 2 * pitch), hn::LoadU(half, from));
        const Floats high = hn::Combine(floats, hn::LoadU(half, from + 6 * pitch), hn::LoadU(half, from + 4 * pitch));
        const Ints index = tableColumn * splat(windowSide) + above;
        return mix(hn::TwoTablesLookupLanes(floats, low, high, hn::IndicesFromVec(floats, index)),
                   hn::TwoTablesLookupLanes(floats, low, high, hn::IndicesFromVec(floats, index + splat(1))),
                   row - toFloats(above));
    };
    const Floats even = interpolated(window, hn::ShiftRight<1>(left + splat(1)));
    const Floats odd = interpolated(window + pitch, hn::ShiftRight<1>(left));
    return mix(odd, even, hn::AbsDiff(column, toFloats(hn::Or(left, splat(1)))));
}

void addThroughWindows(const TileWork& work, Index view, const SliceMap& map, const Hits& hits, Remainder& remainder) {
    const VoxelTile& tile = work.tile;
    const Index pitch = work.stack.pitch();
    float firstColumn[VoxelTile::patchCapacity], firstRow[VoxelTile::patchCapacity];
    int offset[VoxelTile::patchCapacity];
    for (int patch = 0; patch * lanes < tile.points; patch += lanes) {
        const auto about = [](Floats middle, Index pixels) HWY_ATTR {
            const Floats first = hn::Floor(middle - splat(windowSide / 2.f - 1));
            return hn::Clamp(first, splat(0.f), splat(static_cast<float>(pixels - windowSide)));
        };
        const SliceMap::Hit middle = map(load(tile.patchX + patch), load(tile.patchY + patch));
        const Floats column = about(middle.column, work.stack.shape().columns);
        const Floats row = about(middle.row, work.stack.shape().rows);
        store(column, firstColumn + patch);
        store(row, firstRow + patch);
        store(toInts(column) * splat(static_cast<int>(pitch)) + toInts(row), offset + patch);
    }

    const float *image = work.stack.column(view, 0), *next = nextImage(work, view);
    float* sums = work.sums;
    for (int point = 0, patch = 0, points = tile.points; point < points; point += lanes, ++patch) {
        const Floats column = load(hits.column + point) - splat(firstColumn[patch]);
        const Floats row = load(hits.row + point) - splat(firstRow[patch]);
        // As unsigned numbers, the bits of negative floats are larger than all others.
        const hn::RebindToUnsigned<decltype(floats)> bits;
        const auto furthest = hn::Max(hn::BitCast(bits, column), hn::BitCast(bits, row));
        if (HWY_UNLIKELY(!hn::AllTrue(bits, furthest < hn::BitCast(bits, splat(windowSide - 1.f))))) {
            remainder.first[remainder.count++] = point;
            continue;
        }
        HWY_UNROLL(8)
        for (int k = 0; k < windowSide; k += 2) hwy::Prefetch(next + offset[patch] + k * (pitch + 1));
        const Floats values = interpolateInWindow(image + offset[patch], pitch, column, row);
        store(hn::MulAdd(values, load(hits.weight + point), load(sums + point)), sums + point);
    }
}

void addPointByPoint(const TileWork& work, Index view, const Hits& hits, const Remainder& remainder) {
    const Shape shape = work.stack.shape();
    const Ints pitch = splat(static_cast<int>(work.stack.pitch()));
    alignas(64) int offset[VoxelTile::capacity];
    alignas(64) float left[VoxelTile::capacity], right[VoxelTile::capacity], upper[VoxelTile::capacity],
        lower[VoxelTile::capacity];
    Remainder seen;
    for (const int point : std::span(remainder.first, remainder.count)) {
        const Taps across(load(hits.column + point), shape.columns), down(load(hits.row + point), shape.rows);
        store(across.pixel * pitch + down.pixel, offset + point);
        store(across.first * load(hits.weight + point), left + point);
        store(across.second * load(hits.weight + point), right + point);
        store(down.first, upper + point);
        store(down.second, lower + point);
        seen.first[seen.count] = point;
        seen.count += !hn::AllTrue(floats, (across.first + across.second) * (down.first + down.second) == splat(0.f));
    }
    const float *image = work.stack.column(view, 0), *next = nextImage(work, view);
    const Index toRight = pairStride(work.stack);
    float* sums = work.sums;
    for (const int point : std::span(seen.first, seen.count)) {
        const int* offsets = offset + point;
        hwy::Prefetch(next + offsets[0]);
        hwy::Prefetch(next + toRight + offsets[lanes - 1]);
        const Floats first = load(upper + point), second = load(lower + point);
        const Floats sum =
            hn::MulAdd(weighPairs(image, offsets, first, second), load(left + point), load(sums + point));
        store(hn::MulAdd(weighPairs(image + toRight, offsets, first, second), load(right + point), sum), sums + point);
    }
}

HWY_NOINLINE void addViewToSlice(const TileWork& work, Index view) {
    const VoxelTile& tile = work.tile;
    const SliceMap map(work.maps[view], static_cast<float>(tile.planes.begin));
    Hits hits;
    for (int point = 0, points = tile.points; point < points; point += lanes) {
        const auto [column, row, scale] = map(load(tile.x + point), load(tile.y + point));
        store(column, hits.column + point);
        store(row, hits.row + point);
        store(scale * scale, hits.weight + point);
    }
    Remainder remainder;
    if (lanes == widestVector && lesser(work.stack.shape().columns, work.stack.shape().rows) >= windowSide)
        addThroughWindows(work, view, map, hits, remainder);
    else
        for (int point = 0; point < tile.points; point += lanes) remainder.first[remainder.count++] = point;
    addPointByPoint(work, view, hits, remainder);
}

void backprojectSlice(const TileWork& work, Range views) {
    Footprints found;
    std::vector<float> line;
    for (Index view = views.begin; view < views.end; ++view) {
        const ViewMap& map = work.maps[view];
        if (sliceMeetsOneRow(map)) {
            findFootprints<false>(work, map, found);
            stageRow(work.stack, view, rowsOfPlanes(map, work.tile).start, found.columns, line);
            addRowToSlice(work, found, line.data());
        } else {
            addViewToSlice(work, view);
        }
    }
}

}  // namespace
}  // namespace tomodesk::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tomodesk::cpu {

HWY_EXPORT(backprojectSlice);

void backprojectSlice(const TileWork& work, Range views) {
    HWY_DYNAMIC_DISPATCH(backprojectSlice)(work, views);
}

}  // namespace tomodesk::cpu
#endif
