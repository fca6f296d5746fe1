#include "engine/cli/commands.hpp"
#include "engine/cli/slices_picture.hpp"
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

void reconstruct(const Call& call) {
    const fs::path picture = call.smallOutput("picture", ".png"), jobFile = call.smallOutput("save-job", ".json");
    Pipeline pipeline(Pipeline::Use::once);
    const ResolvedJob resolved = pipeline.resolve(call.job());
    call.accept(resolved);
    call.checkVolumeOutput(resolved, resolved.grid.size, "size");

    const Reconstruction result = pipeline.reconstruct(call.job(), call.progress);
    reportFound(pipeline.resolve(call.job()), call.report);
    if (!result.residuals.empty())
        call.report.say(fmt::format("The residual is {:.6g} after {} iteration{} of {}.", result.residuals.back(),
                                    result.residuals.size(), result.residuals.size() == 1 ? "" : "s",
                                    resolved.choice("algorithm")));
    call.writeVolume(pipeline.resolve(call.job()), result.volume, result.grid);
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

}  // namespace tomodesk
