#pragma once

#include "gui/model/display/painting.hpp"
#include "gui/views/widgets.hpp"

namespace tomodesk::gui {

class ImageCanvas;

/// Shows the image of a pane with its marks, and turns the mouse and keys into edits of the workbench.
class ImageView : public QWidget {
public:
    explicit ImageView(Workbench& workbench);

    Pane pane() const { return pane_; }
    void setPane(Pane pane);
    /// From the points of the image; meaningless while there is none.
    QTransform pointToWidget() const;
    /// The position and value under the pointer.
    QString readout() const;

protected:
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    class Overlay;

    /// What a drag does as the pointer moves, in widget coordinates, and at its end.
    struct Drag {
        std::function<void(QPointF)> move;
        std::function<void()> end;
    };

    void refresh();
    void paintOverlay(QPainter& painter);
    QString stateText() const;
    Camera camera() const;
    QPointF pointAt(QPointF position) const { return pointToWidget().inverted().map(position); }
    void zoomAt(QPointF position, double factor);

    Drag dragFor(Tool tool, QPointF start);
    Drag pointDrag(QPointF start);
    /// `taken` gets the box in the image's points, or a null one after a mere click.
    Drag bandDrag(QPointF start, const std::function<void(const QRectF&)>& taken);
    Drag regionDrag(QPointF start);
    Drag turnDrag(QPointF start);
    /// Draws a measurement that is kept, or moves a point of one.
    Drag measureDrag(Measurement::Kind kind, QPointF start);
    /// On the surface, if that is near and wanted.
    QPointF snapped(QPointF position) const;
    std::optional<Drag> axisDrag(QPointF start);
    /// The axis, if `position` would grip it.
    std::optional<QLineF> grippedAxis(QPointF position) const;

    Workbench& workbench_;
    Pane pane_ = Pane::xy;
    ImageCanvas* canvas_;
    QWidget* overlay_;
    Drag drag_;
    std::optional<QPointF> pointer_;
    std::optional<QRectF> band_;
    int wheelRest_ = 0;
    /// The tint as it was last painted, and what it was made from.
    QImage tinted_;
    std::tuple<ImagePointer, Tint, Raster> tintedFrom_;
};

}  // namespace tomodesk::gui
