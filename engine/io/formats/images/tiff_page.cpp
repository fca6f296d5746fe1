#include "engine/io/formats/images/tiff_page.hpp"

#include <algorithm>

#include "engine/io/formats/images/image_stack.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

/// How an image is cut into tiles or strips.
struct Pieces {
    Pieces(const TiffHandle& tiff, const TiffPage& page)
        : tiled(TIFFIsTiled(tiff.get()) != 0),
          columns(tiled ? tiff.field<std::uint32_t>(TIFFTAG_TILEWIDTH) : page.shape.columns),
          rows(tiled ? tiff.field<std::uint32_t>(TIFFTAG_TILELENGTH)
                     : std::clamp<Index>(tiff.field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), 1, page.shape.rows)),
          layers(page.channels.apart ? page.channels.count : 1),
          pixelSamples(page.channels.count / layers),
          rowBytes(columns * pixelSamples * page.type.bytes),
          image(page.shape) {}

    Index across() const { return ceilDiv(image.columns, columns); }
    Index inLayer() const { return across() * ceilDiv(image.rows, rows); }
    Index top(Index piece) const { return piece % inLayer() / across() * rows; }
    Index bytes(Index piece) const { return (tiled ? rows : std::min(rows, image.rows - top(piece))) * rowBytes; }

    bool tiled;
    /// A layer is one channel if they lie apart, else all.
    Index columns, rows, layers, pixelSamples, rowBytes;
    Shape image;
};

Shape imageShape(const TiffHandle& tiff, const InputFile& file) {
    if (tiff.field<std::uint32_t>(TIFFTAG_IMAGEDEPTH, 1) != 1)
        throw InputError("{} keeps a volume in one TIFF directory; save it with one image a directory", file.name());
    return checkedShape(file.version().path, std::array<Index, 2>{tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                                                                  tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH)});
}

SampleType sampleType(const TiffHandle& tiff, const InputFile& file) {
    const int format = tiff.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT),
              bits = tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
    const SampleType type{SampleType::kindOf(format == SAMPLEFORMAT_IEEEFP, format == SAMPLEFORMAT_INT), bits / 8,
                          TIFFIsBigEndian(tiff.get()) != 0};
    if (format > SAMPLEFORMAT_VOID || bits % 8 != 0 || !type.supported())
        throw InputError("{} has {}samples of {} bits; integers and floats of 8, 16, 32 and 64 bits are read",
                         file.name(), format > SAMPLEFORMAT_VOID ? "complex " : "", bits);
    return type;
}

bool isJpegInYCbCr(const TiffHandle& tiff) {
    return tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR &&
           tiff.field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG;
}

Channels channelsOf(const TiffHandle& tiff, const InputFile& file) {
    const Index count = tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    if (count == 1) return {};
    const int model = tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
    if (count > 4 || (model > PHOTOMETRIC_PALETTE && !isJpegInYCbCr(tiff)))
        throw InputError("{} is a color image that is not RGB, with {} samples a pixel; save the frames in gray",
                         file.name(), count);
    std::uint16_t extras = 0;
    const std::uint16_t* meanings = nullptr;
    TIFFGetField(tiff.get(), TIFFTAG_EXTRASAMPLES, &extras, &meanings);
    const bool endsInAlpha =
        (count == 4 && model == PHOTOMETRIC_RGB) || (extras > 0 && meanings[extras - 1] != EXTRASAMPLE_UNSPECIFIED);
    return {count, count - (endsInAlpha ? 1 : 0),
            tiff.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE};
}

std::vector<float> paletteOf(const TiffHandle& tiff, const SampleType& type) {
    const std::uint16_t *red = nullptr, *green = nullptr, *blue = nullptr;
    if (tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) != PHOTOMETRIC_PALETTE || type.bytes > 2 ||
        type.kind != SampleType::Kind::unsignedInteger ||
        TIFFGetField(tiff.get(), TIFFTAG_COLORMAP, &red, &green, &blue) == 0)
        return {};
    std::vector<float> palette(std::size_t{1} << 8 * type.bytes);
    // Entries have 16 bits, though some writers fill only the low 8.
    const auto isWide = [&](const std::uint16_t* ramp) { return *std::max_element(ramp, ramp + palette.size()) > 255; };
    const int shift = type.bytes == 1 && (isWide(red) || isWide(green) || isWide(blue)) ? 8 : 0;
    for (std::size_t index = 0; index < palette.size(); ++index)
        palette[index] = grayOrNan(red[index] >> shift, green[index] >> shift, blue[index] >> shift);
    return palette;
}

