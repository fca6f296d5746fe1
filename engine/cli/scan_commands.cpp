// reconstruct, info and simulate.
#include "engine/cli/commands.hpp"
#include "engine/cli/slices_picture.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/io/atomic_file.hpp"
#include "engine/io/volume.hpp"
#include "engine/job/auto_alignment.hpp"
#include "engine/job/pipeline.hpp"
#include "engine/job/simulation.hpp"
#include "engine/job/words.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

constexpr const char* scanHelp =
    "A folder, a scanner's settings file, a stack, one image as a sinogram, an HDF5 file or a saved job.";

/// Empty if the flag is not given.
fs::path smallOutput(const Call& call, std::string_view flag, std::string_view extension) {
    fs::path file = call.output(flag);
    if (file.empty()) return file;
    if (!hasExtension(file, extension))
        throw InputError("--{}: the name {} must end in {}", flag, file.string(), extension);
    checkOutputFile(file, 0, call.overwrite());
    return file;
}

void reportFound(const ResolvedJob& job, Report& report) {
    for (const auto& [name, setting] : job.settings) {
        if (setting.origin != Origin::found) continue;
        report.set(name, setting.value);
        report.say(fmt::format("Found --{} {}.", name, formatValue(option(name), setting.value)));
    }
}

void reconstruct(const Call& call) {
    const fs::path picture = smallOutput(call, "picture", ".png"), jobFile = smallOutput(call, "save-job", ".json");
    Pipeline pipeline(Pipeline::Use::once);
    const ResolvedJob resolved = pipeline.resolve(call.job());
    call.accept(resolved);
    call.checkVolumeOutput(resolved.grid.size, "size");

    const Reconstruction result = pipeline.reconstruct(call.job(), call.progress);
    reportFound(pipeline.resolve(call.job()), call.report);
    if (!result.residuals.empty())
        call.report.say(fmt::format("The residual is {:.6g} after {} iteration{} of {}.", result.residuals.back(),
                                    result.residuals.size(), result.residuals.size() == 1 ? "" : "s",
                                    resolved.choice("algorithm")));
    call.writeVolume(result.volume, result.grid);
    if (!picture.empty()) {
        writeSlicesPicture(picture, result.volume, result.grid, call.overwrite());
        call.reportFile("picture", picture, "the three middle slices");
    }
    if (!jobFile.empty()) {
        saveJob(call.job(), jobFile);
        call.reportFile("job", jobFile, "the job");
    }
    call.reportDevice(result.device);
}

/// Ten digits hide the rounding of a computed default.
Value rounded(Value value) {
    const auto round = [](double& number) { number = std::stod(fmt::format("{:.10g}", number)); };
    if (auto* number = std::get_if<double>(&value); number && std::isnormal(*number)) round(*number);
    if (auto* numbers = std::get_if<Numbers>(&value))
        for (double& number : *numbers)
            if (std::isnormal(number)) round(number);
    return value;
}

void sayOptions(const ResolvedJob& job, Report& report) {
    const auto line = [&](const Option& option, const std::string& value, Origin origin) {
        report.say(fmt::format("  {:<24}{:<30} {}", option.name, fmt::format("{} {}", value, option.unit),
                               originName(origin)));
    };
    for (const Option& each : optionTable()) {
        if (const auto found = job.settings.find(each.name); found != job.settings.end())
            line(each, formatValue(each, rounded(found->second.value)), found->second.origin);
        else if (each.name == "angles" && job.whyUnavailable(each).empty())
            line(each,
                 fmt::format("{:.6g} to {:.6g} degrees", job.circular->angles.front(), job.circular->angles.back()),
                 Origin::file);
    }
}

