#include "engine/cli/commands.hpp"
#include "engine/io/atomic_file.hpp"
#include "engine/job/motion_table.hpp"
#include "engine/run/opener.hpp"
#include "engine/run/outputs/volume_steps.hpp"

namespace tomodesk {
namespace {

void checkHasOneMotion(const Job& job) {
    if (job.has(keys::viewsPerVolume) && !job.has(keys::time))
        throw OptionError(savedMotion, "each volume of a time series has its own; give {}", keys::time);
    if (!Opener().source(job).resolved.parts.empty())
        throw OptionError(savedMotion, "each of the joined scans has its own; reconstruct one by itself");
}

void reconstruct(const Call& call) {
    const FileRun run = call.fileRun();
    const auto table = call.job().outputs.find(savedMotion);
    const bool savesMotion = table != call.job().outputs.end();
    if (savesMotion) checkSmallOutput(savedMotion, table->second, ".csv", run.overwrite);
    if (savesMotion) checkHasOneMotion(call.job());
    const Outcome outcome = runJob(call.job(), run, call.progress);
    if (savesMotion && !run.dryRun && call.ranks->leads()) {
        writeFile(table->second, motionTable(outcome.resolved), run.overwrite);
        call.report.setFile("motion_table", table->second, "the shift and the turn of each view");
    }
    if (run.dryRun || call.ranks->leads()) call.report.setOutcome(call.job(), run, outcome, call.progress);
}

}  // namespace

const Option savedMotion{.name = "save-motion"};

Subcommand reconstructCommand() {
    return {{.summary = "Reconstructs a volume from a scan.",
             .command = Command::reconstruct,
             .inputHelp = std::string(scanHelp) + " Several scans of one sample at different heights are joined.",
             .joins = true,
             .flags = withMeasuringFlags(
                 {volumeOutputFlag("VOLUME"),
                  {"picture", "FILE.png", "Also writes the three middle slices as a picture."},
                  {"save-job", "FILE.json", "Also writes the job, which repeats this run when given as SCAN."},
                  {"save-motion", "FILE.csv", "Also writes the shift and the turn that were found for each view."},
                  presetFlag(),
                  {"dry-run", "", "Prints the plan, with its memory, disk and time, and reconstructs nothing."},
                  {"resume", "", "Goes on from the output's checkpoint, if it has one."},
                  {"checkpoint-interval", "SECONDS",
                   "How often to save. Default: 30, or ten times as long as saving takes."},
                  overwriteFlag()}),
             .examples = R"(  tomodesk reconstruct scan.h5 --pixel-size 0.0065 --center 1021.5 --output volume.mha
  tomodesk reconstruct frames/ --flat flat.tif --dark dark.tif --angles 0:0.25 \
      --pixel-size 0.2 --source-axis 80 --source-detector 600 --output volume.tif
  tomodesk reconstruct job.json --algorithm sirt --iterations 100 --min 0 --output sirt.nrrd
)"},
            reconstruct};
}

}  // namespace tomodesk
