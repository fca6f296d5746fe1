// Scans as laboratory scanners lay them out, from the folder to the volume.
#include <random>

#include "engine/io/volume_draft.hpp"
#include "pipelines.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;
using namespace reference;
using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

constexpr Shape frame{48, 24, 1};
constexpr double air = 5000;

/// A maker's files, and the scan that they stand for.
struct Layout {
    const char* maker;
    std::string file, settings;
    std::string prefix;
    Index firstNumber, digits, frames, views;
    double firstAngle, step, center, centerRow, tilt;
    bool seenFromBehind = false;
};

const Layout nikon{"Nikon", "part 7.xtekct", R"([XTekCT]
Name=part 7
InputSeparator=_
InputFolderName=
SrcToObject=150.0
SrcToDetector=300
DetectorPixelsX=48
DetectorPixelsY=24
DetectorPixelSizeX=1.4
DetectorPixelSizeY=1.4
ObjectOffsetX=1.4
ObjectRoll=-2
WhiteLevel=5000
Projections=60
InitialAngle=40
AngularStep=6
Units=mm
)", "part 7_", 1, 4, 60, 60, 40, 6, 21.5, 11.5, -2, true};

const Layout waygate{"Waygate",
                     "run_409.pca",
                     "[General]\nSystemName=\xB5"
                     R"(CT
[Geometry]
FDD=300.0
FOD=150.0
VoxelSizeX=0.7
cx=20
[CalibValue]
NumberImages=18
[CT]
NumberImages=60
RotationSector=360
[Image]
DimX=48
DimY=24
FreeRay=5000
[Detector]
PixelsizeX=1.4
PixelsizeY=1.4
)",
                     "run_409",
                     1,
                     5,
                     61,
                     60,
                     0,
                     6,
                     23.5,
                     11.5,
                     0};

const Layout skyScan{"SkyScan", "bone_.log", R"([System]
Scanner=SkyScan1272
Camera Pixel Size (um)=9.0
[Acquisition]
Filename Prefix=bone_
Number of Files=  54
Number Of Rows=  24
Number Of Columns= 48
Optical Axis (line)=  14
Camera to Source (mm)=300.0
Object to Source (mm)=150.0
Image Pixel Size (um)=700
Reference Intensity=5000
Rotation Step (deg)=4.000
Rotation Direction=CC
[Reconstruction]
Postalignment=-1.50
Pixel Size (um)=1400
)", "bone_", 0, 8, 54, 54, 0, 4, 22, 9, 0};

std::string replaced(std::string text, const std::string& from, const std::string& to) {
    for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
        text.replace(at, from.size(), to);
    return text;
}

class ScannerFiles : public InScratchFolder {
protected:
    static std::string frameName(const Layout& layout, Index view) {
        return fmt::format("{}{:0{}}.tif", layout.prefix, layout.firstNumber + view, layout.digits);
    }
    void save(const fs::path& file, const Array& values) {
        writeVolume(file, values, Grid::centred(values.shape(), {1, 1, 1}), true, progress);
    }
    /// Into the current folder, with litter.
    void write(const Layout& layout) {
        CircularScan scan{.beam = Beam::cone,
                          .columns = frame.columns,
                          .rows = frame.rows,
                          .pixelWidth = 1.4,
                          .pixelHeight = 1.4,
                          .sourceAxis = 150,
                          .sourceDetector = 300,
                          .center = layout.center,
                          .centerRow = layout.centerRow,
                          .tilt = layout.tilt};
        for (Index view = 0; view < layout.frames; ++view)
            scan.angles.push_back(layout.firstAngle + view * layout.step);
        Values values = lineIntegrals(phantom, scan.geometry(), 1);
        for (double& value : values) value = air * std::exp(-value);
        if (layout.seenFromBehind)
            for (auto row = values.begin(); row != values.end(); row += frame.columns)
                std::reverse(row, row + frame.columns);
        const Array frames = arrayOf(values, {frame.columns, frame.rows, layout.frames});
        for (Index view = 0; view < layout.frames; ++view)
            save(frameName(layout, view), frames.planes({view, view + 1}));
        writeText(layout.file, layout.settings);
        for (const char* ending : {"arc.tif", "_Dark_500.tif", "rec0001.tif", ".vol", "notes.log"})
            writeText(layout.prefix + ending, "litter");
    }
    static ResolvedJob resolve(const fs::path& scan, const Typed& options = {}) {
        ResolvedJob job = Opener().open(with(Job(scan), options)).resolved;
        job.check();
        return job;
    }
    static std::string refusalOf(const fs::path& scan) {
        return refusal([&] { resolve(scan); });
    }
    static std::string refusalWith(const Layout& layout, const std::string& from, const std::string& to) {
        writeText(layout.file, replaced(layout.settings, from, to));
        return refusalOf(layout.file);
    }

