#include <array>

#include "engine/cli/batch_outputs.hpp"
#include "engine/cli/commands.hpp"
#include "engine/cli/terminal.hpp"
#include "engine/job/job_transfer.hpp"
#include "engine/job/pipeline.hpp"

namespace tomodesk {
namespace {

constexpr std::array outputFlags{"output", "picture"};

/// What `tomodesk reconstruct` would be given for each scan.
std::vector<Arguments> planRuns(const Arguments& batch, const JobTransfer& transfer) {
    std::vector<Arguments> runs;
    for (const std::string& scan : batch.rest) {
        if (scan.empty() || isJobFile(scan)) throw InputError("'{}' is no scan; a batch has one job, first", scan);
        Arguments run{.job = transfer.jobFor(scan), .input = batch.input, .flags = batch.flags};
        for (const char* flag : outputFlags)
            if (run.flags.contains(flag)) run.flags[flag] = outputFor(flag, run.flags[flag], run.job.scan());
        runs.push_back(std::move(run));
    }
    checkOutputsApart(runs, outputFlags);
    return runs;
}

void reconstructOne(const Call& call, const JobTransfer& transfer) {
    call.progress.beginStage("open");
    // Before the search for the axis, so that a repeated batch passes quickly over what it has written.
    call.checkVolumeOutput(Pipeline(Pipeline::Use::once).resolve(call.job()), {1, 1, 1}, "size");
    transfer.check(call.job(), call.progress);
    reconstructCommand().run(call);
}

void batch(const Call& call) {
    const Arguments& arguments = call.arguments;
    if (!isJobFile(arguments.input))
        throw InputError("JOB must be a saved job, whose name ends in .json, not {}", arguments.input);
    const JobTransfer transfer(call.job(), arguments.typed, call.progress);
    const std::vector<Arguments> runs = planRuns(arguments, transfer);

    call.progress.beginStage("scans");
    std::size_t failures = 0, faultsOfInput = 0;
    for (std::size_t k = 0; k < runs.size(); ++k) {
        call.progress.checkpoint();
        const std::string& scan = arguments.rest[k];
        Terminal& terminal = call.terminal;
        terminal.print(fmt::format("Scan {} of {}: {}", k + 1, runs.size(), scan));
        Progress progress(terminal.listener(), &call.progress);
        Report report;
        report.set("scan", runs[k].job.scan());
        try {
            reconstructOne({runs[k], progress, report, terminal, call.ranks}, transfer);
            const std::size_t warnings = progress.warnings().size();
            call.report.say(fmt::format(
                "{:<8}{} -> {}{}", call.has("dry-run") ? "ready" : "done", scan, runs[k].flags.at("output"),
                warnings == 0 ? "" : fmt::format(", with {} warning{}", warnings, warnings == 1 ? "" : "s")));
        } catch (const Stopped&) {
            throw;
        } catch (const std::exception& error) {
            ++failures, faultsOfInput += dynamic_cast<const InputError*>(&error) != nullptr ? 1 : 0;
            terminal.print(fmt::format("error: {}", error.what()));
            report.set("error", std::string(error.what()));
            call.report.say(fmt::format("{:<8}{}: {}", "failed", scan, error.what()));
        }
        call.report.append("scans", report, progress);
    }
    call.report.say(fmt::format("{} of {} scans {}.", runs.size() - failures, runs.size(),
                                call.has("dry-run") ? "are ready" : "were reconstructed"));
    const std::string verdict = fmt::format("{} of {} scans failed", failures, runs.size());
    if (failures > faultsOfInput) throw std::runtime_error(verdict);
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
             .flags = {{"output", "PATTERN",
                        "Where to write each volume. {name} stands for the scan's name, and {folder} for that of the "
                        "folder above it.",
                        true},
                       {"picture", "PATTERN",
                        "Also writes each volume's three middle slices, to a name that ends in .png."},
                       {"dry-run", "", "Checks each scan against the job, and reconstructs nothing."},
                       {"resume", "", "Goes on from the checkpoints that outputs have."},
                       overwriteFlag()},
             .examples = R"(  tomodesk batch job.json scans/*.h5 --output 'volumes/{name}.mha'
  tomodesk batch job.json samples/*/frames --center auto --output '{folder}.zarr' --picture '{folder}.png'
)"},
            batch,
            "batch"};
}

}  // namespace tomodesk
