#include <algorithm>
#include <random>

#include "engine/io/file_filters.hpp"
#include "engine/io/formats/images/file_numbers.hpp"
#include "engine/io/formats/images/file_series.hpp"
#include "engine/io/keys.hpp"
#include "engine/io/own_output.hpp"
#include "engine/io/picture.hpp"
#include "engine/io/stored_scan.hpp"
#include "engine/io/volume_draft.hpp"
#include "fixtures.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

using Names = std::vector<std::string>;

constexpr Shape frame{5, 4, 1};

class ImageFolder : public FileTest {
protected:
    /// Each frame holds its place in `names`.
    void write(const Names& names, Shape shape = frame) {
        for (std::size_t i = 0; i < names.size(); ++i) {
            const std::vector<float> values(shape.count(), i);
            if (names[i].ends_with(".png"))
                writePng16(folder / names[i], shape, values);
            else
                writeTiff(folder / names[i], shape, bytesOf<std::uint16_t>(values));
        }
    }
    /// All of one level, in subfolders that it makes.
    void writeLevel(const Names& names, float level) {
        for (const std::string& name : names) {
            fs::create_directories((folder / name).parent_path());
            writeTiff(folder / name, frame, bytesOf<std::uint16_t>(std::vector<float>(frame.count(), level)));
        }
    }
    /// Of frames of 500, flats of 900 and darks of 10.
    void expectSound(Index views, Index flats, Index darks) {
        Progress heard;
        const StoredScan scan = openScan(folder, heard);
        for (const auto& [images, count, level] :
             {std::tuple{scan.frames, views, 500}, {scan.flats, flats, 900}, {scan.darks, darks, 10}})
            EXPECT_EQ(images ? images.values() : std::vector<float>(),
                      std::vector<float>(count * frame.count(), level));
        EXPECT_EQ(std::ssize(scan.files), views + flats + darks);
        for (const fs::path& file : scan.files) EXPECT_TRUE(is_regular_file(file)) << file;
        EXPECT_EQ(heard.warnings(), Names());
        EXPECT_TRUE(scan.geometry.doubts.empty());
    }
    void clear() {
        for (const std::string& name : listing()) fs::remove_all(folder / name);
    }
    void expectInOrder(Index count) {
        std::vector<float> values;
        for (Index i = 0; i < count; ++i) values.insert(values.end(), frame.count(), i);
        expectValues(openScan(folder, progress).frames, {5, 4, count}, values);
    }
    void expectRefused(const Names& words) {
        expectRefusal([&] { openScan(folder, progress); }, words);
    }
    static Names numbered(const char* prefix, int count) {
        Names names;
        for (int i = 0; i < count; ++i) names.push_back(fmt::format("{}{:04}.tif", prefix, i));
        return names;
    }
};

TEST_F(ImageFolder, FramesComeInNaturalOrder) {
    for (const Names& names : std::vector<Names>{
             {"p_8.tif", "P_9.TIF", "p_10.tiff", "p_11.tif"},
             {"Projection0.png", "Projection6.png", "Projection12.png"},
             {"s2_80kV_0099_x.tif", "s2_80kV_0100_x.tif", "s2_80kV_0101_x.tif"},
             {"a9.75.tif", "a10.tif", "a10.25.tif", "a10.5.tif"},
             {"a0.00.tif", "a0.33.tif", "a0.67.tif", "a1.00.tif"},
             {"scan1.0008.tif", "scan1.0009.tif", "scan1.0010.tif"},
             {"p_-6deg.tif", "p_-3deg.tif", "p_0deg.tif", "p_+3deg.tif"},
             {"p_-180.tif", "p_-177.tif", "p_-174.tif"},
             {"p--1.5.tif", "p-0.0.tif", "p-1.5.tif"},
             {"sun_12Mar2026_99.tif", "sun_12Mar2026_100.tif", "sun_12Mar2026_101.tif"},
             {"p-1.tif", "p-2.tif", "p-3.tif"},
             {"scan_-0001.tif", "scan_-0002.tif", "scan_-0003.tif"},
             {"a0,0.tif", "a0,5.tif", "a1,0.tif"},
             {"a0.01.tif", "a2.97.tif", "a6.02.tif", "a9.00.tif"},
             {"p_2deg_0.tif", "p_1deg_1.tif", "p_0deg_2.tif"},
             {"p_-3.0_7.tif", "p_137.5_8.tif", "p_3.0_9.tif"},
             {"20261231_235958.tif", "20270101_000001.tif", "20270101_000004.tif"},
             {"2026-03-01T10-15-02.250.tif", "2026-03-01T10-15-03.100.tif", "2026-03-01T10-15-04.300.tif"},
             {"01.03.2026 23.59.58.tif", "02.03.2026 00.00.01.tif", "02.03.2026 00.00.03.tif"},
             {"i_1772360102123.tif", "i_1772360103001.tif", "i_1772360104250.tif"},
             {"1_359deg.tif", "2_0deg.tif", "3_7deg.tif"},
             {"t115958_1.tif", "t115959_2.tif", "t120001_3.tif"}}) {
        SCOPED_TRACE(names[0]);
        clear();
        write(names);
        expectInOrder(std::ssize(names));
    }
    EXPECT_EQ(progress.warnings(), Names());
}

