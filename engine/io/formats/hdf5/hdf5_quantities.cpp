#include "engine/io/formats/hdf5/hdf5_layouts.hpp"

#include <cmath>
#include <numbers>

#include "engine/io/words.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {

std::string unitOf(const Hdf5File& file, const std::string& name) {
    std::string unit = file.attribute(name, "units");
    if (unit.empty()) unit = file.attribute(name, "unit");
    // Strings of a fixed length may be padded.
    return unit.erase(unit.find_last_not_of(' ') + 1);
}

std::vector<double> readDegrees(const Hdf5File& file, const std::string& name) {
    const std::string unit = lowerCase(unitOf(file, name));
    if (!unit.empty() && !unit.starts_with("deg") && unit != "°" && !unit.starts_with("rad"))
        throw InputError("{} has the unit {}; expected degrees or radians", file.subject(name), excerpt(unit));
    std::vector<double> angles = file.numbers(name);
    if (unit.starts_with("rad"))
        for (double& angle : angles) angle *= 180 / std::numbers::pi;
    return angles;
}

std::optional<double> readLength(const Hdf5File& file, const std::string& name, OptionId option,
                                 StatedGeometry& geometry, Index index) {
    try {
        if (!file.has(name)) return std::nullopt;
        const std::vector<double> values = file.numbers(name);
        const double value = values[index < std::ssize(values) ? index : 0];
        const std::string unit = unitOf(file, name);
        const double size = std::abs(value * millimetresPer(unit).value_or(0));
        if (size > 1e-12 && size < 1e12) return size;
        if (std::isnormal(value))
            geometry.doubts.push_back({option, fmt::format("{} is not used: it is {:.6g}, with the unit {}",
                                                           file.subject(name), value, excerpt(unit))});
    } catch (const InputError& error) {
        geometry.doubts.push_back({option, fmt::format("A length is not used: {}", error.what())});
    }
    return std::nullopt;
}

}  // namespace tomodesk