/// Decodes only the strips or tiles that hold `rows`.
void decode(const InputFile& file, const TiffPage& page, Range rows, float* to) {
    const TiffHandle tiff(file, page.directory);
    if (isJpegInYCbCr(tiff)) TIFFSetField(tiff.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    const Pieces pieces(tiff, page);
    SampleType decoded = page.type;
    decoded.bigEndian = false;
    const auto buffer = std::make_unique_for_overwrite<std::byte[]>(pieces.rows * pieces.rowBytes);
    const Index columns = page.shape.columns, across = pieces.across();
    const Range wanted{rows.begin / pieces.rows * across, ceilDiv(rows.end, pieces.rows) * across};
    for (Index layer = 0; layer < pieces.layers; ++layer)
        for (Index piece = wanted.begin; piece < wanted.end; ++piece) {
            const Index top = pieces.top(piece), left = piece % across * pieces.columns, bytes = pieces.bytes(piece);
            tiff.check((pieces.tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
                           tiff.get(), layer * pieces.inLayer() + piece, buffer.get(), bytes) == bytes);
            for (Index row = std::max(top, rows.begin); row < std::min(top + pieces.rows, rows.end); ++row)
                convertSamples(decoded, &buffer[(row - top) * pieces.rowBytes],
                               std::min(pieces.columns, columns - left) * pieces.pixelSamples,
                               to + ((layer * rows.size() + row - rows.begin) * columns + left) * pieces.pixelSamples);
        }
}

}  // namespace

TiffPage TiffPage::locate(const TiffHandle& tiff, const InputFile& file) {
    TiffPage page{imageShape(tiff, file), sampleType(tiff, file), channelsOf(tiff, file)};
    page.palette = paletteOf(tiff, page.type);
    page.directory = static_cast<Index>(TIFFCurrentDirOffset(tiff.get()));
    const auto compression = tiff.field<std::uint16_t>(TIFFTAG_COMPRESSION);
    if (TIFFIsCODECConfigured(compression) == 0)
        throw InputError("{} uses TIFF compression {}, which can't be read; deflate and LZW can", file.name(),
                         compression);
    const Pieces pieces(tiff, page);
    checkedShape(file.version().path, std::array{pieces.columns, pieces.rows});

    const bool packed = compression != COMPRESSION_NONE;
    const Index first = TIFFGetStrileOffset(tiff.get(), 0);
    bool plain = !pieces.tiled && !packed && !page.channels.apart &&
                 tiff.field<std::uint16_t>(TIFFTAG_FILLORDER) == FILLORDER_MSB2LSB;
    for (Index piece = 0; piece < pieces.layers * pieces.inLayer(); ++piece) {
        const Index offset = TIFFGetStrileOffset(tiff.get(), piece), stored = TIFFGetStrileByteCount(tiff.get(), piece);
        const Index needed = pieces.bytes(piece);
        constexpr Index bestRatio = 1 << 16;
        file.checkHolds(offset, packed ? stored : needed);
        if (offset == 0 || stored < (packed ? ceilDiv(needed, bestRatio) : needed))
            throw InputError("{} is cut off: an image of {} x {} has {} bytes in place of {}", file.name(),
                             page.shape.columns, page.shape.rows, stored, needed);
        plain &= offset == first + pieces.top(piece) * pieces.rowBytes;
    }
    if (plain) page.plainAt = first;
    page.inOnePiece = !plain && 2 * pieces.rows > page.shape.rows;
    return page;
}

void TiffPage::read(const InputFile& file, Index later, Range rows, float* to) const {
    const Index pixels = rows.size() * shape.columns;
    std::vector<float> colors(channels.count > 1 ? pixels * channels.count : 0);
    float* samples = colors.empty() ? to : colors.data();
    if (plainAt)
        readSamples(file, *plainAt + (later * shape.rows + rows.begin) * (bytes() / shape.rows), type,
                    pixels * channels.count, samples);
    else
        decode(file, *this, rows, samples);
    if (!colors.empty()) takeGray(samples, pixels, channels, file.name(), to);
    if (!palette.empty()) applyPalette(palette, {to, static_cast<std::size_t>(pixels)}, file.name());
}

}  // namespace tomodesk
