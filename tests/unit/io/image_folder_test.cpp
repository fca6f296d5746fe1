#include "engine/core/errors.hpp"
#include "engine/io/scan.hpp"
#include "fixtures.hpp"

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
    for (const Names& names : std::vector<Names>{{"p_8.tif", "P_9.TIF", "p_10.tiff", "p_11.tif"},
                                                 {"Projection0.png", "Projection6.png", "Projection12.png"},
                                                 {"s2_80kV_0099_x.tif", "s2_80kV_0100_x.tif", "s2_80kV_0101_x.tif"},
                                                 {"a9.75.tif", "a10.tif", "a10.25.tif", "a10.5.tif"},
                                                 {"a0.00.tif", "a0.33.tif", "a0.67.tif", "a1.00.tif"},
                                                 {"scan1.0008.tif", "scan1.0009.tif", "scan1.0010.tif"},
                                                 {"1_359deg.tif", "2_0deg.tif", "3_7deg.tif"},
                                                 {"t115958_1.tif", "t115959_2.tif", "t120001_3.tif"}}) {
        SCOPED_TRACE(names[0]);
        clear();
        write(names);
        expectInOrder(std::ssize(names));
    }
    EXPECT_TRUE(progress.warnings().empty());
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
    for (const auto& [names, missing] :
         std::vector<std::pair<Names, std::string>>{{{"p_0005.tif", "p_0006.tif", "p_0008.tif"}, "p_0007.tif"},
                                                    {{"p_1.tif", "p_3.tif", "p_4.tif"}, "p_2.tif"},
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
    const Scan scan = openScan(folder, progress);
    EXPECT_EQ(scan.flats.shape().planes, 12);
    EXPECT_EQ(scan.darks.shape().planes, 1);
    EXPECT_NE(scan.geometry.doubts.at(0).warning.find("Flat_0011.tif"), std::string::npos);
    EXPECT_EQ(openReferenceImages(folder, frame, "--flat", progress).images.shape().planes, 12);
    EXPECT_EQ(openReferenceImages(folder, frame, "--dark", progress).images.shape().planes, 1);
}

TEST_F(ImageFolder, FramesFlatsAndDarksMayHaveSubfolders) {
    for (const char* name : {"Projections", "Flat_fields", "darks", "white oak"}) fs::create_directory(folder / name);
    write(numbered("Projections/p", 5));
    write({"Flat_fields/a.tif", "Flat_fields/b.tif", "darks/a.tif", "white oak/slice.tif"});
    expectInOrder(5);
    const Scan scan = openScan(folder, progress);
    EXPECT_EQ(scan.flats.shape().planes, 2);
    EXPECT_EQ(scan.darks.shape().planes, 1);
}

TEST_F(ImageFolder, ASampleMayBeNamedLikeAFlat) {
    write(numbered("white_oak_", 5));
    expectInOrder(5);
    EXPECT_FALSE(openScan(folder, progress).flats);
}

TEST_F(ImageFolder, FlatsMayHaveGapsAndAnyName) {
    write({"ob_1.tif", "ob_2.tif", "ob_900.tif"});
    EXPECT_EQ(openReferenceImages(folder, frame, "--flat", progress).images.shape().planes, 3);
    write({"di_1.tif"});
    expectRefusal([&] { openReferenceImages(folder, frame, "--flat", progress); }, {"--flat", "ob_1.tif", "di_1.tif"});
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
