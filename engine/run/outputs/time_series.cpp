#include "engine/run/outputs/time_series.hpp"

#include <deque>

#include "engine/estimate/glance.hpp"
#include "engine/io/bytes/output_folder.hpp"
#include "engine/io/bytes/output_place.hpp"
#include "engine/io/formats/images/image_stack.hpp"
#include "engine/io/own_output.hpp"
#include "engine/job/input/input_files.hpp"
#include "engine/job/input/input_stamps.hpp"
#include "engine/job/resolve/resolve_times.hpp"
#include "engine/job/volume_output.hpp"
#include "engine/run/checkpoints/checkpoints.hpp"
#include "engine/run/outputs/volume_steps.hpp"
#include "engine/run/runner.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

bool isTimed(const fs::path& name) {
    return name.native().find(timeMark) != std::string::npos;
}

/// With numbers of one length, which sort in order.
Job jobAt(Job job, Index time, Index times) {
    const std::string number = fmt::format("{:0{}}", time, std::max<std::size_t>(4, std::to_string(times - 1).size()));
    for (auto& [output, file] : job.outputs) {
        std::string name = file;
        for (auto at = name.find(timeMark); at != std::string::npos; at = name.find(timeMark))
            name.replace(at, timeMark.size(), number);
        file = name;
    }
    return job.set(keys::time, 1.0 * time);
}

class SeriesRun {
public:
    SeriesRun(const Job& job, const FileRun& run, Runner& runner, Progress& progress)
        : whole_(job),
          job_(job),
          run_(run),
          runner_(runner),
          progress_(progress),
          inputs_(runner.opener.inputFiles(job)) {
        const ResolvedJob resolved = runner.opener.open(job).resolved;
        resolved.check();
        times_ = resolved.times;
        sharesWindow_ = resolved.get(keys::outputType) != "float32" && !resolved.has(keys::outputWindow);
        for (const VolumeStep& step : volumeSteps()) {
            const auto file = job.outputs.find(step.output);
            if (file == job.outputs.end() || (isTimed(file->second) && isTimed(output()))) continue;
            // The job is the one thing that all times have in common.
            if (step.key != "job")
                throw OptionError(step.output,
                                  "a time series has one for each time, so its name and that of {} must hold {}",
                                  keys::output, timeMark);
            checkSmallOutput(step.output, file->second, step.extension, run.overwrite);
            once_ = &step;
            job_.outputs.erase(step.output);
        }
        if (shapesVolume(job) && !isTimed(output()))
            throw OptionError(
                keys::output,
                "the volumes of a time series are turned, cropped, filtered or calibrated only if the name holds {}",
                timeMark);
        if (!run.ranks->alone() && (sharesWindow_ || !isTimed(output())))
            throw OptionError(keys::output,
                              "ranks write a time series only to a name with {}, and integers only with {}", timeMark,
                              keys::outputWindow);
        if (run.resume && (sharesWindow_ || !isTimed(output())))
            throw OptionError(keys::resume,
                              "a time series has checkpoints only if {} holds {}, and integers only with {}",
                              keys::output, timeMark, keys::outputWindow);
        checkOutputs(resolved);
    }

    Outcome run() {
        findTimesWithViews();
        if (run_.dryRun) return forecast();
        Outcome outcome = !isTimed(output()) ? writeOneFile() : sharesWindow_ ? writeInOneWindow() : writeEach();
        if (once_ != nullptr && run_.ranks->leads()) saveJob(whole_, whole_.outputs.at(once_->output));
        // Each time has its own, in its files.
        outcome.measures.reset();
        for (const Index time : withViews_) outcome.series.push_back(at(time).outputs.at(keys::output));
        return outcome;
    }

private:
    const fs::path& output() const { return job_.outputs.at(keys::output); }
    Job at(Index time) const { return jobAt(job_, time, times_); }

    FileRun runAt(Index time) const {
        FileRun run = run_;
        run.overwrite |= time == unrecorded_;
        run.resume &= time != unrecorded_;
        return run;
    }

    /// As if this were an output, its checkpoint says which times are finished, in place of planes.
    fs::path recordsName() const { return resolvedOutput(at(0).outputs.at(keys::output)) += ".series"; }