    Progress progress;
};

class EachMaker : public ScannerFiles, public testing::WithParamInterface<const Layout*> {
protected:
    const Layout& layout = *GetParam();
};

INSTANTIATE_TEST_SUITE_P(ScannerFiles, EachMaker, testing::Values(&nikon, &waygate, &skyScan),
                         [](const auto& each) { return std::string(each.param->maker); });

TEST_P(EachMaker, AFolderReconstructsWithNoOptions) {
    write(layout);
    const Reconstruction result = Runner().reconstruct(Job(folder), progress);
    const Range inner{6, 18};
    EXPECT_LT(relativeError(valuesOf(result.volume.planes(inner)), voxelised(phantom, result.grid.slab(inner))), 0.15);
    const ResolvedJob job = resolve(folder);
    EXPECT_NEAR(job.circular->center.value(), layout.center, 1e-9);
    EXPECT_NEAR(job.circular->centerRow.value(), layout.centerRow, 1e-9);
    EXPECT_NEAR(job.circular->tilt, layout.tilt, 1e-9);
    EXPECT_EQ(job.get(keys::flat), air);
    EXPECT_EQ(job.settings.at(keys::flat).origin, Origin::file);
}

TEST_P(EachMaker, ItsFilesAreReported) {
    write(layout);
    std::vector<fs::path> right{layout.file}, found;
    for (Index view = 0; view < layout.frames; ++view) right.emplace_back(frameName(layout, view));
    for (const fs::path& file : openScan(layout.file, progress).files) found.push_back(file.lexically_normal());
    EXPECT_THAT(found, testing::UnorderedElementsAreArray(right));
}

TEST_P(EachMaker, AVolumeThatIsNamedLikeAFrameIsNone) {
    write(layout);
    writeVolume({.path = frameName(layout, layout.views + 1), .unit = "1/mm"}, Array::zeros(frame),
                Grid::centred(frame, {1, 1, 1}), progress);
    EXPECT_EQ(resolve(folder).frames.planes, layout.views);
}

TEST_P(EachMaker, GuessesAreWarnedOfUntilTheUserDecides) {
    write(layout);
    EXPECT_THAT(resolve(layout.file).warnings, Contains(HasSubstr("direction of rotation")));
    EXPECT_THAT(resolve(layout.file).warnings,
                Contains(HasSubstr(fmt::format("gives {} ", keys::center))).Times(layout.center == 23.5 ? 0 : 1));
    const ResolvedJob typed = resolve(
        layout.file, {{"angles", "0:-6"}, {"center", "20"}, {"center-row", "9"}, {"tilt", "0"}, {"flat", "6000"}});
    EXPECT_THAT(typed.warnings, Not(Contains(HasSubstr("guess"))));
    EXPECT_EQ(typed.get(keys::flat), 6000);
}

TEST_P(EachMaker, SettingsOpenWithoutFramesHoweverTheyAreSaved) {
    const std::string ascii = replaced(layout.settings, "\xB5", "u");
    std::string wide = "\xFF\xFE", upper = ascii;
    for (const char letter : replaced(ascii, "\n", "\r\n")) wide += {letter, '\0'};
    for (char& letter : upper) letter = std::toupper(letter);
    for (const std::string& text : {layout.settings, wide, upper, replaced(ascii, "=", " = "),
                                    replaced(ascii, ".", ","), "My scan\n" + replaced(ascii, "\n", "\r\r")}) {
        writeText(layout.file, text);
        const ResolvedJob job = resolve(layout.file);
        EXPECT_EQ(job.frames, (Shape{48, 24, layout.views}));
        EXPECT_EQ(job.circular->sourceAxis, 150);
        EXPECT_NEAR(job.grid.voxel.x, 0.7, 1e-12);
        EXPECT_NEAR(job.circular->angles.at(2), layout.firstAngle + 2 * layout.step, 1e-12);
    }
    EXPECT_THAT(refusal([&] { Runner().reconstruct(Job(layout.file), progress); }),
                AllOf(HasSubstr(layout.file), HasSubstr("without its")));
}

TEST_P(EachMaker, FaultyFramesAreNamedOnOpening) {
    write(layout);
    for (const Index view : {Index{0}, Index{7}, layout.views - 1}) {
        const std::string name = frameName(layout, view);
        fs::rename(name, "aside");
        EXPECT_THAT(refusalOf(folder), HasSubstr(name + " is missing"));
        save(name, Array::zeros({48, 23, 1}));
        EXPECT_THAT(refusalOf(folder), HasSubstr(name + " is 48 x 23"));
        save(name, Array::zeros(frame));
        fs::resize_file(name, 1000);
        EXPECT_THAT(refusalOf(folder), HasSubstr(name));
        fs::rename("aside", name);
    }
    EXPECT_THAT(refusalWith(layout, "48\n", "50\n"), AllOf(HasSubstr("50 x 24"), HasSubstr("48 x 24")));
    save(frameName(layout, layout.views + 1), Array::zeros(frame));
    EXPECT_THAT(refusalWith(layout, "48\n", "48\n"), HasSubstr(frameName(layout, layout.views + 1)));
}

