#include "gui/views/plot.hpp"

#include "engine/geometry/motion.hpp"
#include "gui/model/volume/findings.hpp"
#include "gui/views/image_overlay.hpp"
#include "gui/views/pane_frame.hpp"

namespace tomodesk::gui {
namespace {

Curve residualCurve(const std::vector<double>& residuals) {
    Curve curve{"Residual: " + numberText(residuals.back()), "iteration"};
    for (const double residual : residuals)
        if (std::isfinite(residual)) curve.points.append({curve.points.size() + 1.0, residual});
    const auto [least, most] = std::ranges::minmax(residuals);
    curve.logarithmic = least > 0 && most > 100 * least;
    return curve;
}

Curve rowCurve(const Workbench& workbench, Pane pane, const Image& image) {
    const double level = image.inSpace              ? image.pointOf(workbench.panes().crosshair()).y()
                         : pane == Pane::projection ? workbench.panes().sinogramRow()
                                                    : std::floor(image.frame().center().y());
    const double first = image.pointOf(image.grid.origin).x(),
                 last = first + (image.grid.size.columns - 1) * image.grid.voxel.x;
    Curve curve{image.inSpace ? paneName(pane) + " through the crosshair"
                              : QString("%1, row %2").arg(paneName(pane)).arg(level),
                image.inSpace ? (image.across + " (mm)").trimmed() : image.across,
                profileAlong(image, {first, level, last, level})};
    if (!image.unit.isEmpty()) curve.title += " (" + image.unit + ")";
    for (QPointF& point : curve.points) point.rx() += first;
    return curve;
}

Curve thicknessCurve(const Thickness& thickness) {
    Curve curve{"Material in thinner walls (%)", "thickness (mm)"};
    for (const double limit : thickness.percentiles) curve.points.append({limit, 1.0 * curve.points.size()});
    return curve;
}

Curve chartOf(const Workbench& workbench, const VolumeFindings& found) {
    const ViewSettings& view = workbench.panes().view();
    const Measures& measures = found.analysis.measures;
    if (view.chartsProfile) {
        Curve curve{"Porosity by slice (%)",
                    qt(workbench.document().job().get(keys::profileAxis).value_or("z")) + " (mm)"};
        for (const SlicePorosity& slice : found.profile)
            if (std::isfinite(slice.porosity())) curve.points.append({slice.position, 100 * slice.porosity()});
        return curve;
    }
    if (view.overlay == Overlay::thickness && measures.thickness) return thicknessCurve(*measures.thickness);
    const bool particles = view.overlay == Overlay::particles;
    Curve curve{particles ? "Number of particles" : "Number of pores", "diameter (mm)"};
    for (const SizeClass& each : sizeDistribution(particles ? measures.porosity.particles : measures.porosity.pores)) {
        curve.points.append({(each.low + each.high) / 2, 1.0 * each.count});
        curve.barWidth = each.high - each.low;
    }
    return curve;
}

Curve motionCurve(const ResolvedJob& job) {
    Curve curve{"Motion in pixels: right blue, down orange", "view"};
    for (const Index view : job.selection.views) {
        const ViewMotion& shift = job.learned.motion->at(view);
        curve.points.append({1.0 * view, shift.right});
        curve.second.append({1.0 * view, shift.down});
    }
    return curve;
}

QList<double> ticksIn(Interval range, double most, double leastStep) {
    const double step = std::max(roundStepBelow(2.5 * range.width() / std::max(most, 2.0)), leastStep);
    QList<double> ticks;
    for (auto at = std::llround(std::ceil(range.low / step)); at * step <= range.high; ++at) ticks.append(at * step);
    return ticks;
}

Interval spanOf(double low, double high) {
    const double pad = high - low > 1e-6 * std::abs(high) ? 0 : low == 0 ? 1 : std::abs(low) / 2;
    return {low - pad, high + pad};
}

}  // namespace

Curve curveOf(const Workbench& workbench) {
    const ViewSettings& view = workbench.panes().view();
    if (view.page == Page::analyze) {
        const FindingsPointer found = workbench.analysis().findings();
        return found ? chartOf(workbench, *found) : Curve();
    }
    if (const auto& scan = workbench.scan();
        scan && scan->resolved.learned.motion && !view.line && (view.page == Page::align || view.page == Page::correct))
        return motionCurve(scan->resolved);
    if (const ImagePointer image = view.line ? workbench.panes().image(view.line->pane) : nullptr)
        return {"Profile along " + describeLine(*image, view.line->span) +
                    (image->unit.isEmpty() ? "" : " (" + image->unit + ")"),
                image->inSpace ? "distance (mm)" : "distance (pixels)", profileAlong(*image, view.line->span)};
    const ResultPointer result = workbench.panes().shownResult();
    if (view.page == Page::reconstruct && workbench.runs().current() && !workbench.runs().residuals().empty())
        return residualCurve(workbench.runs().residuals());
    if (view.page == Page::reconstruct && result && !result->residuals.empty()) return residualCurve(result->residuals);
    for (const Pane pane : view.panes())
        if (const ImagePointer image = workbench.panes().image(pane); image && pane != Pane::reference)
            return rowCurve(workbench, pane, *image);
    return {};
}

Plot::Plot(Workbench& workbench) {
    setAccessibleName("Plot");
    setMinimumSize(200, 90);
    follow(workbench, this, [this, &workbench] {
        curve_ = curveOf(workbench);
        update();
    });
}

void Plot::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.fillRect(rect(), palette().base());
    const QRect text = rect().adjusted(8, 4, -8, -3);
    const QColor faint = palette().color(QPalette::PlaceholderText);
    painter.setPen(curve_.points.isEmpty() ? faint : palette().color(QPalette::Text));
    if (curve_.points.isEmpty()) return painter.drawText(text, Qt::AlignCenter, "Nothing to plot yet");
    painter.drawText(text, Qt::AlignLeft | Qt::AlignTop, curve_.title);