TEST_F(ImageFolder, LitterIsIgnored) {
    write(numbered("p", 3));
    for (const char* name : {"._p0000.tif", ".DS_Store", "Thumbs.db", "notes.txt", "p0003.tif.bak"})
        put(name, "litter");
    fs::create_directory(folder / "old.tif");
    expectInOrder(3);
    EXPECT_TRUE(progress.warnings().empty());
}

TEST_F(ImageFolder, AGapIsNamed) {
    for (const auto& [names, missing] : std::vector<std::pair<Names, std::string>>{
             {{"p_0005.tif", "p_0006.tif", "p_0008.tif"}, "p_0007.tif"},
             {{"p_1.tif", "p_3.tif", "p_4.tif"}, "p_2.tif"},
             {{"p_-6deg.tif", "p_-3deg.tif", "p_3deg.tif"}, "p_0deg.tif"},
             {{"p_-9.tif", "p_-3.tif", "p_0.tif"}, "p_-6.tif"},
             {{"20260301_000001.tif", "20260301_000002.tif", "20260301_000004.tif"}, "20260301_000003.tif"},
             {{"p6.png", "p9.png", "p15.png"}, "p12.png"},
             {{"a0.0.tif", "a0.1.tif", "a0.3.tif"}, "a0.2.tif"}}) {
        clear();
        write(names);
        expectRefused({missing + " is missing"});
    }
}

TEST_F(ImageFolder, MixedSeriesAreExplained) {
    write(numbered("left", 4));
    write(numbered("right", 3));
    expectRefused({"left0000.tif to left0003.tif (4 files)", "right0000.tif"});
    clear();
    write(numbered("run1_", 3));
    write(numbered("run2_", 3));
    expectRefused({"run2_0000.tif", "run1_0002.tif"});
    clear();
    write({"p1.tif", "p2.tif", "p02.tif"});
    expectRefused({"p2.tif", "p02.tif"});
}

TEST_F(ImageFolder, FlatsDarksAndAPreviewAreToldByName) {
    write(numbered("p", 10));
    write(numbered("Flat_", 12));
    write({"dark.tif", "preview.png"});
    expectInOrder(10);
    ASSERT_EQ(progress.warnings().size(), 1U);
    EXPECT_NE(progress.warnings()[0].find("preview.png"), std::string::npos);
    const StoredScan scan = openScan(folder, progress);
    EXPECT_EQ(scan.flats.shape().planes, 12);
    EXPECT_EQ(scan.darks.shape().planes, 1);
    EXPECT_TRUE(scan.geometry.doubts.empty());
    EXPECT_EQ(openReferenceImages(folder, frame, keys::flat, progress).images.shape().planes, 12);
    EXPECT_EQ(openReferenceImages(folder, frame, keys::dark, progress).images.shape().planes, 1);
}

TEST_F(ImageFolder, FramesFlatsAndDarksMayHaveSubfolders) {
    for (const char* name : {"Projections", "Flat_fields", "darks", "white oak"}) fs::create_directory(folder / name);
    write(numbered("Projections/p", 5));
    write({"Flat_fields/a.tif", "Flat_fields/b.tif", "darks/a.tif", "white oak/slice.tif"});
    expectInOrder(5);
    const StoredScan scan = openScan(folder, progress);
    EXPECT_EQ(scan.flats.shape().planes, 2);
    EXPECT_EQ(scan.darks.shape().planes, 1);
}

TEST_F(ImageFolder, ASampleMayBeNamedLikeAFlat) {
    write(numbered("white_oak_", 5));
    expectInOrder(5);
    EXPECT_FALSE(openScan(folder, progress).flats);
}

