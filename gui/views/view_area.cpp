#include "gui/views/view_area.hpp"

#include "gui/views/canvas.hpp"
#include "gui/views/image_overlay.hpp"
#include "gui/views/image_view.hpp"
#include "gui/views/pane_frame.hpp"
#include "gui/views/scanner_view.hpp"

namespace tomodesk::gui {

ViewArea::ViewArea(Workbench& workbench)
    : workbench_(workbench),
      grid_(tightLayout<QGridLayout>(this)),
      scanner_(new ScannerView(workbench)),
      volume_(new VolumeCanvas(this)),
      scannerFrame_(new PaneFrame(workbench, scanner_, this)),
      volumeFrame_(new PaneFrame(workbench, volume_, this)) {
    grid_->setSpacing(3);
    constexpr int mostImages = 4;
    for (int each = 0; each < mostImages; ++each) {
        images_.append(new ImageView(workbench));
        imageFrames_.append(new PaneFrame(workbench, images_.last(), this));
    }
    volume_->clipped = [this](const std::array<Interval, 3>& box) {
        workbench_.panes().editView([&](ViewSettings& view) { view.rendering.box = box; });
    };
    follow(workbench, this, [this] {
        arrange();
        presentVolume();
    });
}

ImageView* ViewArea::viewOf(Pane pane) const {
    for (ImageView* view : images_)
        if (view->isVisible() && view->pane() == pane) return view;
    return nullptr;
}

void ViewArea::resetCameras() {
    workbench_.panes().editView([](ViewSettings& view) { view.cameras.clear(); });
    scanner_->resetCamera();
    volume_->resetCamera();
}

void ViewArea::arrange() {
    const QList<Pane> panes = workbench_.panes().view().panes();
    // While the job has an error there is no grid, and the views hold still.
    const std::optional<Grid> shown = workbench_.panes().shownGrid();
    const bool thin = shown ? isThin(*shown) : thin_;
    if (arranged_ == panes && thin_ == thin) return;
    arranged_ = panes;
    thin_ = thin;
    QList<PaneFrame*> unused = imageFrames_ + QList{scannerFrame_, volumeFrame_};
    for (PaneFrame* frame : unused) grid_->removeWidget(frame);

    // Three panes stand in a row if they are to be compared; else the first is large, as is a thin grid's XY.
    const bool inRow = panes.size() < 3 || (panes.size() == 3 && scaleOf(panes.last()) == Scale::differences);
    const bool firstLarge = !inRow && (panes.size() == 3 || (thin && panes.first() == Pane::xy));
    const int rows = firstLarge ? static_cast<int>(panes.size()) - 1 : 2;
    for (int at = 0, image = 0; at < panes.size(); ++at) {
        PaneFrame* frame = panes[at] == Pane::scanner ? scannerFrame_ : volumeFrame_;
        if (panes[at] < Pane::scanner) {
            images_[image]->setPane(panes[at]);
            frame = imageFrames_[image++];
        }
        frame->setPane(panes[at]);
        if (inRow)
            grid_->addWidget(frame, 0, at, 2, 1);
        else if (firstLarge)
            grid_->addWidget(frame, std::max(at - 1, 0), at > 0 ? 1 : 0, at > 0 ? 1 : rows, 1);
        else
            grid_->addWidget(frame, at / 2, at % 2);
        unused.removeOne(frame);
        frame->show();
    }
    for (PaneFrame* frame : unused) frame->hide();
    for (int column = 0; column < 3; ++column)
        grid_->setColumnStretch(column, column >= (inRow ? panes.size() : 2) ? 0 : firstLarge && column == 0 ? 3 : 2);
    for (int row = 0; row < 3; ++row) grid_->setRowStretch(row, row < rows ? 1 : 0);
    grid_->activate();
}

void ViewArea::presentVolume() {
    const ResultPointer result = workbench_.runs().find(workbench_.panes().view().shown);
    const bool solid = result && result->solid(), ready = result && result->renderable();
    VolumeCanvas::Content content;
    if (const LayerPointer layer = workbench_.analysis().latestLayer(); ready)
        content = {result->reduced, result->histogram.range,
                   workbench_.panes().view().rendering.settled(workbench_.analysis().histogram()), layer};
    volume_->present(content);
    volumeFrame_->setNotice(ready    ? ""
                            : !solid ? "A single slice has no 3D view."
                            : result->state == Result::State::running
                                ? "The volume appears here when the run has ended."
                                : "The 3D view is not ready yet.");
}

}  // namespace tomodesk::gui
