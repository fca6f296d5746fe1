#include "gui/views/image_overlay.hpp"

#include "gui/model/display/sampling.hpp"

namespace tomodesk::gui {
namespace {

constexpr double margin = 8, thinAspect = 24;

QColor faded(QColor colour, float alpha) {
    colour.setAlphaF(alpha);
    return colour;
}

/// With a dark rim, to show on white as well as on black.
void strokeVisibly(QPainter& painter, const QList<QLineF>& lines, const QColor& colour, double width = 1.3) {
    painter.setPen(QPen(QColor(0, 0, 0, 120), width + 2, Qt::SolidLine, Qt::RoundCap));
    painter.drawLines(lines);
    painter.setPen(QPen(colour, width, Qt::SolidLine, Qt::RoundCap));
    painter.drawLines(lines);
}

QList<QLineF> sidesOf(const QRectF& box) {
    return {{box.topLeft(), box.topRight()},
            {box.topRight(), box.bottomRight()},
            {box.bottomRight(), box.bottomLeft()},
            {box.bottomLeft(), box.topLeft()}};
}

void labelNear(QPainter& painter, const QRectF& area, const QRectF& shape, const QString& text) {
    const double width = painter.fontMetrics().horizontalAdvance(text) + 4 * margin;
    const double left = std::max(area.left(), std::min(shape.center().x() - width / 2, area.right() - width));
    paintCaption(painter, {left, std::min(shape.bottom(), area.bottom() - 60), width, 40},
                 Qt::AlignHCenter | Qt::AlignTop, text, measureColour);
}

QList<QLineF> withEndTicks(const QLineF& line) {
    const QPointF tick = (line.normalVector().unitVector().p2() - line.p1()) * 4;
    return {line, {line.p1() - tick, line.p1() + tick}, {line.p2() - tick, line.p2() + tick}};
}

QList<QLineF> arcAbout(QPointF center, QSizeF radii, double from, double degrees) {
    constexpr int pieces = 72;
    const auto at = [&](int piece) {
        const QPointF step = QLineF::fromPolar(1, from + degrees * piece / pieces).p2();
        return center + QPointF(step.x() * radii.width(), step.y() * radii.height());
    };
    QList<QLineF> lines;
    for (int piece = 0; piece < pieces; ++piece) lines.append({at(piece), at(piece + 1)});
    return lines;
}

struct Marks {
    QPainter& painter;
    QRectF area;
    const Workbench& workbench;
    Pane pane;
    const Image& image;
    QTransform toWidget;

    /// Of the plane with this normal through the crosshair, with a gap there.
    void trace(Vec3 normal, const QColor& colour) const {
        const QPointF middle = image.pointOf(workbench.panes().crosshair()),
                      along = image.pointOf(cross(normal, image.grid.axes[2]));
        if (along.manhattanLength() < 1e-6) return;
        const QLineF step = toWidget.map(QLineF(middle, middle + along)).unitVector();
        const double gap = 9, reach = QLineF(step.p1(), area.center()).length() + area.width() + area.height();
        painter.setPen(QPen(faded(colour, 0.7f), 1));
        for (const int side : {-1, 1}) painter.drawLine(step.pointAt(side * gap), step.pointAt(side * reach));
    }

    void crosshair() const {
        const std::optional<Grid> grid = workbench.panes().shownGrid();
        if (!grid) return;
        const ViewSettings& view = workbench.panes().view();
        for (const Pane other : {Pane::yz, Pane::xz, Pane::xy})
            if (view.allPanes().contains(other) || view.page >= Page::inspect || (view.sweep && other == Pane::xy))
                trace(grid->axes[static_cast<int>(other)], planeColour(other));
        if (view.allPanes().contains(Pane::oblique))
            trace(obliquePlane(*grid, view.azimuth, view.slope, {}).axes[2], planeColour(Pane::oblique));
    }

    void lineAtRow(double row) const {
        painter.setPen(QPen(faded(planeColour(Pane::xz), 0.9f), 1, Qt::DashLine));
        painter.drawLine(toWidget.map(QLineF(-0.5, row, image.grid.size.columns - 0.5, row)));
    }

