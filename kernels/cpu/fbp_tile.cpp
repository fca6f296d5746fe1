#include "kernels/cpu/fbp_tile.hpp"

#include <algorithm>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/fbp_tile.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/resampling-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tomodesk::cpu::HWY_NAMESPACE {
namespace {

/// An Affine within one slice.
struct SliceAffine {
    HWY_INLINE SliceAffine(const Affine& f, float z)
        : perX(splat(f.slope.x)), perY(splat(f.slope.y)), offset(splat(f.slope.z * z + f.offset)) {}
    HWY_INLINE Floats operator()(Floats x, Floats y) const { return hn::MulAdd(perX, x, hn::MulAdd(perY, y, offset)); }

    Floats perX, perY, offset;
};

/// A ViewMap within one slice.
struct SliceMap {
    struct Hit {
        /// The scale is the inverse of the depth, or 0 for a point that gets nothing.
        Floats column, row, scale;
    };

    HWY_INLINE SliceMap(const ViewMap& map, float z)
        : column(map.column, z), row(map.row, z), depth(map.depth, z), rowShift(map.rowShift, z) {}
    HWY_INLINE Hit operator()(Floats x, Floats y) const {
        const Floats distance = depth(x, y);
        const Floats scale = hn::IfThenZeroElse(distance < splat(ViewMap::minimumDepth), splat(1.f) / distance);
        return {column(x, y) * scale, hn::MulAdd(row(x, y), scale, rowShift(x, y)), scale};
    }

