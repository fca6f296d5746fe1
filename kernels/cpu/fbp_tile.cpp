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

/// The square of pixels around each point. At the detector's edge it is moved inside, and its weights with it.
struct Squares {
    int offset[VoxelTile::capacity];
    float upper[VoxelTile::capacity], lower[VoxelTile::capacity];
};

/// Changes the weights of the columns in `found` to those of the square.
void findSquares(const TileWork& work, Footprints& found, Squares& squares) {
    const Shape shape = work.stack.shape();
    const Floats rows = splat(static_cast<float>(shape.rows));
    const Ints pitch = splat(static_cast<int>(work.stack.pitch()));
    const int points = work.tile.points;
    if (!Range{0, shape.columns}.contains(found.columns)) {
        const Ints last = splat(static_cast<int>(shape.columns - 1));
        for (int point = 0; point < points; point += lanes) {
            const Ints column = load(found.column + point), moved = hn::Max(hn::Min(column, last - splat(1)), splat(0));
            const Floats left = load(found.left + point), right = load(found.right + point);
            const auto weightOf = [&](Ints pixel) HWY_ATTR {
                const auto where = [](auto mask, Floats weight)
                                       HWY_ATTR { return hn::IfThenElseZero(hn::RebindMask(floats, mask), weight); };
                return where(pixel <= last, where(pixel == column, left) + where(pixel == column + splat(1), right));
            };
            store(moved, found.column + point);
            store(weightOf(moved), found.left + point);
            store(weightOf(moved + splat(1)), found.right + point);
        }
    }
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
    const float* right = work.stack.column(view, lesser<Index>(1, work.stack.shape().columns - 1));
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
            findSquares(work, found, squares);
            addSquaresToSlice(work, view, found, squares);
        }
    }
}

void backprojectLines(const TileWork& work) {
    const Shape shape = work.stack.shape();
    const int planes = static_cast<int>(work.tile.planes.size());
    Footprints found;
    for (Index view = 0; view < std::ssize(work.maps); ++view) {
        work.progress.checkpoint();
        findFootprints<true>(work, work.maps[view], found);
        for (int point = 0; point < work.tile.points; ++point) {
            const Index left = found.column[point];
            if (left >= shape.columns || (left < 0 && found.right[point] == 0)) continue;
            const auto source = [&](Index column, float weight) HWY_ATTR {
                const Index nearest = clamped<Index>(column, 0, shape.columns - 1);
                return WeightedLine<const float>{work.stack.column(view, nearest), nearest == column ? weight : 0};
            };
            addResampled<2>({source(left, found.left[point]), source(left + 1, found.right[point])}, shape.rows,
                            {found.row[point], found.rowStep[point]}, work.sums + work.tile.place[point] * work.pitch,
                            planes);
        }
    }
}

/// A view whose columns under a tile are interpolated to its planes. All planes then share a point's weights.
struct StagedView {
    Footprints found;
    Scratch lines;
};

/// Interpolates a column for `depth` planes, a whole number of vectors.
void stageColumn(const float* column, Index rows, Spacing spacing, float* line, int planes, int depth) {
    const double last = spacing.start + (planes - 1) * spacing.step;
    const bool inside = lesser(spacing.start, last) >= -1 && greater(spacing.start, last) <= static_cast<double>(rows);
    if (std::abs(spacing.step) != 1 || !inside) {
        std::fill_n(line, depth, 0.f);
        return addResampled<1>({{{column, 1}}}, rows, spacing, line, planes);
    }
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
    const auto firstRow = static_cast<Index>(
        clamped<double>(lesser(rows.start, rows.start + depth * rows.step), 0, work.stack.shape().rows));
    for (Index column = columns.begin; column < columns.end; ++column) {
        // The next view is usually close to this one.
        if (view + 1 < std::ssize(work.maps) && measured.contains({column, column + 1}))
            prefetch(work.stack.column(view + 1, column) + firstRow, depth);
        float* line = staged.lines.data() + (column - columns.begin) * depth;
        if (measured.contains({column, column + 1}))
            stageColumn(work.stack.column(view, column), work.stack.shape().rows, rows, line,
                        static_cast<int>(work.tile.planes.size()), depth);
        else
            std::fill_n(line, depth, 0.f);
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
