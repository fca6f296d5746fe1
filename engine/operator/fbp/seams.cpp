#include "engine/operator/fbp/seams.hpp"

#include "engine/operator/fbp/fbp.hpp"
#include "engine/operator/sharing.hpp"

namespace tomodesk {

bool risesByPlanes(const Grid& grid) {
    return grid.axes[0].z == 0 && grid.axes[1].z == 0 && grid.axes[2].z > 0;
}

Seam::Seam(const Workspace& workspace, const Tier& upper, const Grid& grid, Range planes)
    : planes_(planes), kept_(workspace.allocate(grid.slab(planes).size)) {
    for (Index plane = planes.begin; plane < planes.end; ++plane)
        shares_.push_back(upper.share(grid.slab({plane, plane + 1}).origin.z));
}

Index Seam::keepFrom(Backend& backend, const Array& slab, Range planes) const {
    const Range shared = planes.within(planes_);
    if (!shared.empty())
        backend.copy(slab.planes(shared.shifted(-planes.begin)), kept_.planes(shared.shifted(-planes_.begin)));
    return shared.size();
}

void Seam::blendInto(Backend& backend, const Array& slab, Range planes) const {
    const Range shared = planes.within(planes_);
    if (shared.empty()) return;
    const Array staged = backend.holds(kept_) ? Array() : backend.allocate(kept_.planes({0, 1}).shape());
    for (const Range plane : shared.split(1)) {
        const Array lower = kept_.planes(plane.shifted(-planes_.begin));
        if (staged) backend.copy(lower, staged);
        const float share = shares_[plane.begin - planes_.begin];
        const std::array arrays{slab.planes(plane.shifted(-planes.begin)), staged ? staged : lower};
        backend.apply(Axpby{.a = share, .b = 1 - share}, arrays, {0, 1});
    }
}

Array turnedGridInTiers(const Workspace& workspace, const Tiers& tiers, const Array& projections, const Grid& grid,
                        Progress& progress) {
    Array whole = Array::zeros(grid.size);
    for (Index index = 0; index < tiers.count(); ++index) {
        const Range x = tiers.indicesOf(index, grid, 0), y = tiers.indicesOf(index, grid, 1),
                    z = tiers.indicesOf(index, grid, 2);
        if (x.empty() || y.empty() || z.empty()) continue;
        const Grid box{{x.size(), y.size(), z.size()},
                       grid.voxel,
                       grid.position(Vector3<Index>{x.begin, y.begin, z.begin}.as<double>()),
                       grid.axes};
        const Tier& tier = tiers.list[index];
        const Array made = Array::allocate(box.size);
        const Progress::Part part = partFor(progress, {index, index + 1}, tiers.count());
        filteredBackprojection(workspace, tiers.planOf(index), projections.planes(tier.views), box, made, progress);
        const double rise = box.axes[0].z * box.voxel.x;
        for (Index plane = 0; plane < box.size.planes; ++plane)
            for (Index row = 0; row < box.size.rows; ++row) {
                const double first = box.position(Vector3<Index>{0, row, plane}.as<double>()).z;
                const float* from = made.block().row(plane, row);
                float* to = whole.block().row(z.begin + plane, y.begin + row) + x.begin;
                for (Index column = 0; column < box.size.columns; ++column)
                    to[column] = std::lerp(to[column], from[column], tier.share(first + column * rise));
            }
    }
    return whole;
}

}  // namespace tomodesk
