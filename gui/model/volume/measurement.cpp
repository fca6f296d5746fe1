#include "gui/model/volume/measurement.hpp"

#include "gui/model/text.hpp"

namespace tomodesk::gui {
namespace {

/// None if the three lie on a line.
std::optional<QPointF> centerThrough(const QList<QPointF>& points) {
    const QPointF b = points[1] - points[0], c = points[2] - points[0];
    const double bb = QPointF::dotProduct(b, b), cc = QPointF::dotProduct(c, c), area = b.x() * c.y() - b.y() * c.x();
    if (std::abs(area) <= 1e-6 * std::max(bb, cc)) return {};
    return points[0] + QPointF(c.y() * bb - b.y() * cc, b.x() * cc - c.x() * bb) / (2 * area);
}

QPointF nearestOn(const QLineF& segment, QPointF point) {
    const QPointF along = segment.p2() - segment.p1();
    const double square = QPointF::dotProduct(along, along);
    return segment.pointAt(square > 0 ? std::clamp(QPointF::dotProduct(point - segment.p1(), along) / square, 0.0, 1.0)
                                      : 0);
}

/// Where the values cross `level` on the sides of the square between four pixels, in columns and rows.
QList<QPointF> crossingsOf(const Block& block, int column, int row, double level) {
    const QPoint corners[]{{column, row}, {column + 1, row}, {column + 1, row + 1}, {column, row + 1}};
    QList<QPointF> crossings;
    for (int side = 0; side < 4; ++side) {
        const QPoint from = corners[side], to = corners[(side + 1) % 4];
        const double first = block.row(0, from.y())[from.x()], second = block.row(0, to.y())[to.x()];
        if (!std::isfinite(first + second)) return {};
        if ((first > level) != (second > level))
            crossings << QLineF(from, to).pointAt((level - first) / (second - first));
    }
    return crossings;
}

}  // namespace

Measurement Measurement::on(const Image& slice, Pane pane, int volume, Kind kind) {
    return {.kind = kind,
            .volume = volume,
            .pane = pane,
            .axes = slice.grid.axes,
            .level = dot(slice.grid.origin, slice.grid.axes[2]),
            .valueUnit = slice.unit};
}

bool Measurement::liesIn(const Image& slice) const {
    const Grid& plane = slice.grid;
    return slice.inSpace && length(plane.axes[0] - axes[0]) + length(plane.axes[1] - axes[1]) < 1e-6 &&
           std::abs(dot(plane.origin, axes[2]) - level) < 0.5 * plane.voxel.z;
}

QPointF Measurement::middle() const {
    if (points.size() < pointsNeeded()) return points.value(0);
    if (kind == Kind::circle) return centerThrough(points).value_or(points[1]);
    return kind == Kind::angle ? points[1] : (points[0] + points[1]) / 2;
}

std::optional<double> Measurement::value() const {
    if (points.size() < pointsNeeded()) return {};
    if (kind == Kind::line) return QLineF(points[0], points[1]).length();
    if (kind == Kind::box) return statistics && statistics->count > 0 ? std::optional(statistics->mean) : std::nullopt;
    if (kind == Kind::circle) {
        const std::optional<QPointF> center = centerThrough(points);
        return center ? std::optional(2 * QLineF(*center, points[0]).length()) : std::nullopt;
    }
    if (points[0] == points[1] || points[2] == points[1]) return {};
    const double turn = QLineF(points[1], points[0]).angleTo(QLineF(points[1], points[2]));
    return std::min(turn, 360 - turn);
}

QString Measurement::unit() const {
    return kind == Kind::box ? valueUnit : kind == Kind::angle ? "°" : "mm";
}

QString Measurement::valueText() const {
    const std::optional<double> found = value();
    if (!found) return kind == Kind::box && statistics ? "no pixels" : "";
    const QString number = numberText(*found);
    if (kind == Kind::angle) return number + unit();
    if (kind == Kind::box) return (number + " ± " + numberText(statistics->deviation, 3) + " " + unit()).trimmed();
    return (kind == Kind::circle ? "Ø " : "") + number + " " + unit();
}

QString kindName(Measurement::Kind kind) {
    return QStringList{"Line", "Angle", "Circle", "Box"}[static_cast<int>(kind)];
}

std::optional<QPointF> nearestCrossing(const Image& slice, double level, QPointF point, double reach) {
    const Block block = slice.values.block();
    const QTransform toPoint = slice.indexToPoint();
    const QRectF around =
        toPoint.inverted().mapRect(QRectF(point - QPointF(reach, reach), QSizeF(2 * reach, 2 * reach)));
    const QRect squares = (around & QRectF(0, 0, block.shape.columns - 1, block.shape.rows - 1)).toAlignedRect();
    std::optional<QPointF> nearest;
    for (int row = squares.top(); row <= squares.bottom(); ++row)
        for (int column = squares.left(); column <= squares.right(); ++column) {
            const QList<QPointF> crossings = crossingsOf(block, column, row, level);
            for (qsizetype at = 0; at + 1 < crossings.size(); at += 2) {
                const QPointF candidate = nearestOn(toPoint.map(QLineF(crossings[at], crossings[at + 1])), point);
                const double distance = QLineF(candidate, point).length();
                if (distance > reach) continue;
                reach = distance;
                nearest = candidate;
            }
        }
    return nearest;
}

}  // namespace tomodesk::gui
