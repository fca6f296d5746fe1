#include "engine/job/resolve.hpp"

#include <unistd.h>

#include <fstream>

#include "engine/job/phantom.hpp"
#include "support.hpp"
#include "tests/reference/phantom.hpp"
#include "tests/reference/scans.hpp"

namespace tomodesk {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Resolve = InScratchFolder;

const Typed cone{{"source-axis", "100"}, {"source-detector", "400"}, {"pixel-size", "0.4"}, {"angles", "0:9"}};

ResolvedJob resolved(const Job& job, const StatedGeometry& stated = {}, Shape stored = {64, 20, 40}) {
    return resolveJob(job, Command::reconstruct, stored, stated);
}

ResolvedJob coneWith(const Typed& more) {
    return resolved(with(with({}, cone), more));
}

MATCHER_P(IsAt, right, "") {
    *result_listener << arg.x << " " << arg.y << " " << arg.z;
    return length(arg - right) < 1e-9;
}

TEST_F(Resolve, DefaultsFollowTheScan) {
    const ResolvedJob job = coneWith({});
    EXPECT_TRUE(job.errors.empty() && job.warnings.empty());
    EXPECT_EQ(job.choice("beam"), "cone");
    EXPECT_EQ(job.number("center"), 31.5);
    EXPECT_EQ(job.grid, Grid::centred({64, 64, 20}, {0.1, 0.1, 0.1}));
    EXPECT_THAT(job.geometry.views[10].source, IsAt(Vec3{100, 0, 0}));
}

TEST_F(Resolve, TypedValuesOverrideTheFileAndOriginsSaySo) {
    const StatedGeometry stated{.pixelWidth = 0.2, .pixelHeight = 0.3, .sourceAxis = 10, .sourceDetector = 30};
    const ResolvedJob job = resolved(with({}, {{"source-axis", "15"}, {"rotate-images", "90"}}), stated);
    EXPECT_EQ(job.frames, (Shape{20, 64, 40}));
    EXPECT_EQ(job.get<Numbers>("pixel-size"), (Numbers{0.3, 0.2}));
    EXPECT_THAT(job.grid.voxel, IsAt(Vec3{0.15, 0.15, 0.1}));
    EXPECT_EQ(job.settings.at("source-axis").origin, Origin::typed);
    EXPECT_EQ(job.settings.at("source-detector").origin, Origin::file);
    EXPECT_EQ(job.settings.at("tilt").origin, Origin::fallback);
    EXPECT_TRUE(resolved(with({}, {{"beam", "parallel"}, {"source-axis", "0"}}), stated).errors.empty());
}

TEST_F(Resolve, SizeKeepsTheVoxelAndVoxelKeepsTheField) {
    EXPECT_EQ(coneWith({{"size", "5x6x7"}}).grid, Grid::centred({5, 6, 7}, {0.1, 0.1, 0.1}));
    EXPECT_EQ(coneWith({{"voxel-size", "0.2x0.05x0.4"}}).grid.size, (Shape{32, 128, 5}));
    EXPECT_EQ(coneWith({{"voxel-size", "0.05"}, {"crop-rows", "4:4"}}).grid.size, (Shape{128, 128, 1}));
    EXPECT_EQ(coneWith({{"helical-pitch", "3.6"}, {"algorithm", "cgls"}}).grid.size.planes, 20 + 35);
}

TEST_F(Resolve, TheGridFollowsTheRowsInUse) {
    const ResolvedJob job = coneWith({{"crop-rows", "2:6"}, {"bin", "2"}, {"view-step", "10"}, {"skip-views", "9-11"}});
    EXPECT_EQ(job.selection.rows, (Range{2, 6}));
    EXPECT_THAT(job.selection.views, ElementsAre(0, 20, 30));
    EXPECT_EQ(job.geometry.stackShape(), (Shape{32, 2, 3}));
    EXPECT_THAT(job.grid.middle(), IsAt(Vec3{0, 0, 0.6}));
    EXPECT_THAT(coneWith({{"center-row", "4.5"}}).grid.middle(), IsAt(Vec3{0, 0, -0.5}));
}

TEST_F(Resolve, VectorsOfACircleGiveItsGrid) {
    for (const char* beam : {"fan", "cone"}) {
        const ResolvedJob circular = coneWith({{"beam", beam}, {"center", "20"}, {"crop-rows", "0:9"}});
        std::string text;
        for (const View& view : circular.scanGeometry.views) {
            for (const Vec3 a : {view.source, view.middle, view.u, view.v})
                text += fmt::format("{} {} {} ", a.x, a.y, a.z);
            text += "\n";
        }
        writeText("vectors.txt", text);
        const ResolvedJob free = resolved(with({}, {{"beam", beam}, {"vectors", "vectors.txt"}, {"crop-rows", "0:9"}}));
        EXPECT_EQ(free.geometry, circular.geometry);
        EXPECT_EQ(free.grid.size, circular.grid.size);
        EXPECT_THAT(free.grid.origin, IsAt(circular.grid.origin));
    }
    EXPECT_THAT(resolved(with({}, {{"vectors", "vectors.txt"}})).warnings, Contains(HasSubstr("--beam cone")));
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
                                    {{"flat", "1"}, {"values", "attenuation"}},
                                    {{"axis-tilt", "30"}, {"beam", "fan"}}};
    for (const Typed& fault : faults) {
        const ResolvedJob job = coneWith(fault);
        ASSERT_EQ(job.errors.size(), 1) << fault[0].first;
        EXPECT_EQ(job.errors[0].option(), fault[0].first) << job.errors[0].what();
    }
    EXPECT_THAT(refusal([] { resolved(with({}, {{"source-detector", "9"}})).check(); }), HasSubstr("--source-axis"));
}

