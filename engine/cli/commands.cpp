#include "engine/cli/commands.hpp"

#include "engine/core/host_memory.hpp"
#include "engine/io/atomic_file.hpp"
#include "engine/io/volume.hpp"
#include "engine/job/input/input_files.hpp"
#include "engine/job/options/words.hpp"
#include "engine/job/pipeline.hpp"
#include "engine/job/resolve/resolve.hpp"
#include "engine/job/run/volume_output.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

bool sameFile(const fs::path& a, const fs::path& b) {
    std::error_code absent;
    return !a.empty() && !b.empty() && (normalPath(a) == normalPath(b) || fs::equivalent(a, b, absent));
}

}  // namespace

void Call::spare(std::span<const fs::path> inputs) const {
    ProtectedFiles files(inputs);
    files.add(std::array{fs::path(arguments.input)});
    for (const char* flag : outputFlags)
        if (has(flag)) files.checkSpared(arguments.flags.at(flag), flag);
}

fs::path Call::output(std::string_view flag) const {
    if (!has(flag)) return {};
    fs::path file = arguments.flags.find(flag)->second;
    for (const auto& [name, other] : arguments.flags)
        if (name != flag && sameFile(file, other))
            throw InputError("--{} and --{} both name {}", flag, name, file.string());
    return file;
}

fs::path Call::smallOutput(std::string_view flag, std::string_view extension) const {
    fs::path file = output(flag);
    if (file.empty()) return file;
    if (!hasExtension(file, extension))
        throw InputError("--{}: the name {} must end in {}", flag, file.string(), extension);
    checkOutputFile(file, 0, overwrite());
    return file;
}

void Call::accept(const ResolvedJob& resolved) const {
    resolved.check();
    for (const std::string& warning : resolved.warnings) progress.warn(warning);
}

void Call::reportDevice(const std::string& device) const {
    double seconds = 0;
    for (const auto& stage : progress.seconds()) seconds += stage.second;
    report.set("device", device);
    report.say(fmt::format("Ran on {} in {:.2f} s.", device, seconds));
}

void Call::reportFile(const std::string& key, const fs::path& file, const std::string& what) const {
    report.set(key, normalPath(file));
    report.say(fmt::format("Wrote {}: {}.", file.string(), what));
}

void Call::reportForecast(const Forecast& forecast) const {
    report.say(fmt::format("On {} it would take roughly {:.1f} s, {} of memory ({} is available) and {} of disk.",
                           forecast.device, forecast.seconds, byteCountText(forecast.memoryBytes),
                           byteCountText(forecast.availableMemoryBytes), byteCountText(forecast.diskBytes)));
    if (forecast.gpuMemoryBytes > 0)
        report.say(fmt::format("It would take {} on each GPU.", byteCountText(forecast.gpuMemoryBytes)));
    if (forecast.scratchBytes > 0)
        report.say(fmt::format("It would keep {} in scratch files.", byteCountText(forecast.scratchBytes)));
    for (const std::string& sentence : forecast.plan) report.say(sentence);
    if (forecast.refusal) progress.warn(fmt::format("A run would be refused: {}.", forecast.refusal->what()));
    report.set("device", forecast.device);
    report.set("forecast_seconds", forecast.seconds);
    report.set("memory_bytes", static_cast<double>(forecast.memoryBytes));
    report.set("gpu_memory_bytes", static_cast<double>(forecast.gpuMemoryBytes));
    report.set("scratch_bytes", static_cast<double>(forecast.scratchBytes));
    report.set("disk_bytes", static_cast<double>(forecast.diskBytes));
    report.setList("plan", forecast.plan);
}

VolumeOutput Call::volumeOutput(const ResolvedJob& resolved) const {
    return tomodesk::volumeOutput(job(), resolved, output("output"), overwrite());
}

void Call::checkVolumeOutput(const ResolvedJob& resolved, Shape size, std::string_view sizeOption) const {
    const VolumeOutput wanted = volumeOutput(resolved);
    tomodesk::checkVolumeOutput(wanted, {1, 1, 1});
    blaming(sizeOption, [&] { tomodesk::checkVolumeOutput(wanted, size); });
}

void Call::reportVolume(const Grid& grid, const std::optional<ValueWindow>& window) const {
    const Vec3 voxel = grid.voxel;
    const bool cubic = voxel.x == voxel.y && voxel.y == voxel.z;
    std::string what =
        fmt::format("{} voxels of {} mm", shapeText(grid.size),
                    fmt::format(fmt::runtime(cubic ? "{:.6g}" : "{:.6g}x{:.6g}x{:.6g}"), voxel.x, voxel.y, voxel.z));
    if (window) {
        what += ", as " + describeWindow(*window);
        report.set("clipped_share", window->clipped);
        report.set("output_window", Numbers{window->low, window->high});
    }
    reportFile("output", output("output"), what);
}

void Call::writeVolume(const ResolvedJob& resolved, const Array& values, const Grid& grid) const {
    progress.beginStage("write");
    reportVolume(grid, tomodesk::writeVolume(volumeOutput(resolved), values, grid, progress));
}

Flag volumeOutputFlag(const std::string& name) {
    const std::vector<std::string> extensions = volumeOutputExtensions();
    const std::vector<std::string_view> words(extensions.begin(), extensions.end());
    return {"output", name,
            fmt::format("Where to write: a name that ends in {}, or, with no extension, a folder of TIFF images.",
                        alternatives(words)),
            true};
}

Flag overwriteFlag() {
    return {"overwrite", "", "Replaces outputs that exist."};
}

}  // namespace tomodesk
