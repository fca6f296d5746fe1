#include "engine/solvers/solver.hpp"

#include <gmock/gmock.h>

#include <numeric>

#include "engine/backend/devices.hpp"
#include "engine/core/errors.hpp"
#include "engine/operator/system_matrix.hpp"
#include "engine/solvers/algorithms.hpp"
#include "tests/reference/phantom.hpp"
#include "tests/reference/scans.hpp"

namespace tomodesk::reference {
namespace {

using namespace testing;

class SolversOnAPhantom : public Test {
protected:
    Problem problemOf(const Values& data) const {
        return {makeProjector(workspace, geometry, grid), arrayOf(data, stack)};
    }

    Values solved(const Problem& problem, const SolverSettings& settings, Index iterations = 0) {
        const auto solver = makeSolver(problem, settings, progress);
        solver->run(iterations > 0 ? iterations : solverTraits(settings.algorithm).defaultIterations, 0, progress);
        return valuesOf(solver->volume());
    }

    double errorOf(const Values& data, const SolverSettings& settings, Index iterations = 0) {
        return relativeError(solved(problemOf(data), settings, iterations), truth);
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
    for (const SolverTraits& traits : solverTraits())
        EXPECT_LE(errorOf(clean, {.algorithm = std::string(traits.name)}), 0.1) << traits.name;
}

TEST_F(SolversOnAPhantom, ChebyshevAndAScatteredOrderSpeedUpSirt) {
    EXPECT_LT(errorOf(clean, {.algorithm = "chebyshev"}, 20), errorOf(clean, {.algorithm = "sirt"}, 60));
    EXPECT_LT(errorOf(clean, {.algorithm = "sart"}, 1),
              0.7 * errorOf(clean, {.algorithm = "sart", .viewOrder = ViewOrder::sequential}, 1));
}

TEST_F(SolversOnAPhantom, TheDefaultWeightOfTvIsNearTheBestAtAnyNoise) {
    for (const double deviation : {0.03, 0.1, 0.3}) {
        const Values noisy = combined(1, clean, 1, noise(stack, 1, deviation));
        const double usual = errorOf(noisy, {.algorithm = "tv"});
        for (const double strength : {0.25, 4.0})
            EXPECT_LT(usual, errorOf(noisy, {.algorithm = "tv", .tvStrength = strength}))
                << deviation << " x " << strength;
    }
}

TEST_F(SolversOnAPhantom, MlemTakesNegativeDataAndANegativeStart) {
    Problem problem = problemOf(combined(1, clean, 1, noise(stack, 1, 0.02)));
    problem.start = arrayOf(combined(1, truth, 1, noise(grid.size, 2, 0.03)), grid.size);
    const Values result = solved(problem, {.algorithm = "mlem"});
    EXPECT_THAT(result, Each(Ge(0)));
    EXPECT_LT(relativeError(result, truth), 0.5 * relativeError(valuesOf(problem.start), truth));
}

TEST_F(SolversOnAPhantom, VoxelsThatNoRaySeesStayEmpty) {
    Problem problem = problemOf(clean);
    problem.system = makeProjector(workspace, geometry, Grid::centred({9, 9, 3}, {1, 1, 1}, {0, 0, 50}));
    for (const SolverTraits& traits : solverTraits())
        EXPECT_THAT(solved(problem, {.algorithm = std::string(traits.name)}, 3), Each(0)) << traits.name;
}

TEST_F(SolversOnAPhantom, WhatCannotBeHonouredIsRefusedByName) {
    const std::pair<SolverSettings, const char*> bad[] = {{{.algorithm = "art"}, "art"},
                                                          {{.algorithm = "cgls", .minimum = 0}, "--min"},
                                                          {{.algorithm = "chebyshev", .maximum = 1}, "--max"},
                                                          {{.algorithm = "mlem", .relaxation = 1}, "--relaxation"},
                                                          {{.algorithm = "mlem", .maximum = 0}, "--max"},
                                                          {{.subsets = 2}, "--subsets"},
                                                          {{.viewOrder = ViewOrder::random}, "--view-order"},
                                                          {{.damping = 1}, "--damping"},
                                                          {{.tvStrength = 1}, "--tv-strength"},
                                                          {{.minimum = 2, .maximum = 1}, "above --max"},
                                                          {{.minimum = NAN}, "--min"},
                                                          {{.relaxation = 2}, "--relaxation"},
                                                          {{.algorithm = "sart", .subsets = 76}, "75"},
                                                          {{.algorithm = "cgls", .damping = -1}, "--damping"}};
    for (const auto& [settings, cause] : bad)
        EXPECT_THAT([&] { solved(problemOf(clean), settings); }, ThrowsMessage<InputError>(HasSubstr(cause)));

    Problem misshapen = problemOf(clean), broken = problemOf(clean);
    misshapen.volumeMask = Array::zeros({48, 47, 1});
    broken.data.block().data[5] = NAN;
    EXPECT_THAT([&] { solved(misshapen, {}); }, ThrowsMessage<InputError>(HasSubstr("48x47x1")));
    for (const SolverTraits& traits : solverTraits())
        EXPECT_THAT([&] { solved(broken, {.algorithm = std::string(traits.name)}); },
                    ThrowsMessage<InputError>(HasSubstr("NaN")))
            << traits.name;
}

TEST_F(SolversOnAPhantom, AMatrixWithNegativeEntriesIsLeftToThoseThatCanTakeIt) {
    const Shape two{2, 1, 1};
    const Problem problem{makeMatrixOperator(workspace, {2, 2, {0, 2, 4}, {0, 1, 0, 1}, {2, -1, -1, 3}}, two, two),
                          arrayOf({0, 5}, two)};
    EXPECT_LE(relativeError(solved(problem, {.algorithm = "cgls"}), {1, 2}), 1e-6);
    for (const char* algorithm : {"sirt", "mlem", "chebyshev"})
        EXPECT_THAT([&] { solved(problem, {.algorithm = algorithm}); },
                    ThrowsMessage<InputError>(HasSubstr("negative")));
}

TEST_F(SolversOnAPhantom, TheNoiseIsFoundDespiteEdges) {
    const Array all = arrayOf(Values(clean.size(), 1), stack);
    for (const double deviation : {0.1, 1e4})
        EXPECT_NEAR(
            estimateNoise(workspace, arrayOf(combined(1, clean, 1, noise(stack, 1, deviation)), stack), all, progress) /
                deviation,
            1, 0.15);
    EXPECT_LT(estimateNoise(workspace, arrayOf(clean, stack), all, progress), 0.01);
}

TEST(SubsetOrder, VisitsEachOnceAndScatteredOnesFarApart) {
    for (const Index count : {1, 2, 7, 64}) {
        std::vector<Index> all(count);
        std::iota(all.begin(), all.end(), 0);
        EXPECT_EQ(subsetOrder(ViewOrder::sequential, count, 3), all);
        for (const ViewOrder order : {ViewOrder::scattered, ViewOrder::random})
            EXPECT_THAT(subsetOrder(order, count, 3), UnorderedElementsAreArray(all));
    }
    const auto visits = subsetOrder(ViewOrder::scattered, 64, 0);
    for (int k = 1; k < 64; ++k) EXPECT_THAT(std::abs(visits[k] - visits[k - 1]), AllOf(Ge(20), Le(44)));
    EXPECT_NE(subsetOrder(ViewOrder::random, 64, 0), subsetOrder(ViewOrder::random, 64, 1));
}

}  // namespace
}  // namespace tomodesk::reference
