#include "engine/run/batch/batch.hpp"

#include <deque>

#include "engine/io/bytes/output_folder.hpp"
#include "engine/run/batch/batch_outputs.hpp"
#include "engine/run/batch/job_transfer.hpp"
#include "engine/run/opener.hpp"
#include "engine/run/outputs/volume_steps.hpp"
#include "engine/run/volume/analysis_report.hpp"

namespace tomodesk {

const Option keys::shareWindow{.name = "share-window"};

namespace {

const Option summaryOutput{.name = "summary"};

/// One scan's part of a batch.
struct ScanRun {
    ScanRun(const Batch& whole, BatchResult first, const BatchListener& hearer, const Progress& leader)
        : batch(whole), listener(hearer), result(std::move(first)), progress(hearer.progress, &leader) {}

    /// With a file for `floats`, the volume waits there.
    void reconstruct(const JobTransfer& transfer, const std::filesystem::path& floats) {
        attempt([&](const Job& job) {
            progress.beginStage("open");
            if (std::error_code absent;
                job.scan().native().find('*') != std::string::npos && !exists(job.scan(), absent))
                throw InputError("no file matches {}, or it is in quotes, which keep the shell from filling in *",
                                 job.scan().string());
            // Before the search for the axis, so that a repeated batch passes quickly over what it has written.
            checkVolumeOutput(job, Opener().open(job).resolved, batch.run.overwrite, {1, 1, 1}, keys::size);
            transfer.check(job, progress);
            if (floats.empty()) {
                result.outcome = runJob(job, batch.run, progress);
            } else {
                waiting.emplace(job, batch.run, floats, progress);
                progress.beginStage("wait");
            }
        });
    }

    void attempt(const std::function<void(const Job&)>& work) {
        try {
            std::optional<OutputFolders> folders;
            if (!batch.run.dryRun) folders.emplace(result.job);
            work(withExistingFolders(result.job));
        } catch (const Stopped&) {
            throw;
        } catch (const std::exception& error) {
            result.error = error.what();
            result.badInput = dynamic_cast<const InputError*>(&error) != nullptr;
            listener.failed(result.error);
        }
    }

    const Batch& batch;
    const BatchListener& listener;
    BatchResult result;
    Progress progress;
    std::optional<WaitingVolume> waiting;
};

void checkSharing(const Batch& batch) {
    if (batch.job.get(keys::outputType).value_or("float32") == "float32")
        throw OptionError(keys::shareWindow, "only integers have an output range; give {} uint16 or uint8",
                          keys::outputType);
    if (batch.job.has(keys::outputWindow))
        throw OptionError(keys::shareWindow, "all scans share {} {} already; give one of the two", keys::outputWindow,
                          batch.job.text(keys::outputWindow));
    if (batch.run.resume)
        throw OptionError(keys::shareWindow, "it needs all scans in one run, so it can't be used with {}",
                          keys::resume);
}

std::vector<Job> jobsOf(const Batch& batch, const JobTransfer& transfer) {
    std::vector<Job> jobs;
    for (const std::filesystem::path& scan : batch.scans) {
        if (scan.empty() || isJobFile(scan))
            throw InputError("'{}' is no scan; a batch has one job, first, and then each scan's projections",
                             scan.string());
        Job& job = jobs.emplace_back(transfer.jobFor(scan));
        for (auto& [output, file] : job.outputs)
            file = blaming(output, [&] { return outputFor(file.native(), job.scan()); });
    }
    return jobs;
}

/// Beside which the floats of all scans wait.
std::filesystem::path waitingPlace(const Job& job) {
    return job.has(keys::scratch) ? *job.get(keys::scratch) / "floats"
                                  : withExistingFolders(job).outputs.at(keys::output);
}

/// The table of all scans.
class Summary {
public:
    explicit Summary(const Batch& batch) : batch_(batch) { job_.outputs = {{summaryOutput, batch.summary}}; }

    /// A job that writes the table alone.
    const Job& job() const { return job_; }

    void prepare() {
        if (batch_.job.has(keys::viewsPerVolume) && !batch_.job.has(keys::time))
            throw OptionError(summaryOutput, "it has one line for a scan, and a time series has many volumes; give {}",
                              keys::time);
        for (const char* mark : {"{name}", "{folder}"})
            if (batch_.summary.native().find(mark) != std::string::npos)
                throw OptionError(summaryOutput, "it is one table for all scans, so its name can't hold {}", mark);
        if (!batch_.run.dryRun) folders_.emplace(job_);
        checkSmallOutput(summaryOutput, withExistingFolders(job_).outputs.at(summaryOutput), ".csv",
                         batch_.run.overwrite);
    }

    void add(const BatchResult& result) {
        rows_.push_back(
            {batch_.scans[result.index], result.outcome ? result.outcome->measures : std::nullopt, result.error});
    }

    void write() const {
        if (!batch_.run.dryRun) writeSummary(batch_.summary, rows_, batch_.run.overwrite);
    }

private:
    const Batch& batch_;
    Job job_;
    std::optional<OutputFolders> folders_;
    std::vector<SummaryRow> rows_;
};

}  // namespace

std::optional<ValueWindow> runBatch(const Batch& given, const BatchListener& listener, Progress& progress) {
    Batch batch = given;
    std::optional<Summary> summary;
    if (!batch.summary.empty()) {
        batch.run.measure = true;
        summary.emplace(batch);
    }
    if (batch.shareRange) checkSharing(batch);
    const JobTransfer transfer(batch.job, batch.forAll, progress);
    const std::vector<Job> jobs = jobsOf(batch, transfer);
    std::vector<Job> writers = jobs;
    if (summary) writers.push_back(summary->job());
    checkOutputsApart(writers);
    checkInputsSpared(writers, batch.job, batch.run.jobFile, progress);
    if (summary) summary->prepare();
    const auto end = [&](const ScanRun& run) {
        if (summary) summary->add(run.result);
        listener.ended(run.result, run.progress);
    };
    std::optional<HiddenFolder> folder;
    if (batch.shareRange && !batch.run.dryRun) folder.emplace(waitingPlace(jobs.front()));

    progress.beginStage("scans");
    std::deque<ScanRun> runs;
    ValueWindow range{INFINITY, -INFINITY};
    for (std::size_t k = 0; k < jobs.size(); ++k) {
        progress.checkpoint();
        listener.began(k);
        ScanRun& run = runs.emplace_back(batch, BatchResult{k, jobs[k]}, listener, progress);
        run.reconstruct(transfer, folder ? folder->path() / fmt::format("{}{}.mha", draftPrefix, k) : "");
        if (run.waiting)
            range = {std::min(range.low, run.waiting->range().low), std::max(range.high, run.waiting->range().high)};
        if (folder) continue;
        end(run);
        runs.pop_back();
    }
    for (ScanRun& run : runs) {
        if (run.waiting) run.attempt([&](const Job&) { run.result.outcome = run.waiting->write(range, run.progress); });
        end(run);
    }
    if (summary) summary->write();
    return range.low <= range.high ? std::optional(range) : std::nullopt;
}

}  // namespace tomodesk
