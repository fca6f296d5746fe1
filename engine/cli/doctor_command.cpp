#include <fmt/ranges.h>

#include <array>

#include "engine/backend/devices.hpp"
#include "engine/cli/commands.hpp"
#include "engine/cli/doctor/checks.hpp"

namespace tomodesk {
namespace {

void doctor(const Call& call) {
    call.progress.beginStage("check");
    std::vector checks = checkDevices(call.progress);
    checks.insert(checks.begin() + 1, checkDriver(findDriver()));
    const auto window = std::filesystem::read_symlink("/proc/self/exe").replace_filename("tomodesk-gui");
    checks.push_back(checkWindow(window, call.progress));

    Report& report = call.report;
    report.say(fmt::format("tomodesk {}", version()));
    std::vector<std::string> failures;
    for (const Check& check : checks) {
        const std::string status = std::array{"ok", "absent", "failed"}.at(static_cast<int>(check.status));
        report.say(fmt::format("{:<8}{:<8}{}", check.name, status, check.found));
        if (!check.advice.empty()) report.say(fmt::format("{:<16}{}", "", check.advice));
        report.append("checks",
                      {{"name", check.name}, {"status", status}, {"found", check.found}, {"advice", check.advice}});
        if (check.status == Check::Status::failed) failures.push_back(check.name);
    }
    if (!failures.empty()) throw std::runtime_error(fmt::format("these checks failed: {}", fmt::join(failures, ", ")));
    const std::string device = openBackend("auto")->name();
    report.set("device", device);
    report.say(fmt::format("Reconstructions will run on {}.", device));
}

}  // namespace

Subcommand doctorCommand() {
    return {{.summary = "Checks the CPU, the driver, the cards and OpenGL, and says how to mend what fails.",
             .command = std::nullopt,
             .inputName = "",
             .examples = "  tomodesk doctor\n"},
            doctor,
            "doctor"};
}

}  // namespace tomodesk
