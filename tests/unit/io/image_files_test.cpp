#include <tiffio.h>

#include <fstream>
#include <random>

#include "engine/io/file_filters.hpp"
#include "engine/io/keys.hpp"
#include "engine/io/picture.hpp"
#include "engine/io/stored_scan.hpp"
#include "engine/io/volume.hpp"
#include "engine/io/words.hpp"
#include "engine/io/writers/volume_header.hpp"
#include "fixtures.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

constexpr Shape stack{37, 19, 3}, image{37, 19, 1};

class ImageFiles : public FileTest {
protected:
    template <class Sample>
    void expectEveryLayout(int format, const char* name) {
        const auto values = pattern(stack, format == SAMPLEFORMAT_UINT ? 100 : -50);
        for (const char* mode : {"wl", "wb", "w8"}) {
            for (const Index tile : {0, 16}) {
                for (const int compression : {COMPRESSION_NONE, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_LZW}) {
                    SCOPED_TRACE(fmt::format("{} {} tile {} compression {}", name, mode, tile, compression));
                    writeTiff(folder / "stack.TIF", stack, bytesOf<Sample>(values),
                              {mode, 8 * sizeof(Sample), format, compression, 1, tile});
                    const StoredScan scan = openScan(folder / "stack.TIF", progress);
                    EXPECT_EQ(scan.sampleType, name);
                    expectValues(scan.frames, stack, values);
                }
            }
        }
    }

    /// One directory, and the other images straight after the first, which ends the file.
    fs::path writeWithOneDirectory(const std::string& description) {
        const fs::path path = folder / "one.tif";
        writeVolume(path, Array::zeros(image), {image}, true, progress);
        std::string content = contentOf(path);
        content.resize(content.size() - image.bytes());
        const std::size_t start = content.find("ImageJ="), room = content.find('\0', start) - start;
        content.replace(start, room, description + std::string(room - description.size(), '\n'));
        return put("one.tif", content + bytesOf<float>(pattern(stack)));
    }
};

TEST_F(ImageFiles, TiffStacksOfEveryKind) {
    expectEveryLayout<std::uint8_t>(SAMPLEFORMAT_UINT, "uint8");
    expectEveryLayout<std::uint16_t>(SAMPLEFORMAT_UINT, "uint16");
    expectEveryLayout<std::uint32_t>(SAMPLEFORMAT_UINT, "uint32");
    expectEveryLayout<std::int8_t>(SAMPLEFORMAT_INT, "int8");
    expectEveryLayout<std::int16_t>(SAMPLEFORMAT_INT, "int16");
    expectEveryLayout<std::int32_t>(SAMPLEFORMAT_INT, "int32");
    expectEveryLayout<std::int64_t>(SAMPLEFORMAT_INT, "int64");
    expectEveryLayout<_Float16>(SAMPLEFORMAT_IEEEFP, "float16");
    expectEveryLayout<float>(SAMPLEFORMAT_IEEEFP, "float32");
    expectEveryLayout<double>(SAMPLEFORMAT_IEEEFP, "float64");
    EXPECT_TRUE(progress.warnings().empty());
}

TEST_F(ImageFiles, TiffStackWithOneDirectory) {
    for (const char* description :
         {"ImageJ=1.53\nimages=3\nchannels=3", R"({"shape": [3, 19, 37], "truncated": true})"}) {
        const fs::path path = writeWithOneDirectory(description);
        expectValues(openScan(path, progress).frames, stack, pattern(stack));
        cutOff(path, 1);
        expectRefusal([&] { openScan(path, progress); }, {"one.tif", "cut off"});
    }
    expectRefusal([&] { openScan(writeWithOneDirectory("ImageJ=1\nimages=99999999999"), progress); }, {"99999999999"});
    expectRefusal([&] { openScan(writeWithOneDirectory("ImageJ=1\nchannels=2\nslices=2"), progress); }, {"hyperstack"});
}

