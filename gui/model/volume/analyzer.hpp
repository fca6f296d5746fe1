#pragma once

#include <QPainterPath>
#include <QTimer>

#include "gui/model/gallery.hpp"

namespace tomodesk::gui {

class Workbench;
struct VolumeFindings;
using FindingsPointer = std::shared_ptr<const VolumeFindings>;

/// Keeps the segmentation of the volume that is shown up to date with the job, while a step or an overlay needs it.
/// No call waits for a worker.
class Analyzer {
public:
    explicit Analyzer(Workbench& workbench);

    /// What the step in use shows over the volume.
    Overlay overlay() const;
    /// The job's, or else the automatic one; none if there is no second material.
    std::optional<double> threshold() const;
    /// That of the volume that is shown, with its surface at the threshold that was last measured with.
    Histogram histogram() const;
    /// What a slice along the axes has of the job's box and cylinder; empty if there are none.
    QPainterPath limitIn(const Image& slice) const;

    /// Null until they are there for the volume that is shown and the job as it is.
    FindingsPointer findings() const;
    LayerPointer layer() const;
    /// Of that volume, but perhaps of earlier settings, so that the 3D view holds still during a drag.
    LayerPointer latestLayer() const;
    /// Why there are no findings; empty while they may still come.
    QString problem() const;
    /// For any thread: gives the findings, and measures first if need be. It throws InputError.
    std::function<FindingsPointer(Progress&)> source() const;

    /// Limits the job to a region that was dragged on a slice, or to the cylinder in it.
    void limitTo(const Image& slice, const QRectF& region, bool cylinder);
    /// Asks for what the views now need, once the edits pause.
    void sync();
    bool busy() const { return delay_.isActive() || lane_.busy(); }
    Lane& lane() { return lane_; }

private:
    /// All that findings depend on.
    struct Subject {
        int volume = 0;
        std::size_t iterations = 0;
        Range planes;
        Job settings;

        bool operator==(const Subject&) const = default;
    };

    Subject subject() const;
    void start();

    Workbench& workbench_;
    std::pair<Subject, Overlay> asked_{Subject{}, Overlay::none};
    Subject measured_;
    FindingsPointer findings_;
    LayerPointer layer_;
    Overlay layered_ = Overlay::none;
    QString problem_;
    QTimer delay_;
    Lane lane_;
};

/// The job's options of this step, and those that bound the memory if it is to be `run`.
Job optionsOf(const Job& job, Step step, bool run = false);
/// The six ends of a box: `region` of a slice along the axes, and across it those of `earlier` or else of `grid`.
Numbers boxFrom(const Image& slice, const QRectF& region, const std::optional<Numbers>& earlier, const Grid& grid);

}  // namespace tomodesk::gui