void info(const Call& call) {
    Pipeline pipeline(Pipeline::Use::once);
    const ResolvedJob job = pipeline.resolve(call.job());
    call.accept(job);
    for (const std::string_view name : {"center", "tilt"})
        if (isAutomatic(call.job(), name))
            call.progress.warn(fmt::format(
                "info reads no frames, so --{} auto shows the default; tomodesk calibrate finds the value.", name));
    const Forecast forecast = pipeline.forecast(call.job());
    Report& report = call.report;
    const Shape frames = job.frames;
    report.say(fmt::format("{} ({})", call.job().scan().string(), job.format));
    report.say(fmt::format("{} views of {} columns and {} rows; flats: {}; darks: {}", frames.planes, frames.columns,
                           frames.rows, job.flatCount, job.darkCount));
    sayOptions(job, report);
    report.say(fmt::format("On {} it would take roughly {:.1f} s, {} of memory ({} is available) and {} of disk.",
                           forecast.device, forecast.seconds, byteCountText(forecast.memoryBytes),
                           byteCountText(forecast.availableMemoryBytes), byteCountText(forecast.diskBytes)));

    report.set("beam", job.choice("beam"));
    for (const auto& [key, count] : {std::pair{"views", frames.planes},
                                     {"columns", frames.columns},
                                     {"rows", frames.rows},
                                     {"flats", job.flatCount},
                                     {"darks", job.darkCount}})
        report.set(key, static_cast<double>(count));
    if (const auto& scan = job.circular) {
        report.set("pixel_size", scan->pixelWidth);
        report.set("source_axis", scan->sourceAxis);
        report.set("source_detector", scan->sourceDetector);
        if (scan->center) report.set("center", *scan->center);
    }
    report.set("voxel_size", job.grid.voxel.x);
    report.setOptions(job);
    report.set("device", forecast.device);
    report.set("forecast_seconds", forecast.seconds);
    report.set("memory_bytes", static_cast<double>(forecast.memoryBytes));
    report.set("disk_bytes", static_cast<double>(forecast.diskBytes));
}

void simulate(const Call& call) {
    const fs::path jobFile = smallOutput(call, "output", ".json"), projections = simulatedProjections(jobFile);
    checkOutputFile(projections, 0, call.overwrite());
    const Job job = simulateScan(call.job(), jobFile, call.progress);
    call.reportFile("projections", projections, fmt::format("a simulated {}-beam scan", job.text("beam")));
    call.reportFile("output", jobFile, "the job that reconstructs it");
    call.reportDevice("cpu");
}

}  // namespace

Subcommand reconstructCommand() {
    return {{.summary = "Reconstructs a volume from a scan.",
             .command = Command::reconstruct,
             .inputHelp = scanHelp,
             .flags = {volumeOutputFlag("VOLUME"),
                       {"picture", "FILE.png", "Also writes the three middle slices as a picture."},
                       {"save-job", "FILE.json", "Also writes the job, which repeats this run when given as SCAN."},
                       overwriteFlag()},
             .examples = R"(  tomodesk reconstruct scan.h5 --pixel-size 0.0065 --center 1021.5 --output volume.mha
  tomodesk reconstruct frames/ --flat flat.tif --dark dark.tif --angles 0:0.25 \
      --pixel-size 0.2 --source-axis 80 --source-detector 600 --output volume.tif
  tomodesk reconstruct job.json --algorithm sirt --iterations 100 --min 0 --output sirt.nrrd
)"},
            reconstruct};
}

Subcommand infoCommand() {
    return {{.summary = "Shows a scan's values, where each came from, and what a run would take.",
             .command = Command::info,
             .inputHelp = scanHelp,
             .examples = "  tomodesk info scan.h5\n  tomodesk info job.json --bin 2 --json\n"},
            info};
}

Subcommand simulateCommand() {
    return {
        {.summary = "Simulates a scan of a phantom.",
         .command = Command::simulate,
         .inputName = "",
         .flags = {{"output", "JOB.json", "The job to write. The projections go beside it.", true}, overwriteFlag()},
         .examples = R"(  tomodesk simulate --output scan.json
  tomodesk simulate --beam parallel --detector 512x64 --noise 1 --center-error 4.5 --output noisy.json
)"},
        simulate};
}

}  // namespace tomodesk
