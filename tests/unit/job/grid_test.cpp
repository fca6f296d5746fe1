// The default grid, and the warnings about a grid.
#include <unistd.h>

#include "resolving.hpp"

namespace tomodesk {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Grids = InScratchFolder;

TEST_F(Grids, SizeKeepsTheVoxelAndVoxelKeepsTheField) {
    EXPECT_EQ(coneWith({{"size", "5x6x7"}}).grid, Grid::centred({5, 6, 7}, {0.1, 0.1, 0.1}));
    EXPECT_EQ(coneWith({{"voxel-size", "0.2x0.05x0.4"}}).grid.size, (Shape{32, 128, 5}));
    EXPECT_EQ(coneWith({{"voxel-size", "0.05"}, {"crop-rows", "4:4"}}).grid.size, (Shape{128, 128, 1}));
    EXPECT_EQ(coneWith({{"helical-pitch", "3.6"}, {"algorithm", "cgls"}}).grid.size.planes, 20 + 35);
}

TEST_F(Grids, TheGridFollowsTheRowsInUse) {
    const ResolvedJob job = coneWith({{"crop-rows", "2:6"}, {"bin", "2"}, {"view-step", "10"}, {"skip-views", "9-11"}});
    EXPECT_EQ(job.selection.rows, (Range{2, 6}));
    EXPECT_THAT(job.selection.views, ElementsAre(0, 20, 30));
    EXPECT_EQ(job.geometry.stackShape(), (Shape{32, 2, 3}));
    EXPECT_THAT(job.grid.middle(), IsAt(Vec3{0, 0, 0.6}));
    EXPECT_THAT(coneWith({{"center-row", "4.5"}}).grid.middle(), IsAt(Vec3{0, 0, -0.5}));
}

TEST_F(Grids, VectorsOfACircleGiveItsGrid) {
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
    EXPECT_THAT(resolved(with({}, {{"vectors", "vectors.txt"}})).warnings,
                Contains(HasSubstr(fmt::format("{} cone", keys::beam))));
}

TEST_F(Grids, MisplacedOnesAreWarnedOf) {
    EXPECT_THAT(coneWith({{"volume-center", "0,0,50"}}).warnings, ElementsAre(HasSubstr("faint or empty")));
    EXPECT_THAT(coneWith({{"crop-rows", "3:3"}, {"size", "64x64x2"}}).warnings, ElementsAre(HasSubstr("faint")));
    EXPECT_THAT(coneWith({{"size", "30x64x9"}, {"algorithm", "sirt"}}).warnings, IsEmpty());
    EXPECT_THAT(coneWith({{"size", "30x64x9"}, {"algorithm", "sirt"}, {"estimate", "off"}}).warnings,
                ElementsAre(HasSubstr("whole width")));
    EXPECT_TRUE(coneWith({{"size", "30x64x9"}}).warnings.empty());
    EXPECT_THAT(coneWith({{"volume-center", "32,32,0"}}).warnings, ElementsAre(HasSubstr("outside")));
}

TEST_F(Grids, GridsThatGiveWrongValuesAreWarnedOf) {
    const Typed parallel{{"pixel-size", "0.1"}, {"angles", "0:4.5"}};
    const auto warnings = [](const Typed& scan, const Typed& more) {
        return resolved(with(with({}, scan), more)).warnings;
    };
    const Typed wide{{"source-axis", "10"}, {"source-detector", "40"}, {"pixel-size", "0.4"}, {"angles", "0:9"}};
    EXPECT_THAT(warnings(wide, {{"crop-rows", "2:3"}}), ElementsAre(HasSubstr("cone angle")));
    EXPECT_THAT(warnings(wide, {{"pixel-size", "400"}}), ElementsAre(HasSubstr("is in mm")));
    EXPECT_THAT(warnings(wide, {{"crop-rows", "9:10"}}), IsEmpty());
    EXPECT_THAT(warnings(wide, {{"size", "64x64x1"}, {"volume-center", "0,0,0.7"}}), IsEmpty());
    EXPECT_THAT(warnings(parallel, {{"crop-rows", "2:2"}, {"tilt", "2"}}), ElementsAre(HasSubstr("the tilt")));

    // One slice between two rows gets half of each ray, and would come out twice too high.
    const auto ends = ElementsAre(HasSubstr("top or bottom"));
    const Job sirt = with(with({}, parallel), {{"algorithm", "sirt"}, {"estimate", "off"}});
    EXPECT_THAT(resolved(with(sirt, {{"size", "64x64x1"}})).warnings, ends);
    EXPECT_THAT(resolved(with(sirt, {{"crop-rows", "4:5"}, {"voxel-size", "0.2"}})).warnings, ends);
    EXPECT_THAT(warnings(wide, {{"size", "64x64x8"}, {"algorithm", "cgls"}, {"estimate", "off"}}), ends);
    for (const Typed& sound : {Typed{}, Typed{{"size", "64x64x2"}}, Typed{{"crop-rows", "4:4"}},
                               Typed{{"voxel-size", "0.2"}}, Typed{{"center", "36"}}})
        EXPECT_THAT(resolved(with(sirt, sound)).warnings, IsEmpty());
    EXPECT_THAT(warnings(wide, {{"algorithm", "cgls"}}), IsEmpty());
    EXPECT_THAT(resolved(with(sirt, {{"center", "7.5"}})).warnings, ElementsAre(HasSubstr("11.2 mm field")));
}

TEST_F(Grids, VectorsWhoseRowsMissTheMiddleSliceAreWarnedOf) {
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

}  // namespace
}  // namespace tomodesk
