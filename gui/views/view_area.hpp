#pragma once

#include "gui/views/widgets.hpp"

namespace tomodesk::gui {

class ImageView;
class PaneFrame;
class ScannerView;
class VolumeCanvas;

/// Lays out the panes that the view settings ask for, each under a title bar.
class ViewArea : public QWidget {
public:
    explicit ViewArea(Workbench& workbench);

    /// Null unless the pane is on screen.
    ImageView* viewOf(Pane pane) const;
    VolumeCanvas& volumeCanvas() const { return *volume_; }
    ScannerView& scannerView() const { return *scanner_; }
    void resetCameras();

private:
    void arrange();
    void presentVolume();

    Workbench& workbench_;
    QGridLayout* grid_;
    QList<Pane> arranged_;
    bool thin_ = false;
    // Few views take turns at the panes, since each has an OpenGL context.
    QList<ImageView*> images_;
    QList<PaneFrame*> imageFrames_;
    ScannerView* scanner_;
    VolumeCanvas* volume_;
    PaneFrame *scannerFrame_, *volumeFrame_;
};

}  // namespace tomodesk::gui
