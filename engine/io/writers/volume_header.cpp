#include "engine/io/writers/volume_header.hpp"

#include <nlohmann/json.hpp>

#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

using Json = nlohmann::ordered_json;

Json listOf(Vec3 vector) {
    return {vector.x, vector.y, vector.z};
}

/// An equals sign can only be in a string, where an escape means the same.
std::string plainLine(const Json& json) {
    std::string line;
    for (const char letter : json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace))
        line += letter == '=' ? std::string("\\u003d") : std::string(1, letter);
    return line;
}

}  // namespace

SampleType sampleTypeOf(OutputType type) {
    if (type == OutputType::float32) return {};
    return {SampleType::Kind::unsignedInteger, type == OutputType::uint16 ? 2 : 1};
}

VolumeHeader volumeHeader(const VolumeOutput& output, const Grid& grid) {
    require(output.window.has_value() == (output.type != OutputType::float32), "integers alone have a window");
    VolumeHeader header{grid, sampleTypeOf(output.type), output.window, output.unit};
    Json record{{recordVersionKey, recordVersion}, {"program", "tomodesk " TOMODESK_VERSION}};
    if (!output.unit.empty()) record["unit"] = output.unit;
    if (const auto& window = output.window) {
        require(window->low < window->high && std::isfinite(window->high - window->low), "the window has a width");
        header.type.slope = (window->high - window->low) / ((1 << 8 * header.type.bytes) - 1);
        header.type.intercept = window->low;
        record["window"] = {window->low, window->high};
    }
    record["slope"] = header.type.slope;
    record["intercept"] = header.type.intercept;
    record["voxel-size"] = listOf(grid.voxel);
    record["origin"] = listOf(grid.origin);
    record["axes"] = {listOf(grid.axes[0]), listOf(grid.axes[1]), listOf(grid.axes[2])};
    header.times = output.times;
    if (output.times > 0) record["times"] = output.times;
    if (!output.job.empty()) record["job"] = Json::parse(output.job);
    if (!output.job.empty() && !output.found.empty()) record["found"] = Json::parse(output.found);
    header.record = plainLine(record);
    return header;
}

}  // namespace tomodesk