    void unusedPixels() const {
        const Selection& used = workbench.scan()->resolved.selection;
        if (used.columns.empty() || used.rows.empty()) return;
        const QRectF kept(used.columns.begin - 0.5, used.rows.begin - 0.5, used.columns.size(), used.rows.size());
        if (kept == image.frame()) return;
        QPainterPath outside;
        outside.addRect(image.frame());
        outside.addRect(kept);
        painter.fillPath(toWidget.map(outside), QColor(10, 14, 30, 170));
        strokeVisibly(painter, sidesOf(toWidget.mapRect(kept)), captionColour, 1);
    }

    void axis() const {
        const std::optional<QLineF> line = axisIn(workbench, pane);
        if (!line) return;
        const QLineF drawn = toWidget.map(*line);
        strokeVisibly(painter, {drawn}, axisColour);
        if (!workbench.scan()->alignable() || isStretched(image, pane)) return;
        painter.setPen(QColor(0, 0, 0, 160));
        painter.setBrush(axisColour);
        for (const double share : tiltHandles) painter.drawEllipse(drawn.pointAt(share), 4.5, 4.5);
        painter.setBrush(Qt::NoBrush);
    }

    void slabOutline() const {
        const ImagePointer part = workbench.panes().image(Pane::besideSlab);
        if (part && part->grid.size != image.grid.size)
            strokeVisibly(painter, sidesOf(toWidget.mapRect(part->frame())), gridColour, 1);
    }

    void guides() const {
        if (pane == Pane::xy) slabOutline();
        if (image.inSpace) return crosshair();
        if (pane == Pane::sinogram && workbench.panes().view().frameKind == FrameKind::projection)
            lineAtRow(workbench.panes().frameIndex());
        if (pane == Pane::projection) {
            unusedPixels();
            if (workbench.panes().view().page == Page::scan) lineAtRow(workbench.panes().sinogramRow());
            painter.setPen(QPen(faded(gridColour, 0.8f), 1));
            if (workbench.panes().view().page == Page::geometry)
                for (const QLineF& edge : workbench.scan()->gridOnDetector(workbench.panes().frameIndex()))
                    painter.drawLine(toWidget.map(edge));
        }
        axis();
    }

    void measurements() const {
        const ViewSettings& view = workbench.panes().view();
        const QList<Measurement> kept = measurementsIn(workbench, pane, image);
        const Measurement* selected = view.page == Page::measure ? workbench.measurements().selected() : nullptr;
        for (const Measurement& each : kept)
            paintMeasurement(painter, area, each, toWidget, selected != nullptr && selected->id == each.id);
        const auto here = [&](const std::optional<Probe>& probe) {
            return probe && view.page != Page::measure && view.leaderOf(probe->pane) == view.leaderOf(pane) &&
                   std::ranges::count(kept, QList{probe->span.p1(), probe->span.p2()}, &Measurement::points) == 0;
        };
        if (here(view.line)) {
            const QLineF line = toWidget.map(view.line->span);
            strokeVisibly(painter, withEndTicks(line), measureColour);
            labelNear(painter, area, {line.center(), QSizeF()}, describeLine(image, view.line->span));
        }
        if (here(view.box)) {
            const QRectF box = toWidget.mapRect(QRectF(view.box->span.p1(), view.box->span.p2()).normalized());
            strokeVisibly(painter, sidesOf(box), measureColour);
            labelNear(painter, area, box, describeBox(workbench, pane));
        }
    }

