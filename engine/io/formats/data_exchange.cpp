#include <algorithm>
#include <numbers>

#include "engine/core/errors.hpp"
#include "engine/io/formats/hdf5_file.hpp"
#include "engine/io/formats/scan_formats.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

std::vector<double> readAngles(const Hdf5File& file, const std::filesystem::path& path) {
    const std::string name = "exchange/theta";
    if (!file.has(name)) return {};
    std::vector<double> angles = file.numbers(name);
    if (!std::ranges::all_of(angles, [](double angle) { return std::isfinite(angle); }))
        throw InputError("{} in {} holds NaN or infinity", name, path.native());
    if (lowerCase(file.attribute(name, "units")).starts_with("rad"))
        for (double& angle : angles) angle *= 180 / std::numbers::pi;
    return angles;
}

/// The size of a pixel behind any lens, if the file gives its unit.
std::optional<double> readPixelSize(const Hdf5File& file, char axis) {
    const std::string name = fmt::format("measurement/instrument/detector/actual_pixel_size_{}", axis);
    if (!file.has(name)) return std::nullopt;
    const double size = millimetresPer(file.attribute(name, "units")).value_or(0) * file.numbers(name)[0];
    return std::isnormal(size) && size > 0 ? std::optional(size) : std::nullopt;
}

}  // namespace

Scan openDataExchange(const std::filesystem::path& path, Progress& /*progress*/) {
    const Hdf5File file(path);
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
    scan.flats = references("exchange/data_white");
    scan.darks = references("exchange/data_dark");
    scan.geometry.angles = readAngles(file, path);
    scan.geometry.pixelWidth = readPixelSize(file, 'x');
    if (scan.geometry.pixelWidth)
        scan.geometry.pixelHeight = readPixelSize(file, 'y').value_or(*scan.geometry.pixelWidth);
    return scan;
}

}  // namespace tomodesk
