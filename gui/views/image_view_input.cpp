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
        case Tool::angle:
        case Tool::circle:
            return measureDrag(tool == Tool::angle ? Measurement::Kind::angle : Measurement::Kind::circle, start);
        case Tool::line:
        case Tool::box: {
            if (workbench_.panes().view().page == Page::measure && pane_ <= Pane::oblique)
                return measureDrag(tool == Tool::line ? Measurement::Kind::line : Measurement::Kind::box, start);
            const auto measurement = tool == Tool::line ? &ViewSettings::line : &ViewSettings::box;
            workbench_.panes().setView(measurement, std::nullopt);
            const bool snaps = tool == Tool::line && workbench_.panes().view().page == Page::shape;
            const auto placed = [this, snaps](QPointF at) { return snaps ? snapped(at) : pointAt(at); };
            return {[=, this](QPointF to) {
                if (to != start) workbench_.panes().setView(measurement, Probe{pane_, {placed(start), placed(to)}});
            }};
        }
        case Tool::region:
            return regionDrag(start);
        case Tool::turn:
            return turnDrag(start);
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

QPointF ImageView::snapped(QPointF position) const {
    const QPointF point = pointAt(position);
    const std::optional<double> surface = workbench_.analysis().threshold();
    if (!surface || !workbench_.panes().view().snap || QGuiApplication::keyboardModifiers().testFlag(Qt::ShiftModifier))
        return point;
    return nearestCrossing(*workbench_.panes().image(pane_), *surface, point, gripPixels / pointToWidget().m11())
        .value_or(point);
}

ImageView::Drag ImageView::measureDrag(Measurement::Kind kind, QPointF start) {
    const ResultPointer result = workbench_.panes().shownResult();
    if (!result || pane_ > Pane::oblique) return {};
    const ImagePointer slice = workbench_.panes().image(pane_);
    const auto placed = [this, kind](QPointF at) { return kind == Measurement::Kind::box ? pointAt(at) : snapped(at); };
    const auto drawn = std::make_shared<Measurement>(Measurement::on(*slice, pane_, result->id, kind));
    qsizetype moved = -1;
    for (const Measurement& each : measurementsIn(workbench_, pane_, *slice)) {
        if (each.kind != kind) continue;
        if (each.points.size() < each.pointsNeeded()) {
            *drawn = each;
            moved = -1;
            break;
        }
        for (qsizetype at = 0; at < each.points.size(); ++at)
            if (isNear(start, pointToWidget().map(each.points[at]))) std::tie(*drawn, moved) = std::pair(each, at);
    }
    const bool inClicks = drawn->pointsNeeded() > 2 && moved < 0;
    if (moved < 0) {
        drawn->points += QList<QPointF>(inClicks ? 1 : 2, placed(start));
        moved = drawn->points.size() - 1;
    }
    const auto place = [=, this](QPointF to) {
        if (to == start && !inClicks) return;
        Measurements& kept = workbench_.measurements();
        if (const Measurement* now = kept.find(drawn->id)) drawn->name = now->name;
        drawn->points[moved] = placed(to);
        drawn->id = kept.store(*drawn, slice);
        if (kind == Measurement::Kind::line)
            workbench_.panes().setView(&ViewSettings::line, Probe{pane_, {drawn->points[0], drawn->points[1]}});
    };
    place(start);
    return {place};
}

ImageView::Drag ImageView::turnDrag(QPointF start) {
    if (!isOrthogonal(pane_)) return {};
    const ImagePointer slice = workbench_.panes().image(pane_);
    const QPointF middle = pointToWidget().map(slice->frame().center());
    const int axis = static_cast<int>(pane_);
    // Counterclockwise on screen is right-handed where the axis points at the viewer.
    const double sense = cross(slice->grid.axes[0], slice->grid.axes[1])[axis] > 0 ? 1 : -1;
    return {[=, this, from = turnOf(workbench_.document().job()),
             gesture = workbench_.document().beginGesture()](QPointF to) {
        if (to != middle)
            workbench_.shaper().turn(from, axis, sense * QLineF(middle, start).angleTo({middle, to}), gesture);
    }};
}

ImageView::Drag ImageView::regionDrag(QPointF start) {
    if (!isOrthogonal(pane_) && pane_ != Pane::projection) return {};
    return bandDrag(start, [this](const QRectF& region) {
        const std::shared_ptr<const LoadedScan> scan = workbench_.scan();
        const ViewSettings& view = workbench_.panes().view();
        if (region.isNull()) return;
        try {
            if (view.page == Page::shape) return workbench_.shaper().cropTo(*workbench_.panes().image(pane_), region);
            if (view.page == Page::segment)
                return workbench_.analysis().limitTo(*workbench_.panes().image(pane_), region, view.roundLimit);
            if (!scan) return;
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
