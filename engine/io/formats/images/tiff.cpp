#include <algorithm>

#include "engine/io/formats/images/image_formats.hpp"
#include "engine/io/formats/images/tiff_description.hpp"
#include "engine/io/formats/images/tiff_page.hpp"

namespace tomodesk {
namespace {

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

void applyDescription(const TiffDescription& description, TiffPage& page) {
    // ImageJ's false colors are for display, and it calibrates the indices.
    const bool calibrated = description.slope != 1 || description.intercept != 0;
    if (description.ofImageJ &&
        (calibrated || std::ranges::any_of(page.palette, [](float gray) { return std::isnan(gray); })))
        page.palette.clear();
    page.type.slope = description.slope;
    page.type.intercept = description.intercept;
}

/// From the current image on. One with no orientation of its own has the first's.
std::vector<TiffPage> locatePages(const TiffHandle& tiff, const InputFile& file, Progress& progress) {
    const auto orientation = tiff.field<std::uint16_t>(TIFFTAG_ORIENTATION);
    std::vector<TiffPage> pages;
    do {
        progress.checkpoint();
        pages.push_back(TiffPage::locate(tiff, file));
        const TiffPage &page = pages.back(), &first = pages[0];
        if (page.shape != first.shape || page.type.name() != first.type.name())
            throw InputError("image {} of {} is {} x {} {}, but the first is {} x {} {}", pages.size(), file.name(),
                             page.shape.columns, page.shape.rows, page.type.name(), first.shape.columns,
                             first.shape.rows, first.type.name());
        if (std::uint16_t own = 0; TIFFGetField(tiff.get(), TIFFTAG_ORIENTATION, &own) != 0 && own != orientation)
            throw InputError("image {} of {} has the orientation {}, but the first has {}", pages.size(), file.name(),
                             own, orientation);
    } while (findImage(tiff, false));
    return pages;
}

}  // namespace

ImageStack openTiff(const std::filesystem::path& path, Progress& progress) {
    const InputFile file(path);
    const TiffHandle tiff(file);
    // Some detectors mark their one image as a thumbnail.
    if (!findImage(tiff, true)) tiff.check(TIFFSetDirectory(tiff.get(), 0) != 0);
    const int orientation = tiff.field<std::uint16_t>(TIFFTAG_ORIENTATION);
    const bool whiteIsZero =
        tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK) == PHOTOMETRIC_MINISWHITE;
    const std::string text = tiff.field<const char*>(TIFFTAG_IMAGEDESCRIPTION, "");
    const float xResolution = tiff.field<float>(TIFFTAG_XRESOLUTION),
                yResolution = tiff.field<float>(TIFFTAG_YRESOLUTION);
    std::vector<TiffPage> pages = locatePages(tiff, file, progress);

    const TiffDescription description =
        parseTiffDescription(text, pages[0].shape.count() * pages[0].channels.count, xResolution, yResolution);
    if (description.hyperstack)
        throw InputError("{} is a hyperstack; save one channel and one time as a plain stack", file.name());
    for (TiffPage& page : pages) applyDescription(description, page);
    const TiffPage first = pages[0];
    const Index listed = std::ssize(pages), planes = std::max(listed, description.images.value_or(0));
    const Shape shape = checkedShape(path, std::array{first.shape.columns, first.shape.rows, planes});
    if (planes > listed) {
        if (listed > 1 || !first.plainAt)
            throw InputError("{} is cut off: it holds {} of its {} images", file.name(), listed, planes);
        file.checkHolds(*first.plainAt, planes * first.bytes());
    }
    // With fewer pages than planes, the other images follow the first.
    const auto read = [=, version = file.version()](Index plane, Range rows, float* to) {
        pages[plane < listed ? plane : 0].read(InputFile(version), plane < listed ? 0 : plane, rows, to);
    };
    ImageStack stack{.format = planes == 1 ? "TIFF" : "TIFF stack",
                     .type = first.type,
                     .values = arrayOnDemand(shape, read, std::ranges::any_of(pages, &TiffPage::inOnePiece)),
                     .twoDimensional = planes == 1 && !description.images,
                     .spacing = description.spacing,
                     .origin = description.origin,
                     .files = {path},
                     .savedAsColors = first.channels.colors > 1 || !first.palette.empty()};
    stack.type.bigEndian = false;
    // In ImageJ's files the tag stands for an inverting lookup table.
    stack.whiteIsZero = whiteIsZero && !description.ofImageJ && first.type.kind == SampleType::Kind::unsignedInteger;
    if (!description.unknownUnit.empty()) stack.dropPlacement(description.unknownUnit, progress);
    stack.turnUpright(orientation);
    return stack;
}

}  // namespace tomodesk
