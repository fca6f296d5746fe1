#include <array>

#include "engine/cli/commands.hpp"
#include "engine/run/opener.hpp"
#include "engine/run/resources.hpp"

namespace tomodesk {
namespace {

void calibrate(const Call& call) {
    Opener opener;
    const ResolvedJob given = opener.source(call.job()).resolved;
    given.check();
    // The search runs on the processor, but a device that is named must exist.
    if (given.choice(keys::device) != "auto") const Resources opened(given);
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
    call.report.setDevice("cpu", call.progress);
}

}  // namespace

Subcommand calibrateCommand() {
    return {{.summary = "Finds the center of rotation and the detector's tilt.",
             .command = Command::info,
             .inputHelp = "A scan or a saved job, as for reconstruct.",
             .examples = "  tomodesk calibrate scan.h5\n  tomodesk calibrate job.json --json\n"},
            calibrate,
            "calibrate"};
}

}  // namespace tomodesk
