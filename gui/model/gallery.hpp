#pragma once

#include <map>

#include "gui/model/messages.hpp"
#include "gui/model/result.hpp"
#include "gui/model/view_settings.hpp"
#include "gui/worker/lane.hpp"

namespace tomodesk::gui {

using ImagePointer = std::shared_ptr<const Image>;

/// All that decides a pane's images. They are made again when it changes.
struct Request {
    enum class Kind {
        nothing,       ///< for the reason in `note`
        live,          ///< `plane`, from the projections
        sweep,         ///< `plane` for each of `centers`
        sampled,       ///< `plane` of `result`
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
    };

    explicit Gallery(Messages& messages);

    /// Other panes are forgotten.
    void show(const std::map<Pane, Request>& requests);
    void clear();
    /// Gives up what is being made from the projections, until a request changes.
    void stop();
    const Entry& entry(Pane pane) const;
    /// Null if there is none.
    ImagePointer image(Pane pane, qsizetype index = 0) const { return entry(pane).images.value(index); }

    /// Of all that reads projections.
    Lane& liveLane() { return live_; }
    bool busy() const { return live_.busy() || sampling_.busy(); }

Q_SIGNALS:
    void changed();

private:
    using Batch = std::map<Pane, Request>;

    void submit(Pane pane, const Request& request);
    void submitLive(const QString& key, const Batch& batch, bool refine);
    QList<ImagePointer> make(const Request& request, Progress& progress);
    void deliver(Pane pane, const Request& request, const QList<ImagePointer>& images, Entry::State state);
    std::function<void(const QString&)> failure(const Batch& batch);

    std::map<Pane, Entry> entries_;
    KeptPipeline pipeline_;
    Lane live_, sampling_;
};

}  // namespace tomodesk::gui
