#pragma once

#include <map>

#include "engine/run/runner.hpp"
#include "gui/model/display/view_settings.hpp"
#include "gui/model/messages.hpp"
#include "gui/model/result.hpp"
#include "gui/worker/lane.hpp"

namespace tomodesk::gui {

using ImagePointer = std::shared_ptr<const Image>;

/// A map of sizes over a volume, which is positive where it is shown in color.
struct Layer {
    /// With no name it is the material, in one color.
    QString name, unit;
    /// On the volume's grid.
    Array values;
    Interval range;
    /// For the 3D view, on the grid of the reduced volume: each voxel's size and then its opacity from 0 to 1.
    Array pairs;
    /// Nothing is in color, so the range means nothing.
    bool empty = false;
};

using LayerPointer = std::shared_ptr<const Layer>;

/// All that decides a pane's images. They are made again when it changes.
struct Request {
    enum class Kind {
        nothing,       ///< for the reason in `note`
        live,          ///< `plane`, from the projections
        sweep,         ///< `plane` for each of `centers`
        solved,        ///< `plane` of the volume that `job` gives
        sampled,       ///< `plane` of `result`, and then that of any `layer`
        frame,         ///< `index` of `frameKind`
        sinogram,      ///< of row `index`
        opposite,      ///< views `index` and `other`, mirrored about `axis`
        reprojection,  ///< the measured view `index`, then that of `result`
        copy,          ///< `first`
        difference     ///< `first` less `second`
    };

    Kind kind = Kind::nothing;
    QString note;
    Job job;
    int opening = 0;
    ResultPointer result;
    Grid plane;
    std::vector<double> centers;
    FrameKind frameKind = FrameKind::projection;
    Index index = 0, other = 0;
    bool corrected = false;
    QLineF axis;
    ImagePointer first, second;
    LayerPointer layer;
    /// Where the voxels of `result` are to be taken to lie, if not on its own grid.
    std::optional<Grid> turned;

    bool operator==(const Request&) const = default;
};

/// Keeps the images of the panes up to date, on workers. A newer request replaces an older one.
class Gallery : public QObject {
    Q_OBJECT

public:
    struct Entry {
        enum class State { waiting, quick, done };

        Request request;
        /// While waiting, those of an earlier request.
        QList<ImagePointer> images;
        State state = State::waiting;
        /// Why there is no image.
        QString note;
        /// The one that the second image is of.
        std::weak_ptr<const Layer> layer;
    };

    explicit Gallery(Messages& messages);

    /// Other panes are forgotten.
    void show(const std::map<Pane, Request>& requests);
    void clear();
    /// Gives up what one of the lanes below is making, until a request changes.
    void stop(Lane& lane);
    const Entry& entry(Pane pane) const;
    /// Null if there is none.
    ImagePointer image(Pane pane, qsizetype index = 0) const { return entry(pane).images.value(index); }

    /// Asks for the statistics of a region of a pane's image.
    void measure(Pane pane, const ImagePointer& image, const QRectF& region);
    /// The latest, which may lag by a moment.
    std::optional<RegionStatistics> statistics(Pane pane) const;

    /// Of all that needs corrected projections.
    Lane& liveLane() { return live_; }
    /// Of what takes a little from every image of a scan or a volume on disk.
    Lane& diskLane() { return disk_; }
    /// Of iterations.
    Lane& solvingLane() { return solving_; }
    /// Of what is quick.
    Lane& samplingLane() { return sampling_; }
    bool busy() const { return live_.busy() || sampling_.busy() || disk_.busy() || solving_.busy(); }

Q_SIGNALS:
    void changed();

private:
    using Batch = std::map<Pane, Request>;

    struct Measured {
        ImagePointer image;
        QRectF region;
        std::optional<RegionStatistics> statistics;
    };

    Lane& laneFor(const Request& request);
    void submit(Pane pane, const Request& request);
    void submitReduced(Pane pane, const Request& request);
    void submitLive(const QString& key, const Batch& batch, bool refine);
    QList<ImagePointer> make(const Request& request, Progress& progress);
    ImagePointer solve(const Request& request, Progress& progress);
    void deliver(Pane pane, const Request& request, const QList<ImagePointer>& images, Entry::State state);
    std::function<void(const QString&)> failure(const Batch& batch);

    std::map<Pane, Entry> entries_;
    std::map<Pane, Measured> measured_;
    PerOpening<Previewer> previewer_{Previewer(Search::done)}, diskPreviewer_{Previewer(Search::done)};
    PerOpening<Runner> runner_{Runner(Runner::Use::interactive, Search::done)};
    Lane live_, sampling_, disk_, solving_;
};

}  // namespace tomodesk::gui
