#include "engine/cli/commands.hpp"
#include "engine/cli/terminal.hpp"
#include "engine/run/batch/batch.hpp"
#include "engine/run/forecast.hpp"

namespace tomodesk {
namespace {

void sumUp(const Call& call, const BatchResult& result, const Progress& progress) {
    const std::string& name = call.arguments.rest[result.index];
    Report report;
    report.set("scan", result.job.scan());
    if (result.outcome) {
        const std::size_t warnings = progress.warnings().size();
        report.setOutcome(result.job, call.fileRun(), *result.outcome, progress);
        call.report.say(fmt::format("{:<8}{} -> {}{}", call.has("dry-run") ? "ready" : "done", name,
                                    result.job.outputs.at(keys::output).string(),
                                    warnings == 0 ? "" : ", with " + counted(warnings, "warning")));
    } else {
        report.set("error", result.error);
        call.report.say(fmt::format("{:<8}{}: {}", "failed", name, result.error));
    }
    call.report.append("scans", report, progress);
}

void batch(const Call& call) {
    const Arguments& arguments = call.arguments;
    if (!isJobFile(arguments.input))
        throw InputError("JOB must be a saved job, whose name ends in .json, not {}", arguments.input);
    const std::vector<std::string>& scans = arguments.rest;
    std::size_t failures = 0, badInputs = 0;
    const auto began = [&](std::size_t k) {
        call.terminal.print(fmt::format("Scan {} of {}: {}", k + 1, scans.size(), scans[k]));
    };
    const auto failed = [&](const std::string& error) { call.terminal.print("error: " + error); };
    const auto ended = [&](const BatchResult& result, const Progress& progress) {
        sumUp(call, result, progress);
        failures += result.outcome ? 0 : 1;
        badInputs += result.badInput ? 1 : 0;
    };
    const std::filesystem::path summary = call.has("summary") ? arguments.flags.at("summary") : "";
    const Batch whole{
        call.job(), arguments.typed, {scans.begin(), scans.end()}, call.fileRun(), call.has(keys::shareWindow.name),
        summary};
    if (const auto range = runBatch(whole, {call.terminal.listener(), began, failed, ended}, call.progress)) {
        call.report.set("output_window", Numbers{range->low, range->high});
        call.report.say(fmt::format("All volumes share {} {},{}.", keys::outputWindow, range->low, range->high));
    }
    if (!summary.empty() && !call.has("dry-run")) call.report.setFile("summary", summary, "the measures of all scans");
    call.report.say(fmt::format("{} of {} scans {}.", scans.size() - failures, scans.size(),
                                call.has("dry-run") ? "are ready" : "are done"));
    const std::string verdict = fmt::format("{} of {} scans failed", failures, scans.size());
    if (failures > badInputs) throw std::runtime_error(verdict);
    if (failures > 0) throw InputError("{}", verdict);
}

}  // namespace

Subcommand batchCommand() {
    return {{.summary = "Applies a saved job to many scans, goes on past a bad one, and sums up.",
             .command = Command::reconstruct,
             .inputName = "JOB",
             .inputHelp = "A saved job. Options given here override it, for all scans.",
             .restName = "SCAN",
             .restHelp = "The scans, which take the place of the job's own.",
             .flags = withMeasuringFlags(
                 {{"output", "PATTERN",
                   "Where to write each volume. {name} stands for the scan's name, and {folder} for that of the "
                   "folder above it. Missing folders are made.",
                   true},
                  {"picture", "PATTERN", "Also writes each volume's three middle slices, to a name that ends in .png."},
                  {"share-window", "",
                   "Gives all integer volumes one output range, which clips none of them. They are written once the "
                   "last scan is done."},
                  {"dry-run", "", "Checks each scan against the job, and reconstructs nothing."},
                  {"resume", "", "Goes on from the checkpoints that outputs have."},
                  overwriteFlag(),
                  {"summary", "FILE.csv", "Measures each volume, and writes one table with a line for each scan."}},
                 true),
             .examples = R"(  tomodesk batch job.json scans/*.h5 --output 'volumes/{name}.mha'
  tomodesk batch job.json samples/*/frames --center auto --output '{folder}.zarr' --picture '{folder}.png'
  tomodesk batch job.json scans/*.h5 --output '{name}.mha' --pores '{name}.csv' --summary all.csv
)"},
            batch,
            "batch"};
}

}  // namespace tomodesk
