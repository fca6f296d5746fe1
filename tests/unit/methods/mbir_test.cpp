#include <gtest/gtest.h>

#include <random>

#include "engine/backend/devices.hpp"
#include "engine/methods/iterative/noise_model.hpp"
#include "engine/methods/iterative/primal_dual.hpp"
#include "kernels/base/errors.hpp"
#include "tests/reference/phantom.hpp"
#include "tests/reference/scans.hpp"

namespace tomodesk::reference {
namespace {

TEST(NoiseOfAScan, FollowsThePhotonsAndTheReadNoise) {
    const Geometry geometry = scanOf(Beam::parallel, {256, 8, 100});
    const Values clean = lineIntegrals({{{0, 0, 0}, {110, 70, 1e3}, 0.018}}, geometry);
    std::mt19937 random(1);
    for (const auto& [photons, read] : {std::pair(2e4, 0.0), {2e4, 30.0}, {2e5, 0.0}}) {
        Values noisy = clean;
        for (double& value : noisy) {
            const double mean = photons * std::exp(-value);
            value = -std::log(std::normal_distribution(mean, std::sqrt(mean + read * read))(random) / photons);
        }
        Progress progress;
        const ScanNoise noise = estimateNoise({arrayOf(noisy, geometry.stackShape())}, progress);
        for (const float level : {1.5f, 2.5f, 3.5f}) {
            const double mean = photons * std::exp(-level), right = (mean + read * read) / (mean * mean);
            EXPECT_NEAR(std::sqrt(noise.model.variance(level) / right), 1, 0.2)
                << photons << " " << read << " " << level;
        }
    }
}

class PrimalDualSteps : public testing::Test {
protected:
    Values solved(double shareOfEigenvalue) {
        RampMetric metric = rampMetric(problem, progress);
        metric.largestEigenvalue *= shareOfEigenvalue;
        const auto solver =
            makePrimalDual(problem, DataTerm(problem), edgePreservingPrior(problem, 0.1, 0, {}), {metric});
        solver->run(300, 0, progress);
        return valuesOf(solver->volume());
    }

    const Geometry geometry = scanOf(Beam::fan, {32, 1, 40});
    const Problem problem{makeProjector(Workspace(openBackend("cpu")), geometry, Grid::centred({32, 32, 1}, {1, 1, 1})),
                          arrayOf(lineIntegrals({{{1, -2, 0}, {11, 9, 1e3}, 0.05}}, geometry), geometry.stackShape())};
    Progress progress;
};

TEST_F(PrimalDualSteps, AreShortenedIfTooLong) {
    const Values right = solved(1);
    for (const double share : {0.4, 0.1, 0.001}) EXPECT_LE(relativeError(solved(share), right), 0.01) << share;
}

TEST_F(PrimalDualSteps, GiveNoResultIfNoneIsShortEnough) {
    EXPECT_THROW(solved(1e-12), InputError);
}

}  // namespace
}  // namespace tomodesk::reference