TEST_F(Resolve, GuessesAreWarnedOf) {
    EXPECT_THAT(resolved({}).warnings, ElementsAre(HasSubstr("--pixel-size"), HasSubstr("180 degrees")));
    EXPECT_THAT(coneWith({{"angles", "0:0.157"}}).warnings, ElementsAre(HasSubstr("radian")));
    EXPECT_THAT(coneWith({{"angles", "0:360"}}).warnings, ElementsAre(HasSubstr("START:STEP")));
    EXPECT_THAT(coneWith({{"center", "-3"}}).warnings, ElementsAre(HasSubstr("not an offset")));
    EXPECT_THAT(coneWith({{"volume-center", "0,0,50"}}).warnings, ElementsAre(HasSubstr("faint or empty")));
    EXPECT_THAT(coneWith({{"crop-rows", "3:3"}, {"size", "64x64x2"}}).warnings, ElementsAre(HasSubstr("faint")));
    EXPECT_THAT(coneWith({{"size", "30x64x9"}, {"algorithm", "sirt"}}).warnings, ElementsAre(HasSubstr("whole width")));
    EXPECT_TRUE(coneWith({{"size", "30x64x9"}}).warnings.empty());
    EXPECT_THAT(coneWith({{"volume-center", "32,32,0"}}).warnings, ElementsAre(HasSubstr("outside")));
    EXPECT_NEAR(coneWith({{"angles", "0:0.1"}, {"angle-unit", "rad"}}).circular->angles[10], 57.29578, 1e-5);
}

TEST_F(Resolve, GridsThatGiveWrongValuesAreWarnedOf) {
    const Typed parallel{{"pixel-size", "0.1"}, {"angles", "0:4.5"}};
    const auto warnings = [](const Typed& scan, const Typed& more) {
        return resolved(with(with({}, scan), more)).warnings;
    };
    const Typed wide{{"source-axis", "10"}, {"source-detector", "40"}, {"pixel-size", "0.4"}, {"angles", "0:9"}};
    EXPECT_THAT(warnings(wide, {{"crop-rows", "2:3"}}), ElementsAre(HasSubstr("cone angle")));
    EXPECT_THAT(warnings(wide, {{"pixel-size", "400"}}), ElementsAre(HasSubstr("is in mm")));
    EXPECT_THAT(warnings(wide, {{"crop-rows", "9:10"}}), IsEmpty());
    EXPECT_THAT(warnings(wide, {{"size", "64x64x1"}, {"volume-center", "0,0,0.7"}}), IsEmpty());
    EXPECT_THAT(warnings(parallel, {{"crop-rows", "2:2"}, {"tilt", "2"}}), ElementsAre(HasSubstr("--tilt")));

    // One slice between two rows gets half of each ray, and would come out twice too high.
    const auto ends = ElementsAre(HasSubstr("top or bottom"));
    const Job sirt = with(with({}, parallel), {{"algorithm", "sirt"}});
    EXPECT_THAT(resolved(with(sirt, {{"size", "64x64x1"}})).warnings, ends);
    EXPECT_THAT(resolved(with(sirt, {{"crop-rows", "4:5"}, {"voxel-size", "0.2"}})).warnings, ends);
    EXPECT_THAT(warnings(wide, {{"size", "64x64x8"}, {"algorithm", "cgls"}}), ends);
    for (const Typed& sound : {Typed{}, Typed{{"size", "64x64x2"}}, Typed{{"crop-rows", "4:4"}},
                               Typed{{"voxel-size", "0.2"}}, Typed{{"center", "36"}}})
        EXPECT_THAT(resolved(with(sirt, sound)).warnings, IsEmpty());
    EXPECT_THAT(warnings(wide, {{"algorithm", "cgls"}}), IsEmpty());
    EXPECT_THAT(resolved(with(sirt, {{"center", "7.5"}})).warnings, ElementsAre(HasSubstr("11.2 mm field")));
}

TEST_F(Resolve, VectorsWhoseRowsMissTheMiddleSliceAreWarnedOf) {
    const std::string file = fmt::format("{}tomodesk-tilted-{}.txt", testing::TempDir(), getpid());
    const auto tilted = resolved(with({}, {{"pixel-size", "0.1"}, {"angles", "0:4.5"}, {"tilt", "8"}}));
    std::ofstream lines(file);
    for (const View& view : tilted.geometry.views) {
        for (const Vec3 a : {view.source, view.middle, view.u, view.v})
            lines << fmt::format("{} {} {} ", a.x, a.y, a.z);
        lines << '\n';
    }
    lines.close();
    const Job job = with({}, {{"beam", "parallel"}, {"vectors", file.c_str()}});
    EXPECT_THAT(resolved(job).warnings, IsEmpty());
    EXPECT_THAT(resolved(with(job, {{"crop-rows", "9:10"}})).warnings, ElementsAre(HasSubstr("leaves the rows")));
    std::filesystem::remove(file);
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
