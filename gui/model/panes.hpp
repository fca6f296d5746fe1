#pragma once

#include <QPainterPath>

#include "gui/model/gallery.hpp"
#include "gui/model/runs.hpp"

namespace tomodesk::gui {

class Workbench;

/// What lies in color over a slice.
struct Tint {
    /// The material, where there is no `map`.
    std::optional<double> threshold;
    /// In the slice's points, what the threshold is limited to; empty for all.
    QPainterPath limit;
    ImagePointer map;
    LayerPointer layer;

    bool operator==(const Tint&) const = default;
};

/// What a workbench's panes show.
class Panes {
public:
    explicit Panes(Workbench& workbench);

    Gallery& gallery() { return gallery_; }
    const Gallery& gallery() const { return gallery_; }

    /// Shows a raw projection alone, until `takeAir` or the choice of another tool or view.
    void pickAir(Tool tool);
    /// Sets the flat's level, or the patch of air, from these columns and rows of it.
    void takeAir(const QRectF& region);

    const ViewSettings& view() const { return view_; }
    void editView(const std::function<void(ViewSettings&)>& edit);
    template <class T, class U>
    void setView(T ViewSettings::* member, const U& value) {
        editView([&](ViewSettings& view) { view.*member = value; });
    }
    bool canShow(Page page) const;
    void showPage(Page page);

    /// The result that the slices come from; null while they are live.
    ResultPointer shownResult() const;
    /// Of that result, or else of the job.
    std::optional<Grid> shownGrid() const;
    /// On a voxel of that grid.
    Vec3 crosshair() const;
    Index sinogramRow() const;
    Index frameIndex() const;
    /// Null if there is none.
    ImagePointer image(Pane pane) const;
    Tint tint(Pane pane) const;
    /// What the window of a scale is chosen from.
    Histogram histogram(Scale scale) const;
    Interval window(Scale scale) const;

    /// Where a pane stands among the slices, views, rows or candidates that it can show.
    struct Place {
        Index index = 0, count = 0;
    };
    Place place(Pane pane) const;
    void moveTo(Pane pane, Index index);
    /// Puts the crosshair there, and closes in on something of this size if it would be too small to see.
    void lookAt(Vec3 position, double size);

    /// Asks for the images that the panes now need, and tells the workbench's listeners.
    void sync();
    /// Each leaves `sync` to its caller.
    void scanOpened();
    void jobEdited();
    void resultAppeared(int id);

private:
    Request requestFor(Pane pane) const;
    Request sliceRequest(Pane pane) const;
    Request slabRequest(Pane pane) const;
    Request referenceRequest() const;
    Request projectionRequest(Pane pane) const;

    Workbench& workbench_;
    const std::shared_ptr<const LoadedScan>& scan_;
    const Runs& runs_;
    ViewSettings view_;
    Gallery gallery_;
};

}  // namespace tomodesk::gui
