#include <algorithm>

#include "engine/core/read_only_storage.hpp"
#include "engine/io/formats/image_formats.hpp"
#include "engine/io/formats/tiff_description.hpp"
#include "engine/io/formats/tiff_handle.hpp"

namespace tomodesk {
namespace {

/// Not mapped, since mapped pages count as the program's memory; with strips as the file has them.
TiffHandle openHandle(const InputFile& file) {
    return {file.descriptor(), "rmc", file.name() + " is cut off, or not a sound TIFF file"};
}

/// Where one image lies.
struct Page {
    Index directory = 0;
    /// The first sample, if they all follow each other uncompressed. Then no decoder is needed.
    std::optional<Index> plainAt;
    bool bigEndian = false;
    /// A strip or tile that has to be decoded spans most of the rows.
    bool inOnePiece = false;
};

/// The size of the current image's tiles or strips.
Shape pieceShape(const TiffHandle& tiff, Shape image) {
    if (TIFFIsTiled(tiff.get()) != 0)
        return {tiff.field<std::uint32_t>(TIFFTAG_TILEWIDTH), tiff.field<std::uint32_t>(TIFFTAG_TILELENGTH), 1};
    return {image.columns, std::clamp<Index>(tiff.field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), 1, image.rows), 1};
}

Shape imageShape(const TiffHandle& tiff, const InputFile& file) {
    if (tiff.field<std::uint32_t>(TIFFTAG_IMAGEDEPTH, 1) != 1)
        throw InputError("{} keeps a volume in one TIFF directory; save it with one image a directory", file.name());
    return checkedShape(file.version().path, std::array<Index, 2>{tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                                                                  tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH)});
}

SampleType sampleType(const TiffHandle& tiff, const InputFile& file) {
    using enum SampleType::Kind;
    if (const int samples = tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL); samples != 1)
        throw InputError("{} is a colour image, with {} samples a pixel; save the frames in grey", file.name(),
                         samples);
    const int format = tiff.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT),
              bits = tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
    const SampleType type{format == SAMPLEFORMAT_IEEEFP ? floatingPoint
                          : format == SAMPLEFORMAT_INT  ? signedInteger
                                                        : unsignedInteger,
                          bits / 8};
    if (format > SAMPLEFORMAT_VOID || bits % 8 != 0 || !type.supported())
        throw InputError("{} has {}samples of {} bits; integers and floats of 8, 16, 32 and 64 bits are read",
                         file.name(), format > SAMPLEFORMAT_VOID ? "complex " : "", bits);
    return type;
}

/// Checks that every strip or tile of the current image lies in the file.
Page locatePage(const TiffHandle& tiff, const InputFile& file, Shape image, Index sampleBytes) {
    const auto compression = tiff.field<std::uint16_t>(TIFFTAG_COMPRESSION);
    if (TIFFIsCODECConfigured(compression) == 0)
        throw InputError("{} uses TIFF compression {}, which can't be read; deflate and LZW can", file.name(),
                         compression);
    const bool tiled = TIFFIsTiled(tiff.get()) != 0, packed = compression != COMPRESSION_NONE;
    const Shape piece = pieceShape(tiff, image);
    checkedShape(file.version().path, std::array{piece.columns, piece.rows});

    Page page{static_cast<Index>(TIFFCurrentDirOffset(tiff.get())), std::nullopt, TIFFIsBigEndian(tiff.get()) != 0};
    const Index first = TIFFGetStrileOffset(tiff.get(), 0), pieceBytes = piece.count() * sampleBytes;
    bool plain = !tiled && !packed && tiff.field<std::uint16_t>(TIFFTAG_FILLORDER) == FILLORDER_MSB2LSB;
    for (Index index = 0; index < ceilDiv(image.columns, piece.columns) * ceilDiv(image.rows, piece.rows); ++index) {
        const Index offset = TIFFGetStrileOffset(tiff.get(), index), stored = TIFFGetStrileByteCount(tiff.get(), index);
        const Index needed =
            tiled ? pieceBytes : std::min(pieceBytes, image.count() * sampleBytes - index * pieceBytes);
        constexpr Index bestRatio = 1 << 16;
        file.checkHolds(offset, packed ? stored : needed);
        if (offset == 0 || stored < (packed ? ceilDiv(needed, bestRatio) : needed))
            throw InputError("{} is cut off: an image of {} x {} has {} bytes in place of {}", file.name(),
                             image.columns, image.rows, stored, needed);
        plain &= offset == first + index * pieceBytes;
    }
    if (plain) page.plainAt = first;
    page.inOnePiece = !plain && 2 * piece.rows > image.rows;
    return page;
}

class TiffStorage final : public ReadOnlyStorage {
public:
    /// With fewer pages than planes, the other images follow the first.
    TiffStorage(FileVersion version, std::vector<Page> pages, const SampleType& type, Shape image)
        : version_(std::move(version)), pages_(std::move(pages)), type_(type), image_(image) {}

    bool decodesWholePlanes() const override { return std::ranges::any_of(pages_, &Page::inOnePiece); }

