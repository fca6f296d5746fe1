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
    const auto z = static_cast<float>(tile.planes.begin);
    const SliceAffine column(map.column, z), depth(map.depth, z), row(map.row, z), rowShift(map.rowShift, z);
    const Floats beyond = splat(static_cast<float>(work.stack.shape().columns));
    Floats lowest = beyond, highest = splat(-1.f);
    for (int point = 0, points = tile.points; point < points; point += lanes) {
        const Floats x = load(tile.x + point), y = load(tile.y + point), distance = depth(x, y);
        const Floats scale = hn::IfThenZeroElse(distance < splat(ViewMap::minimumDepth), splat(1.f) / distance);
        const Floats position = hn::Clamp(column(x, y) * scale, splat(-1.f), beyond), whole = hn::Floor(position);
        const Floats weight = scale * scale, right = weight * (position - whole);
        lowest = hn::Min(lowest, whole), highest = hn::Max(highest, whole);
        store(toInts(whole), found.column + point);
        store(weight - right, found.left + point);
        store(right, found.right + point);
        if constexpr (WithRows) {
            store(hn::MulAdd(row(x, y), scale, rowShift(x, y)), found.row + point);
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

/// The square of pixels around each point. A row that does not exist has no weight.
struct Squares {
    int offset[VoxelTile::capacity];
    float upper[VoxelTile::capacity], lower[VoxelTile::capacity];
};

void findSquares(const TileWork& work, const Footprints& found, Squares& squares) {
    const Shape shape = work.stack.shape();
    const Floats rows = splat(static_cast<float>(shape.rows));
    const Ints pitch = splat(static_cast<int>(work.stack.pitch()));
    const int points = work.tile.points;
    for (int point = 0; point < points; point += lanes) {
        const Floats row = hn::Clamp(load(found.row + point), splat(-1.f), rows), whole = hn::Floor(row);
        store(load(found.column + point) * pitch + toInts(whole), squares.offset + point);
        store(hn::IfThenElseZero(hn::And(whole >= splat(0.f), whole < rows), splat(1.f) - (row - whole)),
              squares.upper + point);
        store(hn::IfThenElseZero(whole + splat(1.f) < rows, row - whole), squares.lower + point);
    }
}

void addSquaresToSlice(const TileWork& work, Index view, const Footprints& found, const Squares& squares) {
    const float* left = work.stack.column(view, 0);
    const float* right = left + pairStride(work.stack);
    // The next view is usually close to this one.
    const Index toNext = work.stack.column(lesser(view + 1, std::ssize(work.maps) - 1), 0) - left;
    float* sums = work.sums;
    for (int point = 0, points = work.tile.points; point < points; point += lanes) {
        const int* offsets = squares.offset + point;
        hwy::Prefetch(left + toNext + offsets[0]), hwy::Prefetch(right + toNext + offsets[lanes - 1]);
        const Floats upper = load(squares.upper + point), lower = load(squares.lower + point);
        const Floats sum =
            hn::MulAdd(weighPairs(left, offsets, upper, lower), load(found.left + point), load(sums + point));
        store(hn::MulAdd(weighPairs(right, offsets, upper, lower), load(found.right + point), sum), sums + point);
    }
}

void backprojectSlice(const TileWork& work) {
    Footprints found;
    Squares squares;
    std::vector<float> line;
    for (Index view = 0; view < std::ssize(work.maps); ++view) {
        if (view % 256 == 0) work.progress.checkpoint();
        const ViewMap& map = work.maps[view];
        if (sliceMeetsOneRow(map)) {
            findFootprints<false>(work, map, found);
            stageRow(work.stack, view, rowsOfPlanes(map, work.tile).start, found.columns, line);
            addRowToSlice(work, found, line.data());
        } else {
            findFootprints<true>(work, map, found);
            keepColumnsInside(work, found);
            findSquares(work, found, squares);
            addSquaresToSlice(work, view, found, squares);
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

void backprojectSlice(const TileWork& work) {
    HWY_DYNAMIC_DISPATCH(backprojectSlice)(work);
}

void backprojectLines(const TileWork& work) {
    HWY_DYNAMIC_DISPATCH(backprojectLines)(work);
}

void backprojectLevelLines(const TileWork& work) {
    HWY_DYNAMIC_DISPATCH(backprojectLevelLines)(work);
}

}  // namespace tomodesk::cpu
#endif