    /// The beam may have been off for a while, which must not cost the later times.
    void findTimesWithViews() {
        const fs::path beside = run_.dryRun ? "" : at(0).outputs.at(keys::output);
        const ResolvedJob first = runner_.opener.searched(job_, progress_, beside).resolved;
        const Job whole = wholeSeries(settledJob(job_, first));
        const std::vector<Index> views = runner_.opener.source(whole).resolved.selection.views;
        std::vector<Index> empty;
        for (Index time = 0; time < times_; ++time) {
            const Range window = viewsOfTime(first, time);
            const auto next = std::ranges::lower_bound(views, window.begin);
            (next != views.end() && *next < window.end ? withViews_ : empty).push_back(time);
        }
        if (!empty.empty())
            progress_.warn(fmt::format("All projections of these times are blank or skipped, so they {}: {}.",
                                       isTimed(output()) ? "get no volume" : "hold zeros", indexListText(empty)));
    }

    VolumeOutput oneFile(const ResolvedJob& resolved) const {
        VolumeOutput file = volumeOutput(job_, resolved, output(), run_.overwrite);
        file.times = times_;
        return file;
    }

    /// Of all times, before any is computed.
    void checkOutputs(const ResolvedJob& resolved) {
        std::vector<fs::path> files = inputs_.files();
        files.push_back(run_.jobFile);
        checkOutputsSpare(whole_, files);
        const Grid all = resolved.grid.slab({0, resolved.grid.size.planes * times_});
        if (!isTimed(output())) return blaming(keys::output, [&] { checkVolumeOutput(oneFile(resolved), all.size); });
        const ProtectedFiles spared(files);
        blaming(keys::output, [&] { spared.checkSpared(recordsName()); });
        if (run_.resume)
            for (Saved& record : CheckpointFolder::recordsOf(recordsName())) saved_ = std::move(record);
        std::error_code absent;
        double bytes = 0;
        for (Index time = 0; time < times_; ++time) {
            const Job job = at(time);
            const fs::path& volume = job.outputs.at(keys::output);
            for (const auto& [key, file] : job.outputs) blaming(key, [&] { spared.checkSpared(file); });
            finished_.push_back(saved_ && time < saved_->planes.end && isOwnVolume(volume));
            if (finished_.back()) continue;
            // A kill may have come between a volume and its record.
            if (saved_ && time == saved_->planes.end && !run_.overwrite && isOwnVolume(volume)) unrecorded_ = time;
            checkSteps(job, {1, 1, 1}, runAt(time).overwrite);
            const VolumeOutput file = volumeOutput(job, resolved, volume, runAt(time).overwrite);
            checkVolumeOutput(file, {1, 1, 1});
            if (!fs::exists(volume, absent) && !fs::exists(CheckpointFolder::of(volume), absent))
                bytes += VolumeDraft::bytes(file, resolved.grid.size);
        }
        blaming(keys::size, [&] { checkRoomFor(at(0).outputs.at(keys::output), bytes); });
        run_.ranks->wait();
    }

    Outcome forecast() {
        Outcome outcome{runner_.opener.searched(job_, progress_).resolved,
                        runner_.forecast(at(withViews_.front()), run_)};
        outcome.forecast->check();
        outcome.forecast->seconds *= static_cast<double>(times_);
        outcome.forecast->diskBytes *= times_;
        outcome.forecast->plan.push_back(fmt::format("That is done for each of {}.", counted(times_, "time")));
        return outcome;
    }

    Outcome writeEach() {
        const OpenedJob first = runner_.opener.searched(job_, progress_);
        Ranks& ranks = *run_.ranks;
        Saved record{sampledFingerprint(first, progress_)};
        record.inputs[entryOf(keys::iterations)] = job_.text(keys::iterations);
        if (saved_) checkSameInputs(saved_->inputs, record.inputs, CheckpointFolder::of(recordsName()));
        std::optional<CheckpointFolder> folder;
        if (ranks.leads()) folder.emplace(recordsName(), true);
        if (folder && !saved_) folder->clear();

        Outcome outcome{.resolved = first.resolved, .written = {first.resolved.grid, runner_.backend(job_)->name()}};
        Index resumed = 0;
        for (const Index time : withViews_) {
            if (finished_[time]) {
                resumed += first.resolved.get(keys::iterations).value_or(first.resolved.grid.size.planes);
                continue;
            }
            inputs_.checkUnchanged();
            outcome = runVolume(at(time), runAt(time), runner_, progress_);
            resumed += outcome.written.resumed;
            record.planes.end = std::max(time + 1, saved_ ? saved_->planes.end : 0);
            if (folder) folder->write(record);
        }
        if (folder) folder->clear();
        outcome.written.resumed = resumed;
        return outcome;
    }

