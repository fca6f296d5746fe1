#include "engine/job/resolve/resolve.hpp"

#include "engine/job/phantom.hpp"
#include "resolving.hpp"
#include "tests/reference/phantom.hpp"
#include "tests/reference/scans.hpp"

namespace tomodesk {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Resolve = InScratchFolder;

TEST_F(Resolve, DefaultsFollowTheScan) {
    const ResolvedJob job = coneWith({});
    EXPECT_TRUE(job.errors.empty() && job.warnings.empty());
    EXPECT_EQ(job.choice(keys::beam), "cone");
    EXPECT_EQ(job.number(keys::center), 31.5);
    EXPECT_EQ(job.grid, Grid::centred({64, 64, 20}, {0.1, 0.1, 0.1}));
    EXPECT_THAT(job.geometry.views[10].source, IsAt(Vec3{100, 0, 0}));
}

TEST_F(Resolve, TypedValuesOverrideTheFileAndOriginsSaySo) {
    const StatedGeometry stated{.pixelWidth = 0.2, .pixelHeight = 0.3, .sourceAxis = 10, .sourceDetector = 30};
    const ResolvedJob job = resolved(with({}, {{"source-axis", "15"}, {"rotate-images", "90"}}), stated);
    EXPECT_EQ(job.frames, (Shape{20, 64, 40}));
    EXPECT_EQ(job.get(keys::pixelSize), (Numbers{0.3, 0.2}));
    EXPECT_THAT(job.grid.voxel, IsAt(Vec3{0.15, 0.15, 0.1}));
    EXPECT_EQ(job.settings.at(keys::sourceAxis).origin, Origin::typed);
    EXPECT_EQ(job.settings.at(keys::sourceDetector).origin, Origin::file);
    EXPECT_EQ(job.settings.at(keys::tilt).origin, Origin::fallback);
    EXPECT_TRUE(resolved(with({}, {{"beam", "parallel"}, {"source-axis", "0"}}), stated).errors.empty());
}

TEST_F(Resolve, ErrorsNameTheOptionToMend) {
    writeText("three.txt", "0\n1\n2\n");
    const std::vector<Typed> faults{{{"source-detector", "50"}},
                                    {{"angles", "three.txt"}},
                                    {{"angles", "absent.txt"}},
                                    {{"crop-rows", "5:20"}},
                                    {{"skip-views", "0-39"}},
                                    {{"skip-views", "40"}},
                                    {{"center", "500"}},
                                    {{"voxel-size", "1e-8"}},
                                    {{"iterations", "5"}},
                                    {{"filter-parameter", "1"}},
                                    {{"detector-supersampling", "2"}},
                                    {{"noise", "1"}},
                                    {{"filter", "hann"}, {"algorithm", "sirt"}},
                                    {{"min", "0"}, {"algorithm", "cgls"}},
                                    {{"min", "2"}, {"max", "1"}, {"algorithm", "sirt"}},
                                    {{"subsets", "41"}, {"algorithm", "sart"}},
                                    {{"max", "0"}, {"algorithm", "mlem"}},
                                    {{"damping", "1"}, {"algorithm", "sirt"}},
                                    {{"relaxation", "1"}, {"algorithm", "mlem"}},
                                    {{"view-order", "random"}, {"algorithm", "sirt"}},
                                    {{"flat", "1"}, {"values", "attenuation"}},
                                    {{"axis-tilt", "30"}, {"beam", "fan"}}};
    for (const Typed& fault : faults) {
        const ResolvedJob job = coneWith(fault);
        ASSERT_EQ(job.errors.size(), 1) << fault[0].first;
        EXPECT_EQ(job.errors[0].option()->name, fault[0].first) << job.errors[0].what();
    }
    EXPECT_THAT(refusal([] { resolved(with({}, {{"source-detector", "9"}})).check(); }),
                HasSubstr(format_as(keys::sourceAxis)));
}

TEST_F(Resolve, GuessesAreWarnedOf) {
    EXPECT_THAT(resolved({}).warnings, ElementsAre(HasSubstr(format_as(keys::pixelSize)), HasSubstr("180 degrees")));
    EXPECT_THAT(coneWith({{"angles", "0:0.157"}}).warnings, ElementsAre(HasSubstr("radian")));
    EXPECT_THAT(coneWith({{"angles", "0:360"}}).errors.at(0).what(), HasSubstr("START:STEP"));
    EXPECT_THAT(coneWith({{"center", "-3"}}).warnings, ElementsAre(HasSubstr("not an offset")));
    EXPECT_NEAR(coneWith({{"angles", "0:0.1"}, {"angle-unit", "rad"}}).circular->angles[10], 57.29578, 1e-5);
}

TEST_F(Resolve, DegreesTakenForRadiansAreWarnedOf) {
    EXPECT_THAT(coneWith({{"angle-unit", "rad"}}).warnings, ElementsAre(HasSubstr("56 turns")));
    EXPECT_THAT(coneWith({{"angle-unit", "rad"}, {"angles", "0:0.157"}}).warnings, IsEmpty());
}

TEST(Phantom, ProjectionsMatchPlainLineIntegrals) {
    // A quarter turn swaps the radii, which the reference can state without turning.
    const std::vector<Ellipsoid> phantom{{{1, -2, 0.5}, {9, 5, 4}, 90, 0.1}, {{-3, 2, -1}, {1, 2, 1.5}, 0, -0.04}};
    const reference::Phantom same{{{1, -2, 0.5}, {5, 9, 4}, 0.1}, {{-3, 2, -1}, {1, 2, 1.5}, -0.04}};
    for (const Beam beam : {Beam::parallel, Beam::fan, Beam::cone}) {
        const Geometry geometry = reference::scanOf(beam, {19, 11, 7}, [](CircularScan& scan) { scan.center = 7.3; });
        const Array stack = Array::allocate(geometry.stackShape());
        for (Index view = 0; view < 7; ++view)
            projectPhantom(phantom, geometry, view, {0, 11}, stack.block().row(view, 0));
        EXPECT_LT(reference::relativeError(reference::valuesOf(stack), reference::lineIntegrals(same, geometry)), 1e-6);
    }
}

TEST(Phantom, EachFitsTheFieldOfView) {
    ASSERT_THAT(phantomNames(), Contains("shepp-logan"));
    for (const std::string_view name : phantomNames())
        for (const Ellipsoid& body : loadPhantom(name))
            EXPECT_LT(length(body.center) + std::max({body.radii.x, body.radii.y, body.radii.z}), phantomWidth / 2);
}

}  // namespace
}  // namespace tomodesk
