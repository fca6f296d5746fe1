#include <array>

#include "engine/cli/commands.hpp"
#include "engine/job/auto_alignment.hpp"
#include "engine/job/resources.hpp"

namespace tomodesk {
namespace {

void calibrate(const Call& call) {
    const OpenedJob job = ScanOpener().open(call.job());
    call.accept(job.resolved);
    // The search runs on the processor, but a device that is named must exist.
    if (job.resolved.choice("device") != "auto") const Resources opened(job.resolved);
    const Alignment found = alignScan(job, Sought::centerAndTilt, call.progress);
    Report& report = call.report;
    const auto state = [&](const std::string& name, Estimate estimate, std::string_view unit) {
        report.set(name, estimate.value);
        report.set(name + "_uncertainty", estimate.uncertainty);
        report.say(fmt::format("{:<11}{} +/- {} {}", name, estimate.value, estimate.uncertainty, unit));
    };
    state("center", *found.center, "pixels");
    if (found.tilt) {
        state("tilt", *found.tilt, "degrees");
    } else {
        report.set("tilt", job.resolved.circular->tilt);
        report.say("tilt       undecided");
    }
    if (job.resolved.circular->beam != Beam::parallel) {
        const std::string direction =
            std::array{"undecided", "confirmed", "reversed"}.at(static_cast<int>(found.direction));
        report.set("direction", direction);
        report.say("direction  " + direction);
    }
    call.reportDevice("cpu");
}

}  // namespace

Subcommand calibrateCommand() {
    return {{.summary = "Finds the centre of rotation and the detector's tilt.",
             .command = Command::info,
             .inputHelp = "A scan or a saved job, as for reconstruct.",
             .examples = "  tomodesk calibrate scan.h5\n  tomodesk calibrate job.json --json\n"},
            calibrate,
            "calibrate"};
}

}  // namespace tomodesk
