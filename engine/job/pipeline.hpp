#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/align/alignment.hpp"
#include "engine/core/array.hpp"
#include "engine/core/progress.hpp"
#include "engine/core/ranks.hpp"
#include "engine/io/volume_draft.hpp"
#include "engine/job/resolve/resolved_job.hpp"

namespace tomodesk {

class Backend;
struct OpenedJob;

enum class FrameKind { projection, flat, dark };

/// `quick` bins the projections and leaves out views until the work is small.
enum class Detail { full, quick };

struct Forecast {
    std::string device;  ///< as Backend::name
    /// Of the work that is still to do. Rough, until this pipeline has timed something like it.
    double seconds = 0;
    /// At the peak, and what there is for it.
    Index memoryBytes = 0, availableMemoryBytes = 0;
    /// Of the volume as a file.
    Index diskBytes = 0;
    /// On each GPU at the peak, and in scratch files.
    Index gpuMemoryBytes = 0, scratchBytes = 0;
    /// Sentences on where the arrays live and how the work is cut.
    std::vector<std::string> plan;
    /// Why the run would not start, such as too little disk.
    std::optional<OptionError> refusal;

    void check() const {
        if (refusal) throw OptionError(refusal->option(), "{}", refusal->reason());
    }
};

/// A volume, finished or not.
struct Reconstruction {
    Array volume;
    Grid grid;
    std::string device;
    /// The planes that hold values. Only FBP leaves others, which are undefined while it runs and zero once it stops.
    Range planes;
    /// One for each iteration so far, those of earlier runs that this one went on from included.
    std::vector<double> residuals;
    /// False while it runs and after a stop.
    bool complete = false;
};

struct Health {
    std::vector<Finding> findings;
    /// Sentences on what could not be checked.
    std::vector<std::string> gaps;
    bool framesChecked = false;
};

struct Calibration {
    /// With all that was found on the way.
    ResolvedJob job;
    /// Of the whole frames. It has a centre.
    Alignment alignment;
};

struct RunSettings {
    /// Takes the volume. It has the grid's shape and may live anywhere. Default: a new array in host memory,
    /// or in a scratch file if it doesn't fit there.
    Array volume;
    /// Told, perhaps on another thread, of planes that FBP has finished, which never change afterwards; or of a copy
    /// of the volume between iterations, as often as takes little of the time. The listener may keep either.
    std::function<void(const Reconstruction&)> partial;
};

/// A run whose volume goes to a file.
struct FileRun {
    std::filesystem::path output;
    /// Also allows it to discard a checkpoint.
    bool overwrite = false;
    /// Goes on from the output's checkpoint, if there is one.
    bool resume = false;
    /// Default: 30, or ten times as long as saving takes.
    std::optional<double> checkpointSeconds;
    /// All of them make the same call.
    std::shared_ptr<Ranks> ranks = std::make_shared<Ranks>();
};

struct WrittenVolume {
    Grid grid;
    std::string device;
    std::vector<double> residuals;
    /// For integers; only the leading rank learns one that is found.
    std::optional<ValueWindow> window;
    /// The planes or iterations that a checkpoint gave.
    Index resumed = 0;
};

/// Runs jobs. It keeps each stage's result while its inputs stand, so that a call recomputes only what an edit touched.
/// One thread at a time may use it. Arrays that it returns never change afterwards, and are in host memory, except
/// for a volume that doesn't fit there.
/// Calls throw InputError (OptionError where one option is to blame) and Stopped, and what was kept stays valid.
class Pipeline {
public:
    enum class Use {
        interactive,  ///< keeps corrected and filtered projections and the solver's state, as memory allows
        once          ///< keeps only the opened scan and the device, and takes the least memory
    };

    enum class Search {
        wanted,  ///< finds what jobs leave open
        done     ///< its jobs are settled: they hold all that another pipeline has found
    };

    explicit Pipeline(Use use = Use::interactive, Search search = Search::wanted);
    ~Pipeline();

    /// Makes `frames` (view, row, column), which may live anywhere, the scan of jobs that name none.
    /// They are not changed, and not copied if they need no correction.
    void provideScan(Array frames);
    /// Drops all that was kept, so that files are read again.
    void forget();

    /// The back end of the job's device. Arrays that it allocates are worked on where they are.
    std::shared_ptr<Backend> backend(const Job& job);

    /// Every file that the job's run reads.
    std::vector<std::filesystem::path> inputFiles(const Job& job);
    /// The scan as this pipeline reads it, so unpacked if a call has done that. Nothing is sought or guessed.
    OpenedJob source(const Job& job);
    /// Opens the scan but reads no frames. Throws only if the scan can't be opened; see ResolvedJob::errors.
    ResolvedJob resolve(const Job& job);
    /// The same, after the search for all that the job leaves to be found.
    ResolvedJob resolve(const Job& job, Progress& progress);

    /// A whole, rotated, unbinned frame; `index` counts all views, flats or darks. Needs no valid geometry.
    /// `corrected` gives a projection's line integrals.
    Array frame(const Job& job, FrameKind kind, Index index, bool corrected, Progress& progress);
    /// One row of every whole, rotated, unbinned projection, as an image of (columns, views).
    Array sinogram(const Job& job, Index row, bool corrected, Progress& progress);

    /// An FBP slice for each grid, whichever the job's algorithm. In full detail it equals the FBP volume there.
    /// The grids share one filtering, of the rows that they need.
    std::vector<Array> preview(const Job& job, std::span<const Grid> slices, Detail detail, Progress& progress);
    /// About how long that would take now in full detail; show a quick preview first if it is long.
    double previewSeconds(const Job& job, std::span<const Grid> slices);

    /// The findings of the search, and advice that a run doesn't give.
    Health health(const Job& job, Progress& progress);
    /// Searches for the centre and the tilt, whatever the job says of them. Throws OptionError if the data can't decide
    /// the centre, or contradict what it would rest on.
    Calibration calibrate(const Job& job, Progress& progress);

    Forecast forecast(const Job& job);
    Forecast forecast(const Job& job, const FileRun& run);
    /// A stop ends an interactive run with what has been computed, and throws only if that is nothing. The pipeline
    /// goes on from there when it is next given the same job, or one with only more `iterations`.
    Reconstruction reconstruct(const Job& job, Progress& progress, const RunSettings& settings = {});
    /// Reads, computes and writes side by side, and keeps checkpoints.
    WrittenVolume reconstruct(const Job& job, const FileRun& run, Progress& progress);

    struct Reprojection {
        Array measured, computed;
    };
    /// A corrected projection beside the volume's. `view` counts the views of ResolvedJob::geometry, whose size both
    /// have.
    Reprojection reproject(const Job& job, const Array& volume, const Grid& grid, Index view, Progress& progress);

private:
    struct Stages;
    std::unique_ptr<Stages> stages_;
};

}  // namespace tomodesk
