#pragma once

#include "gui/views/widgets.hpp"

namespace tomodesk::gui {

/// The source, its orbit, the detector and the grid, to scale. The mouse and the keys turn and zoom it.
class ScannerView : public QWidget {
public:
    explicit ScannerView(Workbench& workbench);

    void resetCamera();

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void moveCamera(QPointF degrees, double zoom);

    Workbench& workbench_;
    /// Azimuth and elevation, in degrees.
    QPointF angles_;
    double zoom_ = 1;
    QPointF grip_;
};

}  // namespace tomodesk::gui