TEST_F(ImageFolder, FlatsAndDarksHaveTheNamesOfFacilities) {
    for (const auto& [frames, flats, darks] :
         std::vector<std::array<const char*, 3>>{{"p_", "OpenBeam_", "DarkCurrent_"},
                                                 {"rock_", "rock_ob_", "rock_dc_"},
                                                 {"scan_", "io", "di"},
                                                 {"rock", "ref", "darkend"},
                                                 {"rock_", "rockbak_", "rockdrk_"},
                                                 {"p_", "gain_", "offset_"},
                                                 {"p_", "I0_", "no_beam_"},
                                                 {"proj_rock_", "flat_rock_", "dark_rock_"},
                                                 {"p_", "rock_flat_", "rock_dark_"},
                                                 {"dark_chocolate_", "flat_", "dark_"},
                                                 {"dark_chocolate_", "dark_chocolate_flat_", "dark_chocolate_dark_"},
                                                 {"dc_motor_", "ob_", "dc_"},
                                                 {"flat_washer_", "flat_washer_white_", "flat_washer_dark_"},
                                                 {"tiffs/raw_", "flat_", "dark_"},
                                                 {"tiffs/p_", "tiffs/flat_", "tiffs/dark_"},
                                                 {"dark_chocolate/p_", "open beam/p_", "Dark Fields/p_"},
                                                 {"radios/a_", "calibration/ff_", "calibration/df_"}}) {
        SCOPED_TRACE(fmt::format("{} {}", frames, flats));
        clear();
        writeLevel(numbered(frames, 12), 500);
        writeLevel(numbered(flats, 14), 900);
        writeLevel(numbered(darks, 2), 10);
        expectSound(12, 14, 2);
    }
}

TEST_F(ImageFolder, AnAbbreviationWithAnotherWordIsJudgedByItsLevel) {
    writeLevel(numbered("rock_", 30), 500);
    writeLevel(numbered("ob_Cd_", 4), 900);
    writeLevel({"dc_motor.tif"}, 480);
    const StoredScan scan = openScan(folder, progress);
    ASSERT_TRUE(scan.flats);
    EXPECT_EQ(scan.flats.shape().planes, 4);
    EXPECT_FALSE(scan.darks);
}

TEST_F(ImageFolder, ImagesOfASampleAreNoDarksOrFlats) {
    writeLevel(numbered("p_", 30), 500);
    writeLevel({"dark_chocolate.tif"}, 480);
    writeLevel({"gain.tif"}, 1);
    const StoredScan scan = openScan(folder, progress);
    EXPECT_FALSE(scan.darks || scan.flats);
    EXPECT_NE(progress.warnings().at(0).find("dark_chocolate.tif"), std::string::npos);
    writeLevel(numbered("white_oak_", 30), 600);
    expectRefused({"more than one series", "white_oak_0029.tif"});
}

TEST_F(ImageFolder, FlatsBeforeAndAfterArePlaced) {
    writeLevel(numbered("Tomo/r1_Tomo_", 12), 500);
    writeLevel(numbered("180deg/r4_180deg_", 1), 500);
    writeLevel(numbered("Flat_Before/r2_", 2), 900);
    writeLevel(numbered("Flat_After/r3_", 3), 900);
    expectSound(12, 5, 0);
    EXPECT_EQ(openScan(folder, progress).viewsBeforeFlat, (std::vector<Index>{12, 12, 12, 0, 0}));
}

TEST_F(ImageFolder, FlatsAboveAreTakenUnlessTheyMayBeAnotherScans) {
    struct Case {
        const char *frames, *flats, *neighbor;
        bool taken;
    };
    for (const auto& [frames, flats, neighbor, taken] :
         std::vector<Case>{{"projections", "flats/a_", "", true},
                           {"tiffs", "rock_flat_", "", true},
                           {"Tomo", "Flat_Before/a_", "recon", true},
                           {"rock", "ob_", "", true},
                           {"03_projections", "02_flats/a_", "", true},
                           {"scan_1", "scan_1_flats/a_", "scan_2", true},
                           {"rock_proj", "rock_flat_", "sand_proj", true},
                           {"rock", "flats/a_", "sand", false},
                           {"tomo_a", "flat_", "sand", false},
                           {"rock", "sand_flats/a_", "", false},
                           {"scan_1", "scan_2_flats/a_", "", false},
                           {"scan", "scan_2_flats/a_", "", false},
                           {"sampleA", "sampleB_flats/a_", "", false},
                           {"rock", "rock_after_flats/a_", "rock_after", false}}) {
        SCOPED_TRACE(fmt::format("{} {}", frames, flats));
        clear();
        writeLevel(numbered(fmt::format("{}/p_", frames).c_str(), 12), 500);
        writeLevel(numbered(flats, 2), 900);
        if (*neighbor != 0) writeLevel(numbered(fmt::format("{}/p_", neighbor).c_str(), 12), 500);
        const StoredScan scan = openScan(folder / frames, progress);
        EXPECT_EQ(scan.flats ? scan.flats.values() : std::vector<float>(),
                  std::vector<float>(taken ? 2 * frame.count() : 0, 900));
    }
    clear();
    writeLevel(numbered("proj/p_", 12), 500);
    write({"flat.tif"}, {6, 4, 1});
    const StoredScan scan = openScan(folder / "proj", progress);
    EXPECT_FALSE(scan.flats);
    EXPECT_NO_THROW(throwFatalDoubts(scan));
}

