#pragma once

#include "engine/align/alignment.hpp"
#include "engine/estimate/health.hpp"
#include "engine/estimate/series_estimates.hpp"
#include "engine/run/joiner.hpp"

namespace tomodesk {

struct Calibration {
    /// With all that was found on the way.
    ResolvedJob job;
    /// Of the whole frames. It has a center.
    Alignment alignment;
};

/// A calibration of this job finds more than opposite projections show.
bool fitsWholeGeometry(const Job& given, const ResolvedJob& job);

/// What decides the filtered projections.
struct FbpInput {
    ScanSource source;
    Geometry geometry;
    FilterSettings filter;
    const Analytic* method = nullptr;

    static FbpInput of(const OpenedJob& job);
};

/// Keeps the latest plan. It needs no back end.
class Planner {
public:
    const FbpPlan& plan(const FbpInput& input, Progress& progress);

private:
    StageCache<std::tuple<Geometry, FilterSettings, const Analytic*>, FbpPlan> plan_;
};

enum class Search {
    wanted,  ///< finds what jobs leave open
    done     ///< its jobs are settled: they hold all that another opener has found
};

/// Opens jobs, checks them and finds what they leave open. It keeps each result while its inputs stand, so that a call
/// recomputes only what an edit touched. One thread at a time may use it.
/// Calls throw InputError (OptionError where one option is to blame) and Stopped, and what was kept stays valid.
class Opener {
public:
    explicit Opener(Search search = Search::wanted) : searches_(search == Search::wanted) {}

    /// Drops all that was kept, so that files are read again.
    void forget();
    /// Every file that the job's run reads.
    std::vector<std::filesystem::path> inputFiles(const Job& job);
    /// See ScanOpener::decodeOnce. Call it before a search whose job will also be shown or run.
    void decodeOnce(const Job& job, const std::filesystem::path& output = {});

    /// The scan as it is read here, so unpacked if a call has done that. Nothing is sought or guessed.
    OpenedJob source(const Job& job);
    /// With what has been found so far, and the errors that are quick to check. Reads no frames, and throws only if the
    /// scan can't be opened.
    OpenedJob open(const Job& job);
    /// Throws the job's first error, and passes its warnings on.
    OpenedJob validated(const Job& job, Progress& progress);
    /// The same, after the search for all that the job leaves to be found. Scratch files go beside any `output`.
    OpenedJob searched(const Job& job, Progress& progress, const std::filesystem::path& output = {});

    /// The findings of the search, and advice that a run doesn't give.
    Health health(const Job& job, Progress& progress);
    /// Searches for the center and the tilt, whatever the job says of them. Throws OptionError if the data can't decide
    /// the center, or contradict what it would rest on.
    Calibration calibrate(const Job& job, Progress& progress);

    Planner planner;

private:
    OpenedJob known(const Job& job);
    /// What is `known` after the search.
    OpenedJob search(const Job& job, const std::filesystem::path& output, Progress& progress);
    /// With the errors of its files and of its plan.
    OpenedJob checked(OpenedJob opened);

    bool searches_;
    ScanOpener scans_;
    SeriesEstimates estimates_;
    /// It takes the place of those two for a job of several scans.
    Joiner joiner_;
};

}  // namespace tomodesk
