#include "engine/volume/surface/mesh.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "solids.hpp"

namespace tomodesk::test {
namespace {

Mesh surfaceOf(const Segmentation& segmentation, double tolerance) {
    Progress unheard;
    return extractSurface(segmentation, tolerance, VolumeMemory(), unheard);
}

/// Each edge is passed once in each direction.
bool isClosed(const Mesh& mesh) {
    std::vector<std::pair<std::uint32_t, std::uint32_t>> forward, backward;
    for (const auto& triangle : mesh.triangles)
        for (int k = 0; k < 3; ++k) {
            forward.emplace_back(triangle[k], triangle[(k + 1) % 3]);
            backward.emplace_back(triangle[(k + 1) % 3], triangle[k]);
        }
    std::ranges::sort(forward);
    std::ranges::sort(backward);
    return forward == backward && std::ranges::adjacent_find(forward) == forward.end();
}

double volumeOf(const Mesh& mesh) {
    double sum = 0;
    for (const auto& [a, b, c] : mesh.triangles) sum += dot(mesh.points[a], cross(mesh.points[b], mesh.points[c])) / 6;
    return sum;
}

TEST(Mesh, OfNoiseIsClosed) {
    const Grid grid = Grid::centred({11, 9, 60}, {1, 1, 1});
    for (unsigned seed = 0; seed < 8; ++seed) {
        SegmentSettings settings{.threshold = 0.15 + 0.1 * seed, .smallestVoxels = 1 + seed % 3};
        if (seed % 2 == 1) settings.limit.cylinder = {0.3, 0, 4.2, -25.5, 99};
        const Segmentation segmentation = segmented(whiteNoise(grid, seed), grid, settings);
        for (const double tolerance : {0.0, 0.5, 20.0})
            EXPECT_TRUE(isClosed(surfaceOf(segmentation, tolerance))) << seed << " " << tolerance;
    }
}

TEST(Mesh, OfATorusKeepsItsShapeAndItsHoleWhenSimplified) {
    Grid grid = Grid::centred({28, 76, 76}, {1, 1, 1});
    // A mirrored grid, whose slabs cut across the ring.
    grid.axes = {Vec3{0, 0, 1}, Vec3{0, 1, 0}, Vec3{1, 0, 0}};
    std::swap(grid.origin.x, grid.origin.z);
    const Segmentation torus = segmented(solid(grid, [](Vec3 at) { return torusDepth(at, 25, 10) / 2; }), grid);
    const std::size_t full = surfaceOf(torus, 0).triangles.size();
    for (const double tolerance : {0.0, 0.1, 0.5}) {
        SCOPED_TRACE(tolerance);
        const Mesh mesh = surfaceOf(torus, tolerance);
        EXPECT_TRUE(isClosed(mesh));
        EXPECT_EQ(2 * mesh.points.size(), mesh.triangles.size());
        EXPECT_LE(mesh.triangles.size(), full / (1 + 25 * tolerance));
        EXPECT_NEAR(volumeOf(mesh) / (2 * pi * pi * 25 * 100), 1, 0.004 + 0.03 * tolerance);
        double furthest = 0;
        for (const auto& [a, b, c] : mesh.triangles)
            for (const Vec3f at : {mesh.points[a], (mesh.points[a] + mesh.points[b] + mesh.points[c]) / 3})
                furthest = std::max(furthest, std::abs(torusDepth(at.as<double>(), 25, 10)));
        EXPECT_LT(furthest, 0.04 + 1.2 * tolerance);
    }
}

}  // namespace
}  // namespace tomodesk::test
