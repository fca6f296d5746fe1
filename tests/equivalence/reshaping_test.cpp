// Averaged rows, continued rows and a region's surroundings, against shapes that are known exactly.
#include "engine/operator/reshaping.hpp"

#include "engine/methods/iterative/surroundings.hpp"
#include "engine/operator/fbp/fbp.hpp"
#include "tests/equivalence/device_test.hpp"
#include "tests/reference/phantom.hpp"
#include "tests/reference/scans.hpp"
#include "tests/reference/solver_options.hpp"

namespace tomodesk::reference {
namespace {

constexpr double material = 0.05;

/// Wider and taller than the detectors below.
const Phantom wideRod{{{1, -1, 0}, {42, 42, 1e4}, material}, {{9, 4, 0}, {4, 3, 1e4}, 0.1}};
constexpr SampleExtent wideRodsExtent{{92, material}, true, true};

class Reshaped : public DeviceTest {
protected:
    static Beam beam() {
        return variant() == "parallel" ? Beam::parallel : variant() == "fan" ? Beam::fan : Beam::cone;
    }
    static Geometry scan(Shape shape) {
        return scanOf(beam(), shape, [](CircularScan& s) {
            s.center = 0.5 * s.columns + 1.3;
            if (variant() == "tilted") s.tilt = 2;
            if (variant() == "cylindrical") s.detector = DetectorShape::cylindrical;
        });
    }

    Values reconstructed(const Workspace& workspace, const FbpPlan& plan, const Array& data, const Grid& grid) {
        const Array volume = unwritten(grid.size);
        tomodesk::filteredBackprojection(workspace, plan, data, grid, volume, progress);
        return fetched(volume);
    }
};

TEST_P(Reshaped, RowsAreMeansOverTheirSpan) {
    constexpr int parts = 20;
    const Shape shape{37, 23, 3};
    const Values values = noise(shape, 1);
    Reshaping reshaping(scan(shape));
    reshaping.averageRows({.first = 0.15, .step = 2.7, .span = 3.4}, 9);
    Values right;
    for (Index view = 0; view < shape.planes; ++view)
        for (Index row = 0; row < 9; ++row)
            for (Index column = 0; column < shape.columns; ++column) {
                double sum = 0, count = 0;
                for (int k = 0; k < 68; ++k) {
                    const Index from = std::lround(0.15 + 2.7 * row - 1.7 + (k + 0.5) / parts);
                    if (from < 0 || from >= shape.rows) continue;
                    sum += values[(view * shape.rows + from) * shape.columns + column];
                    count += 1;
                }
                right.push_back(sum / count);
            }
    const Array frames = strided(values, shape), whole = arrayOf(right, reshaping.geometry().stackShape());
    for (const Range rows : {Range{0, 9}, Range{3, 5}})
        EXPECT_LT(relativeError(fetched(reshaping.apply(*backend, frames.rows(reshaping.sourceRows(rows)), rows)),
                                valuesOf(whole.rows(rows))),
                  1e-5);
}

TEST_P(Reshaped, ARoundSampleIsContinuedAsAWiderDetectorSeesIt) {
    const Phantom rod{{{}, {41, 41, 1e4}, material}};
    for (const WideSample& sample : {WideSample{90, material}, WideSample{82, 0}}) {
        Reshaping reshaping(scan({61, 3, 5}));
        const Geometry& geometry = reshaping.geometry();
        const Array frames = onDevice(lineIntegrals(rod, geometry, 1), geometry.stackShape());
        reshaping.continueRows(sample);
        ASSERT_GE(geometry.columns, 81);
        EXPECT_LT(relativeError(fetched(reshaping.apply(*backend, frames, {0, 3})), lineIntegrals(rod, geometry, 1)),
                  0.01);
    }
}

TEST_P(Reshaped, FbpOfAWideTallSampleIsTrueInEverySliceAndInPieces) {
    const Geometry geometry = scan({64, 24, 120});
    const Array data = arrayOf(lineIntegrals(wideRod, geometry), geometry.stackShape());
    for (const double voxel : {1.0, 3.0}) {
        const Index side = std::lround(42 / voxel);
        const Grid grid = Grid::centred({side, side, std::lround(24 / voxel)}, {voxel, voxel, voxel});
        FbpPlan plan = planFbp(geometry, {.extent = wideRodsExtent, .voxels = {voxel, voxel, grid.origin.z}}, progress);
        const Values exact = reconstructed(Workspace(backend, Precision::exact), plan, data, grid);
        const Array volume = arrayOf(exact, grid.size);
        for (Index z = 0; z < grid.size.planes; ++z)
            EXPECT_LT(relativeError(valuesOf(volume.planes({z, z + 1})), voxelised(wideRod, grid.slab({z, z + 1}))),
                      0.06)
                << "slice " << z << " of voxels of " << voxel;

        for (const Index blockBytes : {Index{0}, Index{1} << 16})
            EXPECT_LT(relativeError(reconstructed(Workspace(backend, Precision::fast, blockBytes), plan,
                                                  withoutAddress(data), grid),
                                    exact),
                      limitFor(Precision::fast));
        const Grid top = grid.slab({grid.size.planes - 1, grid.size.planes});
        const Array slice = Array::allocate(top.size);
        FilteredScan(Workspace(backend, Precision::exact), plan, data, FilteredScan::rowsFor(plan, top), progress)
            .backproject(top, slice, progress);
        EXPECT_LT(relativeError(valuesOf(slice), valuesOf(volume.planes({grid.size.planes - 1, grid.size.planes}))),
                  1e-4);
        plan.fourier = beam() == Beam::parallel;
        EXPECT_LT(relativeError(reconstructed(Workspace(backend), plan, data, grid), exact), 0.02);
    }
}

TEST_P(Reshaped, TheDataOfARegionLoseItsSurroundings) {
    const Geometry geometry = scan({64, 24, 90});
    const Grid grid = Grid::centred({14, 12, 9}, {1, 1, 1}, {7, 3, 5});
    const Workspace workspace(backend);
    const Measurements measured{onDevice(lineIntegrals(wideRod, geometry), geometry.stackShape())};
    ASSERT_TRUE(showsMatterOutside(workspace, geometry, measured, grid, progress));
    const Region region = Region::within(geometry, grid, {}, wideRodsExtent.wide);
    ASSERT_TRUE(region.surroundings);
    EXPECT_LT(region.geometry.stackShape().count(), 0.7 * geometry.stackShape().count());

    Problem problem{makeProjector(workspace, region.geometry, region.solved),
                    workspace.adopt(region.shadowIn(measured.values))};
    const Array coarse = solveCoarsely(workspace, *region.surroundings, measured, {}, progress);
    problem.start = subtractSurroundings(workspace, region, coarse, problem, progress);
    const auto solver = solverFor("sirt", problem, {}, progress);
    solver->run(80, 0, progress);
    EXPECT_LT(relativeError(valuesOf(region.wantedPart(solver->volume(), {0, region.solved.size.planes})),
                            voxelised(wideRod, grid)),
              0.06);
}

const std::vector<std::string> scans{"parallel", "fan", "cone", "tilted", "cylindrical"};
TOMODESK_ON_EACH_DEVICE(Reshaped, scans);

}  // namespace
}  // namespace tomodesk::reference
