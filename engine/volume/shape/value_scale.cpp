#include "engine/volume/shape/value_scale.hpp"

#include <algorithm>

#include "engine/core/read_only_storage.hpp"

namespace tomodesk {

double meanInBall(const Array& values, const Grid& grid, Vec3 center, double radius) {
    const Vec3 middle = grid.indexAt(center);
    const auto reached = [&](int axis, Index count) {
        const auto bounded = [&](double index) { return static_cast<Index>(std::clamp(index, 0.0, 1.0 * count)); };
        const double reach = radius / grid.voxel[axis];
        return Range{bounded(middle[axis] - reach), bounded(middle[axis] + reach + 1)};
    };
    const Range columns = reached(0, grid.size.columns), rows = reached(1, grid.size.rows),
                planes = reached(2, grid.size.planes);
    std::vector<float> band(std::max<Index>(rows.size(), 0) * grid.size.columns);
    double sum = 0;
    Index count = 0;
    for (Index z = planes.begin; z < planes.end && !rows.empty(); ++z) {
        readRows(values, z, rows, band.data());
        for (Index y = rows.begin; y < rows.end; ++y)
            for (Index x = columns.begin; x < columns.end; ++x) {
                const float value = band[(y - rows.begin) * grid.size.columns + x];
                const Vec3 away = scaled(Vector3<Index>{x, y, z}.as<double>() - middle, grid.voxel);
                if (dot(away, away) > radius * radius || !std::isfinite(value)) continue;
                sum += value;
                ++count;
            }
    }
    if (count == 0)
        throw InputError("the ball of {:.6g} mm around {:.6g},{:.6g},{:.6g} holds no voxel", radius, center.x, center.y,
                         center.z);
    return sum / count;
}

Array linearlyMapped(const Array& values, std::array<double, 2> from, std::array<double, 2> to,
                     const VolumeMemory& memory, Progress& progress) {
    constexpr Index bandFloats = Index{1} << 17;
    require(from[0] != from[1], "the references differ");
    const double slope = (to[1] - to[0]) / (from[1] - from[0]);
    const Shape size = values.shape();
    const Index bandRows = values.storage().decodesWholePlanes() ? size.rows : ceilDiv(bandFloats, size.columns);
    const std::vector<Range> bands = Range{0, size.rows}.split(bandRows);
    const Array result = memory.allocate(size);
    const auto map = [&](Index task) {
        const Index plane = task / std::ssize(bands);
        const Range rows = bands[task % std::ssize(bands)];
        std::vector<float> band = values.planes({plane, plane + 1}).rows(rows).values();
#pragma omp simd
        for (std::size_t k = 0; k < band.size(); ++k) band[k] = static_cast<float>(to[0] + slope * (band[k] - from[0]));
        result.planes({plane, plane + 1}).rows(rows).write(band.data());
    };
    memory.forEach(size.planes * std::ssize(bands), Shape{size.columns, bands[0].size(), 1}.bytes(), progress, map);
    return result;
}

}  // namespace tomodesk
