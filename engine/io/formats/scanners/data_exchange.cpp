#include <algorithm>
#include <cmath>

#include "engine/core/read_only_storage.hpp"
#include "engine/io/formats/hdf5/hdf5_layouts.hpp"
#include "engine/io/formats/scan_formats.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

constexpr const char *dataName = "exchange/data", *flatsName = "exchange/data_white", *darksName = "exchange/data_dark";

/// The first of `names` that the file has, under `group`; else nothing.
std::optional<std::string> firstOf(const Hdf5File& file, const std::string& group,
                                   std::initializer_list<const char*> names) {
    for (const char* name : names)
        if (file.has(group + name)) return group + name;
    return std::nullopt;
}

/// Frames, flats or darks, whose `axes` may say that they are stored as sinograms.
ImageStack readImages(const Hdf5File& file, const std::string& name, const ScanReading& reading) {
    const std::string axes = lowerCase(file.attribute(name, "axes"));
    if (axes.find(":theta") == std::string::npos) return file.images(name);
    if (!axes.starts_with("y:theta") || !axes.ends_with(":x"))
        throw InputError("{} has the axes {}; theta:y:x and y:theta:x are read", file.subject(name), excerpt(axes));
    return inViewOrder(file.images(name), {}, {.sinograms = true, .cacheBytes = reading.cacheBytes});
}

std::vector<double> readAngles(const Hdf5File& file, const std::string& name) {
    if (!file.has(name)) return {};
    std::vector<double> angles = readDegrees(file, name);
    if (!std::ranges::all_of(angles, [](double angle) { return std::isfinite(angle); }))
        throw InputError("{} holds NaN or infinity", file.subject(name));
    return angles;
}

/// The measured angles, unless they are absent or unfilled; else those that the scan was set to.
std::vector<double> viewAngles(const Hdf5File& file, Index views, StatedGeometry& geometry) {
    std::vector<double> angles = readAngles(file, "exchange/theta");
    if (std::ranges::any_of(angles, [](double angle) { return angle != 0; })) return angles;
    const std::string group = "process/acquisition/rotation/";
    const auto startName = firstOf(file, group, {"rotation_start", "start"});
    const auto stepName = firstOf(file, group, {"rotation_step", "step"});
    const double step = stepName ? readAngles(file, *stepName)[0] : 0;
    if (step == 0) return angles;
    const double start = startName ? readAngles(file, *startName)[0] : 0;
    angles.resize(views);
    for (Index view = 0; view < views; ++view) angles[view] = start + view * step;
    if (const std::string name = group + "num_angles"; file.has(name) && file.numbers(name)[0] != views)
        geometry.doubts.push_back(
            {keys::angles,
             fmt::format(
                 "{} is {}, but there are {} frames. They are taken as the first ones, with none dropped; check {}.",
                 file.subject(name), file.numbers(name)[0], views, keys::angles)});
    return angles;
}

/// By the angles at which the flats were taken, if the views' angles run one way. Writers often leave those unfilled.
std::vector<Index> placeFlats(const Hdf5File& file, const StoredScan& scan) {
    std::vector<double> taken;
    try {
        taken = readAngles(file, "exchange/theta_white");
    } catch (const InputError&) {
        return {};
    }
    const std::vector<double>& angles = scan.geometry.angles;
    if (std::ssize(taken) != scan.flats.shape().planes || std::ssize(angles) != scan.frames.shape().planes) return {};
    const auto along = [sense = angles.back() < angles[0] ? -1 : 1](double angle) { return sense * angle; };
    if (!std::ranges::is_sorted(angles, {}, along)) return {};
    std::vector<Index> places;
    places.reserve(taken.size());
    for (const double angle : taken)
        places.push_back(along(angle) >= along(angles.back())
                             ? std::ssize(angles)
                             : std::ranges::lower_bound(angles, along(angle), {}, along) - angles.begin());
    return places;
}

/// The size of a pixel behind any lens.
void readPixelSize(const Hdf5File& file, StatedGeometry& geometry) {
    const auto read = [&](const char* name) {
        return readLength(file, std::string("measurement/instrument/") + name, keys::pixelSize, geometry);
    };
    geometry.pixelWidth = read("detector/actual_pixel_size_x");
    if (geometry.pixelWidth) geometry.pixelHeight = read("detector/actual_pixel_size_y");
    if (!geometry.pixelWidth) geometry.pixelWidth = read("detection_system/objective/resolution");
    if (!geometry.pixelHeight) geometry.pixelHeight = geometry.pixelWidth;
}

/// The detector's software leaves a frame of zeros where none was taken.
bool isAllZero(const Array& images) {
    const Shape shape = images.shape();
    std::vector<float> values(shape.planeSize());
    for (Index plane = 0; plane < shape.planes; ++plane) {
        readRows(images, plane, {0, shape.rows}, values.data());
        if (std::ranges::any_of(values, [](float value) { return value != 0; })) return false;
    }
    return true;
}