    QPolygonF points(curve_.points);
    if (curve_.logarithmic)
        for (QPointF& point : points) point.setY(std::log10(point.y()));
    QRectF bounds = QPolygonF(points + curve_.second).boundingRect();
    if (curve_.barWidth > 0) bounds.adjust(-curve_.barWidth / 2, -bounds.top(), curve_.barWidth / 2, 0);
    const Interval across = spanOf(bounds.left(), bounds.right()), tight = spanOf(bounds.top(), bounds.bottom());
    const Interval along{tight.at(-0.06), tight.at(1.06)};
    painter.setFont(scaledFont(font(), 0.88));
    const int line = painter.fontMetrics().height();
    const QRectF area =
        QRectF(text).adjusted(painter.fontMetrics().horizontalAdvance("-0.0888"), line + 7, -6, -2 * line);
    const auto place = [&](double x, double y) {
        return QPointF(area.left() + area.width() * across.fractionOf(x),
                       area.bottom() - area.height() * along.fractionOf(y));
    };
    const auto tick = [&](const QLineF& gridLine, const QRectF& box, Qt::Alignment alignment, double value) {
        painter.setPen(
            palette().color(QPalette::AlternateBase).darker(palette().base().color().lightness() > 128 ? 100 : 65));
        painter.drawLine(gridLine);
        painter.setPen(faint);
        painter.drawText(box, alignment | Qt::TextDontClip, numberText(value, 6));
    };
    for (const double x : ticksIn(across, area.width() / 45, curve_.across == "iteration" ? 1 : 0))
        tick({place(x, along.low), place(x, along.high)}, {place(x, along.low), QSizeF(0, line)}, Qt::AlignCenter, x);
    for (const double y : ticksIn(along, area.height() / line, curve_.logarithmic || curve_.barWidth > 0 ? 1 : 0))
        tick({place(across.low, y), place(across.high, y)}, {place(across.low, y) - QPointF(4, 0), QSizeF(0, 0)},
             Qt::AlignRight | Qt::AlignVCenter, curve_.logarithmic ? std::pow(10, y) : y);
    painter.drawText(QRectF(area.left(), text.top(), area.width(), text.height()), Qt::AlignHCenter | Qt::AlignBottom,
                     curve_.across);

    if (const double half = 0.45 * curve_.barWidth; half > 0) {
        for (const QPointF top : points)
            painter.fillRect(QRectF(place(top.x() - half, top.y()), place(top.x() + half, 0)), palette().link());
        return;
    }
    QPolygonF second(curve_.second);
    for (QPolygonF* line : {&points, &second})
        for (QPointF& point : *line) point = place(point.x(), point.y());
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(materialColour, 0));
    painter.drawPolyline(second);
    // Wider pens are very slow on long, noisy curves.
    painter.setPen(QPen(palette().link(), points.size() < 300 ? 1.5 : 0));
    painter.drawPolyline(points);
    painter.setPen(QPen(palette().link(), 4, Qt::SolidLine, Qt::RoundCap));
    if (points.size() < 40) painter.drawPoints(points);
}

}  // namespace tomodesk::gui
