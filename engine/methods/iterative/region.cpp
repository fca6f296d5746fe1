#include "engine/methods/iterative/region.hpp"

#include <algorithm>

#include "engine/core/read_only_storage.hpp"
#include "engine/geometry/voxel_space.hpp"
#include "engine/operator/fbp/view_weights.hpp"
#include "engine/operator/regridding.hpp"

namespace tomodesk {
namespace {

/// In voxels.
constexpr double rounding = 1e-3;

struct Interval {
    double low = INFINITY, high = -INFINITY;

    void add(double value) {
        low = std::min(low, value);
        high = std::max(high, value);
    }
    double size() const { return high - low; }
};

/// Of the centers of the voxels.
Interval centresAlong(const Grid& grid, int axis) {
    return {grid.origin[axis], 2 * grid.middle()[axis] - grid.origin[axis]};
}

/// The cylinder about the axis in which the sample lies, and the rays through it.
class Field {
public:
    Field(const Geometry& scan, Supersampling sampling, const WideSample& wide)
        : scan_(scan), detector_(scan), views_(someViews(scan.viewCount(), 128)) {
        views_.insert(views_.end(), {0, scan.viewCount() - 1});
        spread_ = 0.5 - 0.5 / sampling.detector;
        const double half = 0.5 * scan.columns + (isOffsetDetector(scan) ? std::abs(detector_.offset()) : 0);
        radius_ = std::max(half * detector_.width, continuedRadius(detector_, wide));
        // The columns may then lie along any direction.
        if (!detector_.steady) radius_ = std::max(radius_, 0.5 * scan.rows * detector_.height);
    }

    const DetectorAtAxis& detector() const { return detector_; }
    double radius() const { return radius_; }

    /// The heights of the rays of some rows, as far as they are within `radius` of the axis.
    Interval heights(Range rows, double radius) const {
        constexpr double steepest = 2;
        Interval found;
        for (const Index view : views_)
            for (const double row : {rows.begin - spread_, rows.end - 1 + spread_})
                for (const double column : {0.0, detector_.axis, scan_.columns - 1.0}) {
                    const PixelRay ray(scan_, scan_.views[view], column, row);
                    const double slope = std::abs(ray.direction.z) / std::hypot(ray.direction.x, ray.direction.y);
                    // Steep rays never leave the cylinder, so the sample is taken to be about as tall as it is wide.
                    const bool steep = slope > steepest;
                    const Vec3 nearest = steep ? Vec3{} : ray.nearest();
                    const double left = radius * radius - nearest.x * nearest.x - nearest.y * nearest.y;
                    if (left < 0 && radius == 0 && column != detector_.axis) continue;
                    const double rise = steep ? radius_ : slope * std::sqrt(std::max(left, 0.0));
                    found.add(nearest.z - rise);
                    found.add(nearest.z + rise);
                }
        return found;
    }
    Interval heights(Range rows) const { return heights(rows, radius_); }

    /// The rows with a ray that meets the grid there.
    Range rowsMeeting(const Grid& grid) const {
        const Interval slices = centresAlong(grid, 2);
        const double reach = (1 - rounding) * grid.voxel.z;
        const auto misses = [&](Index row) {
            const Interval own = heights({row, row + 1});
            return own.low > slices.high + reach || own.high < slices.low - reach;
        };
        Range rows = rowsUnder(scan_, grid, 1);
        while (!rows.empty() && misses(rows.begin)) ++rows.begin;
        while (!rows.empty() && misses(rows.end - 1)) --rows.end;
        return rows;
    }