    void axisLabels() const {
        if (image.across.isEmpty() && image.along.isEmpty()) return;
        QStringList labels;
        if (!image.across.isEmpty()) labels << image.across + " →";
        if (!image.along.isEmpty()) labels << image.along + (image.inSpace ? " ↑" : " ↓");
        if (const double factor = heightening(image, pane); factor > 1)
            labels << "stretched " + numberText(factor) + "×";
        paintCaption(painter, area, Qt::AlignLeft | Qt::AlignBottom, labels.join("   "), captionColour);
    }
};

}  // namespace

void paintMarks(QPainter& painter, const QRectF& area, const Workbench& workbench, Pane pane, const Image& image,
                const QTransform& pointToWidget) {
    const Marks marks{painter, area, workbench, pane, image, pointToWidget};
    if (workbench.panes().view().guides) marks.guides();
    marks.measurements();
    marks.axisLabels();
    if (image.inSpace) paintScaleBar(painter, area, pointToWidget.m11());
}

void paintCaption(QPainter& painter, const QRectF& area, Qt::Alignment alignment, const QString& text,
                  const QColor& colour) {
    if (text.isEmpty()) return;
    painter.setPen(colour);  // with no pen, text has no bounds
    const QRectF box = painter.boundingRect(area.adjusted(margin, 6, -margin, -6), alignment | Qt::TextWordWrap, text);
    painter.setPen(Qt::NoPen);
    painter.setBrush(QColor(14, 16, 20, 185));
    painter.drawRoundedRect(box.adjusted(-4, -2, 4, 2), 3, 3);
    painter.setBrush(Qt::NoBrush);
    painter.setPen(colour);
    painter.drawText(box, alignment | Qt::TextWordWrap, text);
}

void paintNotice(QPainter& painter, const QRectF& area, const QString& text) {
    painter.setPen(faded(captionColour, 0.75f));
    painter.drawText(area.adjusted(20, 0, -20, 0), Qt::AlignCenter | Qt::TextWordWrap, text);
}

void paintScaleBar(QPainter& painter, const QRectF& area, double pixelsPerMm) {
    const double mm = roundStepBelow(std::min(area.width() / 4, 160.0) / pixelsPerMm);
    const QPointF right = area.bottomRight() - QPointF(margin, margin), left = right - QPointF(mm * pixelsPerMm, 0),
                  up(0, -4);
    strokeVisibly(painter, {{left, right}, {left, left + up}, {right, right + up}}, captionColour, 1.6);
    paintCaption(painter, area.adjusted(0, 0, -4, -12), Qt::AlignRight | Qt::AlignBottom,
                 mm < 1 ? numberText(mm * 1000) + " µm" : numberText(mm) + " mm", captionColour);
}

void paintColourBar(QPainter& painter, const QRectF& area, const ColourBar& bar) {
    const double line = painter.fontMetrics().height();
    const QRectF room = area.adjusted(margin, margin, -2, -margin - line / 2);
    painter.setPen(captionColour);
    painter.drawText(room, Qt::AlignLeft | Qt::AlignTop, bar.name + (bar.unit.isEmpty() ? "" : "\n(" + bar.unit + ")"));
    const QRectF ramp(room.left(), room.top() + 2.8 * line, line, room.height() - 2.8 * line);
    QLinearGradient gradient(ramp.bottomLeft(), ramp.topLeft());
    for (qsizetype stop = 0; stop < bar.colours.stops.size(); ++stop)
        gradient.setColorAt(stop / (bar.colours.stops.size() - 1.0), bar.colours.stops[stop]);
    painter.setBrush(gradient);
    painter.setPen(faded(captionColour, 0.6f));
    painter.drawRect(ramp);
    painter.setBrush(Qt::NoBrush);
    painter.setPen(captionColour);
    const double step = roundStepBelow(bar.range.width() / std::clamp(ramp.height() / (3.5 * line), 1.5, 5.0));
    constexpr int mostTicks = 20;
    for (int index = 0; index < mostTicks; ++index) {
        const double tick = std::ceil(bar.range.low / step) + index;
        if (!(tick * step <= bar.range.high)) break;
        const QPointF at(ramp.right(), ramp.bottom() - ramp.height() * bar.range.fractionOf(tick * step));
        painter.drawLine(at, at + QPointF(3, 0));
        painter.drawText(QRectF(at + QPointF(6, 0), QSizeF()), Qt::AlignVCenter | Qt::TextDontClip,
                         numberText(tick * step));
    }
}

std::optional<ColourBar> layerBar(const Workbench& workbench) {
    const LayerPointer layer = workbench.analysis().layer();
    if (!layer || layer->name.isEmpty() || layer->empty) return {};
    return ColourBar{layer->name, layer->unit, layer->range, sizeColourMap()};
}

QImage paintTint(const Image& image, const Tint& tint, const Raster& raster) {
    if (tint.map && tint.layer->name.isEmpty()) return paintAbove(*tint.map, raster, 0.5, materialColour);
    if (tint.map) return paintMap(*tint.map, raster, tint.layer->range, sizeColourMap());
    if (!tint.threshold) return {};
    QImage picture = paintAbove(image, raster, *tint.threshold, materialColour);
    if (tint.limit.isEmpty()) return picture;
    QPainterPath outside;
    outside.addRect(picture.rect());
    outside.addPath(raster.pointToPixel.map(tint.limit));
    QPainter painter(&picture);
    painter.setCompositionMode(QPainter::CompositionMode_Source);
    painter.fillPath(outside, QColor(10, 14, 30, 120));
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setCompositionMode(QPainter::CompositionMode_SourceOver);
    painter.strokePath(raster.pointToPixel.map(tint.limit), QPen(gridColour, 1.3, Qt::DashLine));
    painter.end();
    return picture;
}

QList<Measurement> measurementsIn(const Workbench& workbench, Pane pane, const Image& image) {
    QList<Measurement> some = workbench.measurements().shown();
    some.removeIf([&](const Measurement& each) { return pane > Pane::oblique || !each.liesIn(image); });
    return some;
}

void paintMeasurement(QPainter& painter, const QRectF& area, const Measurement& measurement,
                      const QTransform& pointToWidget, bool selected) {
    using Kind = Measurement::Kind;
    const QPolygonF points = pointToWidget.map(QPolygonF(measurement.points));
    const bool whole = points.size() == measurement.pointsNeeded();
    QRectF shape(pointToWidget.map(measurement.middle()), QSizeF());
    QList<QLineF> lines;
    if (measurement.kind == Kind::line) {
        lines = withEndTicks({points[0], points[1]});
    } else if (measurement.kind == Kind::box) {
        shape = points.boundingRect();
        lines = sidesOf(shape);
    } else if (measurement.kind == Kind::angle) {
        for (qsizetype at = 1; at < points.size(); ++at) lines.append({points[1], points[at == 1 ? 0 : 2]});
        if (whole)
            lines += arcAbout(points[1], {16, 16}, lines[0].angle(), std::remainder(lines[0].angleTo(lines[1]), 360));
    } else if (const std::optional<double> diameter = measurement.value()) {
        const QSizeF radii = pointToWidget.mapRect(QRectF(0, 0, *diameter / 2, *diameter / 2)).size();
        lines = arcAbout(shape.center(), radii, 0, 360);
        shape.setHeight(radii.height());
    }
    strokeVisibly(painter, lines, measureColour);
    painter.setPen(QColor(0, 0, 0, 160));
    painter.setBrush(measureColour);
    for (const QPointF point : selected ? points : QPolygonF()) painter.drawEllipse(point, 3.5, 3.5);
    painter.setBrush(Qt::NoBrush);
    labelNear(painter, area, shape, measurement.valueText());
}

std::optional<QLineF> axisIn(const Workbench& workbench, Pane pane) {
    if (pane == Pane::opposite) {
        const Request& request = workbench.panes().gallery().entry(pane).request;
        return request.kind == Request::Kind::opposite ? std::optional(request.axis) : std::nullopt;
    }
    if (pane != Pane::projection || workbench.panes().view().page != Page::geometry) return {};
    return workbench.scan()->axisOnDetector(workbench.panes().frameIndex());
}

bool isStretched(const Image& image, Pane pane) {
    constexpr Index mostAspect = 12;
    const Shape size = image.grid.size;
    return pane == Pane::sinogram ||
           (!image.inSpace && std::max(size.columns, size.rows) > mostAspect * std::min(size.columns, size.rows));
}

bool isThin(const Grid& grid) {
    return grid.size.planes * grid.voxel.z * thinAspect < grid.size.columns * grid.voxel.x;
}

double heightening(const Image& image, Pane pane) {
    const double aspect = image.frame().width() / image.frame().height();
    const bool upright = image.inSpace && pane != Pane::oblique && image.along == "z";
    return upright && aspect > thinAspect ? roundStepBelow(aspect / 5) : 1;
}

QString describeLine(const Image& image, const QLineF& span) {
    return numberText(span.length()) + (image.inSpace ? " mm" : " pixels");
}

QString describeBox(const Workbench& workbench, Pane pane) {
    const std::optional<RegionStatistics> found = workbench.panes().gallery().statistics(pane);
    const ImagePointer image = workbench.panes().image(pane);
    if (!found || !image) return {};
    if (found->count == 0) return "no pixels";
    const bool binned = workbench.panes().gallery().entry(pane).state == Gallery::Entry::State::quick;
    return QString("%1 ± %2 %3").arg(numberText(found->mean), numberText(found->deviation, 3), image->unit).trimmed() +
           (binned ? " (binned)" : "");
}

}  // namespace tomodesk::gui
