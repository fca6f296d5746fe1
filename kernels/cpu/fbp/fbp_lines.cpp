// Back-projection into the lines of a tile that run along the axis, from upright views.
#include <algorithm>
#include <vector>

#include "kernels/cpu/fbp/fbp_tile.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/fbp/fbp_lines.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/fbp/fbp_patch-inl.hpp"
#include "kernels/cpu/footprints-inl.hpp"
#include "kernels/cpu/resampling-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tomodesk::cpu::HWY_NAMESPACE {
namespace {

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

/// Fetches the pixels of a view under a tile, a few at a time. The columns are too short for the processor to.
class Prefetcher {
public:
    Prefetcher(const TileWork& work, Index view) : pitch_(work.stack.pitch()) {
        if (view >= std::ssize(work.maps)) return;
        const VoxelTile& tile = work.tile;
        const Shape detector = work.stack.shape();
        Range columns{detector.columns, 0}, rows{detector.rows, 0};
        const auto include = [](Range& range, float position, Index size) {
            const auto below = static_cast<Index>(clamped(position, 0.f, static_cast<float>(size)));
            range = {lesser(range.begin, below), greater(range.end, lesser(below + 2, size))};
        };
        for (const Index z : {tile.planes.begin, tile.planes.end - 1})
            for (const Index y : {tile.rows.begin, tile.rows.end - 1})
                for (const Index x : {tile.columns.begin, tile.columns.end - 1}) {
                    const Footprint corner = footprint(work.maps[view], Vector3<Index>{x, y, z}.as<float>());
                    include(columns, corner.column, detector.columns);
                    include(rows, corner.row, detector.rows);
                }
        // With more columns than points, most are never read.
        if (columns.size() <= 0 || rows.size() <= 0 || columns.size() > tile.points) return;
        column_ = work.stack.column(view, columns.begin) + rows.begin;
        columnsLeft_ = columns.size();
        length_ = rows.size();
        share_ = roundUp(ceilDiv(length_, tile.points / columns.size()), widestVector);
    }

    /// Once for each point of the tile.
    HWY_INLINE void step() {
        if (columnsLeft_ == 0) return;
        prefetch(column_ + done_, lesser(share_, length_ - done_));
        done_ += share_;
        if (done_ >= length_) {
            done_ = 0;
            column_ += pitch_;
            --columnsLeft_;
        }
    }

private:
    const float* column_ = nullptr;
    Index pitch_, columnsLeft_ = 0, length_ = 0, share_ = 0, done_ = 0;
};

/// What a PatchAdder does, for rows that lie any distance apart.
HWY_NOINLINE void resamplePatch(const TileWork& work, const float* image, const Footprints& found, int first,
                                Prefetcher& next) {
    const Index pitch = work.stack.pitch(), toRight = pairStride(work.stack);
    Resampler<lanes> resampler(work.stack.shape().rows, work.tile.planes.size());
    for (int line = 0; line < lanes; line += doubleLanes)
        resampler.plan(line, loadWidened(found.row + first + line), loadWidened(found.rowStep + first + line));
    for (int point = first, end = lesser(first + lanes, work.tile.points); point < end; ++point) {
        next.step();
        if (found.left[point] + found.right[point] <= 0) continue;
        const float* left = image + found.column[point] * pitch;
        resampler.add<2>(point - first, {{{left, found.left[point]}, {left + toRight, found.right[point]}}},
                         work.sums + work.tile.place[point] * work.pitch);
    }
}

void backprojectLines(const TileWork& work) {
    Footprints found;
    PatchAdder patches(work);
    for (Index view = 0; view < std::ssize(work.maps); ++view) {
        work.progress.checkpoint();
        findFootprints<true>(work, work.maps[view], found);
        keepColumnsInside(work, found);
        const float* image = work.stack.column(view, 0);
        Prefetcher next(work, view + 1);
        for (int point = 0; point < work.tile.points; point += lanes)
            if (!patches.add(image, found, point, [&]() HWY_ATTR { next.step(); }))
                resamplePatch(work, image, found, point, next);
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

HWY_EXPORT(backprojectLines);
HWY_EXPORT(backprojectLevelLines);

void backprojectLines(const TileWork& work) {
    HWY_DYNAMIC_DISPATCH(backprojectLines)(work);
}

void backprojectLevelLines(const TileWork& work) {
    HWY_DYNAMIC_DISPATCH(backprojectLevelLines)(work);
}

}  // namespace tomodesk::cpu
#endif
