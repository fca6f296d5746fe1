#include "gui/views/scanner_view.hpp"

#include "gui/views/canvas.hpp"
#include "gui/views/image_overlay.hpp"

namespace tomodesk::gui {
namespace {

using Points = std::vector<Vec3>;

/// The scanner at one view.
struct Parts {
    /// The detector's outline, from its first pixel along its first row; and where the ray to each point starts.
    Points detector, rayStarts;
    Vec3 source;
    Points orbit;
    std::array<Vec3, 8> grid;
    Vec3 axisBottom, axisTop;
};

/// A flat detector's outline is its corners; a curved one has more points along its rows.
Points outlineOf(const Geometry& geometry, const View& view) {
    const int pieces = geometry.detector == DetectorShape::flat ? 1 : 16;
    Points outline;
    for (int at = 0; at <= pieces; ++at)
        outline.push_back(geometry.pixelPosition(view, 1.0 * geometry.columns * at / pieces - 0.5, -0.5));
    for (int at = pieces; at >= 0; --at)
        outline.push_back(
            geometry.pixelPosition(view, 1.0 * geometry.columns * at / pieces - 0.5, geometry.rows - 0.5));
    return outline;
}

Parts partsOf(const Geometry& geometry, const Grid& grid, Index index) {
    const bool parallel = geometry.beam == Beam::parallel;
    // A parallel beam has no distances, so its ends are drawn just clear of the sample.
    const double standOff =
        std::max(length(geometry.views[0].u) * geometry.columns, length(geometry.views[0].v) * geometry.rows);
    const auto sourceOf = [&](const View& view) {
        return parallel ? view.middle + unit(view.source) * standOff : view.source;
    };
    const View& view = geometry.views[index];
    Parts parts{.detector = outlineOf(geometry, view), .source = sourceOf(view), .grid = grid.corners(0.5)};
    for (Vec3& point : parts.detector) {
        Vec3 start = parallel ? point + unit(view.source) * standOff : view.source;
        if (geometry.beam == Beam::fan) start.z = point.z;
        if (parallel) point = point - unit(view.source) * standOff;
        parts.rayStarts.push_back(start);
    }
    constexpr Index mostDots = 1000;
    for (Index each = 0; each < geometry.viewCount(); each += ceilDiv(geometry.viewCount(), mostDots))
        parts.orbit.push_back(sourceOf(geometry.views[each]));
    const double beyond = 0.2 * length(parts.grid[7] - parts.grid[0]);
    parts.axisBottom.z = parts.grid[0].z - beyond;
    parts.axisTop.z = parts.grid[7].z + beyond;
    return parts;
}

/// An orthographic camera, so that lengths can be compared.
struct Lens {
    Vec3 right, up;
    QTransform toWidget;

    QPointF operator()(Vec3 position) const { return toWidget.map(QPointF(dot(position, right), dot(position, up))); }
    QPolygonF operator()(const Points& positions) const {
        QPolygonF polygon;
        for (const Vec3 position : positions) polygon << (*this)(position);
        return polygon;
    }
};

Lens lensFor(const Parts& parts, QPointF angles, double zoom, const QRectF& area) {
    const double azimuth = qDegreesToRadians(angles.x()), elevation = qDegreesToRadians(angles.y());
    Lens lens{{std::cos(azimuth), std::sin(azimuth), 0},
              {-std::sin(azimuth) * std::sin(elevation), std::cos(azimuth) * std::sin(elevation), std::cos(elevation)}};
    const QRectF bounds =
        QPolygonF(lens(parts.orbit) + lens(parts.detector) + lens(parts.rayStarts) +
                  lens(Points(parts.grid.begin(), parts.grid.end())) + lens({parts.axisBottom, parts.axisTop}))
            .boundingRect();
    const double scale = zoom * std::min(0.84 * area.width() / bounds.width(), 0.76 * area.height() / bounds.height());
    // Zooming closes in on the sample.
    const QPointF sample = lens((parts.grid[0] + parts.grid[7]) / 2),
                  middle = sample + (bounds.center() - sample) / zoom;
    lens.toWidget.translate(area.center().x(), area.center().y())
        .scale(scale, -scale)
        .translate(-middle.x(), -middle.y());
    return lens;
}

QImage thumbnailOf(const Image& image, Interval window) {
    constexpr int side = 96;
    QImage thumbnail(side, side, QImage::Format_Grayscale8);
    const Block block = image.values.block();
    for (int y = 0; y < side; ++y)
        for (int x = 0; x < side; ++x) {
            const double share =
                window.fractionOf(block.row(0, y * block.shape.rows / side)[x * block.shape.columns / side]);
            thumbnail.scanLine(y)[x] = share > 0 ? static_cast<uchar>(255 * std::min(share, 1.0)) : 0;
        }
    return thumbnail;
}

void paintDetector(QPainter& painter, const QPolygonF& outline, const QImage& picture) {
    painter.setPen(QPen(captionColour, 1.5));
    painter.setBrush(QColor(120, 130, 150, 110));
    painter.drawPolygon(outline);
    if (QTransform place; !picture.isNull() && QTransform::squareToQuad(outline, place)) {
        painter.save();
        painter.setTransform(place, true);
        painter.setOpacity(0.8);
        painter.drawImage(QRectF(0, 0, 1, 1), picture);
        painter.restore();
    }
}

void paintBeam(QPainter& painter, const QPolygonF& starts, const QPolygonF& ends) {
    painter.setPen(Qt::NoPen);
    painter.setBrush(QColor(255, 200, 87, 20));
    const qsizetype count = ends.size();
    for (qsizetype at = 0; at < count; ++at)
        painter.drawPolygon(QPolygonF({starts[at], ends[at], ends[(at + 1) % count], starts[(at + 1) % count]}));
    painter.setPen(QColor(255, 200, 87, 120));
    for (const qsizetype corner : {qsizetype{0}, count / 2 - 1, count / 2, count - 1})
        painter.drawLine(starts[corner], ends[corner]);
}

void label(QPainter& painter, QPointF at, bool above, const QString& text, const QColor& colour) {
    const double width = painter.fontMetrics().horizontalAdvance(text) + 20;
    const double left = std::max(0.0, std::min(at.x() - width / 2, painter.device()->width() - width));
    paintCaption(painter, {left, at.y() - (above ? 40 : 0), width, 40},
                 Qt::AlignHCenter | (above ? Qt::AlignBottom : Qt::AlignTop), text, colour);
}

}  // namespace

ScannerView::ScannerView(Workbench& workbench) : workbench_(workbench) {
    resetCamera();
    setCursor(Qt::OpenHandCursor);
    setFocusPolicy(Qt::StrongFocus);
    follow(workbench, this, [this] { update(); });
}

void ScannerView::resetCamera() {
    angles_ = {58, 24};
    zoom_ = 1;
    update();
}

void ScannerView::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.fillRect(rect(), viewBackground);
    painter.setRenderHints(QPainter::Antialiasing | QPainter::SmoothPixmapTransform);
    const std::shared_ptr<const LoadedScan>& scan = workbench_.scan();
    if (!scan || !scan->runnable()) return paintNotice(painter, rect(), workbench_.obstacle());
    const Geometry& geometry = scan->resolved.scanGeometry;
    if (geometry.views.empty()) return paintNotice(painter, rect(), "This job has no geometry to draw.");
    const Parts parts =
        partsOf(geometry, scan->resolved.grid, std::min(workbench_.panes().frameIndex(), geometry.viewCount() - 1));
    const Lens lens = lensFor(parts, angles_, zoom_, rect());