TEST_P(EachMaker, DamagedSettingsOpenSoundlyOrAreRefused) {
    std::mt19937 random(5);
    const std::vector<std::string> splinters{"", "-", "0", "9999", "e300", "nan", ",", "\n", "[", "=", "\xFF", {'\0'}};
    Index opened = 0, refused = 0;
    for (int round = 0; round < 300; ++round) {
        std::string text = layout.settings;
        const auto at = random() % text.size();
        const auto length = round % 10 == 0 ? text.size() : random() % 3;
        writeText(layout.file, text.replace(at, length, splinters[random() % splinters.size()]));
        try {
            const StoredScan scan = openScan(layout.file, progress);
            for (const StatedGeometry::Doubt& doubt : scan.geometry.doubts)
                if (doubt.fatal) throw InputError("{}", doubt.warning);
            ASSERT_EQ(std::ssize(scan.geometry.angles), scan.frames.shape().planes) << text;
            EXPECT_TRUE(std::isfinite(scan.geometry.angles.back() + scan.geometry.center.value_or(0))) << text;
            EXPECT_TRUE(std::isnormal(*scan.geometry.pixelWidth * *scan.geometry.sourceAxis)) << text;
            ++opened;
        } catch (const InputError& error) {
            EXPECT_THAT(error.what(), HasSubstr(layout.file));
            ++refused;
        }
    }
    EXPECT_GT(std::min(opened, refused), 20);
}

TEST_F(ScannerFiles, AbsurdOrAmbiguousValuesAreRefused) {
    EXPECT_THAT(refusalWith(nikon, "Projections=60", "Projections=2000000000"), HasSubstr("line 14: Projections"));
    EXPECT_THAT(refusalWith(waygate, "DimX=48\nDimY=24", "DimX=900000\nDimY=900000"), HasSubstr("900000 x 900000"));
    EXPECT_THAT(refusalWith(nikon, "Level=5000", "Level=5,000"), HasSubstr("thousands"));
    EXPECT_THAT(refusalWith(nikon, "Units=mm", "Units=in"), HasSubstr("Units"));
    EXPECT_THAT(refusalWith(nikon, "Units=mm", "SrcToObject=15"), HasSubstr("SrcToObject twice"));
    EXPECT_THAT(refusalWith(waygate, "FOD=150.0", ""), HasSubstr("no FOD under [Geometry]"));
    EXPECT_THAT(refusalWith(skyScan, "Rotation Direction=CC", "Scanning Trajectory=SPIRAL"), HasSubstr("SPIRAL"));
}

TEST_F(ScannerFiles, OtherVersionsOfTheSettingsAreRead) {
    writeText(nikon.file, replaced(nikon.settings, "ObjectOffsetX=1.4\nObjectRoll=-2",
                                   "CentreOfRotationTop=33.6\nCentreOfRotationBottom=0\nObjectTilt=30"));
    const ResolvedJob older = resolve(nikon.file);
    EXPECT_NEAR(older.circular->center.value(), 23.5 - 12, 1e-9);
    EXPECT_THAT(older.warnings, Contains(HasSubstr(fmt::format("gives {} 11.5", keys::center))));
    EXPECT_NEAR(older.circular->tilt, -45, 1e-9);
    EXPECT_EQ(older.number(keys::axisTilt), -30);

    writeText(nikon.file, nikon.settings + "DetectorOffsetX=7\nDetectorOffsetY=-2.8\n");
    EXPECT_NEAR(resolve(nikon.file).circular->center.value(), nikon.center + 5, 1e-9);
    EXPECT_NEAR(resolve(nikon.file).circular->centerRow.value(), nikon.centerRow - 2, 1e-9);

    writeText(waygate.file, replaced(waygate.settings, "PixelsizeX=1.4", "PixelsizeX=0.7"));
    EXPECT_NEAR(resolve(waygate.file).circular->pixelWidth, 1.4, 1e-12);
}

