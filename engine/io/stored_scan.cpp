#include "engine/io/stored_scan.hpp"

#include "engine/core/read_only_storage.hpp"
#include "engine/io/formats/scan_formats.hpp"
#include "engine/io/formats/tilt_angles.hpp"

namespace tomodesk {
namespace {

/// Each line of one image as a plane. The image is decoded once, since a compressed one has no cheap way to a line.
Array linesAsPlanes(const Array& image) {
    const Shape stored = image.shape(), shape{stored.columns, 1, stored.rows};
    const Array lines =
        tiledArray(shape, shape, 0, [=](Vector3<Index>, float* to) { readRows(image, 0, {0, stored.rows}, to); });
    return arrayOnDemand(shape, [=](Index plane, Range rows, float* to) { readRows(lines, plane, rows, to); });
}

}  // namespace

StoredScan scanOfImages(const ImageStack& images) {
    StoredScan scan{.format = images.format,
                    .sampleType = images.type.name(),
                    .fullScale = images.type.largest(),
                    .whiteIsZero = images.whiteIsZero,
                    .sinogram = images.twoDimensional,
                    .files = images.files};
    scan.geometry.firstPixel = images.origin;
    scan.geometry.across = images.axes[0];
    scan.geometry.down = images.axes[1];
    scan.frames = scan.sinogram ? linesAsPlanes(images.values) : images.values;
    if (images.spacing) {
        const double width = images.spacing->x, height = scan.sinogram ? width : images.spacing->y;
        if (width > 0 && height > 0 && std::isfinite(width * height)) {
            scan.geometry.pixelWidth = width;
            scan.geometry.pixelHeight = height;
        }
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

StoredScan openScan(const std::filesystem::path& path, Progress& progress, const ScanReading& reading) {
    using Role = FileFormat::Role;
    std::error_code ignored;
    const bool isFolder = is_directory(path, ignored);
    const FileFormat* format = formatOf(path);
    const FileFormat::Reader reader = format != nullptr ? format->reader : FileFormat::Reader();
    const bool describesItself = reader.scan != nullptr || reader.settings != nullptr;
    if (!reading.raw && isRawName(path) && is_regular_file(path, ignored))
        throw InputError("{} has no header; state its layout with {} and {}", path.native(), keys::raw, keys::rawSize);
    if (reading.raw && (describesItself || hasRole(path, Role::usualFrame)) && !isFolder)
        throw OptionError(keys::raw, "{} is not a raw file, and states its layout itself", path.native());
    if (reading.sinograms.value_or(false) && describesItself && !hasRole(path, Role::container))
        throw OptionError(keys::stackOrder, "{} states the order of its frames itself", path.native());
    const auto openStack = [&] {
        return reading.raw ? openRawFile(path, *reading.raw)
                           : openImages(path, {}, FileUse::readScan, progress, reading.cacheBytes);
    };
    StoredScan scan = isFolder && format == nullptr ? openScanFolder(path, progress, reading)
                      : reader.settings != nullptr  ? openScannerScan(path, progress)
                      : reader.scan != nullptr      ? reader.scan(path, progress, reading)
                                                    : scanOfImages(inViewOrder(openStack(), {}, reading));
    if (reading.intensities) invertIfNegative(scan, progress);
    scan.path = path;
    if (!isFolder) noteFile(scan.files, path);
    addTiltAngles(scan);
    return scan;
}

ImageStack openReferenceStack(const std::filesystem::path& path, OptionId option, Progress& progress,
                              const ScanReading& reading) {
    if (auto raw = reading.raw ? openRawReferences(path, *reading.raw, option, progress) : std::nullopt)
        return std::move(*raw);
    const FileFormat* format = formatOf(path);
    if (format == nullptr || format->reader.references == nullptr)
        return openImages(path, option, FileUse::readVolume, progress, reading.cacheBytes);
    ImageStack images = format->reader.references(path, option, progress, reading);
    noteFile(images.files, path);
    return images;
}

ReferenceImages openReferenceImages(const std::filesystem::path& path, Shape frames, OptionId option,
                                    Progress& progress, const ScanReading& reading) {
    try {
        ImageStack images = openReferenceStack(path, option, progress, reading);
        // Beside sinograms they may be in either order.
        if (const Shape shape = images.values.shape(); shape.rows != frames.rows && shape.planes == frames.rows)
            images = inViewOrder(images, path, reading);
        return {asReferences(images, frames, path.string()), images.files};
    } catch (const InputError& error) {
        throw OptionError(option, "{}", error.what());
    }
}

}  // namespace tomodesk
