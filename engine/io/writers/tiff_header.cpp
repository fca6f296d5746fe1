#include <tiffio.h>

#include <algorithm>

#include "engine/io/writers/volume_header.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

/// A file for libtiff of which only the start is kept. The rest is counted.
struct FileStart {
    std::string bytes;
    toff_t place = 0, length = 0;

    static FileStart& of(thandle_t handle) { return *static_cast<FileStart*>(handle); }
    bool holds(tmsize_t count) const { return place + count <= bytes.size(); }

    static tmsize_t read(thandle_t handle, void* to, tmsize_t count) {
        FileStart& file = of(handle);
        if (!file.holds(count)) return 0;
        file.place += file.bytes.copy(static_cast<char*>(to), count, file.place);
        return count;
    }
    static tmsize_t write(thandle_t handle, void* from, tmsize_t count) {
        FileStart& file = of(handle);
        if (file.holds(count)) std::copy_n(static_cast<const char*>(from), count, &file.bytes[file.place]);
        file.place += count;
        file.length = std::max(file.length, file.place);
        return count;
    }
    static toff_t seek(thandle_t handle, toff_t by, int from) {
        FileStart& file = of(handle);
        return file.place = by + (from == SEEK_SET ? 0 : from == SEEK_CUR ? file.place : file.length);
    }
};

void check(int result) {
    require(result != 0, "libtiff lays a header out in memory");
}

std::string imageJDescription(const VolumeHeader& header) {
    const Grid& grid = header.grid;
    std::string text = fmt::format(
        "ImageJ=1.11a\nimages={}\nslices={}\nunit=mm\nspacing={}\nloop=false\nxorigin={}\nyorigin={}\nzorigin={}\n",
        grid.size.planes, header.planesOfOneTime(), grid.voxel.z, -grid.origin.x / grid.voxel.x,
        -grid.origin.y / grid.voxel.y, -grid.origin.z / grid.voxel.z);
    if (header.times > 0) text += fmt::format("frames={}\nhyperstack=true\n", header.times);
    // Calibration function 0 is the straight line.
    if (header.window) text += fmt::format("cf=0\nc0={}\nc1={}\n", header.type.intercept, header.type.slope);
    if (!header.unit.empty()) text += fmt::format("vunit={}\n", header.unit);
    return fmt::format("{}tomodesk={}\n", text, header.record);
}

/// A directory for one image in one strip, whose place is filled in later.
void writeDirectory(TIFF* tiff, const VolumeHeader& header, bool first) {
    const Grid& grid = header.grid;
    const auto set = [&](ttag_t tag, auto value) { check(TIFFSetField(tiff, tag, value)); };
    set(TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(grid.size.columns));
    set(TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(grid.size.rows));
    set(TIFFTAG_ROWSPERSTRIP, static_cast<std::uint32_t>(grid.size.rows));
    set(TIFFTAG_SAMPLESPERPIXEL, 1);
    set(TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * header.type.bytes));
    set(TIFFTAG_SAMPLEFORMAT, header.window ? SAMPLEFORMAT_UINT : SAMPLEFORMAT_IEEEFP);
    set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    set(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    set(TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE);
    set(TIFFTAG_XRESOLUTION, 1 / grid.voxel.x);
    set(TIFFTAG_YRESOLUTION, 1 / grid.voxel.y);
    if (first) set(TIFFTAG_IMAGEDESCRIPTION, imageJDescription(header).c_str());
    check(TIFFDeferStrileArrayWriting(tiff));
    check(TIFFWriteCheck(tiff, 0, "writeDirectory"));
    check(TIFFWriteDirectory(tiff));
}

}  // namespace

std::string tiffHeader(const VolumeHeader& header) {
    const Shape size = header.grid.size;
    constexpr Index calibrationBytes = 512, alignment = 16;
    const Index headerBytes = roundUp(calibrationBytes + std::ssize(header.unit) + std::ssize(header.record) +
                                          size.planes * tiffDirectoryBytes,
                                      alignment),
                imageBytes = size.planeSize() * header.type.bytes;
    // ImageJ opens no BigTIFF. It finds the later images by their count alone, so where their offsets would pass 32
    // bits only the first gets a directory.
    constexpr Index mostBytes = (Index{1} << 32) - 1;
    const Index listed = headerBytes + size.planes * imageBytes > mostBytes ? 1 : size.planes;
    const bool big = headerBytes + imageBytes > mostBytes;
    FileStart file{std::string(headerBytes, '\0')};
    {
        const std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff(
            TIFFClientOpen(
                "header", big ? "w8mc" : "wmc", &file, FileStart::read, FileStart::write, FileStart::seek,
                [](thandle_t) { return 0; }, [](thandle_t handle) { return FileStart::of(handle).length; }, nullptr,
                nullptr),
            TIFFClose);
        check(tiff != nullptr);
        // All directories come first, because ImageJ expects no gap between one image and the next.
        for (Index plane = 0; plane < listed; ++plane) writeDirectory(tiff.get(), header, plane == 0);
        require(file.length <= file.bytes.size(), "the directories fit in the header");
        file.length = headerBytes;
        for (Index plane = 0; plane < listed; ++plane) {
            check(plane == 0 ? TIFFSetDirectory(tiff.get(), 0) : TIFFReadDirectory(tiff.get()));
            check(TIFFWriteRawStrip(tiff.get(), 0, nullptr, imageBytes) == imageBytes);
            check(TIFFForceStrileArrayWriting(tiff.get()));
        }
        require(static_cast<Index>(file.length) == headerBytes + listed * imageBytes, "the images leave no gap");
    }
    return std::move(file.bytes);
}

}  // namespace tomodesk