    Outcome writeInOneWindow() {
        const HiddenFolder folder(job_.has(keys::scratch) ? *job_.get(keys::scratch) / "floats"
                                                          : at(0).outputs.at(keys::output));
        std::deque<WaitingVolume> waiting;
        ValueWindow range{INFINITY, -INFINITY};
        for (const Index time : withViews_) {
            inputs_.checkUnchanged();
            const fs::path floats = folder.path() / fmt::format("{}{}.mha", draftPrefix, time);
            const ValueWindow own = waiting.emplace_back(at(time), run_, floats, progress_, &runner_).range();
            range = {std::min(range.low, own.low), std::max(range.high, own.high)};
        }
        Outcome outcome;
        for (WaitingVolume& volume : waiting) outcome = volume.write(range, progress_);
        return outcome;
    }

    Outcome writeOneFile() {
        Outcome outcome{runner_.opener.searched(job_, progress_).resolved};
        const Grid& grid = outcome.resolved.grid;
        const Range planes{0, grid.size.planes}, all{0, planes.end * times_};
        VolumeDraft draft = VolumeDraft::create(oneFile(outcome.resolved), grid.slab(all));
        for (Index time = 0; time < times_; ++time) {
            const Array volume = draft.values().planes(planes.shifted(time * planes.end));
            if (!std::ranges::binary_search(withViews_, time)) {
                const auto zeros = [&](Index, Range rows, float* to) {
                    std::fill_n(to, rows.size() * grid.size.columns, 0.f);
                };
                copyValues(arrayOnDemand(grid.size, zeros), volume);
                continue;
            }
            const Reconstruction made = runner_.reconstruct(at(time), progress_, {.volume = volume});
            outcome.written = {grid, made.device, made.residuals};
        }
        double clipped = 0;
        for (Index plane = 0; plane < all.end; ++plane) clipped += static_cast<double>(draft.clipped(plane));
        inputs_.checkUnchanged();
        progress_.beginStage("write");
        draft.publish(progress_);
        outcome.written.window = draft.window();
        if (outcome.written.window) outcome.written.window->clipped = clipped / grid.slab(all).size.count();
        return outcome;
    }

    /// The second has only the outputs that each time gets.
    Job whole_, job_;
    const FileRun& run_;
    Runner& runner_;
    Progress& progress_;
    InputStamps inputs_;
    Index times_ = 1;
    bool sharesWindow_ = false;
    const VolumeStep* once_ = nullptr;
    std::vector<Index> withViews_;
    /// Of the run that this one resumes.
    std::optional<Saved> saved_;
    /// For each time: a run that is resumed finds its volume.
    std::vector<bool> finished_;
    /// The time that such a run makes again, although it finds its volume.
    std::optional<Index> unrecorded_;
};

}  // namespace

bool isSeries(const Job& job) {
    if (job.has(keys::viewsPerVolume)) return true;
    for (const auto& [output, file] : job.outputs)
        if (isTimed(file))
            throw OptionError(output, "{} holds {}, which is for a time series; give {}", file.string(), timeMark,
                              keys::viewsPerVolume);
    return false;
}

Outcome runSeries(const Job& job, const FileRun& run, Runner& runner, Progress& progress) {
    if (!job.has(keys::time)) return SeriesRun(job, run, runner, progress).run();
    const Job one = jobAt(job, static_cast<Index>(job.number(keys::time)), runner.opener.open(job).resolved.times);
    Outcome outcome = runVolume(one, run, runner, progress);
    outcome.series = {one.outputs.at(keys::output)};
    return outcome;
}

}  // namespace tomodesk
