// TIFF's WhiteIsZero only says how to show an image. ImageJ and tifffile write the counts unchanged under that tag, but
// Pillow writes their negative, so the values have to tell which it is.
#include "engine/core/quantile.hpp"
#include "engine/io/formats/scan_formats.hpp"

namespace tomodesk {
namespace {

std::vector<float> middleImage(const Array& images) {
    const Index middle = images.shape().planes / 2;
    return images.planes({middle, middle + 1}).values();
}

/// A flat is brighter than a frame. Without one, air is the brightest part, and lies at one side at least.
bool looksNegative(const StoredScan& scan) {
    const std::vector<float> frame = middleImage(scan.frames);
    if (scan.flats) return meanOf(scan.flats, 0) < meanOf(scan.frames, scan.frames.shape().planes / 2);
    std::vector<float> left, right;
    for (Index at = 0, columns = scan.frames.shape().columns; at < std::ssize(frame); at += columns) {
        left.push_back(frame[at]);
        right.push_back(frame[at + columns - 1]);
    }
    const auto [darkest, brightest] = std::minmax({median(left), median(right)});
    return darkest - quantile(frame, 0.01) < (quantile(frame, 0.99) - brightest) / 2;
}

}  // namespace

Array invertedLike(const StoredScan& scan, const Array& images) {
    return scan.inverted && images ? rescaled(images, -1, *scan.fullScale) : images;
}

void invertIfNegative(StoredScan& scan, Progress& progress) {
    if (!scan.whiteIsZero || scan.inverted || !looksNegative(scan)) return;
    scan.inverted = true;
    for (Array* images : {&scan.frames, &scan.flats, &scan.darks}) *images = invertedLike(scan, *images);
    if (!scan.flats)
        progress.warn(
            fmt::format("The frames are marked WhiteIsZero and are lowest at their sides, so they are read as "
                        "negatives: {} less the stored value.",
                        *scan.fullScale));
}

}  // namespace tomodesk
