#include "engine/operator/layers/upright_view.hpp"

#include <algorithm>

namespace tomodesk {
namespace {

Vec3 inFrame(Vec3 a, int axis) {
    return {a[1 - axis], a[axis], a.z};
}

SliceForm rounded(Vec3 form) {
    const Vec3f parts = form.as<float>();
    return {parts.x, parts.y, parts.z};
}

}  // namespace

UprightView::UprightView(const Geometry& detector, const View& view, const Grid& grid, int axis)
    : source_(inFrame(grid.indexAt(view.source), axis)),
      u_(inFrame(grid.indexStep(view.u), axis)),
      rowStep_(grid.indexStep(view.v).z),
      across_(static_cast<double>(axis == 0 ? grid.size.rows : grid.size.columns)),
      along_(static_cast<double>(axis == 0 ? grid.size.columns : grid.size.rows)),
      columns_(detector.columns) {
    first_ = inFrame(grid.indexStep(view.middle - view.source), axis) - u_ * (0.5 * (detector.columns - 1)) -
             Vec3{0, 0, rowStep_ * 0.5 * (detector.rows - 1)};
    const Vec3 origin = inFrame(grid.indexAt({}), axis);
    const double depth = dot(depthForm(), {origin.x, origin.y, 1});
    originDepth_ = depth > 0 ? depth : 1;
}

Vec3 UprightView::columnForm() const {
    return Vec3{-first_.y, first_.x, -cross(first_, source_).z} / cross(first_, u_).z;
}

Vec3 UprightView::depthForm() const {
    return Vec3{u_.y, -u_.x, -cross(source_, u_).z} / cross(first_, u_).z;
}

std::array<Vec3, 4> UprightView::corners() const {
    return {{{-1, -1, 1}, {across_, -1, 1}, {-1, along_, 1}, {across_, along_, 1}}};
}

Range UprightView::shadow() const {
    double low = INFINITY, high = -INFINITY;
    for (const Vec3 corner : corners()) {
        const double column = dot(columnForm(), corner) / dot(depthForm(), corner);
        low = std::min(low, column);
        high = std::max(high, column);
    }
    const auto inside = [&](double column) { return static_cast<Index>(std::clamp<double>(column, 0, columns_)); };
    return {inside(std::floor(low)), inside(std::ceil(high) + 1)};
}

double UprightView::leastDepth() const {
    double least = INFINITY;
    for (const Vec3 corner : corners()) least = std::min(least, dot(depthForm(), corner));
    return least / originDepth_;
}

double UprightView::columnsPerVoxel() const {
    return 1 / (std::hypot(u_.x, u_.y) * dot(depthForm(), {across_ / 2, along_ / 2, 1}));
}

double UprightView::mostRowsPerPlane() const {
    return 1 / std::abs(rowStep_ * leastDepth() * originDepth_);
}

LayeredView UprightView::layered(LayeredUse use, int index) const {
    const Range columns = shadow();
    double scale = 1 / originDepth_;
    if (use == LayeredUse::projector) {
        double widest = 0;
        for (const Index column : {columns.begin, columns.end - 1}) {
            const Vec3 away = columnForm() - depthForm() * static_cast<double>(column);
            widest = std::max({widest, std::abs(away.x), std::abs(away.y)});
        }
        scale = 1 / widest;
    }
    return {.column = rounded(columnForm() * scale),
            .depth = rounded(depthForm() * scale),
            .levelRows = {static_cast<float>(-first_.z / rowStep_), static_cast<float>(-u_.z / rowStep_)},
            .rowsPerPlane = static_cast<float>(scale / rowStep_),
            .sourceZ = static_cast<float>(source_.z),
            .firstColumn = static_cast<int>(columns.begin),
            .endColumn = static_cast<int>(columns.end),
            .index = index};
}

}  // namespace tomodesk
