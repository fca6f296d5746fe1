#include "engine/operator/fbp/fbp_plan.hpp"

#include <gmock/gmock.h>

#include <numbers>
#include <set>

#include "engine/geometry/keys.hpp"
#include "engine/geometry/voxel_space.hpp"
#include "engine/operator/fbp/filter_response.hpp"
#include "engine/operator/keys.hpp"
#include "kernels/base/errors.hpp"
#include "tests/reference/scans.hpp"
#include "tests/reference/values.hpp"

namespace tomodesk::reference {
namespace {

using enum Beam;
using namespace testing;
using std::numbers::pi;

/// Its fan is 28.1 degrees wide.
Geometry at(Beam beam, const std::vector<double>& angles, std::optional<double> center = {}) {
    return scanOf(beam, {64, 8, 1}, [&](CircularScan& s) { s.angles = angles, s.center = center; });
}

FbpPlan planOf(const Geometry& geometry, const FilterSettings& settings = {}) {
    Progress progress;
    return planFbp(geometry, settings, progress);
}

bool warnsOfCoverage(const Geometry& geometry) {
    Progress progress;
    planFbp(geometry, {}, progress);
    return testing::Value(progress.warnings(), Contains(HasSubstr("coverage")));
}

/// The window alone, at 0, 1/8, ... 1 of the Nyquist frequency.
std::vector<double> windowOf(const FilterSettings& settings) {
    const auto response = filterResponse(settings, 16), ramp = filterResponse({}, 16);
    std::vector<double> gains(ramp.size());
    for (std::size_t k = 0; k < ramp.size(); ++k) gains[k] = response[k] / ramp[k];
    return gains;
}

TEST(FilterResponse, IsTheRampWithSomeOfTheMean) {
    const auto response = filterResponse({}, 1000);
    EXPECT_NEAR(response[0], 2 / (pi * pi * 1000), 1e-7);
    for (int k = 10; k <= 500; ++k) ASSERT_NEAR(response[k], k / 1000.0, k < 490 ? 2e-6 : 3e-4) << k;
}

TEST(FilterResponse, HasSeventeenDifferentWindowsThatKeepTheMean) {
    std::set<std::vector<double>> seen;
    for (const std::string& name : filterWindowNames()) {
        EXPECT_EQ(windowOf({.window = name})[0], 1) << name;
        seen.insert(windowOf({.window = name}));
    }
    EXPECT_EQ(seen.size(), 17);
}

TEST(FilterResponse, HasTheTextbookWindows) {
    // At a quarter of the cut-off, from scipy.signal.windows.
    const std::pair<const char*, double> gains[] = {{"hamming", 0.8653},         {"hann", 0.8536},
                                                    {"lanczos", 0.9003},         {"cosine", 0.9241},
                                                    {"triangular", 0.7500},      {"gaussian", 0.7066},
                                                    {"bartlett-hann", 0.8287},   {"blackman", 0.7736},
                                                    {"blackman-harris", 0.6958}, {"blackman-nuttall", 0.7020},
                                                    {"flat-top", 0.4441},        {"kaiser", 0.7538},
                                                    {"parzen", 0.7193}};
    for (const auto& [name, gain] : gains) EXPECT_NEAR(windowOf({.window = name})[2], gain, 1e-3) << name;
}

TEST(FilterResponse, FollowsTheCutOffTheParameterAndOwnGains) {
    const auto near = [](const std::vector<double>& right) { return testing::Pointwise(DoubleNear(1e-3), right); };
    EXPECT_THAT(windowOf({.window = "triangular", .cutoff = 0.5}), near({1, 0.75, 0.5, 0.25, 0, 0, 0, 0, 0}));
    EXPECT_THAT(windowOf({.window = "tukey", .parameter = 1}), near(windowOf({.window = "hann"})));
    EXPECT_THAT(windowOf({.window = "tukey", .parameter = 0}), near(windowOf({})));
    EXPECT_THAT(windowOf({.cutoff = 0.5, .gains = {1, 2, 1}}), near({1, 1.5, 2, 1.5, 1, 0, 0, 0, 0}));
}

TEST(FilterResponse, HasALengthThatTransformsQuickly) {
    EXPECT_THAT((std::vector{fftLengthFor(2), fftLengthFor(14), fftLengthFor(242), fftLengthFor(2050)}),
                ElementsAre(2, 16, 250, 2160));
}

TEST(FbpPlan, RefusesBadSettingsByName) {
    const std::pair<FilterSettings, std::string> bad[] = {
        {{.window = "gaussian", .parameter = 0}, format_as(keys::filterParameter)}, {{.gains = {1, 1e300}}, "1e+300"}};
    for (const auto& [settings, cause] : bad)
        EXPECT_THAT([&] { planOf(at(cone, {0}), settings); }, ThrowsMessage<InputError>(HasSubstr(cause)));
}

TEST(FbpPlan, RefusesOtherOrbitsAndNamesAnAlgorithm) {
    for (const Beam beam : {parallel, cone}) {
        const Geometry circle = scanOf(beam, {32, 16, 60});
        Geometry aboutX = circle, collapsed = circle, saddle = circle;
        for (View& view : aboutX.views)
            for (Vec3* part : {&view.source, &view.middle, &view.u, &view.v}) *part = rotated(*part, {0, 1, 0}, 90);
        collapsed.views[7].u = {};
        for (View& view : saddle.views) view.middle.z += 12 * view.u.x * view.u.y;
        for (const Geometry& geometry : {saddle, wobbled(circle, 30, 0, 1), aboutX, collapsed})
            EXPECT_THAT([&] { planOf(geometry); }, ThrowsMessage<InputError>(HasSubstr("cgls")));
    }
    EXPECT_THAT([] { planOf(at(cone, evenAngles(9, 360), 1e6)); },
                ThrowsMessage<InputError>(HasSubstr(format_as(keys::center))));
}

TEST(FbpPlan, WarnsOfTooLittleCoverage) {
    for (const Geometry& geometry :
         {at(parallel, evenAngles(170, 170)), at(parallel, {7, 7}), at(cone, {5}), at(cone, evenAngles(205, 205)),
          at(fan, evenAngles(6, 180)), at(cone, evenAngles(100, 6.28)), at(cone, evenAngles(340, 340), 10),
          at(parallel, evenAngles(90, 360), -3),
          scanOf(parallel, {64, 8, 90}, [](CircularScan& s) { s.axisTilt = 30; })})
        EXPECT_TRUE(warnsOfCoverage(geometry)) << geometry.viewCount() << " views";
    for (const Geometry& geometry :
         {at(parallel, evenAngles(4, 180)), at(parallel, evenAngles(181, 181), 10), at(cone, evenAngles(209, -209)),
          at(cone, evenAngles(3, 360)), at(fan, evenAngles(11, 220)), at(cone, evenAngles(7, 360), 10)})
        EXPECT_FALSE(warnsOfCoverage(geometry)) << geometry.viewCount() << " views";
}

TEST(FbpPlan, CountsOppositeRaysEquallyInAnyFullTurn) {
    for (const Beam beam : {parallel, fan, cone})
        for (const Index views : {2, 3, 5, 8, 91}) {
            const FbpPlan plan = planOf(at(beam, evenAngles(views, 360, 17), 36.9));
            EXPECT_THAT(plan.columnWeights, AllOf(SizeIs(64), Each(0.5f)));
            EXPECT_THAT(plan.views, Each(Field(&FilterView::weight, FloatEq(2 * pi / views))));
        }
}

TEST(FbpPlan, SharesAnAngleAmongItsRepeats) {
    std::vector<float> shares;
    for (const FilterView& view : planOf(at(parallel, {90, 0, 45, 0.01, 135, -0.01})).views)
        shares.push_back(view.weight * 12 / pi);
    EXPECT_THAT(shares, testing::Pointwise(FloatNear(1e-4), {3, 1, 3, 1, 3, 1}));
}

TEST(FbpPlan, SkipsWhatLiesBeyondTheOutermostRays) {
    const auto radius = [](Beam beam, std::optional<double> center) {
        return planOf(at(beam, evenAngles(50, 360), center), {.skipsOutside = true}).radius;
    };
    EXPECT_NEAR(radius(parallel, {}), 32, 1e-9);
    EXPECT_NEAR(radius(parallel, 29), 29.5, 1e-9);
    EXPECT_NEAR(radius(parallel, 10), 53.5, 1e-9) << "an offset detector's long side counts";
    for (const Beam beam : {fan, cone}) EXPECT_NEAR(radius(beam, {}), 128 * std::sin(std::atan(0.25)), 1e-9);
    EXPECT_EQ(planOf(at(cone, evenAngles(50, 360))).radius, INFINITY);
}

TEST(FbpPlan, CopiesAnUprightDetectorAndStandsUpATiltedOne) {
    const Grid grid = Grid::centred({64, 64, 8}, {1, 1, 1});
    for (const Beam beam : {parallel, fan, cone}) {
        const FbpPlan offset = planOf(at(beam, evenAngles(50, 360), 10.3));
        EXPECT_EQ(offset.layout.resampling, Resampling::shift);
        EXPECT_EQ(offset.upright.columns, 64 + 43);
        EXPECT_EQ(offset.columnWeights.size(), 64 + 43);
        const FbpPlan tilted =
            planOf(scanOf(beam, {64, 8, 50}, [](CircularScan& s) { s.tilt = 0.5, s.center = 30.2; }));
        EXPECT_EQ(tilted.upright.stackShape(), tilted.measured);
        const auto maps = viewMaps(tilted.upright, grid);
        EXPECT_THAT(maps, Each(Property(&ViewMap::upright, true)));
        EXPECT_EQ(slicesAreIndependent(maps), beam == parallel);
    }
}

TEST(FbpPlanOfBunches, WarnsOfClusteredAnglesButNotOfRepeatsOrChance) {
    const auto warningsOf = [](Beam beam, const std::vector<double>& angles) {
        Progress progress;
        planFbp(scanOf(beam, {32, 1, 1}, [&](CircularScan& scan) { scan.angles = angles; }), {}, progress);
        return progress.warnings();
    };
    for (const Beam beam : {Beam::parallel, Beam::cone}) {
        std::vector<double> bunched, repeated;
        for (const double angle : evenAngles(18, 360))
            for (int k = 0; k < 10; ++k) {
                bunched.push_back(angle + 0.2 * k);
                repeated.push_back(angle);
            }
        EXPECT_THAT(warningsOf(beam, bunched), testing::ElementsAre(testing::HasSubstr("coverage")));
        EXPECT_THAT(warningsOf(beam, repeated), testing::IsEmpty());
        EXPECT_THAT(warningsOf(beam, uniform({600, 1, 1}, 1, 0, 360)), testing::IsEmpty());
    }
}

}  // namespace
}  // namespace tomodesk::reference