TEST_F(ImageFolder, TheValuesTellWhetherWhiteIsZeroMeansANegative) {
    std::vector<float> counts(frame.count(), 40000), air = counts;
    for (Index row = 0; row < frame.rows; ++row) counts[row * frame.columns + 2] = 9000;
    for (const bool negative : {false, true})
        for (const bool withFlat : {false, true}) {
            clear();
            const auto save = [&](const std::string& name, std::vector<float> values) {
                for (float& value : values) value = negative ? 65535 - value : value;
                writeTiff(folder / name, frame, bytesOf<std::uint16_t>(values), {.whiteIsZero = true});
            };
            for (const std::string& name : numbered("p", 3)) save(name, counts);
            if (withFlat) save("flat.tif", air);
            const StoredScan scan = openScan(folder, progress, {.intensities = true});
            EXPECT_EQ(scan.frames.planes({1, 2}).values(), counts);
            EXPECT_EQ(scan.flats ? scan.flats.values() : air, air);
            EXPECT_EQ(openScan(folder, progress).frames.values()[0], negative ? 25535 : 40000);
        }
}

TEST(FileFilters, FollowTheTableOfFormats) {
    EXPECT_EQ(fileFilters(FileUse::writeVolume),
              (Names{"MetaImage (*.mha)", "TIFF (*.tif *.tiff)", "NRRD (*.nrrd)", "NIfTI (*.nii *.nii.gz)",
                     "HDF5 (*.h5 *.hdf5)", "OME-Zarr (*.zarr)", "DICOM (*.dcm)", "Raw with VGI (*.vgi *.raw)",
                     "New folder of TIFF slices (*)"}));
    const Names scans = fileFilters(FileUse::readScan), volumes = fileFilters(FileUse::readVolume);
    EXPECT_EQ(std::ranges::count(scans, "Nikon (*.xtekct *.xtekhelixct)"), 1);
    EXPECT_EQ(std::ranges::count(volumes, "Nikon (*.xtekct *.xtekhelixct)"), 0);
    EXPECT_EQ(std::ranges::count(volumes, "NIfTI (*.nii *.nii.gz)"), 1);
}

TEST_F(ImageFolder, ASubfolderMayHoldOneStack) {
    const Shape size{5, 4, 3};
    fs::create_directory(folder / "tomo");
    writeTiff(folder / "tomo/all.tif", size, bytesOf<std::uint16_t>(pattern(size)));
    writeLevel({"myflatimg.tif"}, 900);
    const StoredScan scan = openScan(folder, progress);
    expectValues(scan.frames, size, pattern(size));
    expectValues(scan.flats, frame, std::vector<float>(frame.count(), 900));
}

TEST_F(ImageFolder, AnOrderInDoubtGetsAWarning) {
    write({"p_-1.tif", "p_-2.tif", "p_-3.tif"});
    expectInOrder(3);
    EXPECT_NE(progress.warnings().at(0).find("two orders"), std::string::npos);
}

TEST_F(ImageFolder, OurResultsAreNeverTheScan) {
    for (const char* frames : {"p_", "projections/p_", "tiffs/p_"}) {
        SCOPED_TRACE(frames);
        clear();
        writeLevel(numbered(frames, 3), 500);
        const Shape size{5, 4, 40};
        for (const char* name :
             {"flat.tif", "v_1.tif", "v_2.tif", "v.h5", "v.mha", "v.nrrd", "v.nii", "v.zarr", "new/"}) {
            writeVolume({.path = folder / name, .unit = "1/mm"}, Array::zeros(size), {size}, progress);
            EXPECT_TRUE(isOwnVolume(folder / name)) << name;
        }
        writeGreyPng(folder / "slices.png", std::vector<std::uint8_t>(20), 5, false);
        EXPECT_TRUE(isOwnOutput(folder / "slices.png") && !isOwnVolume(folder / "slices.png"));
        EXPECT_FALSE(isOwnOutput(folder));
        expectSound(3, 0, 0);
    }
}

