#include "engine/cli/commands.hpp"
#include "engine/cli/slices_picture.hpp"
#include "engine/io/volume.hpp"
#include "engine/job/checkpoint_folder.hpp"
#include "engine/job/pipeline.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

void reportFound(const ResolvedJob& job, Report& report) {
    for (const auto& [name, setting] : job.settings) {
        if (setting.origin != Origin::found) continue;
        report.set(name, setting.value);
        report.say(fmt::format("Found --{} {}.", name, formatValue(option(name), setting.value)));
    }
}

FileRun fileRun(const Call& call) {
    FileRun run{call.output("output"), call.overwrite(), call.has("resume"), {}, call.ranks};
    if (call.has("checkpoint-interval"))
        run.checkpointSeconds = std::get<double>(parseValue({.name = "checkpoint-interval", .limits = {0, 1e9}},
                                                            call.arguments.flags.at("checkpoint-interval")));
    return run;
}

void reportRun(const Call& call, const ResolvedJob& job, const WrittenVolume& result) {
    Report& report = call.report;
    reportFound(job, report);
    if (call.has("resume")) {
        report.set("resumed", static_cast<double>(result.resumed));
        report.say(result.resumed == 0 ? "There was no checkpoint, so the run started afresh."
                                       : fmt::format("Went on from a checkpoint of {} {}.", result.resumed,
                                                     job.iterative() ? "iterations" : "planes"));
    }
    if (const int ranks = call.ranks->inJob().count; ranks > 1) {
        report.set("ranks", static_cast<double>(ranks));
        report.say(fmt::format("{} ranks shared the work.", ranks));
    }
    if (!result.residuals.empty())
        report.say(fmt::format("The residual is {:.6g} after {} iteration{} of {}.", result.residuals.back(),
                               result.residuals.size(), result.residuals.size() == 1 ? "" : "s",
                               job.choice("algorithm")));
    call.reportVolume(result.grid, result.window);
}

void reconstruct(const Call& call) {
    const fs::path picture = call.smallOutput("picture", ".png"), jobFile = call.smallOutput("save-job", ".json");
    const FileRun run = fileRun(call);
    Pipeline pipeline(Pipeline::Use::once);
    const ResolvedJob resolved = pipeline.resolve(call.job());
    call.accept(resolved);
    if (call.ranks->leads()) {
        // An earlier run's draft may hold the room that this one needs.
        std::error_code absent;
        const bool earlier = fs::exists(CheckpointFolder::of(run.output), absent);
        call.checkVolumeOutput(resolved, earlier ? Shape{1, 1, 1} : resolved.grid.size, "size");
    }
    if (call.has("dry-run")) {
        const Forecast forecast = pipeline.forecast(call.job(), run);
        forecast.check();
        return call.reportForecast(forecast);
    }

    const WrittenVolume result = pipeline.reconstruct(call.job(), run, call.progress);
    if (!call.ranks->leads()) return;
    reportRun(call, pipeline.resolve(call.job()), result);
    if (!picture.empty()) {
        writeSlicesPicture(picture, openVolume(run.output, call.progress).values, result.grid, call.overwrite());
        call.reportFile("picture", picture, "the three middle slices");
    }
    if (!jobFile.empty()) {
        saveJob(call.job(), jobFile);
        call.reportFile("job", jobFile, "the job");
    }
    call.reportDevice(result.device);
}

}  // namespace

Subcommand reconstructCommand() {
    return {{.summary = "Reconstructs a volume from a scan.",
             .command = Command::reconstruct,
             .inputHelp = scanHelp,
             .flags = {volumeOutputFlag("VOLUME"),
                       {"picture", "FILE.png", "Also writes the three middle slices as a picture."},
                       {"save-job", "FILE.json", "Also writes the job, which repeats this run when given as SCAN."},
                       {"dry-run", "", "Prints the plan, with its memory, disk and time, and reconstructs nothing."},
                       {"resume", "", "Goes on from the output's checkpoint, if it has one."},
                       {"checkpoint-interval", "SECONDS",
                        "How often to save. Default: 30, or ten times as long as saving takes."},
                       overwriteFlag()},
             .examples = R"(  tomodesk reconstruct scan.h5 --pixel-size 0.0065 --center 1021.5 --output volume.mha
  tomodesk reconstruct frames/ --flat flat.tif --dark dark.tif --angles 0:0.25 \
      --pixel-size 0.2 --source-axis 80 --source-detector 600 --output volume.tif
  tomodesk reconstruct job.json --algorithm sirt --iterations 100 --min 0 --output sirt.nrrd
)"},
            reconstruct};
}

}  // namespace tomodesk
