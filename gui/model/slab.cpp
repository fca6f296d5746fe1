#include "gui/model/slab.hpp"

#include <algorithm>

#include "gui/model/display/sampling.hpp"
#include "gui/model/text.hpp"

namespace tomodesk::gui {
namespace {

constexpr Index widestSide = 128, strideOfPlaces = 32, slicesEachSide = 3;

}  // namespace

bool hasSlab(const ResolvedJob& job) {
    return job.iterative() && job.method().iterative->stopsItself;
}

QString slabObstacle(const ResolvedJob& job) {
    for (const Option& each : job.method().options)
        if ((each.content == Content::volume || each == keys::matrix) && job.source(each) != nullptr)
            return "“" + qt(each.label) + "” is for the whole grid, so there is no preview of a part.";
    return {};
}

Grid slabPlane(const Grid& grid, Vec3 position) {
    Grid plane = orthogonalPlane(grid, 2, position);
    const Vec3 index = plane.indexAt(position);
    const auto firstOf = [](double at, Index count) {
        const double first = strideOfPlaces * std::round((at - widestSide / 2.0) / strideOfPlaces);
        return std::clamp<double>(first, 0, std::max<Index>(count - widestSide, 0));
    };
    plane.origin = plane.position({firstOf(index.x, plane.size.columns), firstOf(index.y, plane.size.rows), 0});
    plane.size = {std::min(plane.size.columns, widestSide), std::min(plane.size.rows, widestSide), 1};
    return plane;
}

Job slabJob(const LoadedScan& scan, const Grid& plane) {
    const Grid& grid = scan.resolved.grid;
    const Index own = planeIndex(grid, 2, plane.origin);
    const Range planes{std::max<Index>(own - slicesEachSide, 0), std::min(own + slicesEachSide + 1, grid.size.planes)};
    const Vec3 middle{plane.middle().x, plane.middle().y, grid.slab(planes).middle().z};
    return Job(scan.settled)
        .unset(keys::iterations)
        .set(keys::size, Numbers{1.0 * plane.size.columns, 1.0 * plane.size.rows, 1.0 * planes.size()})
        .set(keys::voxelSize, Numbers{grid.voxel.x, grid.voxel.y, grid.voxel.z})
        .set(keys::volumeCenter, Numbers{middle.x, middle.y, middle.z});
}

}  // namespace tomodesk::gui