    void readRows(Index plane, Range rows, float* to) const override {
        const InputFile file(version_);
        const bool listed = plane < std::ssize(pages_);
        const Page& page = pages_[listed ? plane : 0];
        if (!page.plainAt) return decode(file, page, rows, to);
        SampleType stored = type_;
        stored.bigEndian = page.bigEndian;
        const Index first = ((listed ? 0 : plane) * image_.rows + rows.begin) * image_.columns;
        readSamples(file, *page.plainAt + first * type_.bytes, stored, rows.size() * image_.columns, to);
    }

private:
    /// Decodes only the strips or tiles that hold `rows`.
    void decode(const InputFile& file, const Page& page, Range rows, float* to) const {
        const TiffHandle tiff = openHandle(file);
        if (static_cast<Index>(TIFFCurrentDirOffset(tiff.get())) != page.directory)
            tiff.check(TIFFSetSubDirectory(tiff.get(), page.directory) != 0);
        const bool tiled = TIFFIsTiled(tiff.get()) != 0;
        const Shape piece = pieceShape(tiff, image_);
        const Index across = ceilDiv(image_.columns, piece.columns), rowBytes = piece.columns * type_.bytes;
        const auto buffer = std::make_unique_for_overwrite<std::byte[]>(piece.rows * rowBytes);
        for (Index index = rows.begin / piece.rows * across; index < ceilDiv(rows.end, piece.rows) * across; ++index) {
            const Index top = index / across * piece.rows, left = index % across * piece.columns;
            const Index bytes = (tiled ? piece.rows : std::min(piece.rows, image_.rows - top)) * rowBytes;
            tiff.check((tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff.get(), index, buffer.get(), bytes) ==
                       bytes);
            for (Index row = std::max(top, rows.begin); row < std::min(top + piece.rows, rows.end); ++row)
                convertSamples(type_, &buffer[(row - top) * rowBytes], std::min(piece.columns, image_.columns - left),
                               to + (row - rows.begin) * image_.columns + left);
        }
    }

    FileVersion version_;
    std::vector<Page> pages_;
    SampleType type_;
    Shape image_;
};

/// Moves on to the next image that is not a thumbnail or a mask; the current one counts if `fromHere`.
bool findImage(const TiffHandle& tiff, bool fromHere) {
    constexpr std::uint32_t extras = FILETYPE_REDUCEDIMAGE | FILETYPE_MASK;
    while (!fromHere || (tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & extras) != 0) {
        if (TIFFLastDirectory(tiff.get()) != 0) return false;
        tiff.check(TIFFReadDirectory(tiff.get()) != 0);
        fromHere = true;
    }
    return true;
}

}  // namespace

ImageStack openTiff(const std::filesystem::path& path, Progress& progress) {
    const InputFile file(path);
    const TiffHandle tiff = openHandle(file);
    // Some detectors mark their one image as a thumbnail.
    if (!findImage(tiff, true)) tiff.check(TIFFSetDirectory(tiff.get(), 0) != 0);
    const Shape image = imageShape(tiff, file);
    SampleType type = sampleType(tiff, file);
    const TiffDescription description =
        parseTiffDescription(tiff.field<const char*>(TIFFTAG_IMAGEDESCRIPTION, ""), image.count(),
                             tiff.field<float>(TIFFTAG_XRESOLUTION), tiff.field<float>(TIFFTAG_YRESOLUTION));
    if (description.hyperstack)
        throw InputError("{} is an ImageJ hyperstack; save one channel and one time as a plain stack", file.name());
    type.slope = description.slope, type.intercept = description.intercept;
    if (const int orientation = tiff.field<std::uint16_t>(TIFFTAG_ORIENTATION); orientation != ORIENTATION_TOPLEFT)
        progress.warn(
            fmt::format("TIFF orientation {} is not applied: the first stored row counts as the top", orientation));

    std::vector<Page> pages;
    do {
        progress.checkpoint();
        const Shape shape = imageShape(tiff, file);
        if (const std::string name = sampleType(tiff, file).name(); shape != image || name != type.name())
            throw InputError("image {} of {} is {} x {} {}, but the first is {} x {} {}", pages.size() + 1, file.name(),
                             shape.columns, shape.rows, name, image.columns, image.rows, type.name());
        pages.push_back(locatePage(tiff, file, image, type.bytes));
    } while (findImage(tiff, false));

    const Index listed = std::ssize(pages), planes = std::max(listed, description.images.value_or(0));
    const Shape shape = checkedShape(path, std::array{image.columns, image.rows, planes});
    if (planes > listed) {
        if (listed > 1 || !pages[0].plainAt)
            throw InputError("{} is cut off: it holds {} of its {} images", file.name(), listed, planes);
        file.checkHolds(*pages[0].plainAt, shape.count() * type.bytes);
    }
    const bool single = planes == 1 && !description.images;
    return {planes == 1 ? "TIFF" : "TIFF stack",
            type,
            Array(std::make_shared<TiffStorage>(file.version(), std::move(pages), type, image), shape),
            single,
            description.spacing,
            description.origin};
}

}  // namespace tomodesk
