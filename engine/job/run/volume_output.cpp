#include "engine/job/run/volume_output.hpp"

namespace tomodesk {

VolumeOutput volumeOutput(const Job& job, const ResolvedJob& resolved, const std::filesystem::path& path,
                          bool overwrite) {
    VolumeOutput output{.path = path, .overwrite = overwrite};
    if (resolved.command == Command::backproject) output.unit = "mm";
    // The other commands' values are not attenuation, and a job file can't repeat them.
    if (resolved.command != Command::reconstruct) return output;
    const auto type = resolved.get<std::string>("output-type");
    output.type = type == "uint16" ? OutputType::uint16 : type == "uint8" ? OutputType::uint8 : OutputType::float32;
    if (const auto ends = resolved.get<Numbers>("output-window")) output.window = {(*ends)[0], (*ends)[1]};
    output.unit = "1/mm";
    output.job = jobJson(settledJob(job, resolved));
    if (!resolved.found.empty()) output.found = foundJson(resolved);
    return output;
}

}  // namespace tomodesk
