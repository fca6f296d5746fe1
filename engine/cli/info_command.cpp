#include "engine/cli/commands.hpp"
#include "engine/run/runner.hpp"

namespace tomodesk {
namespace {

/// Ten digits hide the rounding of a computed default.
Value rounded(Value value) {
    const auto round = [](double& number) {
        if (std::isnormal(number)) number = std::stod(fmt::format("{:.10g}", number));
    };
    if (auto* number = std::get_if<double>(&value)) round(*number);
    if (auto* numbers = std::get_if<Numbers>(&value)) std::ranges::for_each(*numbers, round);
    return value;
}

void sayOptions(const ResolvedJob& job, Report& report) {
    const auto line = [&](const Option& option, const std::string& value, Origin origin) {
        report.say(fmt::format("  {:<24}{:<30} {}", option.name, fmt::format("{} {}", value, option.unit),
                               originName(origin)));
    };
    for (const Option& each : optionTable()) {
        if (const auto found = job.settings.find(each); found != job.settings.end())
            line(each, formatValue(each, rounded(found->second.value)), found->second.origin);
        else if (each == keys::angles && job.whyUnavailable(each).empty())
            line(each,
                 fmt::format("{:.6g} to {:.6g} degrees", job.circular->angles.front(), job.circular->angles.back()),
                 Origin::file);
    }
}

void reportHealth(const Health& health, Report& report) {
    report.say(!health.findings.empty() ? "Health:"
               : !health.framesChecked  ? "Health: the frames were not checked."
               : health.gaps.empty()    ? "Health: nothing was found."
                                        : "Health: nothing was found in what could be checked.");
    for (const Finding& finding : health.findings) report.say("  " + finding.text());
    for (const std::string& gap : health.gaps) report.say("  " + gap);
    report.setHealth(health.findings);
    report.setList("unchecked", health.gaps);
}

void info(const Call& call) {
    Runner runner;
    const bool looks = !call.has("no-health");
    const Health health = looks ? runner.opener.health(call.job(), call.progress) : Health();
    ResolvedJob job = runner.opener.open(call.job()).resolved;
    for (const Finding& finding : job.findings) std::erase(job.warnings, finding.text());
    accept(job, call.progress);
    for (const Option& name : optionTable())
        if (isAutomatic(call.job(), name) && !health.framesChecked && job.found.empty())
            call.progress.warn(fmt::format("No frames were read, so {} auto shows the default.", name));
    const Forecast forecast = runner.forecast(call.job());
    Report& report = call.report;
    const Shape frames = job.frames;
    report.say(fmt::format("{} ({})", call.job().scan().string(), job.format));
    report.say(fmt::format("{} views of {} columns and {} rows; flats: {}; darks: {}", frames.planes, frames.columns,
                           frames.rows, job.flatCount, job.darkCount));
    if (!job.parts.empty()) report.say(fmt::format("That is the first of {} scans that are joined.", job.parts.size()));
    sayOptions(job, report);

    report.set("beam", job.choice(keys::beam));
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
    if (job.has(keys::viewsPerVolume)) report.set("times", static_cast<double>(job.times));
    report.set("voxel_size", job.grid.voxel.x);
    report.setOptions(job);
    report.setForecast(forecast);
    if (forecast.refusal) call.progress.warn(fmt::format("A run would be refused: {}.", forecast.refusal->what()));
    if (!looks) return;
    report.setFound(job);
    reportHealth(health, report);
}

}  // namespace

Subcommand infoCommand() {
    return {{.summary = "Shows a scan's values, where each came from, its health, and what a run would take.",
             .command = Command::info,
             .inputHelp = scanHelp,
             .joins = true,
             .flags = {presetFlag(),
                       {"no-health", "", "Reads no frames, and so finds no values and leaves out the health report."}},
             .examples = "  tomodesk info scan.h5\n  tomodesk info job.json --bin 2 --json\n"},
            info};
}

}  // namespace tomodesk
