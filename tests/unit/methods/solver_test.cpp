#include "engine/methods/iterative/solver.hpp"

#include <gmock/gmock.h>

#include <numeric>

#include "engine/backend/devices.hpp"
#include "engine/methods/iterative/data_term.hpp"
#include "engine/methods/iterative/ordered_subsets.hpp"
#include "engine/operator/system_matrix.hpp"
#include "kernels/base/errors.hpp"
#include "tests/reference/phantom.hpp"
#include "tests/reference/projector.hpp"
#include "tests/reference/scans.hpp"
#include "tests/reference/solver_options.hpp"

namespace tomodesk::reference {
namespace {

using namespace testing;

class SolversOnAPhantom : public Test {
protected:
    Problem problemOf(const Values& data) const {
        return {makeProjector(workspace, geometry, grid), arrayOf(data, stack)};
    }

    Values solved(const Problem& problem, std::string_view name, const SolverOptions& options = {},
                  Index iterations = 0) {
        const auto solver = solverFor(name, problem, options, progress);
        solver->run(iterations > 0 ? iterations : methodNamed(name).iterative->iterations, 0, progress);
        return valuesOf(solver->volume());
    }

    double errorOf(const Values& data, std::string_view name, const SolverOptions& options = {}, Index iterations = 0) {
        return relativeError(solved(problemOf(data), name, options, iterations), truth);
    }

    const Workspace workspace{openBackend("cpu")};
    const Geometry geometry = scanOf(Beam::fan, {48, 1, 75});
    const Grid grid = Grid::centred({48, 48, 1}, {1, 1, 1});
    const Shape stack = geometry.stackShape();
    const Phantom phantom{{{1, -2, 0}, {17, 14, 1e3}, 0.05}, {{6, 3, 0}, {4, 3, 1e3}, 0.1}};
    const Values clean = lineIntegrals(phantom, geometry), truth = voxelised(phantom, grid);
    Progress progress;
};

TEST_F(SolversOnAPhantom, AllFindItAtTheirDefaults) {
    for (const std::string& name : iterativeNames()) EXPECT_LE(errorOf(clean, name), 0.1) << name;
}

TEST_F(SolversOnAPhantom, ChebyshevAndAScatteredOrderSpeedUpSirt) {
    EXPECT_LT(errorOf(clean, "chebyshev", {}, 20), errorOf(clean, "sirt", {}, 60));
    EXPECT_LT(errorOf(clean, "sart", {}, 1),
              0.7 * errorOf(clean, "sart", {{"view-order", std::string("sequential")}}, 1));
}

TEST_F(SolversOnAPhantom, TheDefaultWeightOfTvIsNearTheBestAtAnyNoise) {
    for (const double deviation : {0.03, 0.1, 0.3}) {
        const Values noisy = combined(1, clean, 1, noise(stack, 1, deviation));
        const double usual = errorOf(noisy, "tv");
        for (const double strength : {0.25, 4.0})
            EXPECT_LT(usual, errorOf(noisy, "tv", {{"tv-strength", strength}})) << deviation << " x " << strength;
    }
}

TEST_F(SolversOnAPhantom, MlemTakesNegativeDataAndANegativeStart) {
    Problem problem = problemOf(combined(1, clean, 1, noise(stack, 1, 0.02)));
    problem.start = arrayOf(combined(1, truth, 1, noise(grid.size, 2, 0.03)), grid.size);
    const Values result = solved(problem, "mlem");
    EXPECT_THAT(result, Each(Ge(0)));
    EXPECT_LT(relativeError(result, truth), 0.5 * relativeError(valuesOf(problem.start), truth));
}

TEST_F(SolversOnAPhantom, VoxelsThatNoRaySeesStayEmpty) {
    Problem problem = problemOf(clean);
    problem.system = makeProjector(workspace, geometry, Grid::centred({9, 9, 3}, {1, 1, 1}, {0, 0, 50}));
    for (const std::string& name : iterativeNames()) EXPECT_THAT(solved(problem, name, {}, 3), Each(0)) << name;
}

TEST_F(SolversOnAPhantom, DataWithANanAreRefused) {
    const Problem broken = problemOf(clean);
    broken.data.block().data[5] = NAN;
    for (const std::string& name : iterativeNames())
        EXPECT_THAT([&] { solved(broken, name); }, ThrowsMessage<InputError>(HasSubstr("NaN"))) << name;
}

TEST_F(SolversOnAPhantom, AMatrixWithNegativeEntriesIsLeftToThoseThatCanTakeIt) {
    const Shape two{2, 1, 1};
    const Problem problem{makeMatrixOperator(workspace, {2, 2, {0, 2, 4}, {0, 1, 0, 1}, {2, -1, -1, 3}}, two, two),
                          arrayOf({0, 5}, two)};
    EXPECT_LE(relativeError(solved(problem, "cgls"), {1, 2}), 1e-6);
    for (const char* algorithm : {"sirt", "mlem", "chebyshev"})
        EXPECT_THAT([&] { solved(problem, algorithm); }, ThrowsMessage<InputError>(HasSubstr("negative")));
}

TEST_F(SolversOnAPhantom, TheNoiseIsFoundDespiteEdges) {
    for (const double deviation : {0.1, 1e4})
        EXPECT_NEAR(DataTerm(problemOf(combined(1, clean, 1, noise(stack, 1, deviation)))).noise(progress) / deviation,
                    1, 0.15);
    EXPECT_LT(DataTerm(problemOf(clean)).noise(progress), 0.01);
}

TEST_F(SolversOnAPhantom, AFewViewsTellTheTypicalDiagonal) {
    for (const Beam beam : {Beam::parallel, Beam::cone})
        for (const auto& [views, turns] : {std::pair{50, 1.0}, {181, 0.5}, {360, 1.0}, {640, 4.0}, {640, 8.0}})
            for (const double voxel : {0.3, 1.0, 2.0}) {
                const Geometry scan = scanOf(beam, {32, 12, views},
                                             [&](CircularScan& each) { each.angles = evenAngles(views, 360 * turns); });
                const Grid voxels = Grid::centred({24, 24, 8}, {voxel, voxel, voxel});
                const Values diagonal = josephMatrix(scan, voxels).squaredWeights();
                const double right = std::inner_product(diagonal.begin(), diagonal.end(), diagonal.begin(), 0.0) /
                                     std::reduce(diagonal.begin(), diagonal.end());
                const Problem problem{.system = makeProjector(workspace, scan, voxels), .layout = {{scan, voxels}}};
                EXPECT_NEAR(typicalDiagonal(problem, progress) / right, 1, 0.03)
                    << views << " views, " << turns << " turns, voxel " << voxel;
            }
}

TEST(SubsetOrder, VisitsEachOnceAndScatteredOnesFarApart) {
    for (const Index count : {1, 2, 7, 64}) {
        std::vector<Index> all(count);
        std::iota(all.begin(), all.end(), 0);
        EXPECT_EQ(Subsets(count, ViewOrder::sequential).visits(3), all);
        for (const ViewOrder order : {ViewOrder::scattered, ViewOrder::random})
            EXPECT_THAT(Subsets(count, order).visits(3), UnorderedElementsAreArray(all));
    }
    const auto visits = Subsets(64, ViewOrder::scattered).visits(0);
    for (int k = 1; k < 64; ++k) EXPECT_THAT(std::abs(visits[k] - visits[k - 1]), AllOf(Ge(20), Le(44)));
    EXPECT_NE(Subsets(64, ViewOrder::random).visits(0), Subsets(64, ViewOrder::random).visits(1));
}

}  // namespace
}  // namespace tomodesk::reference
