#include <algorithm>
#include <numbers>

#include "engine/core/errors.hpp"
#include "engine/io/formats/hdf5_file.hpp"
#include "engine/io/formats/scan_formats.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

std::vector<double> readAngles(const Hdf5File& file, const std::filesystem::path& path, const std::string& name) {
    if (!file.has(name)) return {};
    std::vector<double> angles = file.numbers(name);
    if (!std::ranges::all_of(angles, [](double angle) { return std::isfinite(angle); }))
        throw InputError("{} in {} holds NaN or infinity", name, path.native());
    if (lowerCase(file.attribute(name, "units")).starts_with("rad"))
        for (double& angle : angles) angle *= 180 / std::numbers::pi;
    return angles;
}

/// By the angles at which the flats were taken, if the views' angles run one way. Writers often leave those unfilled.
std::vector<Index> placeFlats(const Hdf5File& file, const std::filesystem::path& path, const Scan& scan) {
    std::vector<double> taken;
    try {
        taken = readAngles(file, path, "exchange/theta_white");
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

/// The size of a pixel behind any lens, if the file gives its unit.
std::optional<double> readPixelSize(const Hdf5File& file, char axis) {
    const std::string name = fmt::format("measurement/instrument/detector/actual_pixel_size_{}", axis);
    if (!file.has(name)) return std::nullopt;
    const double size = millimetresPer(file.attribute(name, "units")).value_or(0) * file.numbers(name)[0];
    return std::isnormal(size) && size > 0 ? std::optional(size) : std::nullopt;
}

}  // namespace

Scan openDataExchange(const Hdf5File& file, const std::filesystem::path& path) {
    const std::string data = "exchange/data";
    if (const std::string axes = file.attribute(data, "axes"); lowerCase(axes).find(":theta") != std::string::npos)
        throw InputError("{} in {} has the axes {}; only the order theta:y:x is read", data, path.native(),
                         excerpt(axes));

    Scan scan = scanOfImages(file.images(data));
    scan.format = "Data Exchange";
    const auto references = [&](const std::string& name) {
        return file.has(name) ? asReferences(file.images(name), scan.frames.shape(), name + " in " + path.string())
                              : Array();
    };
    readUnlessReplaced(scan.geometry, "flat", [&] { scan.flats = references("exchange/data_white"); });
    readUnlessReplaced(scan.geometry, "dark", [&] { scan.darks = references("exchange/data_dark"); });
    readUnlessReplaced(scan.geometry, "angles",
                       [&] { scan.geometry.angles = readAngles(file, path, "exchange/theta"); });
    if (scan.flats) scan.viewsBeforeFlat = placeFlats(file, path, scan);
    scan.geometry.pixelWidth = readPixelSize(file, 'x');
    if (scan.geometry.pixelWidth)
        scan.geometry.pixelHeight = readPixelSize(file, 'y').value_or(*scan.geometry.pixelWidth);
    return scan;
}

}  // namespace tomodesk
