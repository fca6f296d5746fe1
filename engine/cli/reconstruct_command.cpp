#include "engine/cli/reconstruct_command.hpp"

#include "engine/cli/slices_picture.hpp"
#include "engine/io/volume.hpp"
#include "engine/io/writers/reduction.hpp"
#include "engine/job/run/checkpoints.hpp"
#include "engine/job/run/volume_output.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

FileRun fileRun(const Call& call) {
    FileRun run{call.output("output"), call.overwrite(), call.has("resume"), {}, call.ranks};
    if (call.has("checkpoint-interval"))
        run.checkpointSeconds = std::get<double>(parseValue({.name = "checkpoint-interval", .limits = {0, 1e9}},
                                                            call.arguments.flags.at("checkpoint-interval")));
    return run;
}

void reportRun(const Call& call, const ResolvedJob& job, const WrittenVolume& result) {
    Report& report = call.report;
    report.setFound(job);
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

/// All that needs no run.
void checkOutputs(const Call& call, const Job& job, Pipeline& pipeline) {
    const ResolvedJob resolved = pipeline.resolve(job);
    call.spare(pipeline.inputFiles(job));
    call.smallOutput("picture", ".png");
    call.smallOutput("save-job", ".json");
    // Its warnings wait for the search, which may settle them.
    resolved.check();
    if (call.ranks->leads()) {
        // An earlier run's draft may hold the room that this one needs.
        std::error_code absent;
        const bool earlier = fs::exists(CheckpointFolder::of(call.output("output")), absent);
        call.checkVolumeOutput(resolved, earlier ? Shape{1, 1, 1} : resolved.grid.size, "size");
    }
}

/// Once the volume is in place.
void finish(const Call& call, const Job& job, const ResolvedJob& resolved, const WrittenVolume& result) {
    reportRun(call, resolved, result);
    if (const fs::path picture = call.output("picture"); !picture.empty()) {
        writeSlicesPicture(picture, openVolume(call.output("output"), call.progress).values, result.grid,
                           call.overwrite());
        call.reportFile("picture", picture, "the three middle slices");
    }
    if (const fs::path jobFile = call.output("save-job"); !jobFile.empty()) {
        saveJob(job, jobFile);
        call.reportFile("job", jobFile, "the job");
    }
    call.reportDevice(result.device);
}

void reconstruct(const Call& call) {
    const FileRun run = fileRun(call);
    const Job job = jobToRun(call.job(), run);
    Pipeline pipeline(Pipeline::Use::once);
    checkOutputs(call, job, pipeline);
    if (call.has("dry-run")) {
        call.report.setFound(pipeline.resolve(job, call.progress));
        const Forecast forecast = pipeline.forecast(job, run);
        forecast.check();
        return call.reportForecast(forecast);
    }
    const WrittenVolume result = pipeline.reconstruct(job, run, call.progress);
    if (call.ranks->leads()) finish(call, job, pipeline.resolve(job), result);
}

}  // namespace

WaitingVolume::WaitingVolume(const Call& call, const fs::path& floats) : floats_(floats) {
    Pipeline pipeline(Pipeline::Use::once);
    checkOutputs(call, call.job(), pipeline);
    const Job asFloats = Job(call.job()).unset("output-type");
    // Nothing could go on from a checkpoint, since the floats' folder goes with the batch.
    written_ = pipeline.reconstruct(asFloats, {.output = floats, .checkpointSeconds = INFINITY}, call.progress);
    resolved_ = pipeline.resolve(asFloats);
    range_ = findWindow(openVolume(floats, call.progress).values, call.progress);
}

void WaitingVolume::write(const Call& call, ValueWindow window) {
    const Job job = Job(call.job()).set("output-window", Numbers{window.low, window.high});
    for (const char* name : {"output-type", "output-window"})
        resolved_.settings.insert_or_assign(name, Setting{*job.find(name), Origin::typed});
    call.progress.beginStage("write");
    written_.window = writeVolume(volumeOutput(job, resolved_, call.output("output"), call.overwrite()),
                                  openVolume(floats_, call.progress).values, written_.grid, call.progress);
    fs::remove(floats_);
    finish(call, job, resolved_, written_);
}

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
