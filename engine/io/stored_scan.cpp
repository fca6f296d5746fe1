#include "engine/io/stored_scan.hpp"

#include <algorithm>
#include <mutex>

#include "engine/core/read_only_storage.hpp"
#include "engine/io/formats/hdf5/hdf5_file.hpp"
#include "engine/io/formats/hdf5/hdf5_references.hpp"
#include "engine/io/formats/images/image_formats.hpp"
#include "engine/io/formats/scan_formats.hpp"
#include "engine/io/formats/volume_formats.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

struct ScanFormat {
    const char* extension;
    StoredScan (*open)(const std::filesystem::path&, Progress&, const ScanReading&);
};

template <auto open>
StoredScan selfDescribed(const std::filesystem::path& path, Progress& progress, const ScanReading& /*reading*/) {
    return open(path, progress);
}

constexpr ScanFormat scanFormats[] = {{".h5", openHdf5Scan},
                                      {".hdf5", openHdf5Scan},
                                      {".hdf", openHdf5Scan},
                                      {".nx", openHdf5Scan},
                                      {".nxs", openHdf5Scan},
                                      {".xtekct", selfDescribed<openScannerScan>},
                                      {".pca", selfDescribed<openScannerScan>},
                                      {".log", selfDescribed<openScannerScan>},
                                      {".txrm", selfDescribed<openZeissScan>},
                                      {".xml", selfDescribed<openRtkScan>}};

/// Null for an image, or an unknown file.
const ScanFormat* formatOf(const std::filesystem::path& path) {
    const auto found =
        std::ranges::find_if(scanFormats, [&](const ScanFormat& each) { return hasExtension(path, each.extension); });
    return found != std::end(scanFormats) ? found : nullptr;
}

bool isZeissName(const std::filesystem::path& path) {
    return hasExtension(path, ".xrm") || hasExtension(path, ".txrm");
}

/// Each line of one image as a plane. The image is decoded once, since a compressed one has no cheap way to a line.
class LineStorage final : public ReadOnlyStorage {
public:
    explicit LineStorage(Array image) : image_(std::move(image)) {}

    void readRows(Index plane, Range rows, float* to) const override {
        const Shape shape = image_.shape();
        {
            const std::scoped_lock lock(mutex_);
            if (!values_) {
                const Array values = Array::allocate(shape);
                image_.storage().readRows(0, {0, shape.rows}, values.block().data);
                values_ = values;
            }
        }
        std::copy_n(values_.block().row(0, plane), rows.size() * shape.columns, to);
    }

private:
    Array image_;
    mutable std::mutex mutex_;
    mutable Array values_;
};

Array linesAsPlanes(const Array& image) {
    return {std::make_shared<LineStorage>(image), {image.shape().columns, 1, image.shape().rows}};
}

}  // namespace

StoredScan scanOfImages(const ImageStack& images) {
    StoredScan scan{.format = images.format,
                    .sampleType = images.type.name(),
                    .fullScale = images.type.largest(),
                    .sinogram = images.twoDimensional,
                    .files = images.files};
    scan.geometry.firstPixel = images.origin, scan.geometry.across = images.axes[0],
    scan.geometry.down = images.axes[1];
    scan.frames = scan.sinogram ? linesAsPlanes(images.values) : images.values;
    if (images.spacing) {
        const double width = images.spacing->x, height = scan.sinogram ? width : images.spacing->y;
        if (width > 0 && height > 0 && std::isfinite(width * height))
            scan.geometry.pixelWidth = width, scan.geometry.pixelHeight = height;
    }
    return scan;
}

Array asReferences(const ImageStack& images, Shape frames, const std::string& subject) {
    const Shape shape = images.values.shape();
    if (shape.columns == frames.columns && shape.rows == frames.rows) return images.values;
    if (shape.columns == frames.columns && frames.rows == 1 && images.twoDimensional)
        return linesAsPlanes(images.values);
    throw InputError("{} is {} x {}, but the scan's frames are {} x {}", subject, shape.columns, shape.rows,
                     frames.columns, frames.rows);
}

bool isHdf5Name(const std::string& name) {
    const ScanFormat* format = formatOf(name);
    return format != nullptr && format->open == openHdf5Scan;
}

StoredScan openHdf5Scan(const std::filesystem::path& path, Progress& progress, const ScanReading& reading) {
    const Hdf5File file(path, reading.cacheBytes);
    if (file.has("exchange/data")) return openDataExchange(file, reading);
    if (auto scan = openNxTomo(file, path, progress)) return std::move(*scan);
    if (file.has(hdf5VolumeName)) return scanOfImages(openHdf5Volume(path, progress));
    throw InputError(
        "{} has neither images in exchange/data, as Data Exchange has, nor an NXentry whose definition is NXtomo",
        path.native());
}

StoredScan openScan(const std::filesystem::path& path, Progress& progress, const ScanReading& reading) {
    std::error_code ignored;
    const ScanFormat* format = formatOf(path);
    const bool isFolder = is_directory(path, ignored);
    if (!reading.raw && isRawName(path) && is_regular_file(path, ignored))
        throw InputError("{} has no header; state its layout with --raw and --raw-size", path.native());
    if (reading.raw && (format != nullptr || isTiffOrPngName(path)) && !isFolder)
        throw InputError("--raw: {} is not a raw file, and states its layout itself", path.native());
    if (reading.sinograms.value_or(false) && format != nullptr && !isFolder)
        throw InputError("--stack-order: {} states the order of its frames itself", path.native());
    const auto openStack = [&] {
        return inViewOrder(openImages(path, "", scanExtensions(), progress, reading.cacheBytes), {}, reading);
    };
    StoredScan scan = reading.raw                 ? openRawScan(path, *reading.raw, progress, reading)
                      : isFolder && !isZarr(path) ? openScanFolder(path, progress, reading)
                      : format != nullptr         ? format->open(path, progress, reading)
                                                  : scanOfImages(openStack());
    scan.path = path;
    if (!isFolder) noteFile(scan.files, path);
    return scan;
}

ImageStack openReferenceStack(const std::filesystem::path& path, std::string_view option, Progress& progress,
                              const ScanReading& reading) {
    if (reading.raw && holdsRawFiles(path)) return openRawReferences(path, *reading.raw, option, progress);
    if (std::error_code ignored; is_directory(path, ignored) || !(isHdf5Name(path) || isZeissName(path)))
        return openImages(path, option, imageExtensions(), progress, reading.cacheBytes);
    ImageStack images =
        isHdf5Name(path) ? openHdf5References(path, option, progress, reading) : openZeissImages(path, progress);
    noteFile(images.files, path);
    return images;
}

ReferenceImages openReferenceImages(const std::filesystem::path& path, Shape frames, std::string_view option,
                                    Progress& progress, const ScanReading& reading) {
    try {
        ImageStack images = openReferenceStack(path, option, progress, reading);
        // Beside sinograms they may be in either order.
        if (const Shape shape = images.values.shape(); shape.rows != frames.rows && shape.planes == frames.rows)
            images = inViewOrder(images, path, reading);
        return {asReferences(images, frames, path.string()), images.files};
    } catch (const InputError& error) {
        throw InputError("{}: {}", option, error.what());
    }
}

std::vector<std::string> scanExtensions() {
    std::vector<std::string> extensions = imageExtensions();
    for (const ScanFormat& format : scanFormats)
        if (std::ranges::count(extensions, format.extension) == 0) extensions.emplace_back(format.extension);
    extensions.insert(extensions.end(), rawExtensions.begin(), rawExtensions.end());
    return extensions;
}

}  // namespace tomodesk
