// What the mouse and the keys do in an image view.

#include "gui/views/image_overlay.hpp"
#include "gui/views/image_view.hpp"

namespace tomodesk::gui {
namespace {

constexpr double gripPixels = 9, zoomStep = 1.25;

bool isNear(QPointF a, QPointF b) {
    return QLineF(a, b).length() <= gripPixels;
}

double inHundredths(double value) {
    return std::round(value * 100) / 100;
}

}  // namespace

void ImageView::mousePressEvent(QMouseEvent* event) {
    if (!workbench_.panes().image(pane_)) return;
    const Tool tool = event->button() == Qt::RightButton    ? Tool::contrast
                      : event->button() == Qt::MiddleButton ? Tool::move
                                                            : workbench_.panes().view().tool;
    drag_ = dragFor(tool, event->position());
    if (tool == Tool::point) mouseMoveEvent(event);
}

void ImageView::mouseMoveEvent(QMouseEvent* event) {
    pointer_ = event->position();
    // A copy, since the edit may give this view another pane, which ends the drag.
    if (const auto move = drag_.move; move && workbench_.panes().image(pane_)) move(event->position());
    const Tool tool = workbench_.panes().view().tool;
    setCursor(tool == Tool::move                              ? Qt::OpenHandCursor
              : tool == Tool::point && grippedAxis(*pointer_) ? Qt::SizeHorCursor
                                                              : Qt::CrossCursor);
    overlay_->update();
}

void ImageView::mouseReleaseEvent(QMouseEvent* /*event*/) {
    const Drag drag = std::exchange(drag_, {});
    if (drag.end && workbench_.panes().image(pane_)) drag.end();
    band_.reset();
    overlay_->update();
}

void ImageView::leaveEvent(QEvent* /*event*/) {
    pointer_.reset();
    overlay_->update();
}

void ImageView::wheelEvent(QWheelEvent* event) {
    constexpr int notch = QWheelEvent::DefaultDeltasPerStep;
    const int turned = event->angleDelta().y();
    const Panes::Place place = workbench_.panes().place(pane_);
    if (event->modifiers().testFlag(Qt::ControlModifier) || workbench_.panes().view().tool == Tool::move ||
        place.count < 2)
        return zoomAt(event->position(), std::pow(zoomStep, static_cast<double>(turned) / notch));
    wheelRest_ += turned;
    const int steps = wheelRest_ / notch;
    wheelRest_ %= notch;
    if (steps != 0) workbench_.panes().moveTo(pane_, place.index + steps);
}

void ImageView::keyPressEvent(QKeyEvent* event) {
    static const QMap<int, int> steps{{Qt::Key_Up, 1},    {Qt::Key_Right, 1},   {Qt::Key_Down, -1},
                                      {Qt::Key_Left, -1}, {Qt::Key_PageUp, 10}, {Qt::Key_PageDown, -10}};
    if (steps.contains(event->key()))
        workbench_.panes().moveTo(pane_, workbench_.panes().place(pane_).index + steps[event->key()]);
    else if (event->key() == Qt::Key_Plus || event->key() == Qt::Key_Minus)
        zoomAt(QRectF(rect()).center(), event->key() == Qt::Key_Plus ? zoomStep : 1 / zoomStep);
    else
        QWidget::keyPressEvent(event);
}

void ImageView::zoomAt(QPointF position, double factor) {
    const ImagePointer image = workbench_.panes().image(pane_);
    if (!image) return;
    Camera zoomed = camera();
    const double zoom = std::clamp(zoomed.zoom * factor, 0.2, 500.0);
    const QPointF moved = (pointAt(position) - pointAt(QRectF(rect()).center())) * (1 - zoomed.zoom / zoom);
    zoomed = {zoom, zoomed.shift + QPointF(moved.x() / image->frame().width(), moved.y() / image->frame().height())};
    workbench_.panes().editView([&](ViewSettings& view) { view.cameras[view.leaderOf(pane_)] = zoomed; });
}

ImageView::Drag ImageView::dragFor(Tool tool, QPointF start) {
    switch (tool) {
        case Tool::contrast:
            return {[this, start, window = workbench_.panes().window(scaleOf(pane_))](QPointF to) {
                constexpr double pixelsPerWidth = 300;
                const QPointF moved = (to - start) / pixelsPerWidth;
                const double level = window.middle() + moved.y() * window.width(),
                             half = window.width() / 2 * std::exp(2 * moved.x());
                workbench_.panes().editView(
                    [&](ViewSettings& view) { view.windows[scaleOf(pane_)] = {level - half, level + half}; });
            }};
        case Tool::move: {
            const QRectF drawn = pointToWidget().mapRect(workbench_.panes().image(pane_)->frame());
            const double up = workbench_.panes().image(pane_)->inSpace ? -1 : 1;
            return {[=, this, from = camera()](QPointF to) {
                const QPointF moved((to - start).x() / drawn.width(), up * (to - start).y() / drawn.height());
                workbench_.panes().editView(
                    [&](ViewSettings& view) { view.cameras[view.leaderOf(pane_)] = {from.zoom, from.shift - moved}; });
            }};
        }
        case Tool::line:
        case Tool::box: {
            const auto measurement = tool == Tool::line ? &ViewSettings::line : &ViewSettings::box;
            workbench_.panes().setView(measurement, std::nullopt);
            return {[=, this](QPointF to) {
                if (to != start)
                    workbench_.panes().setView(measurement, Measurement{pane_, {pointAt(start), pointAt(to)}});
            }};
        }
        case Tool::region:
            return regionDrag(start);
        case Tool::flatLevel:
        case Tool::airPatch:
            return bandDrag(start, [this](const QRectF& region) {
                if (region.isNull()) return workbench_.panes().setView(&ViewSettings::tool, Tool::point);
                workbench_.panes().takeAir(region);
            });
        default:
            return pointDrag(start);
    }
}

ImageView::Drag ImageView::pointDrag(QPointF start) {
    if (const std::optional<Drag> drag = axisDrag(start)) return *drag;
    return {[this](QPointF to) {
        const ImagePointer image = workbench_.panes().image(pane_);
        const QPointF point = pointAt(to);
        if (image->inSpace) workbench_.panes().setView(&ViewSettings::crosshair, image->positionOf(point));
        if (pane_ == Pane::projection) workbench_.panes().moveTo(Pane::sinogram, qRound(point.y()));
        if (pane_ == Pane::sinogram) workbench_.panes().moveTo(Pane::projection, qRound(point.y()));
    }};
}

ImageView::Drag ImageView::bandDrag(QPointF start, const std::function<void(const QRectF&)>& taken) {
    const auto end = [this, taken] {
        const bool dragged = band_ && !isNear(band_->topLeft(), band_->bottomRight());
        taken(dragged ? pointToWidget().inverted().mapRect(*band_) : QRectF());
    };
    return {[this, start](QPointF to) { band_ = QRectF(start, to).normalized(); }, end};
}

ImageView::Drag ImageView::regionDrag(QPointF start) {
    if (!isOrthogonal(pane_) && pane_ != Pane::projection) return {};
    return bandDrag(start, [this](const QRectF& region) {
        const std::shared_ptr<const LoadedScan> scan = workbench_.scan();
        if (region.isNull() || !scan) return;
        try {
            if (pane_ == Pane::projection)
                workbench_.document().edit(scan->withCrop(region), "crop");
            else if (scan->runnable())
                workbench_.document().edit(scan->withRegion(*workbench_.panes().image(pane_), region),
                                           "choice of a region");
        } catch (const InputError& error) {
            workbench_.messages().fail(qt(error.what()));
        }
        if (pane_ != Pane::projection) workbench_.panes().setView(&ViewSettings::cameras, std::map<Pane, Camera>());
    });
}

std::optional<QLineF> ImageView::grippedAxis(QPointF position) const {
    const std::optional<QLineF> axis = axisIn(workbench_, pane_);
    if (!axis || !workbench_.panes().image(pane_) || !workbench_.scan()->alignable()) return {};
    const QLineF drawn = pointToWidget().map(*axis);
    const bool near = isNear(position, drawn.pointAt((position.y() - drawn.y1()) / drawn.dy()));
    return (near && workbench_.panes().view().guides) || pane_ == Pane::opposite ? axis : std::nullopt;
}

std::optional<ImageView::Drag> ImageView::axisDrag(QPointF start) {
    const std::optional<QLineF> axis = grippedAxis(start);
    if (!axis) return {};
    const ResolvedJob& job = workbench_.scan()->resolved;
    const JobDocument::Gesture gesture = workbench_.document().beginGesture();
    const auto columnsMoved = [this, start](QPointF to) { return pointAt(to).x() - pointAt(start).x(); };
    for (const double share : tiltHandles) {
        const QPointF handle = axis->pointAt(share);
        if (isStretched(*workbench_.panes().image(pane_), pane_) || !isNear(start, pointToWidget().map(handle)))
            continue;
        const double lever = job.number(keys::centerRow) - handle.y(),
                     slope = std::tan(qDegreesToRadians(job.number(keys::tilt)));
        return Drag{[=, this](QPointF to) {
            const double tilt = qRadiansToDegrees(std::atan(slope + columnsMoved(to) / lever));
            if (to != start) workbench_.document().setNumber(keys::tilt, inHundredths(tilt), gesture);
        }};
    }
    return Drag{[=, this, center = job.number(keys::center)](QPointF to) {
        if (to != start)
            workbench_.document().setNumber(keys::center, inHundredths(center + columnsMoved(to)), gesture);
    }};
}

}  // namespace tomodesk::gui