    /// How many voxels the grid lacks before and after it along an axis, to hold the rays of these rows.
    std::array<Index, 2> lacking(const Grid& grid, int axis, Range rows) const {
        const Interval has = centresAlong(grid, axis);
        // A default grid ends within a voxel of the field's rim.
        const double rim = radius_ - 1.5 * grid.voxel[axis];
        const Interval needs = axis == 2 ? heights(rows) : Interval{-rim, rim};
        const auto voxels = [&](double gap) {
            return static_cast<Index>(std::clamp(std::ceil(gap / grid.voxel[axis] - rounding), 0.0, 1e9));
        };
        return {voxels(has.low - needs.low), voxels(needs.high - has.high)};
    }
    bool heldBy(const Grid& grid, int axis, Range rows) const {
        return lacking(grid, axis, rows) == std::array<Index, 2>{};
    }

private:
    const Geometry& scan_;
    DetectorAtAxis detector_;
    std::vector<Index> views_;
    /// How many rows a pixel's outer rays are from its center.
    double spread_, radius_;
};

/// One row can't tell slices apart, so its slice takes in all of its rays alike.
bool isOneSlice(const Geometry& scan, const Grid& grid) {
    return scan.rows == 1 && grid.size.planes == 1;
}

/// The share of the views that see a part of the sample, which is less than all in a helix.
double shareOfViews(const Geometry& scan, const Field& field) {
    const double seenAtOnce = field.detector().height * scan.rows;
    return std::min(seenAtOnce / field.heights({0, scan.rows}, 0).size(), 1.0);
}

Index viewStepFor(const Geometry& scan, const Field& field, Index columns) {
    constexpr double viewsPerColumn = 1.5, leastViews = 64;
    const double wanted = std::max(viewsPerColumn * columns, leastViews) / shareOfViews(scan, field);
    return std::max<Index>(static_cast<Index>(scan.viewCount() / wanted), 1);
}

/// Its square is a share of the diagonal of A'A, which leaves about the error that cgls has on the whole field.
double dampingFor(const Geometry& scan, Vec3 voxel) {
    constexpr double share = 0.6;
    return std::sqrt(share * squaredLengthsPerVoxel(scan, voxel));
}

/// The fewest points from one end of a stretch to the other that are at most `step` apart.
Index pointsOver(double length, double step) {
    return static_cast<Index>(std::ceil(length / step - rounding)) + 1;
}

Grid coarseGrid(const Field& field, Range rows, Index bin) {
    const Interval heights = field.heights(rows);
    const double width = bin * field.detector().width, height = field.detector().height;
    const Index across = pointsOver(2 * field.radius(), width), planes = pointsOver(heights.size(), bin * height);
    const double thickness = planes > 1 ? std::max(heights.size() / (planes - 1), height) : height;
    return Grid::centred({across, across, planes}, {width, width, thickness}, {0, 0, (heights.low + heights.high) / 2});
}

/// The shadow, and the rows that see from all sides what its outer rays cross. Past the detector's ends they repeat its
/// outermost rows, as in FBP.
Range coarseRows(const Geometry& scan, const Field& field, Range shadow, Index bin) {
    constexpr double oneCircle = 0.9, mostWidening = 2;
    if (rowsAreSlices(scan)) return shadow;
    const Range all{0, scan.rows};
    const Range rows = shadow.grown(2 * bin);
    if (!field.detector().steady || shareOfViews(scan, field) < oneCircle) return rows.within(all);
    const double widening = 1 / std::max(1 - field.radius() / field.detector().sourceRadius, 1 / mostWidening);
    const auto addedAt = [&](Index row) {
        return static_cast<Index>(widening * field.heights({row, row + 1}).size() / field.detector().height);
    };
    return {rows.begin - addedAt(shadow.begin), rows.end + addedAt(shadow.end - 1)};
}

/// The least at which the coarse field is a small part of the work on the grid, and of its memory.
Index binFor(const Geometry& scan, const Field& field, const Grid& grid, Range rows) {
    constexpr double workShare = 1.0 / 16, triflingWork = 3e7, mostVoxels = 1 << 21;
    constexpr Index leastColumns = 16;
    const double affordable = std::max(workShare * grid.size.count() * scan.viewCount(), triflingWork);
    const Index most = std::max<Index>(scan.columns / leastColumns, 1);
    auto bin = static_cast<Index>(std::clamp<double>(grid.voxel.x / field.detector().width, 2, 1e6));
    for (; bin < most; bin += ceilDiv(bin, 8)) {
        const Shape size = coarseGrid(field, coarseRows(scan, field, rows, bin), bin).size;
        const double voxels = 1.0 * size.planeSize() * size.planes;
        const Index views = scan.viewCount() / viewStepFor(scan, field, size.columns);
        if (voxels <= mostVoxels && voxels * views <= affordable) break;
    }
    return std::min(bin, most);
}

CoarseField coarseField(const Geometry& scan, Range shadow, Index bin, const WideSample& wide) {
    const Field field(scan, {}, wide);
    const Range rows = coarseRows(scan, field, shadow, bin);
    CoarseField coarse{.grid = coarseGrid(field, rows, bin)};
    coarse.viewStep = viewStepFor(scan, field, coarse.grid.size.columns);
    coarse.binning = Reshaping(scan.everyNthView(0, coarse.viewStep));
    // The first and the last row keep their places, so that no ray of the shadow passes outside the coarse ones.
    const Index count = pointsOver(rows.size() - 1.0, static_cast<double>(bin));
    const double step = count > 1 ? (rows.size() - 1.0) / (count - 1) : 1;
    coarse.binning.averageRows({.first = static_cast<double>(rows.begin), .step = step, .span = step}, count);
    coarse.binning.binColumns(bin);
    const auto slant = [&](double row) {
        const Vec3 ray = PixelRay(scan, scan.views.front(), field.detector().axis, row).direction;
        return length(ray) / std::hypot(ray.x, ray.y);
    };
    for (Index k = 0; k < count; ++k)
        if (const double row = rows.begin + k * step, nearest = std::clamp<double>(row, 0, scan.rows - 1);
            std::abs(row - nearest) > 0.5)
            coarse.repeatedRows.emplace(k, std::min(slant(row) / slant(nearest), 2.0));
    coarse.continuing = Reshaping(coarse.binning.geometry());
    coarse.continuing.continueRows(wide, isOffsetDetector(scan));
    return coarse;
}

Range columnsUnder(const Geometry& scan, const View& view, const Grid& grid) {
    Interval columns;
    for (const Vec3 corner : grid.corners(1)) {
        const std::optional<double> column = columnOf(scan, view, corner);
        if (!column) return {0, scan.columns};
        columns.add(std::clamp<double>(*column, 0, scan.columns - 1));
    }
    return {static_cast<Index>(std::floor(columns.low)), static_cast<Index>(std::ceil(columns.high)) + 1};
}

/// Gives each view a window that follows the grid, if that saves much.
void cropColumns(const Geometry& scan, Region& region) {
    constexpr double mostShare = 0.8;
    std::vector<Range> shadows;
    Index width = 0;
    for (const View& view : scan.views)
        width = std::max(width, shadows.emplace_back(columnsUnder(scan, view, region.solved)).size());
    if (width > mostShare * scan.columns) return;
    for (Index view = 0; view < scan.viewCount(); ++view) {
        const Index first =
            std::clamp<Index>(shadows[view].begin - (width - shadows[view].size()) / 2, 0, scan.columns - width);
        region.firstColumns.push_back(first);
        region.geometry.views[view] =
            centredOn(region.geometry, region.geometry.views[view], first + 0.5 * (width - 1));
    }
    region.geometry.columns = width;
}

class MovingWindow final : public ReadOnlyStorage {
public:
    MovingWindow(Array stack, std::vector<Index> firstColumns, Index width)
        : stack_(std::move(stack)), firstColumns_(std::move(firstColumns)), width_(width) {}

