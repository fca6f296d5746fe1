#include "engine/io/formats/volume_formats.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/core/read_only_storage.hpp"
#include "engine/io/bytes/stored_voxels.hpp"
#include "engine/io/formats/hdf5_file.hpp"
#include "engine/io/text_file.hpp"
#include "engine/io/words.hpp"
#include "engine/io/writers/volume_header.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;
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
    type.slope = record.at("slope"), type.intercept = record.at("intercept");
}

class ScaledStorage final : public ReadOnlyStorage {
public:
    ScaledStorage(Array stored, const SampleType& type) : stored_(std::move(stored)), type_(type) {}

    void readRows(Index plane, Range rows, float* to) const override {
        const std::vector<float> stored = stored_.planes({plane, plane + 1}).rows(rows).values();
        convertSamples({.slope = type_.slope, .intercept = type_.intercept}, std::as_bytes(std::span(stored)).data(),
                       std::ssize(stored), to);
    }

private:
    Array stored_;
    SampleType type_;
};

Shape zarrShape(const Json& sizes, const fs::path& file) {
    if (sizes.size() != 3)
        throw InputError("{} has {} dimensions; only z, y and x are read", file.native(), sizes.size());
    const auto side = [&](int axis) { return static_cast<Index>(std::clamp<double>(sizes.at(axis), -1, 1e18)); };
    return checkedShape(file, std::array{side(2), side(1), side(0)});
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

VoxelLayout zarrLayout(const fs::path& folder) {
    const fs::path file = folder / ".zarray";
    const Json array = parseFile(file);
    if (!array.at("compressor").is_null() || !array.value("filters", Json()).empty() || array.at("order") != "C")
        throw InputError("{} is compressed or reordered; only plain chunks are read", folder.native());
    const std::string separator = array.value("dimension_separator", ".");
    return {zarrShape(array.at("shape"), file), zarrShape(array.at("chunks"), file), zarrType(array.at("dtype"), file),
            [=](Vector3<Index> at) { return folder / fmt::format("{1}{0}{2}{0}{3}", separator, at.z, at.y, at.x); }};
}

void readZarrPlacement(const Json& image, const fs::path& folder, ImageStack& stack) {
    Vec3 units;
    for (int axis = 0; axis < 3; ++axis) {
        const Json& described = image.at("axes").at(2 - axis);
        if (described.at("name") != std::string(1, "xyz"[axis]))
            throw InputError("the axes of {} are not z, y and x", folder.native());
        const std::string unit = described.value("unit", "");
        units[axis] = millimetresPer(unit).value_or(0);
    }
    if (units.x * units.y * units.z == 0) return;
    Vec3 spacing{1, 1, 1}, origin;
    for (const Json& owner : {image.at("datasets").at(0), image})
        for (const Json& step : owner.value("coordinateTransformations", Json::array())) {
            const std::string kind = step.at("type");
            Vec3 by = vectorOf(step.at(kind));
            std::swap(by.x, by.z);
            if (kind == "scale")
                spacing = scaled(spacing, by), origin = scaled(origin, by);
            else
                origin = origin + by;
        }
    stack.spacing = scaled(spacing, units), stack.origin = scaled(origin, units);
}

}  // namespace

ImageStack openHdf5Volume(const fs::path& path, Progress& /*progress*/) {
    const Hdf5File file(path);
    if (!file.has(hdf5VolumeName))
        throw InputError("{} has no dataset named {}, as the volumes that tomodesk writes have", path.native(),
                         hdf5VolumeName);
    ImageStack stack = file.images(hdf5VolumeName);
    const std::string text = file.attribute(hdf5VolumeName, "tomodesk");
    if (text.empty()) return stack;
    return withMetadata(path, [&] {
        const Json record = parse(text, path);
        readScale(record, path, stack.type);
        if (stack.type.slope != 1 || stack.type.intercept != 0)
            stack.values = Array(std::make_shared<ScaledStorage>(stack.values, stack.type), stack.values.shape());
        stack.spacing = vectorOf(record.at("voxel-size")), stack.origin = vectorOf(record.at("origin"));
        for (int axis = 0; axis < 3; ++axis) stack.axes[axis] = unit(vectorOf(record.at("axes").at(axis)));
        return stack;
    });
}

bool isZarr(const fs::path& folder) {
    std::error_code absent;
    return std::ranges::any_of(std::array{".zattrs", ".zgroup", ".zarray", "zarr.json"},
                               [&](const char* name) { return exists(folder / name, absent); });
}

ImageStack openZarr(const fs::path& folder, Progress& /*progress*/) {
    if (std::error_code absent; !exists(folder / ".zgroup", absent))
        throw InputError("{} is not an OME-Zarr image of version 0.4: it has no .zgroup", folder.native());
    return withMetadata(folder, [&] {
        const Json attributes = parseFile(folder / ".zattrs");
        const Json& image = attributes.at("multiscales").at(0);
        VoxelLayout layout = zarrLayout(absolute(folder) / image.at("datasets").at(0).at("path").get<std::string>());
        if (attributes.contains("tomodesk")) readScale(attributes["tomodesk"], folder, layout.type);
        layout.checkWhole();
        ImageStack stack{"OME-Zarr", layout.type, Array(std::make_shared<StoredVoxels>(layout), layout.size)};
        stack.files = {folder};
        readZarrPlacement(image, folder, stack);
        return stack;
    });
}

}  // namespace tomodesk
