#include <oneapi/tbb/task_arena.h>

#include <algorithm>

#include "engine/core/read_only_storage.hpp"
#include "engine/io/formats/scan_formats.hpp"

namespace tomodesk {
namespace {

bool namedAsSinograms(const ImageStack& images, const fs::path& folder) {
    if (folder.empty() || images.files.size() < 2) return false;
    const auto saysSo = [](const Words& words) { return saysAny(words, {"sino", "sinos", "sinogram", "sinograms"}); };
    const Words file = wordsOf(images.files[0].filename().native());
    const fs::path name = (absolute(folder) / "").lexically_normal().parent_path().filename();
    return !saysAny(file, {"proj", "projection", "projections", "radio"}) &&
           (saysSo(file) || saysSo(wordsOf(name.native())));
}

/// Each tile is the lines of one sinogram for a run of views, so that a file is not opened for every line.
Array framesOf(const Array& sinograms, Index cacheBytes) {
    const Shape stored = sinograms.shape(), shape{stored.columns, stored.planes, stored.rows};
    constexpr Index enoughLines = 64;
    const Index fitting =
        cacheBytes / 2 / (tbb::this_task_arena::max_concurrency() + 1) / (shape.bytes() / shape.planes);
    const Index lines = sinograms.storage().decodesWholePlanes()
                            ? shape.planes
                            : std::clamp(fitting, Index{1}, std::min(enoughLines, shape.planes));
    return tiledArray(shape, {shape.columns, 1, lines}, cacheBytes, [=](Vector3<Index> at, float* to) {
        readRows(sinograms, at.y, {at.z * lines, std::min((at.z + 1) * lines, shape.planes)}, to);
    });
}

}  // namespace

ImageStack inViewOrder(ImageStack images, const fs::path& folder, const ScanReading& reading) {
    if (images.twoDimensional || !reading.sinograms.value_or(namedAsSinograms(images, folder))) return images;
    images.values = framesOf(images.values, reading.cacheBytes.value_or(usualCacheBytes()));
    images.format += " of sinograms";
    // Only the step along a line is sure to be a length.
    if (images.spacing) images.spacing->y = images.spacing->x;
    images.origin.reset();
    return images;
}

}  // namespace tomodesk
