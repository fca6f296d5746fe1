#include "engine/job/volume_output.hpp"

namespace tomodesk {

std::optional<ValueWindow> outputWindowOf(const Settings& job) {
    const auto ends = job.get(keys::outputWindow);
    if (!ends) return {};
    if (!((*ends)[0] < (*ends)[1]))
        throw OptionError(keys::outputWindow, "LOW, {}, must be below HIGH, {}", (*ends)[0], (*ends)[1]);
    return ValueWindow{(*ends)[0], (*ends)[1]};
}

VolumeOutput volumeOutput(const Job& job, const ResolvedJob& resolved, const std::filesystem::path& path,
                          bool overwrite) {
    VolumeOutput output{.path = path, .overwrite = overwrite};
    if (resolved.command == Command::backproject) output.unit = "mm";
    // The other commands' values are not attenuation, and a job file can't repeat them.
    if (resolved.command != Command::reconstruct) return output;
    const auto type = resolved.get(keys::outputType);
    output.type = type == "uint16" ? OutputType::uint16 : type == "uint8" ? OutputType::uint8 : OutputType::float32;
    output.window = outputWindowOf(resolved);
    output.unit = "1/mm";
    output.job = jobJson(settledJob(job, resolved));
    if (!resolved.found.empty()) output.found = foundJson(resolved);
    return output;
}

}  // namespace tomodesk
