#include <array>

#include "engine/cli/commands.hpp"
#include "engine/job/preset.hpp"
#include "engine/run/opener.hpp"
#include "engine/run/outputs/volume_steps.hpp"
#include "engine/run/resources.hpp"

namespace tomodesk {
namespace {

/// Empty if none is wanted.
std::filesystem::path checkedPresetFile(const Call& call, Opener& opener) {
    if (!call.job().outputs.contains(savedPreset)) return {};
    std::vector<std::filesystem::path> inputs = opener.inputFiles(call.job());
    inputs.emplace_back(call.arguments.input);
    checkOutputsSpare(call.job(), inputs);
    checkSmallOutput(savedPreset, call.job().outputs.at(savedPreset), ".json", call.overwrite());
    return call.job().outputs.at(savedPreset);
}

void calibrate(const Call& call) {
    Opener opener;
    const ResolvedJob given = opener.source(call.job()).resolved;
    given.check();
    const std::filesystem::path presetFile = checkedPresetFile(call, opener);
    // The search for the axis runs on the processor, but a device that is named must exist.
    const bool reconstructs = fitsWholeGeometry(call.job(), given) && !given.has(keys::beadSpacing);
    std::string device = "cpu";
    if (given.choice(keys::device) != "auto" || reconstructs)
        if (const Resources opened(given); reconstructs) device = opened.workers().front()->name();
    const auto [job, found] = opener.calibrate(call.job(), call.progress);
    Report& report = call.report;
    ResolvedJob onTheWay = job;
    std::erase_if(onTheWay.found,
                  [](const FoundValue& each) { return each.option == keys::center || each.option == keys::tilt; });
    report.setFound(onTheWay);
    const auto state = [&](const std::string& name, Estimate estimate, std::string_view unit) {
        report.set(name, estimate.value);
        report.set(name + "_uncertainty", estimate.uncertainty);
        report.say(fmt::format("{:<11}{} +/- {} {}", name, estimate.value, estimate.uncertainty, unit));
    };
    state("center", *found.center, "pixels");
    if (found.tilt) {
        state("tilt", *found.tilt, "degrees");
    } else {
        report.set("tilt", job.circular->tilt);
        report.say("tilt       undecided");
    }
    if (job.circular->beam != Beam::parallel) {
        const bool turned = job.settings.at(keys::reverseAngles).origin == Origin::found;
        const std::string direction =
            turned ? "reversed"
                   : std::array{"undecided", "confirmed", "reversed"}.at(static_cast<int>(found.direction));
        report.set("direction", direction);
        report.say("direction  " + direction);
    }
    if (!presetFile.empty()) {
        saveJob(presetOf(job), presetFile);
        report.setFile("preset", presetFile, "the scanner's geometry");
    }
    call.report.setDevice(device, call.progress);
}

}  // namespace

const Option savedPreset{.name = "save-preset"};

Subcommand calibrateCommand() {
    return {{.summary = "Finds the center of rotation and the detector's tilt, or the whole geometry.",
             .command = Command::info,
             .inputHelp = "A scan or a saved job, as for reconstruct.",
             .flags = {{"save-preset", "FILE.json", "Also writes the geometry as a job with no scan, for --preset."},
                       presetFlag(),
                       overwriteFlag()},
             .examples = R"(  tomodesk calibrate scan.h5
  tomodesk calibrate job.json --center-row auto --slant auto --json
  tomodesk calibrate beads/ --angles 0:1 --pixel-size 0.1 --bead-spacing 2 --save-preset scanner.json
)"},
            calibrate,
            "calibrate"};
}

}  // namespace tomodesk
