#include "engine/io/formats/images/tiff_description.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <pugixml.hpp>

#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

Index asCount(double value) {
    return value >= 1 ? static_cast<Index>(std::min(value, 1e15)) : 0;
}

TiffDescription parseImageJ(std::string_view text, double xResolution, double yResolution) {
    std::map<std::string_view, std::string_view> entries;
    for (const std::string_view line : splitWords(text, "\r\n"))
        if (const auto equals = line.find('='); equals != std::string_view::npos)
            entries[line.substr(0, equals)] = line.substr(equals + 1);
    const auto number = [&](const char* key) { return parseNumber(entries[key]); };

    TiffDescription description{.ofImageJ = true};
    if (const auto images = number("images")) description.images = asCount(*images);
    description.hyperstack = (number("channels") > 1.0) + (number("slices") > 1.0) + (number("frames") > 1.0) > 1;
    constexpr double straightLine = 0;
    if (number("cf") == straightLine) {
        description.intercept = number("c0").value_or(0);
        description.slope = number("c1").value_or(1);
    }

    const auto unitOf = [&](const char* key) {
        const std::string_view name = entries[entries[key].empty() ? "unit" : key];
        if (!millimetresPer(name)) description.unknownUnit = name;
        return millimetresPer(name).value_or(0);
    };
    if (unitOf("unit") * unitOf("yunit") * unitOf("zunit") == 0 || !(xResolution > 0)) return description;
    // These come from the defaults of screens and printers, not from a calibration.
    constexpr std::array usualDotsAnInch{1.0, 72.0, 96.0, 150.0, 300.0, 600.0};
    if (unitOf("unit") == millimetresPer("inch") && std::ranges::count(usualDotsAnInch, std::round(xResolution)) > 0)
        return description;
    description.spacing =
        Vec3{unitOf("unit") / xResolution, unitOf("yunit") / (yResolution > 0 ? yResolution : xResolution),
             unitOf("zunit") * number("spacing").value_or(description.images > 1 ? 1 : 1 / xResolution)};
    // ImageJ gives the index at which each coordinate is zero.
    const auto x = number("xorigin"), y = number("yorigin"), z = number("zorigin");
    if (x || y || z) description.origin = -scaled({x.value_or(0), y.value_or(0), z.value_or(0)}, *description.spacing);
    return description;
}

TiffDescription parseOme(std::string_view text) {
    pugi::xml_document document;
    document.load_buffer(text.data(), text.size());
    // Its name may have a namespace's prefix.
    const pugi::xml_node pixels = document.find_node([](pugi::xml_node node) {
        return std::string_view(node.name()).ends_with("Pixels") && !node.attribute("SizeX").empty();
    });
    TiffDescription description;
    Vec3 spacing;
    for (int axis = 0; axis < 3; ++axis) {
        const std::string key = fmt::format("PhysicalSize{}", "XYZ"[axis]);
        const auto size = parseNumber(pixels.attribute(key.c_str()).value());
        const char* unit = pixels.attribute((key + "Unit").c_str()).as_string("um");
        if (size && !millimetresPer(unit)) description.unknownUnit = unit;
        spacing[axis] = size ? *size * millimetresPer(unit).value_or(0) : spacing.x;
    }
    if (spacing.x > 0 && spacing.y > 0 && spacing.z > 0) description.spacing = spacing;
    return description;
}

/// From {"shape": [180, 48, 128], "truncated": true}.
TiffDescription parseTruncatedShape(std::string_view text, Index pixelsPerImage) {
    text = text.substr(0, text.find(']'));
    double pixels = 1;
    for (const std::string_view size : splitWords(text.substr(text.find('[') + 1), ", "))
        pixels *= parseNumber(size).value_or(0);
    return {asCount(pixels / pixelsPerImage)};
}

}  // namespace

TiffDescription parseTiffDescription(std::string_view text, Index pixelsPerImage, double xResolution,
                                     double yResolution) {
    if (text.starts_with("ImageJ=")) return parseImageJ(text, xResolution, yResolution);
    if (text.find("<OME") != text.npos || text.find(":OME") != text.npos) return parseOme(text);
    if (text.starts_with("{\"shape\"") && text.find("\"truncated\": true") != std::string_view::npos)
        return parseTruncatedShape(text, pixelsPerImage);
    return {};
}

}  // namespace tomodesk