TEST_F(ImageFiles, TiffOver4GiBIsClassicWithOneDirectory) {
    const Shape size{1024, 1024, 1100};
    const std::string header = tiffHeader(volumeHeader({}, {size}));
    const fs::path path = put("big.tif", header);
    // A hole takes no room on the disk.
    fs::resize_file(path, header.size() + size.bytes() - sizeof(float));
    std::ofstream(path, std::ios::binary | std::ios::app) << bytesOf<float>({7});
    const std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff(TIFFOpen(path.c_str(), "r"), TIFFClose);
    EXPECT_EQ(TIFFIsBigTIFF(tiff.get()), 0);
    EXPECT_EQ(TIFFNumberOfDirectories(tiff.get()), 1U);
    const Array values = openVolume(path, progress).values;
    ASSERT_EQ(values.shape(), size);
    EXPECT_EQ(values.planes({1099, 1100}).rows({1023, 1024}).values().back(), 7);
}

TEST(Lengths, HaveManySpellingsAndNoDefault) {
    for (const char* unit : {"um", "µm", "μm", "Microns", "micrometers", " micro-metre ", "\\u00B5m"})
        EXPECT_EQ(millimetresPer(unit), 1e-3) << unit;
    for (const char* unit : {"Å", "Angstrom", "angstroms"}) EXPECT_EQ(millimetresPer(unit), 1e-7) << unit;
    EXPECT_EQ(millimetresPer("Inches"), 25.4);
    for (const char* unit : {"", "ms", "pixel", "furlong", "deg"}) EXPECT_FALSE(millimetresPer(unit)) << unit;
}

TEST_F(ImageFiles, OnlyImageJCalibrationCounts) {
    const fs::path path = folder / "stack.tif";
    const std::string samples = bytesOf<std::uint16_t>(pattern(stack, 32718));
    writeTiff(path, stack, samples, {.resolution = 72});
    EXPECT_FALSE(openScan(path, progress).geometry.pixelWidth);
    writeTiff(path, stack, samples,
              {.description = "ImageJ=1.53\nunit=\\u00B5m\ncf=0\nc0=-32768\nc1=1", .resolution = 0.02});
    const StoredScan scan = openScan(path, progress);
    EXPECT_NEAR(scan.geometry.pixelWidth.value(), 0.05, 1e-8);
    expectValues(scan.frames, stack, pattern(stack, -50));
}

TEST_F(ImageFiles, OneImageIsASinogram) {
    const auto values = pattern(image, 60000);
    writeTiff(folder / "a.tiff", image, bytesOf<std::uint16_t>(values), {.compression = COMPRESSION_ADOBE_DEFLATE});
    writePng16(folder / "b.PNG", image, values);
    for (const char* name : {"a.tiff", "b.PNG"}) {
        const StoredScan scan = openScan(folder / name, progress);
        EXPECT_TRUE(scan.sinogram);
        expectValues(scan.frames, {37, 1, 19}, values);
        expectValues(openReferenceImages(folder / name, {37, 1, 500}, keys::flat, progress).images, {37, 1, 19},
                     values);
        expectValues(openReferenceImages(folder / name, stack, keys::flat, progress).images, image, values);
        expectRefusal([&] { openReferenceImages(folder / name, {37, 20, 5}, keys::flat, progress); },
                      {format_as(keys::flat), name, "37 x 19", "37 x 20"});
    }
}

TEST_F(ImageFiles, PngKeepsItsCountsDespiteGammaAndInterlacing) {
    for (const bool interlaced : {false, true}) {
        writePng16(folder / "a.png", image, pattern(image, 1000), interlaced);
        expectValues(openVolume(folder / "a.png", progress).values, image, pattern(image, 1000));
    }
}

