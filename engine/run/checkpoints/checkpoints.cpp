#include "engine/run/checkpoints/checkpoints.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "engine/core/file_storage.hpp"
#include "engine/job/options/typed_numbers.hpp"
#include "engine/run/forecast.hpp"

namespace tomodesk {
namespace {

/// Calls move(the solver's array, the same part of the whole in its file).
void forEachArray(const SolverState& state, const Share& share, const CheckpointFolder& folder, Index iterations,
                  bool toWrite, const std::function<void(const Array&, const Array&)>& move) {
    for (const auto& [name, array] : state.volumes)
        move(array, openFloats(folder.arrayFile(iterations, name), share.wholeVolume, toWrite).planes(share.planes));
    for (const auto& [name, array] : state.stacks)
        move(array, openFloats(folder.arrayFile(iterations, name), share.wholeStack, toWrite).rows(share.rows));
}

/// An earlier release's fingerprint lacks what came later. Each such option counts as having the value that it now has,
/// if that does what runs did before it existed. Its entry for shifts ends in a space.
Fingerprint migrated(Fingerprint saved, const Fingerprint& now, const ResolvedJob& job) {
    if (const auto shifts = saved.find("shifts"); shifts != saved.end())
        shifts->second = std::string(trimmed(shifts->second));
    saved.emplace(storedBytesKey, now.at(storedBytesKey));
    for (const auto& [option, setting] : job.settings) {
        const bool asBefore = option->formerly
                                  ? setting.value == option->formerly
                                  : setting.origin == Origin::fallback || setting.value == option->fallback;
        if (const auto entry = now.find(entryOf(option)); asBefore && entry != now.end()) saved.insert(*entry);
    }
    return saved;
}

bool predates(const std::vector<Saved>& records, const Option& option) {
    return option.formerly &&
           std::ranges::any_of(records, [&](const Saved& record) { return !record.inputs.contains(entryOf(option)); });
}

}  // namespace

void checkSameInputs(const Fingerprint& saved, const Fingerprint& now, const std::filesystem::path& folder) {
    const auto textIn = [](const Fingerprint& print, const std::string& name) {
        return print.contains(name) ? print.at(name) : "none";
    };
    Fingerprint both = saved;
    both.insert(now.begin(), now.end());
    std::vector<std::pair<std::string, std::string>> inOrder(both.begin(), both.end());
    // Other frames also change the options that are found from them.
    std::ranges::stable_partition(inOrder, [](const auto& entry) { return entry.first == "frames"; });
    for (const auto& [name, text] : inOrder) {
        if (textIn(saved, name) != textIn(now, name))
            throw OptionError(
                keys::resume,
                "the checkpoint in {} is from other inputs: it has {} {}, and this job {}. {} without {} starts afresh",
                folder.string(), name, textIn(saved, name), textIn(now, name), keys::overwrite, keys::resume);
    }
}

Job jobToRun(Job job, const FileRun& run) {
    const auto records = run.resume ? CheckpointFolder::recordsOf(job.outputs.at(keys::output)) : std::vector<Saved>();
    for (const Option& each : optionTable())
        if (predates(records, each) && !job.has(each) &&
            withoutUnavailable(Job(job).set(each, *each.formerly)).has(each))
            job.set(each, *each.formerly);
    return job;
}

Checkpoints::Checkpoints(const OpenedJob& job, const InputStamps& files, const FileRun& run, VolumeOutput output,
                         Progress& progress)
    : job_(job), files_(files), run_(run), output_(std::move(output)), progress_(progress) {
    Ranks& ranks = *run.ranks;
    if (!ranks.alone()) {
        const auto all =
            ranks.gatherText(fmt::format("{} {} {} {}", CheckpointFolder::of(output_.path).string(), run.resume,
                                         job.resolved.get(keys::iterations).value_or(0), sampled()));
        if (std::ranges::count(all, all.front()) != std::ssize(all))
            throw InputError("the {} ranks have different scans, options or outputs, but ranks share one job",
                             all.size());
    }
    if (ranks.leads()) {
        folder_.emplace(output_.path, true);
        if (!run.resume && !run.overwrite && folder_->hasRecords())
            throw InputError("{} holds an unfinished run; {} goes on with it, and {} starts afresh",
                             folder_->path().string(), keys::resume, keys::overwrite);
        if (!run.resume || !folder_->hasRecords()) folder_->clear();
    }
    ranks.wait();
    if (!ranks.leads()) folder_.emplace(output_.path, false);
    takeRecords();
    ranks.wait();
    if (ranks.leads() && !resumesDraft()) folder_->removeDraft();
    ranks.wait();
}

void Checkpoints::takeRecords() {
    saved_ = CheckpointFolder::recordsOf(output_.path);
    for (const Saved& record : saved_) {
        checkSameInputs(migrated(record.inputs, inputs(), job_.resolved), inputs(), folder_->path());
        savedIterations_ = std::ssize(record.residuals);
        if (savedIterations_ > job_.resolved.get(keys::iterations).value_or(0))
            throw OptionError(keys::iterations, "the checkpoint in {} has had {} already", folder_->path().string(),
                              savedIterations_);
    }
}

const Fingerprint& Checkpoints::sampled() {
    Progress own({}, &progress_);
    if (!sampled_) sampled_ = sampledFingerprint(job_, own);
    return *sampled_;
}

const Fingerprint& Checkpoints::inputs() {
    if (inputs_) return *inputs_;
    Progress own({}, &progress_);
    Fingerprint print = sampled();
    print[storedBytesKey] = storedBytesText(job_, files_.files(), own);
    // So that the command that went on from such a checkpoint can go on from the next one too.
    for (const auto& [option, setting] : job_.resolved.settings)
        if (predates(saved_, option) && setting.value == option->formerly) print.erase(entryOf(option));
    return inputs_.emplace(std::move(print));
}

void Checkpoints::openDraft(const Workspace& workspace) {
    const Grid& grid = job_.resolved.grid;
    run_.ranks->wait();
    if (run_.ranks->leads() && !resumesDraft()) draft_ = VolumeDraft::create(output_, grid, folder_->path());
    if (draft_ && floatsWaitInMemory(job_.resolved, workspace, output_, *run_.ranks))
        draft_->waitIn(workspace.offCard().allocate(grid.size));
    run_.ranks->wait();
    try {
        if (!draft_) draft_ = VolumeDraft::reopen(output_, grid, folder_->path());
    } catch (const InputError& error) {
        throw InputError("{}{}", error.what(),
                         resumesDraft() ? fmt::format("; {} without {} starts afresh", keys::overwrite, keys::resume)
                                        : "; ranks must share the output's file system");
    }
}

bool Checkpoints::due() const {
    constexpr double usualSeconds = 30, workPerSaving = 10;
    return sinceSaving_.seconds() >=
           run_.checkpointSeconds.value_or(std::max(usualSeconds, workPerSaving * savingSeconds_));
}

bool Checkpoints::trySaving(const std::function<void()>& save) {
    try {
        save();
        return true;
    } catch (const InputError& error) {
        if (!std::exchange(warned_, true))
            progress_.warn(fmt::format("A checkpoint could not be written, and the run goes on: {}", error.what()));
        return false;
    }
}

Range Checkpoints::takeFinished(Range planes) {
    for (const Saved& record : saved_) {
        if (record.planes.begin > planes.begin) continue;
        for (; planes.begin < std::min(record.planes.end, planes.end); ++planes.begin)
            if (const Index k = planes.begin - record.planes.begin; k < std::ssize(record.clipped))
                clippedEarlier_[planes.begin] = record.clipped[k];
    }
    return planes;
}

Index Checkpoints::clipped(Index plane) const {
    const auto earlier = clippedEarlier_.find(plane);
    return earlier != clippedEarlier_.end() ? earlier->second : draft_->clipped(plane);
}

void Checkpoints::notePlanes(Range planes) {
    if (!due() || progress_.stopRequested()) return;
    // A write that failed may be reported only here, so this failure is the run's.
    draft_->flush(planes.end);
    Saved record{inputs(), planes};
    for (Index plane = planes.begin; output_.window && plane < planes.end; ++plane)
        record.clipped.push_back(clipped(plane));
    files_.checkUnchanged();
    trySaving([&] { folder_->write(record); });
    sinceSaving_ = {};
}

void Checkpoints::restore(IterativeRun& run, const Workspace& workspace) {
    // A guess, until saving has been timed.
    constexpr double bytesPerSecond = 5e8;
    SolverState state = run.solver().state();
    savingSeconds_ = (1.0 * state.volumes.size() * run.share().wholeVolume.bytes() +
                      1.0 * state.stacks.size() * run.share().wholeStack.bytes()) /
                     bytesPerSecond;
    if (saved_.empty()) return;
    progress_.beginStage("resume");
    if (state.volumeSuffices && saved_[0].numbers.empty()) state = {{{"volume", run.solver().volume()}}};
    forEachArray(state, run.share(), *folder_, savedIterations_, false,
                 [&](const Array& own, const Array& file) { workspace.copy(file, own, progress_); });
    for (const auto& [name, number] : state.numbers) {
        if (!saved_[0].numbers.contains(name))
            throw InputError("the checkpoint in {} lacks the number '{}'", folder_->path().string(), name);
        *number = saved_[0].numbers.at(name);
    }
    run.resumeAfter(saved_[0].residuals, progress_);
}

void Checkpoints::noteIteration(const IterativeRun& run, const Workspace& workspace) {
    Ranks& ranks = *run_.ranks;
    if (!ranks.any(due())) return;
    const Stopwatch saving;
    Progress own({}, &progress_);
    const bool failed = ranks.any(!trySaving([&] {
        forEachArray(run.solver().state(), run.share(), *folder_, run.iterationsDone(), true,
                     [&](const Array& array, const Array& file) {
                         workspace.copy(array, file, own);
                         dynamic_cast<FileStorage&>(file.storage()).flush();
                     });
    }));
    if (ranks.leads()) {
        Saved record{inputs(), {}, run.residuals()};
        for (const auto& [name, number] : run.solver().state().numbers) record.numbers[name] = *number;
        files_.checkUnchanged();
        if (!failed && trySaving([&] { folder_->write(record); })) savedIterations_ = run.iterationsDone();
        folder_->removeArraysBut(savedIterations_);
    }
    ranks.wait();
    savingSeconds_ = saving.seconds();
    sinceSaving_ = {};
}

std::optional<ValueWindow> Checkpoints::publish() {
    Ranks& ranks = *run_.ranks;
    progress_.beginStage("write");
    const Shape size = job_.resolved.grid.size;
    if (!ranks.leads()) draft_->flush(size.planes);
    Index ownClipped = 0;
    for (Index plane = 0; plane < size.planes; ++plane) ownClipped += clipped(plane);
    files_.checkUnchanged();
    const double allClipped = ranks.sum(static_cast<double>(ownClipped));
    if (ranks.leads()) {
        draft_->publish(progress_);
        folder_->clear();
    }
    ranks.wait();
    std::optional<ValueWindow> window = draft_->window();
    if (window) window->clipped = allClipped / size.count();
    return window;
}

}  // namespace tomodesk
