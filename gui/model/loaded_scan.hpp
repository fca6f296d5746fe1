#pragma once

#include <QLineF>
#include <QList>
#include <QRectF>
#include <optional>

#include "engine/job/input/input_stamps.hpp"
#include "engine/run/preview/previewer.hpp"
#include "gui/model/display/image.hpp"

namespace tomodesk::gui {

/// A job, with what opening its scan has shown.
struct LoadedScan {
    Job job;
    ResolvedJob resolved;
    /// Counts up with each scan that is opened, so that files are read again then.
    int opening = 0;
    /// `job` with numbers for what it leaves to be found, so that no other worker searches again. It is what
    /// `resolved` stands for, and has no options of the output.
    Job settled;
    /// All that the job reads, as it was when this opening first met it.
    std::shared_ptr<const InputStamps> inputs;

    /// `settled` takes what `resolved` has found.
    static std::shared_ptr<const LoadedScan> of(const Job& job, ResolvedJob resolved, int opening,
                                                std::shared_ptr<const InputStamps> inputs);

    bool runnable() const { return resolved.errors.empty(); }
    /// Whether it has a center and a tilt, which vectors and a matrix replace, and of which joined scans have several.
    bool alignable() const {
        return resolved.parts.empty() && resolved.get(keys::center) && resolved.get(keys::tilt) &&
               resolved.get(keys::centerRow);
    }
    Index frameCount(FrameKind kind) const;
    /// The axis of rotation in the columns and rows of a whole frame, from top to bottom.
    std::optional<QLineF> axisOnDetector(Index view) const;
    /// The edges of the grid's box, there too.
    QList<QLineF> gridOnDetector(Index view) const;
    /// The first view that is used, and the one that is most nearly opposite.
    std::optional<std::pair<Index, Index>> oppositeViews() const;

    /// The job with its grid cut to `region` of a slice along the grid's axes, in whole voxels.
    Job withRegion(const Image& slice, const QRectF& region) const;
    /// The job with its frames cropped to `region`, which is in columns and rows.
    Job withCrop(const QRectF& region) const;
};

/// Without the options of these steps.
Job without(Job job, std::initializer_list<Step> steps);
/// The job's own values, with no scan to fill in the others.
ResolvedJob asTyped(const Job& job);
/// Whether the jobs give the same volume, however it is then written.
bool sameVolume(const Job& first, const Job& second);

/// The twelve edges of a box, as indices into Grid::corners.
QList<std::pair<int, int>> boxEdges();

/// A worker's Opener, Previewer or Runner, which forgets what it has read when another scan is opened. One worker
/// searches, and the others take its settled jobs.
template <class Engine>
struct PerOpening {
    Engine& of(int opening) {
        if (std::exchange(latest, opening) != opening) engine.forget();
        return engine;
    }

    Engine engine;
    int latest = 0;
};

/// The name by which the user knows a job's scan.
QString scanName(const Job& job);
/// The command that makes its volume, or all those of its time series.
QString commandText(const Job& job);

}  // namespace tomodesk::gui
