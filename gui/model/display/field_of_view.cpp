#include "gui/model/display/field_of_view.hpp"

#include <oneapi/tbb/parallel_for.h>

#include "engine/geometry/field.hpp"

namespace tomodesk::gui {

std::optional<FieldOfView> FieldOfView::of(const Geometry& geometry) {
    if (geometry.views.empty()) return {};
    const DetectorAtAxis detector(geometry);
    const double middleRow = 0.5 * (geometry.rows - 1);
    if (!detector.steady || !PixelRay(geometry, geometry.views[0], detector.axis, middleRow).nearLevel()) return {};
    const auto [nearer, farther] =
        std::minmax({std::abs(detector.radiusAt(-0.5)), std::abs(detector.radiusAt(geometry.columns - 0.5))});
    FieldOfView field{detector.farOffCentre() ? farther : nearer, {INFINITY, -INFINITY}};
    for (const View& view : geometry.views)
        for (const double row : {-0.5, geometry.rows - 0.5}) {
            const double z = PixelRay(geometry, view, detector.axis, row).nearest().z;
            field.height = {std::min(field.height.low, z), std::max(field.height.high, z)};
        }
    if (geometry.beam == Beam::cone) field.taper = 0.5 * geometry.rows * detector.height / detector.sourceRadius;
    return field;
}

void FieldOfView::hideOutside(const Grid& grid, const Array& values, float level) const {
    const Block block = values.block();
    const Vec3 step = grid.axes[0] * grid.voxel.x;
    tbb::parallel_for(Index{0}, block.shape.planes, [&](Index z) {
        for (Index y = 0; y < block.shape.rows; ++y) {
            const Vec3 first = grid.position(Vector3<Index>{0, y, z}.as<double>());
            float* row = block.row(z, y);
            for (Index x = 0; x < block.shape.columns; ++x) {
                if (row[x] <= level) continue;
                const Vec3 at = first + step * x;
                const double distance = std::sqrt(at.x * at.x + at.y * at.y);
                const double inside = std::min(
                    {radius - distance, at.z - height.low - taper * distance, height.high - taper * distance - at.z});
                // Faded over a voxel, or the rim would be drawn as steps.
                row[x] = std::lerp(level, row[x], std::clamp<float>(inside / grid.voxel.x + 0.5, 0, 1));
            }
        }
    });
}

}  // namespace tomodesk::gui