TEST_F(ImageFolder, AStackOfOursWithNoUnitIsAScan) {
    const Shape size{5, 4, 3};
    auto values = pattern(size);
    for (const char* name : {"a.tif", "a.mha", "a.h5"}) {
        clear();
        writeVolume({.path = folder / name}, Array::borrow(values.data(), size), {size}, progress);
        expectValues(openScan(folder, progress).frames, size, values);
    }
}

TEST(FrameOrder, IsFoundInRandomlyNamedScans) {
    std::mt19937 random(1);
    for (int trial = 0; trial < 200; ++trial) {
        const int views = 3 + random() % 80, first = random() % 1000, clock = random() % 80000;
        const double start = -180.0 + random() % 200, step = 0.25 * (1 + random() % 12);
        Names names;
        for (int view = 0, time = clock; view < views; ++view, time += 2 + random() % 2) {
            const double angle = start + step * view;
            const std::array kinds{
                fmt::format("p_{}deg.tif", angle), fmt::format("p_{:+07.2f}.tif", angle),
                fmt::format("p_{}_{:.2f}.tif", first + view, -angle),
                fmt::format("p_{:.2f}_{:04}.tif", -angle, first + view),
                fmt::format("p_20260301_{:02}{:02}{:02}.tif", 1 + time / 3600, time / 60 % 60, time % 60)};
            names.push_back(kinds[trial % kinds.size()]);
        }
        Names shuffled = names;
        std::ranges::shuffle(shuffled, random);
        Progress progress;
        EXPECT_EQ(orderFrames("", groupIntoSeries(shuffled).at(0), progress), names);
        EXPECT_EQ(progress.warnings(), Names());
    }
}

TEST_F(ImageFolder, SinogramsGiveFramesWithAnyCache) {
    const Shape stored{7, 90, 6}, shape{7, 6, 90};
    const std::vector<float> values = pattern(stored);
    std::vector<float> frames;
    for (Index view = 0; view < shape.planes; ++view)
        for (Index row = 0; row < shape.rows; ++row)
            std::copy_n(&values[(row * stored.rows + view) * stored.columns], stored.columns,
                        std::back_inserter(frames));
    for (const int compression : {1, 8}) {
        writeTiff(folder / "a.tif", stored, bytesOf<std::uint16_t>(values),
                  {.compression = compression, .stripRows = 90});
        for (const Index cacheBytes : {1, 6000, 1 << 20})
            expectValues(openScan(folder / "a.tif", progress, {.sinograms = true, .cacheBytes = cacheBytes}).frames,
                         shape, frames);
    }
}

TEST_F(ImageFolder, FlatsMayHaveGapsAndAnyName) {
    write({"a_1.tif", "a_2.tif", "a_900.tif"});
    EXPECT_EQ(openReferenceImages(folder, frame, keys::flat, progress).images.shape().planes, 3);
    write({"b_1.tif"});
    expectRefusal([&] { openReferenceImages(folder, frame, keys::flat, progress); },
                  {format_as(keys::flat), "a_1.tif", "b_1.tif"});
}

TEST_F(ImageFolder, AnOddOrCutFrameIsNamedOnOpening) {
    write(numbered("p", 4));
    write({"p0000.tif"}, {5, 3, 1});
    expectRefused({"p0000.tif is 5 x 3", "5 x 4"});
    write(numbered("p", 4));
    cutOff(folder / "p0002.tif", 100);
    expectRefused({"p0002.tif", "cut off"});
    clear();
    expectRefused({"no TIFF or PNG"});
}

TEST_F(ImageFolder, SplitStacksAreJoined) {
    const Shape whole{5, 4, 5};
    const std::string samples = bytesOf<std::uint16_t>(pattern(whole));
    writeTiff(folder / "part1.tif", {5, 4, 3}, samples);
    writeTiff(folder / "part2.tif", {5, 4, 2}, samples.substr(3 * 2 * frame.count()));
    expectValues(openScan(folder, progress).frames, whole, pattern(whole));
    EXPECT_EQ(progress.warnings().size(), 1U);
}

}  // namespace
}  // namespace tomodesk