    SliceAffine column, row, depth, rowShift;
};

/// Where the points of a tile's first slice fall in one view.
struct Footprints {
    /// A point lies between `column`, from -1 to the number of columns, and the next.
    int column[VoxelTile::capacity];
    /// The weights of those two columns.
    float left[VoxelTile::capacity], right[VoxelTile::capacity];
    /// The row, and its change from a plane to the next.
    float row[VoxelTile::capacity], rowStep[VoxelTile::capacity];
    /// All that the points touch.
    Range columns;
};

template <bool WithRows>
HWY_NOINLINE void findFootprints(const TileWork& work, const ViewMap& map, Footprints& found) {
    const VoxelTile& tile = work.tile;
    const SliceMap inSlice(map, static_cast<float>(tile.planes.begin));
    const Floats beyond = splat(static_cast<float>(work.stack.shape().columns));
    Floats lowest = beyond, highest = splat(-1.f);
    for (int point = 0, points = tile.points; point < points; point += lanes) {
        const auto [column, row, scale] = inSlice(load(tile.x + point), load(tile.y + point));
        const Floats position = hn::Clamp(column, splat(-1.f), beyond), whole = hn::Floor(position);
        const Floats weight = scale * scale, right = weight * (position - whole);
        lowest = hn::Min(lowest, whole), highest = hn::Max(highest, whole);
        store(toInts(whole), found.column + point);
        store(weight - right, found.left + point);
        store(right, found.right + point);
        if constexpr (WithRows) {
            store(row, found.row + point);
            store(hn::MulAdd(splat(map.row.slope.z), scale, splat(map.rowShift.slope.z)), found.rowStep + point);
        }
    }
    found.columns = {static_cast<Index>(hn::ReduceMin(floats, lowest)),
                     static_cast<Index>(hn::ReduceMax(floats, highest)) + 2};
}

/// Moves each pair of columns onto the detector, and leaves no weight to a column that does not exist.
void keepColumnsInside(const TileWork& work, Footprints& found) {
    const Index columns = work.stack.shape().columns;
    if (Range{0, columns}.contains(found.columns)) return;
    const Ints last = splat(static_cast<int>(columns - 1));
    const auto where = [](auto mask, Floats weight)
                           HWY_ATTR { return hn::IfThenElseZero(hn::RebindMask(floats, mask), weight); };
    for (int point = 0, points = work.tile.points; point < points; point += lanes) {
        const Ints column = load(found.column + point), moved = hn::Max(hn::Min(column, last - splat(1)), splat(0));
        const Floats left = load(found.left + point), right = load(found.right + point);
        const auto weightOf = [&](Ints pixel) HWY_ATTR {
            return where(pixel <= last, where(pixel == column, left) + where(pixel == column + splat(1), right));
        };
        store(moved, found.column + point);
        store(weightOf(moved), found.left + point);
        store(weightOf(moved + splat(1)), found.right + point);
    }
}

/// From a column to the second of its pair.
Index pairStride(const FilteredStack& stack) {
    return stack.shape().columns > 1 ? stack.pitch() : 0;
}

/// What to prefetch from, since the next view is usually close to this one.
const float* nextImage(const TileWork& work, Index view) {
    return work.stack.column(lesser(view + 1, std::ssize(work.maps) - 1), 0);
}

/// Plane k of a tile falls on row start + k * step.
struct Spacing {
    double start, step;
};

/// The rows under a tile's planes, for a view in which each slice meets one row.
Spacing rowsOfPlanes(const ViewMap& map, const VoxelTile& tile) {
    const auto z = static_cast<float>(tile.planes.begin);
    const float depth = map.depth({0, 0, z});
    return {footprint(map, {0, 0, z}).row,
            (depth < ViewMap::minimumDepth ? 0 : map.row.slope.z / depth) + map.rowShift.slope.z};
}

/// The columns that exist among `columns`.
Range measuredPart(Range columns, const FilteredStack& stack) {
    return {greater<Index>(columns.begin, 0), lesser(columns.end, stack.shape().columns)};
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
            left = permute(load(window), column - lowest), right = permute(load(window + 1), column - lowest);
        } else {
            left = hn::GatherIndex(floats, line, column), right = hn::GatherIndex(floats, line + 1, column);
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
        store(column, firstColumn + patch), store(row, firstRow + patch);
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
        store(down.first, upper + point), store(down.second, lower + point);
        seen.first[seen.count] = point;
        seen.count += !hn::AllTrue(floats, (across.first + across.second) * (down.first + down.second) == splat(0.f));
    }
    const float *image = work.stack.column(view, 0), *next = nextImage(work, view);
    const Index toRight = pairStride(work.stack);
    float* sums = work.sums;
    for (const int point : std::span(seen.first, seen.count)) {
        const int* offsets = offset + point;
        hwy::Prefetch(next + offsets[0]), hwy::Prefetch(next + toRight + offsets[lanes - 1]);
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
        store(column, hits.column + point), store(row, hits.row + point), store(scale * scale, hits.weight + point);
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

void backprojectLines(const TileWork& work) {
    const int points = work.tile.points;
    const Index pitch = work.stack.pitch(), toRight = pairStride(work.stack), sumPitch = work.pitch;
    float* sums = work.sums;
    Footprints found;
    Resampler<VoxelTile::capacity> resampler(work.stack.shape().rows, work.tile.planes.size());
    for (Index view = 0; view < std::ssize(work.maps); ++view) {
        work.progress.checkpoint();
        findFootprints<true>(work, work.maps[view], found);
        keepColumnsInside(work, found);
        for (int point = 0; point < points; point += doubleLanes)
            resampler.plan(point, loadWidened(found.row + point), loadWidened(found.rowStep + point));
        const float* image = work.stack.column(view, 0);
        for (int point = 0; point < points; ++point) {
            if (found.left[point] + found.right[point] <= 0) continue;
            const float* left = image + found.column[point] * pitch;
            resampler.add<2>(point, {{{left, found.left[point]}, {left + toRight, found.right[point]}}},
                             sums + work.tile.place[point] * sumPitch);
        }
    }
}

/// A view whose columns under a tile are interpolated to its planes. All planes then share a point's weights.
struct StagedView {
    Footprints found;
    Scratch lines;
};

/// Interpolates a column for `depth` planes, a whole number of vectors, that lie one row apart.
void shiftColumn(const float* column, Spacing spacing, float* line, int depth) {
    const double whole = std::floor(spacing.start);
    const Floats fraction = splat(static_cast<float>(spacing.start - whole));
    for (int plane = 0; plane < depth; plane += lanes) {
        const float* from = column + static_cast<Index>(whole) + (spacing.step > 0 ? plane : 1 - lanes - plane);
        const Floats values = mix(load(from), load(from + 1), fraction);
        store(spacing.step > 0 ? values : hn::Reverse(floats, values), line + plane);
    }
}

void stageView(const TileWork& work, Index view, int depth, StagedView& staged) {
    findFootprints<false>(work, work.maps[view], staged.found);
    const Range columns = staged.found.columns, measured = measuredPart(columns, work.stack);
    if (staged.lines.size() < columns.size() * depth) staged.lines = Scratch::zeros(2 * columns.size() * depth);
    const Spacing rows = rowsOfPlanes(work.maps[view], work.tile);
    const Index planes = work.tile.planes.size(), rowCount = work.stack.shape().rows;
    const double lastRow = rows.start + static_cast<double>(planes - 1) * rows.step;
    const double low = lesser(rows.start, lastRow), high = greater(rows.start, lastRow);
    const bool shifted = std::abs(rows.step) == 1 && low >= -1 && high <= static_cast<double>(rowCount);
    Resampler<1> resampler(rowCount, planes);
    resampler.plan(0, splat(rows.start), splat(rows.step));
    // The next view is usually close to this one.
    const Index next = lesser(view + 1, std::ssize(work.maps) - 1);
    const auto firstRow = static_cast<Index>(clamped<double>(low, 0, rowCount));

    for (Index column = columns.begin; column < columns.end; ++column) {
        float* line = staged.lines.data() + (column - columns.begin) * depth;
        const bool exists = measured.contains({column, column + 1});
        if (!exists || !shifted) std::fill_n(line, depth, 0.f);
        if (!exists) continue;
        prefetch(work.stack.column(next, column) + firstRow, depth);
        if (shifted)
            shiftColumn(work.stack.column(view, column), rows, line, depth);
        else
            resampler.add<1>(0, {{{work.stack.column(view, column), 1}}}, line);
    }
}

template <int Vectors>
void addStagedViews(const TileWork& work, std::span<const StagedView> views, int depth, Index firstPlane) {
    for (int point = 0; point < work.tile.points; ++point) {
        float* line = work.sums + work.tile.place[point] * work.pitch + firstPlane;
        prefetch(work.sums + work.tile.place[lesser(point + 2, work.tile.points - 1)] * work.pitch + firstPlane,
                 Vectors * lanes);
        Floats sums[Vectors];
        HWY_UNROLL(8)
        for (int v = 0; v < Vectors; ++v) sums[v] = load(line + v * lanes);
        for (const auto& [found, lines] : views) {
            const float* from = lines.data() + (found.column[point] - found.columns.begin) * depth + firstPlane;
            const Floats left = splat(found.left[point]), right = splat(found.right[point]);
            HWY_UNROLL(8)
            for (int v = 0; v < Vectors; ++v)
                sums[v] = hn::MulAdd(load(from + depth + v * lanes), right,
                                     hn::MulAdd(load(from + v * lanes), left, sums[v]));
        }
        HWY_UNROLL(8)
        for (int v = 0; v < Vectors; ++v) store(sums[v], line + v * lanes);
    }
}

void backprojectLevelLines(const TileWork& work) {
    constexpr Index viewsAtOnce = 8;
    const int depth = static_cast<int>(roundUp(work.tile.planes.size(), lanes));
    std::vector<StagedView> staged(lesser(viewsAtOnce, std::ssize(work.maps)));
    for (const Range views : Range{0, std::ssize(work.maps)}.split(viewsAtOnce)) {
        work.progress.checkpoint();
        for (Index view = views.begin; view < views.end; ++view)
            stageView(work, view, depth, staged[view - views.begin]);
        for (int plane = 0; plane < depth; plane += registerSums * lanes)
            withVectorsFor(depth - plane, [&](auto vectors) HWY_ATTR {
                addStagedViews<vectors()>(work, std::span(staged).first(views.size()), depth, plane);
            });
    }
}

}  // namespace
}  // namespace tomodesk::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tomodesk::cpu {

HWY_EXPORT(backprojectSlice);
HWY_EXPORT(backprojectLines);
HWY_EXPORT(backprojectLevelLines);

void backprojectSlice(const TileWork& work, Range views) {
    HWY_DYNAMIC_DISPATCH(backprojectSlice)(work, views);
}

void backprojectLines(const TileWork& work) {
    HWY_DYNAMIC_DISPATCH(backprojectLines)(work);
}

void backprojectLevelLines(const TileWork& work) {
    HWY_DYNAMIC_DISPATCH(backprojectLevelLines)(work);
}

}  // namespace tomodesk::cpu
#endif
