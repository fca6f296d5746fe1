#include "engine/align/matching/reduced_scan.hpp"

#include <algorithm>

#include "engine/core/in_order.hpp"
#include "engine/core/read_only_storage.hpp"
#include "engine/geometry/field.hpp"
#include "engine/operator/fbp/fbp.hpp"
#include "engine/operator/operator.hpp"

namespace tomodesk::align {
namespace {

/// Rows are binned less than columns where fewer than this would be left.
constexpr Index leastRows = 16;

/// The lowest and the highest z at which the rays of the detector's corners come within `radius` of the axis.
std::pair<double, double> heightsSeen(const Geometry& geometry, double radius) {
    double lowest = INFINITY, highest = -INFINITY;
    for (const View& view : geometry.views)
        for (const double column : {0.0, geometry.columns - 1.0})
            for (const double row : {0.0, geometry.rows - 1.0}) {
                const PixelRay ray(geometry, view, column, row);
                const double z = ray.nearest().z, rise = std::abs(unit(ray.direction).z) * radius;
                lowest = std::min(lowest, z - rise);
                highest = std::max(highest, z + rise);
            }
    return {lowest, highest};
}

class RepeatedEnds final : public ReadOnlyStorage {
public:
    RepeatedEnds(Array stack, Index added) : stack_(std::move(stack)), added_(added) {}

    void readRows(Index plane, Range rows, float* to) const override {
        const Shape shape = stack_.shape();
        for (Index row = rows.begin; row < rows.end; ++row) {
            const Index stored = std::clamp<Index>(row - added_, 0, shape.rows - 1);
            tomodesk::readRows(stack_, plane, {stored, stored + 1}, to + (row - rows.begin) * shape.columns);
        }
    }

private:
    Array stack_;
    Index added_;
};

}  // namespace

Reduction Reduction::toFit(Shape frames, Index mostColumns, Index side) {
    for (Index bin = ceilDiv(frames.columns, mostColumns);; ++bin) {
        const Reduction reduction{bin, std::clamp<Index>(frames.rows / leastRows, 1, bin)};
        const Index columns = frames.columns / bin;
        if (columns * columns * (frames.rows / reduction.rows) <= side * side * side) return reduction;
    }
}

Geometry Reduction::of(const Geometry& geometry) const {
    return withRowsAt(withColumnsAt(geometry, 0.5 * (columns - 1), columns, geometry.columns / columns),
                      0.5 * (rows - 1), rows, geometry.rows / rows);
}

ReducedScan ReducedScan::read(const Workspace& workspace, const Array& integrals, Reduction reduction,
                              Progress& progress) {
    constexpr Index bandPixels = Index{1} << 17;
    const Shape fine = integrals.shape();
    const Shape shape{fine.columns / reduction.columns, fine.rows / reduction.rows, fine.planes};
    const Array values = workspace.offCard().allocate(shape);
    const Index bandRows =
        integrals.storage().decodesWholePlanes() ? shape.rows : ceilDiv(bandPixels, fine.columns * reduction.rows);
    forEachInOrder(shape.planes, progress, [&](Index view) {
        for (const Range rows : Range{0, shape.rows}.split(bandRows)) {
            Image band(fine.columns, rows.size() * reduction.rows);
            readRows(integrals, view, {rows.begin * reduction.rows, rows.end * reduction.rows}, band.row(0));
            band = binned(binned(band, 1, reduction.rows), reduction.columns, 1);
            std::ranges::replace_if(band.values, [](float value) { return !std::isfinite(value); }, 0.f);
            store(band, values.rows(rows), view);
        }
    });
    return {reduction, values};
}

std::vector<ReducedScan> ReducedScan::pyramid(const Workspace& workspace, Index leastColumns,
                                              Progress& progress) const {
    std::vector<ReducedScan> levels{*this};
    while (levels.back().values.shape().columns >= 2 * leastColumns) {
        const auto [before, finer] = levels.back();
        const Index rows = finer.shape().rows >= 2 * leastRows ? 2 : 1;
        levels.push_back(
            {{2 * before.columns, rows * before.rows}, read(workspace, finer, {2, rows}, progress).values});
    }
    std::ranges::reverse(levels);
    return levels;
}

Image imageOf(const Array& stack, Index plane) {
    Image image(stack.shape().columns, stack.shape().rows);
    readRows(stack, plane, {0, image.rows}, image.row(0));
    return image;
}

void store(const Image& image, const Array& stack, Index plane) {
    stack.planes({plane, plane + 1}).write(image.row(0));
}

Array taller(const Array& stack, Index added) {
    if (added == 0) return stack;
    const Shape shape = stack.shape();
    return {std::make_shared<RepeatedEnds>(stack, added), {shape.columns, shape.rows + 2 * added, shape.planes}};
}

Reprojector::Reprojector(const Workspace& workspace, const Geometry& geometry, const SampleExtent& extent)
    : workspace_(workspace.withProjector(ProjectorKind::Direct)) {
    constexpr double widerThanField = 1.25;
    const DetectorAtAxis detector(geometry);
    const bool wide = extent.wide.width > 0;
    const double field = std::max(detector.radiusAt(-0.5), detector.radiusAt(geometry.columns - 0.5));
    const double radius = std::clamp(extent.wide.width / 2, field, widerThanField * field);
    filter_.extent = extent;
    filter_.skipsOutside = !wide;
    const auto [lowest, highest] = heightsSeen(geometry, radius);
    const Index side = std::llround(2 * radius / detector.width);
    const Index planes = geometry.rows == 1 ? 1 : std::llround((highest - lowest) / detector.height) + 1;
    grid_ = Grid::centred({side, side, planes}, {detector.width, detector.width, detector.height});
    follow(geometry);
}

Reprojector Reprojector::on(const Grid& grid) const {
    Reprojector other = *this;
    other.grid_ = grid;
    return other;
}

Reprojector Reprojector::onSlab(double depth) const {
    const Shape size{2 * grid_.size.columns, std::llround(std::ceil(depth * grid_.size.rows)), grid_.size.planes};
    Reprojector other = on(Grid::centred(size, grid_.voxel, grid_.middle()));
    other.filter_ = {};
    return other;
}

void Reprojector::follow(const Geometry& geometry) {
    const auto [lowest, highest] = heightsSeen(geometry, 0.5 * grid_.size.columns * grid_.voxel.x);
    grid_ = Grid::centred(grid_.size, grid_.voxel, {0, 0, (lowest + highest) / 2});
}

void Reprojector::reconstruct(const Geometry& geometry, const Array& stack, const Array& volume,
                              Progress& progress) const {
    Progress unheard({}, &progress);
    filteredBackprojection(workspace_, planFbp(geometry, filter_, unheard), stack, grid_, volume, unheard);
}

void Reprojector::project(const Geometry& geometry, const Array& volume, const Array& stack, Progress& progress) const {
    Progress unheard({}, &progress);
    makeProjector(workspace_, geometry, grid_)->project(volume, stack, unheard);
}

}  // namespace tomodesk::align
