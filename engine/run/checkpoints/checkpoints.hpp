#pragma once

#include "engine/job/input/input_stamps.hpp"
#include "engine/run/checkpoints/checkpoint_folder.hpp"
#include "engine/run/drivers/iterative_run.hpp"

namespace tomodesk {

/// The job as `run` does it: a checkpoint from before an option existed goes on with its Option::formerly.
Job jobToRun(Job job, const FileRun& run);

/// Throws OptionError, with the first difference, unless a run may go on from the checkpoint in `folder`.
void checkSameInputs(const Fingerprint& saved, const Fingerprint& now, const std::filesystem::path& folder);

/// Saves a run to a file as it goes, and restores it. Arrays are saved whole, so any number of ranks can go on.
/// All ranks make the same calls, except for `notePlanes`. If saving fails, the run goes on with a warning.
class Checkpoints {
public:
    /// Throws InputError if there is a checkpoint that the run may neither use nor discard. Once one of `files` has
    /// changed, nothing more is saved or put in place: that throws InputError.
    Checkpoints(const OpenedJob& job, const InputStamps& files, const FileRun& run, VolumeOutput output,
                Progress& progress);

    /// The draft holds finished planes already, and so its room on the disk.
    bool resumesDraft() const { return !saved_.empty() && saved_[0].residuals.empty(); }
    void openDraft(const Workspace& workspace);
    const FileRun& run() const { return run_; }
    Array volume() const { return draft_->values(); }

    /// `planes` without those at its start that are finished, which this rank takes for its own.
    Range takeFinished(Range planes);
    /// This rank has now finished all of these.
    void notePlanes(Range planes);

    /// Gives a new run the saved state, if there is one.
    void restore(IterativeRun& run, const Workspace& workspace);
    void noteIteration(const IterativeRun& run, const Workspace& workspace);

    /// Puts the output in place and removes the checkpoint. Returns the window of integers.
    std::optional<ValueWindow> publish();

private:
    void takeRecords();
    const Fingerprint& sampled();
    /// With the stored bytes, which take longer.
    const Fingerprint& inputs();
    Index clipped(Index plane) const;
    bool due() const;
    /// False if it failed.
    bool trySaving(const std::function<void()>& save);

    const OpenedJob& job_;
    const InputStamps& files_;
    const FileRun& run_;
    VolumeOutput output_;
    Progress& progress_;
    std::optional<CheckpointFolder> folder_;
    std::optional<VolumeDraft> draft_;
    std::vector<Saved> saved_;
    std::optional<Fingerprint> sampled_, inputs_;
    /// By plane, of those that `takeFinished` took.
    std::map<Index, Index> clippedEarlier_;
    Index savedIterations_ = 0;
    Stopwatch sinceSaving_;
    double savingSeconds_ = 0;
    bool warned_ = false;
};

}  // namespace tomodesk
