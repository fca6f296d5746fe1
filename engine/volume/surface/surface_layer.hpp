// The surface of a segmentation between two of its planes. Volumes, areas, meshes and thickness all rest on it.
#pragma once

#include "engine/volume/segment/labeled_runs.hpp"
#include "engine/volume/surface/cube_cases.hpp"

namespace tomodesk {

/// Eight voxels, of which some are material and some are air. All beyond the volume and the limit is air.
struct SurfaceCube {
    /// Of corner 0; each may be -1.
    Index x = 0, y = 0, z = 0;
    /// A bit for each corner.
    unsigned material = 0;
    std::array<Label, 8> labels{};
    /// No corner lies beyond the volume or the limit.
    bool inside = false;

    Vector3<Index> corner(int number) const { return {x + (number & 1), y + (number >> 1 & 1), z + (number >> 2)}; }
};

/// Where the surface crosses an edge of a cube.
struct Crossing {
    /// From 0 at the edge's start to 1 at its end.
    float along = 0.5f;
    /// The difference of the values at the ends.
    float rise = 0;
    /// The limit, the volume's edge or a voxel with no value ends the material here, and not the threshold.
    bool cut = false;

    /// In voxels.
    Vec3 place(const SurfaceCube& cube, CubeEdge edge) const {
        const Vec3 start = cube.corner(edge.from).as<double>();
        return start + Vec3{edge.axis == 0 ? along : 0, edge.axis == 1 ? along : 0, edge.axis == 2 ? along : 0};
    }
};

class SurfaceLayer {
public:
    explicit SurfaceLayer(const Segmentation& segmentation) : segmentation_(segmentation) {}

    /// All layers, from the one below the first plane, in slabs of so many.
    static std::vector<Range> slabs(Shape size, Index layers) { return Range{-1, size.planes}.split(layers); }
    /// What one takes at most.
    static double bytes(Shape size);

    /// Calls visit(cube) for those between planes z and z + 1, row by row. It is quickest for one z after another.
    template <class Visit>
    void forEachCube(Index z, Visit visit) {
        if (!load(z)) return;
        for (Index y = -1; y < segmentation_.grid.size.rows; ++y) walkRow(y, z, visit);
    }

    /// For a cube that is being visited.
    Crossing crossing(const SurfaceCube& cube, CubeEdge edge) const {
        return cube.inside ? atThreshold(cube, edge) : nearCut(cube, edge);
    }

private:
    struct Plane {
        Index z = -2;
        LabeledRuns::Rows runs;
        /// Null until they are needed, and beyond the volume.
        const float* values = nullptr;
        std::vector<float> buffer;
        /// For the rows from -1.
        std::vector<Range> inside;
    };

    /// Returns whether there is any surface.
    bool load(Index z);
    Crossing nearCut(const SurfaceCube& cube, CubeEdge edge) const;

    float value(const SurfaceCube& cube, int corner) const {
        const Vector3<Index> at = cube.corner(corner);
        return planes_[corner >> 2].values[at.y * segmentation_.grid.size.columns + at.x];
    }

    /// Off the voxels themselves, so that no two points of a mesh coincide.
    static float clear(float along) { return std::isnan(along) ? 0.5f : clamped(along, 0.01f, 0.99f); }

    Crossing atThreshold(const SurfaceCube& cube, CubeEdge edge) const {
        const float start = value(cube, edge.from), change = value(cube, edge.to()) - start;
        if (!std::isfinite(change)) return {.cut = true};
        return {clear((static_cast<float>(segmentation_.settings.threshold) - start) / change), std::abs(change)};
    }

    /// Sweeps along the four rows of voxels around a row of cubes.
    template <class Visit>
    void walkRow(Index y, Index z, Visit& visit) const {
        constexpr unsigned allLeft = 0x55;
        std::array<RunRow, 4> ahead;
        Range inside{0, segmentation_.grid.size.columns};
        for (int k = 0; k < 4; ++k) {
            ahead[k] = planes_[k / 2].runs[y + k % 2];
            inside = inside.within(planes_[k / 2].inside[y + k % 2 + 1]);
        }
        SurfaceCube cube{.y = y, .z = z};
        const auto visitAt = [&](Index x, unsigned material) {
            cube.x = x;
            cube.material = material;
            cube.inside = x >= inside.begin && x + 1 < inside.end;
            visit(std::as_const(cube));
        };
        unsigned left = 0;
        for (Index x = 0;;) {
            Index change = INT32_MAX;
            for (const RunRow row : ahead)
                if (!row.empty()) change = lesser<Index>(change, row.front().begin);
            if (change == INT32_MAX) return;
            if (left != 0 && left != allLeft)
                for (; x + 1 < change; ++x) visitAt(x, left * 3);
            unsigned right = left;
            for (int k = 0; k < 4; ++k) {
                if (ahead[k].empty() || ahead[k].front().begin != change) continue;
                right ^= 1U << 2 * k;
                cube.labels[2 * k + 1] = ahead[k].front().label;
                ahead[k] = ahead[k].subspan(1);
            }
            visitAt(change - 1, left | right << 1);
            for (int k = 0; k < 8; k += 2) cube.labels[k] = cube.labels[k + 1];
            left = right;
            x = change;
        }
    }

    const Segmentation& segmentation_;
    std::array<Plane, 2> planes_;
};

}  // namespace tomodesk