    painter.setPen(QPen(QColor(150, 160, 178), 2.2, Qt::SolidLine, Qt::RoundCap));
    painter.drawPoints(lens(parts.orbit));
    const ImagePointer frame = workbench_.panes().image(Pane::projection);
    const QPolygonF detector = lens(parts.detector);
    paintDetector(painter, detector, frame ? thumbnailOf(*frame, workbench_.panes().window(Scale::frames)) : QImage());
    paintBeam(painter, lens(parts.rayStarts), detector);
    painter.setPen(QPen(gridColour, 1.3));
    for (const auto& [from, to] : boxEdges()) painter.drawLine(lens(parts.grid[from]), lens(parts.grid[to]));
    painter.setPen(QPen(axisColour, 1.3, Qt::DashDotLine));
    painter.drawLine(lens(parts.axisBottom), lens(parts.axisTop));
    painter.setPen(Qt::NoPen);
    painter.setBrush(axisColour);
    if (geometry.beam != Beam::parallel) painter.drawEllipse(lens(parts.source), 5, 5);

    label(painter, lens(parts.source) + QPointF(0, 4), false, geometry.beam == Beam::parallel ? "beam" : "source",
          axisColour);
    label(painter, {detector.boundingRect().center().x(), detector.boundingRect().top()}, true, "detector",
          captionColour);
    label(painter, lens(parts.axisTop), true, "z", axisColour);
    label(painter, lens(parts.axisBottom), false, "grid", gridColour);
    paintScaleBar(painter, rect(), lens.toWidget.m11());
    const Vec3 extent = parts.grid[7] - parts.grid[0];
    QString summary =
        QString("Grid %1 × %2 × %3 mm").arg(numberText(extent.x, 3), numberText(extent.y, 3), numberText(extent.z, 3));
    if (scan->resolved.circular && geometry.beam != Beam::parallel)
        summary += ", magnified " + numberText(scan->resolved.circular->magnification(), 3) + "×";
    paintCaption(painter, rect(), Qt::AlignLeft | Qt::AlignTop, summary, captionColour);
}

void ScannerView::mousePressEvent(QMouseEvent* event) {
    grip_ = event->position();
}

void ScannerView::mouseMoveEvent(QMouseEvent* event) {
    moveCamera((event->position() - std::exchange(grip_, event->position())) * 0.4, 1);
}

void ScannerView::wheelEvent(QWheelEvent* event) {
    moveCamera({}, std::pow(1.002, event->angleDelta().y()));
}

void ScannerView::keyPressEvent(QKeyEvent* event) {
    if (const auto step = cameraStep(event->key())) return moveCamera(step->first, step->second);
    QWidget::keyPressEvent(event);
}

void ScannerView::moveCamera(QPointF degrees, double zoom) {
    angles_ = {angles_.x() - degrees.x(), std::clamp(angles_.y() + degrees.y(), -90.0, 90.0)};
    zoom_ = std::clamp(zoom_ * zoom, 0.5, 1000.0);
    update();
}

}  // namespace tomodesk::gui
