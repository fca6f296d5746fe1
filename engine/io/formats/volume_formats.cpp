#include "engine/io/formats/images/image_formats.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/io/formats/hdf5/hdf5_file.hpp"
#include "engine/io/formats/hdf5/hdf5_layouts.hpp"
#include "engine/io/formats/volume_record.hpp"
#include "engine/io/formats/zarr_array.hpp"
#include "engine/io/text_file.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

using Json = nlohmann::json;

Json parse(const std::string& text, const fs::path& path) {
    constexpr int maxDepth = 32;
    return Json::parse(text, [&](int depth, Json::parse_event_t, const Json&) {
        if (depth > maxDepth) throw InputError("{} is nested more than {} deep", path.native(), maxDepth);
        return true;
    });
}

Json parseFile(const fs::path& file) {
    constexpr Index maxBytes = Index{16} << 20;
    return parse(readTextFile(file, maxBytes), file);
}

template <class Open>
ImageStack withMetadata(const fs::path& path, Open open) {
    try {
        return open();
    } catch (const Json::exception& error) {
        const std::string_view message = error.what();
        throw InputError("{} has faulty metadata: {}", path.native(), excerpt(message.substr(message.find("] ") + 2)));
    }
}

Vec3 vectorOf(const Json& list) {
    return {list.at(0), list.at(1), list.at(2)};
}

void readScale(const Json& record, const fs::path& path, SampleType& type) {
    if (const double version = record.at(recordVersionKey); version != recordVersion)
        throw InputError("{} is a volume of version {}, and this tomodesk reads version {}; use a newer tomodesk",
                         path.native(), version, recordVersion);
    type.slope = record.at("slope");
    type.intercept = record.at("intercept");
}

/// The last three axes. Any before them, such as a time and a channel, must have one entry.
Shape zarrShape(const Json& sizes, const fs::path& file) {
    std::vector<Index> sides;
    for (const Json& size : sizes) sides.insert(sides.begin(), static_cast<Index>(std::clamp<double>(size, -1, 1e18)));
    return checkedShape(file, sides);
}

/// From NumPy's notation, such as "<u2".
SampleType zarrType(const std::string& code, const fs::path& file) {
    const std::size_t kind = code.size() == 3 ? std::string_view("uif").find(code[1]) : std::string::npos;
    if (kind != std::string::npos) {
        using enum SampleType::Kind;
        const SampleType type{std::array{unsignedInteger, signedInteger, floatingPoint}[kind], code[2] - '0',
                              code[0] == '>'};
        if (type.supported()) return type;
    }
    throw InputError("{} holds {}, not plain integers or floats", file.native(), excerpt(code));
}

/// A chunk's name is `prefix` and its place along each of the `axes`.
VoxelLayout zarrLayout(const fs::path& folder, const Json& shape, const Json& chunk, const SampleType& type,
                       std::string prefix, const std::string& separator) {
    if (chunk.size() != shape.size() || (separator != "." && separator != "/"))
        throw InputError("{} has faulty metadata: its chunks don't fit its shape", folder.native());
    for (std::size_t axis = 3; axis < shape.size(); ++axis) prefix += "0" + separator;
    return {zarrShape(shape, folder), zarrShape(chunk, folder), type, [=, flat = shape.size() == 2](Vector3<Index> at) {
                const std::string plane = flat ? "" : fmt::format("{}{}", at.z, separator);
                return folder / fmt::format("{}{}{}{}{}", prefix, plane, at.y, separator, at.x);
            }};
}

double zarrFill(const Json& value) {
    if (value.is_null()) return 0;
    return value.is_string() ? parseNumber(value.get<std::string>()).value_or(NAN) : value.get<double>();
}

ZarrArray zarrVersion2(const fs::path& folder) {
    const Json json = parseFile(folder / ".zarray");
    if (!json.value("filters", Json()).empty())
        throw InputError("{} has the filter {}; only compressors are read", folder.native(),
                         excerpt(json["filters"].at(0).value("id", "")));
    return {.folder = folder,
            .layout = zarrLayout(folder, json.at("shape"), json.at("chunks"), zarrType(json.at("dtype"), folder), "",
                                 json.value("dimension_separator", ".")),
            .codec = json.at("compressor").is_null() ? "" : json["compressor"].at("id"),
            .transposed = json.at("order") == "F",
            .fill = zarrFill(json.value("fill_value", Json()))};
}

ZarrArray zarrVersion3(const fs::path& folder) {
    const Json json = parseFile(folder / "zarr.json");
    const auto setting = [](const Json& part, const char* key, const char* otherwise) {
        return part.value("configuration", Json::object()).value(key, otherwise);
    };
    const Json &codecs = json.at("codecs"), &naming = json.at("chunk_key_encoding");
    if (codecs.size() > 2 || codecs.at(0).at("name") != "bytes")
        throw InputError("{} has the codec {}; only bytes and one compressor are read, with no shards", folder.native(),
                         excerpt(codecs.at(codecs.at(0).at("name") != "bytes" ? 0 : 2).at("name").get<std::string>()));
    const std::string name = json.at("data_type");
    const auto bits =
        parseNumber(std::string_view(name).substr(std::min(name.find_first_of("123456789"), name.size())));
    const std::string code = fmt::format("{}{:.1}{}", setting(codecs[0], "endian", "little") == "big" ? '>' : '<', name,
                                         bits.value_or(0) / 8);
    const bool asVersion2 = naming.at("name") == "v2";
    const std::string separator = setting(naming, "separator", asVersion2 ? "." : "/");
    return {.folder = folder,
            .layout = zarrLayout(folder, json.at("shape"), json.at("chunk_grid").at("configuration").at("chunk_shape"),
                                 zarrType(code, folder), asVersion2 ? "" : "c" + separator, separator),
            .codec = codecs.size() == 1 ? "" : codecs[1].at("name"),
            .fill = zarrFill(json.at("fill_value"))};
}