    bool decodesWholePlanes() const override { return stack_.storage().decodesWholePlanes(); }
    void readRows(Index plane, Range rows, float* to) const override {
        const Index columns = stack_.shape().columns;
        const auto whole = std::make_unique_for_overwrite<float[]>(rows.size() * columns);
        tomodesk::readRows(stack_, plane, rows, whole.get());
        for (Index row = 0; row < rows.size(); ++row)
            std::copy_n(&whole[row * columns + firstColumns_[plane]], width_, to + row * width_);
    }

private:
    Array stack_;
    std::vector<Index> firstColumns_;
    Index width_;
};

Index planesBelow(const Region& region) {
    return std::llround(region.solved.indexAt(region.wanted.origin).z);
}

}  // namespace

Region Region::whole(const Geometry& scan, const Grid& grid) {
    return {.wanted = grid, .solved = grid, .rows = {0, scan.rows}, .geometry = scan};
}

Region Region::holding(const Geometry& scan, const Grid& grid, Supersampling sampling) {
    Region region = whole(scan, grid);
    if (!isOneSlice(scan, grid)) return region;
    const Field field(scan, sampling, {});
    if (field.rowsMeeting(grid).empty() || field.heldBy(grid, 2, region.rows)) return region;
    const Interval heights = field.heights(region.rows);
    region.solved.voxel.z = std::max(heights.high - grid.origin.z, grid.origin.z - heights.low) / rounding;
    return region;
}

Region Region::within(const Geometry& scan, const Grid& grid, Supersampling sampling, const WideSample& wide) {
    // In voxels, and in coarse ones.
    constexpr Index leastMargin = 4, coarseMargin = 3;
    const Field field(scan, sampling, wide);
    const Range shadow = field.rowsMeeting(grid);
    if (shadow.empty()) return whole(scan, grid);
    const Index bin = binFor(scan, field, grid, shadow);
    const Vec3 coarseVoxel = coarseGrid(field, shadow, bin).voxel;

    Region region = holding(scan, grid, sampling);
    const int axes = isOneSlice(scan, grid) ? 2 : 3;
    Vector3<Index> size{grid.size.columns, grid.size.rows, grid.size.planes};
    for (int axis = 0; axis < axes; ++axis) {
        if (field.heldBy(grid, axis, shadow)) continue;
        const Index margin =
            std::max(static_cast<Index>(std::ceil(coarseMargin * coarseVoxel[axis] / grid.voxel[axis])), leastMargin);
        const auto [before, after] = field.lacking(grid, axis, {0, scan.rows});
        size[axis] += std::min(before, margin) + std::min(after, margin);
        region.solved.origin[axis] -= std::min(before, margin) * grid.voxel[axis];
    }
    region.solved.size = {size.x, size.y, size.z};
    region.rows = field.rowsMeeting(region.solved);
    if (region.rows.size() < scan.rows) region.geometry = scan.withRows(region.rows);
    cropColumns(scan, region);
    // Also if the margin holds all, for the sake of the start: few rays cross the margin.
    if (region.solved.size != grid.size) region.surroundings = coarseField(scan, region.rows, bin, wide);
    if (!field.heldBy(region.solved, 0, {}) || !field.heldBy(region.solved, 1, {}))
        region.damping = dampingFor(scan, grid.voxel);
    return region;
}

Region Region::slab(const Geometry& scan, const Grid& grid, Supersampling sampling, Range planes) {
    const Field field(scan, sampling, {});
    const Range all{0, grid.size.planes}, grown = planes.grown(priorMargin).within(all);
    const Range rows = field.rowsMeeting(grid.slab(grown));
    // No ray meets it, and so any row will do.
    if (rows.empty()) return {grid.slab(planes), grid.slab(planes), {0, 1}, {}, scan.withRows({0, 1})};
    const auto [before, after] = field.lacking(grid.slab(grown), 2, rows);
    const Range solved = Range{grown.begin - before, grown.end + after}.within(all);
    return {grid.slab(planes), grid.slab(solved), rows, {}, scan.withRows(rows)};
}

Array Region::shadowIn(const Array& stack) const {
    if (firstColumns.empty()) return stack.rows(rows);
    return {std::make_shared<MovingWindow>(stack.rows(rows), firstColumns, geometry.columns), geometry.stackShape()};
}

Range Region::wantedPlanes(Range solvedPlanes) const {
    return solvedPlanes.shifted(-planesBelow(*this)).within({0, wanted.size.planes});
}

Array Region::wantedPart(const Array& volume, Range solvedPlanes) const {
    const Range planes = wantedPlanes(solvedPlanes);
    if (solved.size.planeSize() == wanted.size.planeSize())
        return volume.planes(planes.shifted(planesBelow(*this) - solvedPlanes.begin));
    return regridded(volume, solved.slab(solvedPlanes), wanted.slab(planes));
}

double viewsPerVoxel(const Geometry& scan) {
    return scan.viewCount() * shareOfViews(scan, Field(scan, {}, {}));
}

double squaredLengthsPerVoxel(const Geometry& scan, Vec3 voxel) {
    const DetectorAtAxis pixel(scan);
    const double rays = voxel.x / pixel.width * (scan.rows > 1 ? voxel.z / pixel.height : 1);
    return viewsPerVoxel(scan) * rays * voxel.x * voxel.y;
}

bool coversFieldOfView(const Geometry& scan, const Grid& grid) {
    const Field field(scan, {}, {});
    const Interval seen = field.heights({0, scan.rows}, 0), slices = centresAlong(grid, 2);
    return field.heldBy(grid, 0, {}) && field.heldBy(grid, 1, {}) && seen.low >= slices.low - grid.voxel.z &&
           seen.high <= slices.high + grid.voxel.z;
}

}  // namespace tomodesk