TEST_F(ImageFiles, GreyPngRoundTrips) {
    const auto values = pattern(image, 150);
    writeGreyPng(folder / "a.png", std::vector<std::uint8_t>(values.begin(), values.end()), image.columns, false);
    expectValues(openVolume(folder / "a.png", progress).values, image, values);
}

TEST_F(ImageFiles, ColourIsRefused) {
    writeTiff(folder / "rgb.tif", image, bytesOf<std::uint16_t>(pattern(stack)), {.samples = 3});
    expectRefusal([&] { openScan(folder / "rgb.tif", progress); }, {"rgb.tif", "color"});
}

TEST_F(ImageFiles, WhatIsNoScanIsNamed) {
    expectRefusal([&] { openScan(folder / "absent.mha", progress); }, {"absent.mha", "No such file"});
    expectRefusal([&] { openScan(folder / "absent", progress); }, {"absent", "No such file"});
    expectRefusal([&] { openScan(put("a.gif", "x"), progress); }, {"a.gif", ".tif", ".h5"});
    for (const std::string& extension : extensionsFor(FileUse::readScan))
        for (const std::string& content : {std::string(), std::string(2000, 'x')})
            expectRefusal([&] { openScan(put("wrong" + extension, content), progress); }, {"wrong" + extension});
}

TEST_F(ImageFiles, AFileThatChangesIsRefused) {
    writeTiff(folder / "a.tif", stack, bytesOf<std::uint16_t>(pattern(stack)));
    const StoredScan scan = openScan(folder / "a.tif", progress);
    writeTiff(folder / "a.tif", {37, 19, 4}, bytesOf<std::uint16_t>(pattern({37, 19, 4})));
    expectRefusal([&] { scan.frames.values(); }, {"a.tif", "changed"});
}

class DamagedFiles : public FileTest {
protected:
    std::vector<fs::path> soundFiles() {
        auto values = pattern(stack);
        for (const char* name : {"a.mha", "a.nrrd", "a.nii", "a.tif"})
            writeVolume(folder / name, Array::borrow(values.data(), stack), {stack}, false, progress);
        put("a.nii.gz", gzipped(contentOf(folder / "a.nii")));
        writeTiff(folder / "b.tif", stack, bytesOf<std::uint16_t>(values));
        writeTiff(folder / "c.tif", stack, bytesOf<std::uint16_t>(values),
                  {.compression = COMPRESSION_LZW, .tile = 16});
        writePng16(folder / "a.png", image, pattern(image));
        std::vector<fs::path> paths;
        for (const std::string& name : listing()) paths.push_back(folder / name);
        return paths;
    }
};

TEST_F(DamagedFiles, CutAnywhereIsRefusedOnOpening) {
    for (const fs::path& path : soundFiles()) {
        // The last bytes of a TIFF directory only say that no other follows.
        cutOff(path, 5);
        for (; fs::file_size(path) > 7; cutOff(path, 7)) {
            SCOPED_TRACE(fs::file_size(path));
            expectRefusal([&] { openScan(path, progress); }, {path.filename()});
        }
    }
}

TEST_F(DamagedFiles, ChangedBytesGiveAnImageOrARefusal) {
    std::mt19937 random(1);
    for (const fs::path& path : soundFiles()) {
        const std::string sound = contentOf(path);
        Index refused = 0;
        for (int trial = 0; trial < 90; ++trial) {
            std::string content = sound;
            for (int change = 0; change < 3; ++change) {
                const std::size_t place = random() % 360;
                content[trial % 3 == 0 ? content.size() - 1 - place : place] =
                    static_cast<char>(trial % 2 == 0 ? random() : '0' + random() % 10);
            }
            try {
                const Volume volume = openVolume(put(path.filename(), content), progress);
                EXPECT_LT(volume.grid.size.count(), 1 << 24) << path;
                volume.values.values();
            } catch (const InputError&) {
                ++refused;
            }
        }
        EXPECT_GT(refused, 0) << path;
    }
}

}  // namespace
}  // namespace tomodesk
