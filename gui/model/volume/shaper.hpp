#pragma once

#include <QTimer>

#include "gui/model/gallery.hpp"
#include "gui/model/job_document.hpp"

namespace tomodesk::gui {

class Workbench;

/// Takes the job's steps that shape a volume. The result is a volume of its own, listed under the one that it came
/// from. No call waits for a worker.
class Shaper {
public:
    explicit Shaper(Workbench& workbench);

    /// Whether the volume that is shown was shaped as the job says.
    bool upToDate() const;
    /// Why the last attempt failed; may be empty.
    const QString& problem() const { return problem_; }
    /// Where the voxels of the volume that is shown will lie, while a turn of it is on its way.
    std::optional<Grid> trialGrid() const;

    /// Shapes this volume, or the one that it was shaped from.
    void apply(int id);
    /// The volume that is shown follows, once the edits pause.
    void jobEdited();

    /// Each edits the job. This one adds a turn about x, y or z to the turn `from`.
    void turn(Vec3 from, int axis, double degrees, JobDocument::Gesture gesture);
    void cropTo(const Image& slice, const QRectF& region);
    /// Makes the probe's line this long.
    void scaleTo(double length);
    /// Takes the ball in the probe's box for the first or the second reference. The second needs the first.
    void takeReference(bool second);
    bool hasFirstReference() const { return first_.has_value(); }

    bool busy() const { return delay_.isActive() || lane_.busy(); }
    Lane& lane() { return lane_; }

private:
    void adopt(const Result& shaped);

    Workbench& workbench_;
    Job seen_;
    std::optional<std::pair<Vec3, double>> first_;
    QString problem_;
    QTimer delay_;
    Lane lane_;
};

/// The job's turn in degrees; zero if it has none.
Vec3 turnOf(const Job& job);
/// Where the voxels of a shaped grid lay before it was scaled and turned; none after a turn to principal axes.
std::optional<Grid> beforeShaping(const Grid& grid, const Job& shaping);

}  // namespace tomodesk::gui