/// Flats or darks, as `kind` says, or else the level that stands for them.
void readReferences(const Hdf5File& file, const ScanReading& reading, const std::string& kind, Shape frames,
                    Array& images, std::optional<double>& level) {
    const auto stated =
        firstOf(file, fmt::format("process/acquisition/{}_fields/", kind), {(kind + "_field_value").c_str(), "value"});
    const double value = stated ? file.numbers(*stated)[0] : 0;
    const bool hasLevel = std::isfinite(value) && value > 0;
    if (const std::string name = kind == "flat" ? flatsName : darksName; file.has(name)) {
        const ImageStack stored = readImages(file, name, reading);
        if (!(hasLevel || kind == "flat") || !isAllZero(stored.values))
            images = asReferences(stored, frames, file.subject(name));
    }
    if (!images && hasLevel) level = value;
}

/// Flats may be exposed for another time than the views, so that neither saturates.
void readExposures(const Hdf5File& file, StoredScan& scan) {
    constexpr const char *fields = "process/acquisition/flat_fields/", *detector = "measurement/instrument/detector/";
    auto switchName = firstOf(file, fields, {"different_flat_exposure"});
    if (!switchName) switchName = firstOf(file, detector, {"different_flat_exposure"});
    if (!switchName || lowerCase(file.text(*switchName)) != "different") return;
    auto flatName = firstOf(file, fields, {"flat_exposure_time"});
    if (!flatName) flatName = firstOf(file, detector, {"exposure_time_flat", "brightfield_exposure_time"});
    const auto viewName = firstOf(file, detector, {"exposure_time"});
    if (flatName && viewName) {
        const double flat = file.numbers(*flatName)[0], view = file.numbers(*viewName)[0];
        const std::string flatUnit = file.attribute(*flatName, "units"), viewUnit = file.attribute(*viewName, "units");
        const bool oneUnit = flatUnit == viewUnit || flatUnit.empty() || viewUnit.empty();
        // The camera's time may have been noted while it was set for the flats, and then tells nothing.
        const bool distinct = std::abs(flat / view - 1) > 0.01;
        if (oneUnit && distinct && flat > 0 && view > 0 && std::isnormal(flat / view)) {
            scan.viewDoses.assign(scan.frames.shape().planes, view);
            scan.flatDoses.assign(scan.flats.shape().planes, flat);
            return;
        }
    }
    scan.geometry.doubts.push_back(
        {keys::flat, fmt::format("{} says that the flats have an exposure of their own, but the file does not give two "
                                 "different times in one unit, so they are not scaled; check {}.",
                                 file.subject(*switchName), keys::flat)});
}

}  // namespace

StoredScan openDataExchange(const Hdf5File& file, const ScanReading& reading) {
    StoredScan scan = scanOfImages(readImages(file, dataName, reading));
    scan.format = "Data Exchange";
    StatedGeometry& geometry = scan.geometry;
    const Shape shape = scan.frames.shape();
    readUnlessReplaced(geometry, keys::flat,
                       [&] { readReferences(file, reading, "flat", shape, scan.flats, scan.airLevel); });
    readUnlessReplaced(geometry, keys::dark,
                       [&] { readReferences(file, reading, "dark", shape, scan.darks, scan.darkLevel); });
    readUnlessReplaced(geometry, keys::angles, [&] { geometry.angles = viewAngles(file, shape.planes, geometry); });
    if (scan.flats) scan.viewsBeforeFlat = placeFlats(file, scan);
    if (scan.flats) readExposures(file, scan);
    readPixelSize(file, geometry);
    scan.files = file.files();
    return scan;
}

std::optional<ImageStack> dataExchangeReferences(const Hdf5File& file, OptionId option, Progress& progress,
                                                 const ScanReading& reading) {
    const auto images = [&](const char* name) { return readImages(file, name, reading); };
    const bool hasData = file.has(dataName);
    if (option != keys::flat && option != keys::dark) return hasData ? std::optional(images(dataName)) : std::nullopt;
    const auto [own, other] = option == keys::flat ? std::pair(flatsName, darksName) : std::pair(darksName, flatsName);
    const auto isFilled = [&](const char* name) { return file.has(name) && !isAllZero(file.images(name).values); };
    if (isFilled(own)) return images(own);
    // Flats that were taken as a scan of their own are stored as its projections.
    if (hasData && !isFilled(other)) {
        progress.warn(
            fmt::format("{} is absent or all zero, so {} is taken for {}.", file.subject(own), dataName, option));
        return images(dataName);
    }
    // A counting detector's darks are zero.
    if (option == keys::dark && file.has(own)) return images(own);
    if (!file.has(own) && !file.has(other)) return std::nullopt;
    throw InputError("{} is absent or all zero", file.subject(own));
}

}  // namespace tomodesk
