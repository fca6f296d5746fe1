#include <random>

#include "engine/operator/fbp/fbp.hpp"
#include "engine/operator/fbp/fbp_cut.hpp"
#include "tests/equivalence/cases.hpp"
#include "tests/equivalence/device_test.hpp"
#include "tests/reference/fbp.hpp"
#include "tests/reference/scans.hpp"

namespace tomodesk::reference {
namespace {

/// Any angles, and a grid that may be far finer or coarser than the pixels, or mostly outside the field.
Case randomScan(unsigned seed) {
    std::mt19937 generator(seed);
    const auto whole = [&](int low, int high) { return std::uniform_int_distribution(low, high)(generator); };
    const auto real = [&](double low, double high) { return std::uniform_real_distribution(low, high)(generator); };
    const Shape stack{whole(9, 300), whole(2, 9), whole(2, 40)};
    const Geometry geometry = scanOf(Beam::parallel, stack, [&](CircularScan& s) {
        for (double& angle : s.angles) angle = seed % 3 == 0 ? 45 * whole(-8, 8) : real(0, 360);
        s.center = real(0.3, 0.7) * s.columns;
    });
    const Vec3 voxel{std::exp2(real(-4, 3)), std::exp2(real(-4, 3)), real(0.3, 1.5)};
    return {geometry, Grid::centred({whole(1, 50), whole(1, 50), whole(1, 7)}, voxel,
                                    {real(-0.3, 0.3) * stack.columns, real(-0.3, 0.3) * stack.columns, real(-1, 1)})};
}

class Fourier : public DeviceTest {
protected:
    Values reconstructed(const Workspace& workspace, const Array& projections, const Array& volume) {
        tomodesk::filteredBackprojection(workspace, plan, projections, scan.grid, volume, progress);
        return fetched(volume);
    }

    FbpPlan fourierPlan() {
        FilterSettings settings = scan.filter;
        settings.fourier = true;
        return planFbp(scan.geometry, settings, progress);
    }

    const Case scan = std::isdigit(variant()[0]) != 0 ? randomScan(std::stoul(variant())) : caseNamed(variant());
    const FbpPlan plan = fourierPlan();
    const Shape stack = scan.geometry.stackShape();
    const Values data = noise(stack, 1);
};

TEST_P(Fourier, MatchesFloat64) {
    Values right, exact, fast;
    for (unsigned seed = 1; right.size() < 64; ++seed) {
        const Values values = noise(stack, seed);
        std::ranges::copy(filteredBackprojection(scan.geometry, plan, values, scan.grid), std::back_inserter(right));
        for (const Precision precision : precisions)
            std::ranges::copy(
                reconstructed(Workspace(backend, precision), onDevice(values, stack), strided(scan.grid.size)),
                std::back_inserter(precision == Precision::exact ? exact : fast));
    }
    EXPECT_LE(relativeError(exact, right), limitFor(Precision::exact) * std::max(1.0, stack.columns / 1000.0));
    EXPECT_LE(relativeError(fast, exact), limitFor(Precision::fast));
}

std::vector<std::string> fourierCases() {
    std::vector<std::string> names{"parallel"};
    for (const char* name :
         {"Aligned",          "OneSlice",    "FiveSlices",  "SeventySlices", "OneRow",        "OneVoxel",   "OneView",
          "ThousandsOfViews", "SmallVoxels", "LargeVoxels", "UnequalSides",  "PartlyOutside", "TurnedGrid", "Tilted",
          "Shuffled",         "Mirrored",    "Offset",      "Padded",        "LongRows",      "RowsOf2100"})
        names.push_back(std::string("parallel") + name);
    for (int seed = 1; seed <= 24; ++seed) names.push_back(std::to_string(seed));
    return names;
}

TOMODESK_ON_EACH_DEVICE(Fourier, fourierCases());

class FourierCalls : public Fourier {};

TEST_P(FourierCalls, TakesValuesOfAnyMagnitude) {
    const Values right = filteredBackprojection(scan.geometry, plan, data, scan.grid);
    for (const double scale : {1e7, 1e-8}) {
        const Values ours = reconstructed(Workspace(backend), onDevice(combined(scale, data, 0, data), stack),
                                          unwritten(scan.grid.size));
        EXPECT_LE(relativeError(ours, combined(scale, right, 0, right)), limitFor(Precision::fast)) << scale;
    }
}

TEST_P(FourierCalls, GivesTheSameResultInPieces) {
    const Values right = filteredBackprojection(scan.geometry, plan, data, scan.grid);
    bool viewsWereCut = false;
    for (const Index blockBytes : {Index{1} << 20, Index{1} << 18, Index{1} << 17, Index{90} << 10}) {
        const Workspace workspace(backend, Precision::exact, blockBytes);
        const Array volume = arrayOf(Values(right.size(), NAN), scan.grid.size);
        EXPECT_LE(relativeError(reconstructed(workspace, withoutAddress(arrayOf(data, stack)), withoutAddress(volume)),
                                right),
                  limitFor(Precision::exact))
            << "in blocks of " << blockBytes;
        const FbpCut cut(workspace, plan, scan.grid, {.volumeHeld = false});
        EXPECT_TRUE(cut.bytes <= blockBytes || cut.batchViews == 1) << cut.bytes << " of " << blockBytes;
        viewsWereCut = viewsWereCut || cut.batchViews < stack.planes;
    }
    EXPECT_TRUE(viewsWereCut);
}

const std::vector<std::string> callCases{"parallel", "parallelTilted"};
TOMODESK_ON_EACH_DEVICE(FourierCalls, callCases);

}  // namespace
}  // namespace tomodesk::reference