bool holds(const fs::path& folder, const char* name) {
    std::error_code absent;
    return exists(folder / name, absent);
}

void readZarrPlacement(const Json& image, ImageStack& stack, Progress& progress) {
    const Json axes = image.value("axes", Json::array());
    if (axes.size() < 3) return;
    const auto lastThree = [](const Json& list) {
        return Vec3{list.at(list.size() - 1), list.at(list.size() - 2), list.at(list.size() - 3)};
    };
    Vec3 units;
    for (int axis = 0; axis < 3; ++axis) {
        const Json& described = axes[axes.size() - 1 - axis];
        if (described.at("name") != std::string(1, "xyz"[axis]))
            throw InputError("the axes of {} are not z, y and x", stack.files.at(0).native());
        const std::string unit = described.value("unit", "");
        if (unit.empty()) return;
        if (!millimetresPer(unit)) return stack.dropPlacement(unit, progress);
        units[axis] = millimetresPer(unit).value_or(0);
    }
    Vec3 spacing{1, 1, 1}, origin;
    for (const Json& owner : {image.at("datasets").at(0), image})
        for (const Json& step : owner.value("coordinateTransformations", Json::array())) {
            const std::string kind = step.at("type");
            const Vec3 by = lastThree(step.at(kind));
            if (kind == "scale") {
                spacing = scaled(spacing, by);
                origin = scaled(origin, by);
            } else
                origin = origin + by;
        }
    stack.spacing = scaled(spacing, units);
    stack.origin = scaled(origin, units);
}

}  // namespace

ImageStack withRecord(ImageStack stack, const std::string& text, const fs::path& path) {
    return withMetadata(path, [&] {
        const Json record = parse(text, path);
        readScale(record, path, stack.type);
        if (stack.type.slope != 1 || stack.type.intercept != 0)
            stack.values = rescaled(stack.values, stack.type.slope, stack.type.intercept);
        stack.spacing = vectorOf(record.at("voxel-size"));
        stack.origin = vectorOf(record.at("origin"));
        for (int axis = 0; axis < 3; ++axis) stack.axes[axis] = unit(vectorOf(record.at("axes").at(axis)));
        return stack;
    });
}

ImageStack openHdf5Volume(const fs::path& path, Progress& /*progress*/) {
    const Hdf5File file(path);
    if (!file.has(hdf5VolumeName)) return file.images(chooseDataset(file, {}));
    const ImageStack stack = file.images(hdf5VolumeName);
    const std::string text = file.attribute(hdf5VolumeName, "tomodesk");
    return text.empty() ? stack : withRecord(stack, text, path);
}

bool isZarr(const fs::path& folder) {
    return std::ranges::any_of(std::array{".zattrs", ".zgroup", ".zarray", "zarr.json"},
                               [&](const char* name) { return holds(folder, name); });
}

ImageStack openZarr(const fs::path& folder, Progress& progress, std::optional<Index> cacheBytes) {
    return withMetadata(folder, [&] {
        const bool version3 = holds(folder, "zarr.json");
        const Json root = version3 ? parseFile(folder / "zarr.json") : Json::object();
        const bool isArray = version3 ? root.at("node_type") == "array" : holds(folder, ".zarray");
        const Json attributes =
            holds(folder, ".zattrs") ? parseFile(folder / ".zattrs") : root.value("attributes", Json::object());
        const Json images = attributes.value("ome", attributes).value("multiscales", Json::array());
        if (!isArray && images.empty())
            throw InputError("{} is neither a Zarr array nor an OME-Zarr image; name the folder of one array in it",
                             folder.native());
        const fs::path level =
            absolute(isArray ? folder : folder / images.at(0).at("datasets").at(0).at("path").get<std::string>());
        ZarrArray array = (version3 ? zarrVersion3 : zarrVersion2)(level);
        const bool ours = attributes.contains("tomodesk");
        if (ours) readScale(attributes["tomodesk"], folder, array.layout.type);
        const Index absent = array.checkChunks();
        // Other programs leave out the chunks that hold nothing else, but tomodesk writes all.
        if (absent > 0 && ours)
            progress.warn(
                fmt::format("{} lacks {} of its chunks, which read as its fill value; check that it was copied whole.",
                            folder.native(), absent));
        ImageStack stack{.format = isArray ? "Zarr" : "OME-Zarr",
                         .type = array.layout.type,
                         .values = array.values(absent == 0, cacheBytes),
                         .files = {folder}};
        if (!isArray) readZarrPlacement(images[0], stack, progress);
        return stack;
    });
}

}  // namespace tomodesk
