// The Report of a run.
#include "engine/cli/report.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/job/options/words.hpp"
#include "engine/run/outputs/volume_steps.hpp"

namespace tomodesk {

void Report::setDevice(const std::string& device, const Progress& progress) {
    double seconds = 0;
    for (const auto& stage : progress.seconds()) seconds += stage.second;
    set("device", device);
    say(fmt::format("Ran on {} in {:.2f} s.", device, seconds));
}

void Report::setFile(std::string_view key, const std::filesystem::path& file, std::string_view what) {
    set(std::string(key), normalPath(file));
    say(fmt::format("Wrote {}: {}.", file.string(), what));
}

void Report::setForecast(const Forecast& forecast) {
    say(fmt::format("On {} it would take roughly {:.1f} s, {} of memory ({} is available) and {} of disk.",
                    forecast.device, forecast.seconds, byteCountText(forecast.memoryBytes),
                    byteCountText(forecast.availableMemoryBytes), byteCountText(forecast.diskBytes)));
    if (forecast.gpuMemoryBytes > 0)
        say(fmt::format("It would take {} on each GPU.", byteCountText(forecast.gpuMemoryBytes)));
    if (forecast.scratchBytes > 0)
        say(fmt::format("It would keep {} in scratch files.", byteCountText(forecast.scratchBytes)));
    for (const std::string& sentence : forecast.plan) say(sentence);
    set("device", forecast.device);
    set("forecast_seconds", forecast.seconds);
    set("memory_bytes", static_cast<double>(forecast.memoryBytes));
    set("gpu_memory_bytes", static_cast<double>(forecast.gpuMemoryBytes));
    set("scratch_bytes", static_cast<double>(forecast.scratchBytes));
    set("disk_bytes", static_cast<double>(forecast.diskBytes));
    setList("plan", forecast.plan);
}

void Report::setVolume(const std::filesystem::path& file, const Grid& grid, const std::optional<ValueWindow>& window) {
    const Vec3 voxel = grid.voxel;
    const bool cubic = voxel.x == voxel.y && voxel.y == voxel.z;
    std::string what =
        fmt::format("{} voxels of {} mm", shapeText(grid.size),
                    fmt::format(fmt::runtime(cubic ? "{:.6g}" : "{:.6g}x{:.6g}x{:.6g}"), voxel.x, voxel.y, voxel.z));
    if (window) {
        what += ", as " + describeWindow(*window);
        set("clipped_share", window->clipped);
        set("output_window", Numbers{window->low, window->high});
    }
    setFile("output", file, what);
}

void Report::setOutcome(const Job& job, const FileRun& run, const Outcome& outcome, const Progress& progress) {
    const auto& [resolved, forecast, result] = outcome;
    setFound(resolved);
    if (forecast) return setForecast(*forecast);
    if (run.resume) {
        set("resumed", static_cast<double>(result.resumed));
        say(result.resumed == 0 ? "There was no checkpoint, so the run started afresh."
                                : fmt::format("Went on from a checkpoint of {} {}.", result.resumed,
                                              resolved.iterative() ? "iterations" : "planes"));
    }
    if (const int ranks = run.ranks->inJob().count; ranks > 1) {
        set("ranks", static_cast<double>(ranks));
        say(fmt::format("{} ranks shared the work.", ranks));
    }
    if (!result.residuals.empty())
        say(fmt::format("The residual is {:.6g} after {} iteration{} of {}.", result.residuals.back(),
                        result.residuals.size(), result.residuals.size() == 1 ? "" : "s", resolved.method().name));
    setVolume(job.outputs.at(keys::output), result.grid, result.window);
    for (const VolumeStep& step : volumeSteps())
        if (job.outputs.contains(step.output)) setFile(step.key, job.outputs.at(step.output), step.what);
    setDevice(result.device, progress);
}

}  // namespace tomodesk
