#include <algorithm>
#include <deque>

#include "engine/cli/batch_outputs.hpp"
#include "engine/cli/reconstruct_command.hpp"
#include "engine/cli/terminal.hpp"
#include "engine/io/bytes/output_folder.hpp"
#include "engine/job/run/job_transfer.hpp"

namespace tomodesk {
namespace {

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
    checkOutputsApart(runs);
    return runs;
}

/// One scan's part of a batch.
class ScanRun {
public:
    ScanRun(const Call& batch, Arguments arguments, std::string name)
        : batch_(batch),
          arguments_(std::move(arguments)),
          name_(std::move(name)),
          progress_(batch.terminal.listener(), &batch.progress) {
        report_.set("scan", arguments_.job.scan());
    }

    /// With a file for `floats`, the volume waits there for `write`.
    void reconstruct(const JobTransfer& transfer, const std::filesystem::path& floats) {
        attempt([&](const Call& call) {
            call.progress.beginStage("open");
            // Before the search for the axis, so that a repeated batch passes quickly over what it has written.
            call.checkVolumeOutput(Pipeline(Pipeline::Use::once).resolve(call.job()), {1, 1, 1}, "size");
            transfer.check(call.job(), call.progress);
            if (floats.empty()) return reconstructCommand().run(call);
            waiting_.emplace(call, floats);
            call.progress.beginStage("wait");
        });
    }

    const std::optional<WaitingVolume>& waiting() const { return waiting_; }
    void write(ValueWindow window) {
        attempt([&](const Call& call) { waiting_->write(call, window); });
    }

    bool failed() const { return error_.has_value(); }
    bool failedOfInput() const { return failedOfInput_; }

    void sumUp() const {
        const std::size_t warnings = progress_.warnings().size();
        batch_.report.append("scans", report_, progress_);
        if (error_) return batch_.report.say(fmt::format("{:<8}{}: {}", "failed", name_, *error_));
        batch_.report.say(fmt::format(
            "{:<8}{} -> {}{}", batch_.has("dry-run") ? "ready" : "done", name_, arguments_.flags.at("output"),
            warnings == 0 ? "" : fmt::format(", with {} warning{}", warnings, warnings == 1 ? "" : "s")));
    }

private:
    void attempt(const std::function<void(const Call&)>& work) {
        try {
            std::optional<OutputFolders> folders;
            if (!batch_.has("dry-run")) folders.emplace(arguments_);
            work({withExistingFolders(arguments_), progress_, report_, batch_.terminal, batch_.ranks});
        } catch (const Stopped&) {
            throw;
        } catch (const std::exception& error) {
            error_ = error.what();
            failedOfInput_ = dynamic_cast<const InputError*>(&error) != nullptr;
            batch_.terminal.print(fmt::format("error: {}", *error_));
            report_.set("error", *error_);
        }
    }

    const Call& batch_;
    Arguments arguments_;
    std::string name_;
    Progress progress_;
    Report report_;
    std::optional<WaitingVolume> waiting_;
    std::optional<std::string> error_;
    bool failedOfInput_ = false;
};

void checkSharing(const Call& call) {
    if (!call.job().has("output-type") || call.job().text("output-type") == "float32")
        throw InputError("--share-window: only integers have a window; give --output-type uint16 or uint8");
    if (call.job().has("output-window"))
        throw InputError("--share-window: all scans share --output-window {} already; give one of the two",
                         call.job().text("output-window"));
    if (call.has("resume"))
        throw InputError("--share-window: it needs all scans in one run, so it can't be used with --resume");
}

/// Beside which the floats of all scans wait.
std::filesystem::path waitingPlace(const Arguments& run) {
    const auto* scratch = std::get_if<std::filesystem::path>(run.job.find("scratch"));
    return scratch != nullptr ? *scratch / "floats"
                              : std::filesystem::path(withExistingFolders(run).flags.at("output"));
}

void writeWithOneWindow(const Call& call, std::deque<ScanRun>& runs) {
    ValueWindow window{INFINITY, -INFINITY};
    for (const ScanRun& run : runs)
        if (run.waiting())
            window = {std::min(window.low, run.waiting()->range().low),
                      std::max(window.high, run.waiting()->range().high)};
    if (window.low > window.high) return;
    for (ScanRun& run : runs)
        if (run.waiting()) run.write(window);
    call.report.set("output_window", Numbers{window.low, window.high});
    call.report.say(fmt::format("All volumes share --output-window {},{}.", window.low, window.high));
}

void batch(const Call& call) {
    const Arguments& arguments = call.arguments;
    if (!isJobFile(arguments.input))
        throw InputError("JOB must be a saved job, whose name ends in .json, not {}", arguments.input);
    if (call.has("share-window")) checkSharing(call);
    const JobTransfer transfer(call.job(), arguments.typed, call.progress);
    const std::vector<Arguments> plans = planRuns(arguments, transfer);
    checkInputsSpared(plans, arguments, call.progress);
    std::optional<HiddenFolder> waiting;
    if (call.has("share-window") && !call.has("dry-run")) waiting.emplace(waitingPlace(plans.front()));

    call.progress.beginStage("scans");
    std::deque<ScanRun> runs;
    for (std::size_t k = 0; k < plans.size(); ++k) {
        call.progress.checkpoint();
        call.terminal.print(fmt::format("Scan {} of {}: {}", k + 1, plans.size(), arguments.rest[k]));
        ScanRun& run = runs.emplace_back(call, plans[k], arguments.rest[k]);
        run.reconstruct(transfer, waiting ? waiting->path() / fmt::format("{}{}.mha", draftPrefix, k) : "");
        if (!waiting) run.sumUp();
    }
    if (waiting) {
        writeWithOneWindow(call, runs);
        std::ranges::for_each(runs, &ScanRun::sumUp);
    }
    const auto failures = std::ranges::count_if(runs, &ScanRun::failed);
    call.report.say(fmt::format("{} of {} scans {}.", std::ssize(runs) - failures, runs.size(),
                                call.has("dry-run") ? "are ready" : "were reconstructed"));
    const std::string verdict = fmt::format("{} of {} scans failed", failures, runs.size());
    if (failures > std::ranges::count_if(runs, &ScanRun::failedOfInput)) throw std::runtime_error(verdict);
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
                        "folder above it. Missing folders are made.",
                        true},
                       {"picture", "PATTERN",
                        "Also writes each volume's three middle slices, to a name that ends in .png."},
                       {"share-window", "",
                        "Gives all integer volumes one window, which clips none of them. They are written once the "
                        "last scan is done."},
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