TEST_F(ScannerFiles, ListedAnglesReplaceEvenOnes) {
    struct List {
        const Layout& layout;
        const char *file, *titles, *row;
    };
    for (const List& list :
         {List{nikon, "part 7.ang", "Proj,Angle(deg)\n", "{}: {}\n"},
          {nikon, "_ctdata.txt", "Projections\tFrames\n60\t1\nProjection\tAngle(deg)\tTime(s)\n", "{}\t{}\t2.5\r\n"},
          {waygate, "run_409.PCP", "datos|x 2\nImgNr\tRotPos\tTime\n", "{}\t{}\t2020-01-01 10:00:00\n"}}) {
        const auto writeList = [&](int rows) {
            std::string text = list.titles;
            for (int row = 0; row < rows; ++row)
                text += fmt::format(fmt::runtime(list.row), row + 1, 6 * row + (row == 9 ? 0.75 : 0.25));
            writeText(list.file, text);
        };
        writeText(list.layout.file, list.layout.settings);
        writeList(61);
        const ResolvedJob job = resolve(list.layout.file);
        EXPECT_NEAR(job.circular->angles.at(9), list.layout.firstAngle + list.layout.step / 6 * 54.5, 1e-9);
        EXPECT_THAT(openScan(folder / list.layout.file, progress).files, Contains(folder / list.file));
        writeList(59);
        EXPECT_THAT(refusalOf(list.layout.file), AllOf(HasSubstr(list.file), HasSubstr("59"), HasSubstr("60")));
        fs::remove(list.file);
    }
}

TEST_F(ScannerFiles, A1172CountsOneFileMore) {
    const std::string counted = replaced(skyScan.settings, "Files=  54", "Files=55");
    writeText(skyScan.file, replaced(counted, "1272", "1172"));
    EXPECT_EQ(resolve(skyScan.file).frames.planes, 54);
    write(skyScan);
    for (const std::string& text : {replaced(counted, "1272", "1172"), replaced(counted, "Scanner=SkyScan1272", ""),
                                    replaced(skyScan.settings, "1272", "1172")}) {
        writeText(skyScan.file, text);
        EXPECT_EQ(resolve(folder).frames.planes, 54);
    }
    writeText(skyScan.file, counted);
    EXPECT_THAT(refusalOf(folder), HasSubstr(frameName(skyScan, 54) + " is missing"));
    writeText(skyScan.file, replaced(counted, "1272", "1172"));
    fs::remove(frameName(skyScan, 7));
    EXPECT_THAT(refusalOf(folder), HasSubstr(frameName(skyScan, 7) + " is missing"));
}

TEST_F(ScannerFiles, EachPartOfAConnectedScanHasItsOwnCentre) {
    const auto log = [](const std::string& whole, int part) {
        return replaced(
            skyScan.settings, "Prefix=bone_",
            fmt::format("Prefix={}~0{}\nNumber of connected scans=2\nCurrent scan number={}", whole, part, part + 1));
    };
    const std::string centres = "Sub-scan post alignment [0]=2.5\nSub-scan post alignment [1]=-4\n";
    writeText("fish2.log", log("fish2", 0) + replaced(centres, "=", "=1"));
    writeText("fish~00.log", log("fish", 0));
    writeText("fish~01.log", log("fish", 1) + centres);
    EXPECT_EQ(resolve("fish~00.log").circular->center, 23.5 + 2.5);
    writeText("fish~01.log", log("fish", 1));
    EXPECT_EQ(resolve("fish~01.log").circular->center, skyScan.center);
    writeText("fish.log", log("fish", 0) + centres);
    EXPECT_EQ(resolve("fish.log").circular->center, 23.5 + 2.5);
    EXPECT_EQ(resolve("fish~01.log").circular->center, 23.5 - 4);
    EXPECT_THAT(openScan(folder / "fish~01.log", progress).files, Contains(folder / "fish.log"));
    fs::rename("fish.log", "cod.log");
    fs::rename("fish~01.log", "cod~01.log");
    EXPECT_EQ(resolve("cod~01.log").circular->center, 23.5 - 4);
}

TEST_F(ScannerFiles, AFolderMustHoldOneScan) {
    write(nikon);
    writeText("part 7_01.xtekct", nikon.settings);
    EXPECT_THAT(resolve(folder).warnings, Contains(HasSubstr("took part 7.xtekct")));
    write(skyScan);
    EXPECT_THAT(refusalOf(folder), AllOf(HasSubstr(nikon.file), HasSubstr(skyScan.file)));
}

TEST_F(ScannerFiles, FramesMayBeInASubfolder) {
    write(nikon);
    fs::create_directories("raw/a");
    for (Index view = 0; view < nikon.frames; ++view)
        fs::rename(frameName(nikon, view), "raw/a/" + frameName(nikon, view));
    writeText(nikon.file, replaced(nikon.settings, "FolderName=", "FolderName=raw\\a"));
    EXPECT_THAT(resolve(folder).format, HasSubstr("float32"));
}

}  // namespace
}  // namespace tomodesk
