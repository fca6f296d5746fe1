#include "engine/io/formats/tiff_writer.hpp"

#include "engine/io/bytes/dense_pieces.hpp"
#include "engine/io/formats/tiff_description.hpp"
#include "engine/io/formats/tiff_handle.hpp"

namespace tomodesk {
namespace {

/// A directory for one image in one strip, whose place is filled in later.
void writeDirectory(const TiffHandle& handle, const Grid& grid, bool first) {
    TIFF* tiff = handle.get();
    const auto set = [&](ttag_t tag, auto value) { handle.check(TIFFSetField(tiff, tag, value) != 0); };
    set(TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(grid.size.columns));
    set(TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(grid.size.rows));
    set(TIFFTAG_ROWSPERSTRIP, static_cast<std::uint32_t>(grid.size.rows));
    set(TIFFTAG_SAMPLESPERPIXEL, 1);
    set(TIFFTAG_BITSPERSAMPLE, 32);
    set(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP);
    set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    set(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    set(TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE);
    set(TIFFTAG_XRESOLUTION, 1 / grid.voxel.x);
    set(TIFFTAG_YRESOLUTION, 1 / grid.voxel.y);
    if (first) set(TIFFTAG_IMAGEDESCRIPTION, imageJDescription(grid).c_str());
    handle.check(TIFFDeferStrileArrayWriting(tiff) != 0 && TIFFWriteCheck(tiff, 0, "writeDirectory") != 0 &&
                 TIFFWriteDirectory(tiff) != 0);
}

}  // namespace

double tiffStackBytes(Shape size) {
    constexpr double headerBytes = 1024, directoryBytes = 512;
    return headerBytes + size.planes * (directoryBytes + 1.0 * sizeof(float) * size.columns * size.rows);
}

void writeTiffStack(AtomicFile& file, const Array& values, const Grid& grid,
                    const std::function<void(double)>& written) {
    const Shape size = grid.size;
    const bool big = tiffStackBytes(size) >= 0x1p32;
    const TiffHandle tiff(file.descriptor(), big ? "w8mc" : "wmc", "can't write " + file.path().string());
    // All directories come first, because ImageJ expects no gap between one image and the next.
    for (Index plane = 0; plane < size.planes; ++plane) {
        writeDirectory(tiff, grid, plane == 0);
        written(0);
    }
    Index done = 0;
    for (Index plane = 0; plane < size.planes; ++plane) {
        tiff.check((plane == 0 ? TIFFSetDirectory(tiff.get(), 0) : TIFFReadDirectory(tiff.get())) != 0);
        forEachDensePiece(values.planes({plane, plane + 1}), [&](std::span<const float> piece) {
            const Index bytes = piece.size_bytes();
            tiff.check(TIFFWriteRawStrip(tiff.get(), 0, const_cast<float*>(piece.data()), bytes) == bytes);
            file.noteWritten(bytes);
            written(static_cast<double>(done += bytes) / size.bytes());
        });
        tiff.check(TIFFForceStrileArrayWriting(tiff.get()) != 0);
    }
}

}  // namespace tomodesk
