#include "engine/volume/surface/mesh.hpp"

#include <unordered_map>

#include "engine/volume/slab_work.hpp"
#include "engine/volume/surface/simplification.hpp"
#include "engine/volume/surface/surface_layer.hpp"

namespace tomodesk {
namespace {

/// Points where slabs meet are never merged, so thicker slabs simplify further.
constexpr Index plainLayers = 8, simplifiedLayers = 48;

struct Slab {
    Mesh mesh;
    /// For each point, the edge between voxels that it lies on, counted through the whole volume.
    std::vector<Index> edges;
    Range layers;
};

class EdgeNumbers {
public:
    explicit EdgeNumbers(Shape size) : columns_(size.columns + 2), perPlane_(3 * columns_ * (size.rows + 2)) {}

    Index perPlane() const { return perPlane_; }
    Index inPlane(Vector3<Index> from, int axis) const { return 3 * ((from.y + 1) * columns_ + from.x + 1) + axis; }
    Index inVolume(Vector3<Index> from, int axis) const { return (from.z + 1) * perPlane_ + inPlane(from, axis); }
    bool liesIn(Index edge, Index plane) const { return edge / perPlane_ == plane + 1 && edge % 3 != 2; }

private:
    Index columns_, perPlane_;
};

Slab triangulate(const Segmentation& segmentation, Range layers) {
    const Grid& grid = segmentation.grid;
    const CubeCases& cases = cubeCases();
    const bool mirrored = dot(cross(grid.axes[0], grid.axes[1]), grid.axes[2]) < 0;
    const EdgeNumbers numbers(grid.size);
    Slab slab{.layers = layers};
    // For even and odd planes. An entry counts only if its point lies on that edge, so none is ever cleared.
    std::vector<std::uint32_t> pointOn(2 * numbers.perPlane());
    SurfaceLayer layer(segmentation);
    const auto pointAt = [&](const SurfaceCube& cube, CubeEdge edge) {
        const Vector3<Index> from = cube.corner(edge.from);
        const Index number = numbers.inVolume(from, edge.axis);
        std::uint32_t& point = pointOn[(from.z & 1) * numbers.perPlane() + numbers.inPlane(from, edge.axis)];
        if (point >= slab.edges.size() || slab.edges[point] != number) {
            point = slab.edges.size();
            slab.edges.push_back(number);
            slab.mesh.points.push_back(grid.position(layer.crossing(cube, edge).place(cube, edge)).as<float>());
        }
        return point;
    };
    for (Index z = layers.begin; z < layers.end; ++z)
        layer.forEachCube(z, [&](const SurfaceCube& cube) {
            for (const CubePolygon& polygon : cases[cube.material]) {
                const std::uint32_t first = pointAt(cube, polygon.edges[0]);
                std::uint32_t last = pointAt(cube, polygon.edges[1]);
                for (const CubeEdge edge : std::span(polygon.edges).subspan(2)) {
                    const std::uint32_t next = pointAt(cube, edge);
                    slab.mesh.triangles.push_back({first, mirrored ? next : last, mirrored ? last : next});
                    last = next;
                }
            }
        });
    return slab;
}

void simplifySlab(Slab& slab, const EdgeNumbers& numbers, double tolerance, const Progress& progress) {
    std::vector<bool> fixed;
    fixed.reserve(slab.edges.size());
    for (const Index edge : slab.edges)
        fixed.push_back(numbers.liesIn(edge, slab.layers.begin) || numbers.liesIn(edge, slab.layers.end));
    const std::vector<std::uint32_t> kept = simplify(slab.mesh, fixed, tolerance, progress);
    for (std::size_t k = 0; k < kept.size(); ++k) slab.edges[k] = slab.edges[kept[k]];
    slab.edges.resize(kept.size());
}

/// A guess at the most points in a slab, from the runs that it holds.
double mostPoints(const Segmentation& segmentation, const std::vector<Range>& slabs) {
    Index most = 0;
    for (const Range slab : slabs) most = std::max(most, segmentation.runs->count(slab));
    return 3.0 * static_cast<double>(most);
}

}  // namespace

void forEachMeshSlab(const Segmentation& segmentation, double tolerance, const VolumeMemory& memory, Progress& progress,
                     const std::function<void(const MeshSlab&)>& take) {
    const Shape size = segmentation.grid.size;
    const EdgeNumbers numbers(size);
    const std::vector<Range> slabs = SurfaceLayer::slabs(size, tolerance > 0 ? simplifiedLayers : plainLayers);
    const double bytesEach = SurfaceLayer::bytes(size) + 8.0 * numbers.perPlane() +
                             mostPoints(segmentation, slabs) * (tolerance > 0 ? 250 : 80);
    std::unordered_map<Index, std::uint32_t> seam;
    Index count = 0;
    makeAndTake(
        std::ssize(slabs), bytesEach, memory, progress,
        [&](Index k) {
            Slab slab = triangulate(segmentation, slabs[k]);
            if (tolerance > 0) simplifySlab(slab, numbers, tolerance, progress);
            return slab;
        },
        [&](Slab& slab) {
            MeshSlab part{std::move(slab.mesh)};
            std::unordered_map<Index, std::uint32_t> nextSeam;
            for (const Index edge : slab.edges) {
                part.numbers.push_back(numbers.liesIn(edge, slab.layers.begin) ? seam.at(edge) : count++);
                if (numbers.liesIn(edge, slab.layers.end)) nextSeam.emplace(edge, part.numbers.back());
            }
            if (count > INT32_MAX) throw InputError("the surface has over {} points; simplify it", INT32_MAX);
            seam = std::move(nextSeam);
            if (!part.mesh.triangles.empty()) take(part);
        });
}

Mesh extractSurface(const Segmentation& segmentation, double tolerance, const VolumeMemory& memory,
                    Progress& progress) {
    Mesh whole;
    forEachMeshSlab(segmentation, tolerance, memory, progress, [&](const MeshSlab& slab) {
        for (std::size_t k = 0; k < slab.numbers.size(); ++k)
            if (slab.numbers[k] == whole.points.size()) whole.points.push_back(slab.mesh.points[k]);
        for (const auto& [a, b, c] : slab.mesh.triangles)
            whole.triangles.push_back({slab.numbers[a], slab.numbers[b], slab.numbers[c]});
    });
    return whole;
}

}  // namespace tomodesk
