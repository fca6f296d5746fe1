#pragma once

#include <QList>

#include "gui/model/display/view_settings.hpp"

namespace tomodesk::gui {

/// Something that the user has measured on one plane of a volume.
struct Measurement {
    /// A line and a box have two points. An angle has its vertex second of three, and a circle three on its rim.
    enum class Kind { line, angle, circle, box };

    Kind kind = Kind::line;
    int id = 0, volume = 0;
    QString name;
    /// The plane's axes as in Grid, and how far it lies along the third.
    Pane pane = Pane::xy;
    std::array<Vec3, 3> axes;
    double level = 0;
    /// In mm along the first two axes.
    QList<QPointF> points;
    /// Of a box, with the unit of its values. They come a moment after the points.
    std::optional<RegionStatistics> statistics;
    QString valueUnit;

    static Measurement on(const Image& slice, Pane pane, int volume, Kind kind);

    qsizetype pointsNeeded() const { return kind == Kind::line || kind == Kind::box ? 2 : 3; }
    bool liesIn(const Image& slice) const;
    Vec3 positionOf(QPointF point) const { return axes[0] * point.x() + axes[1] * point.y() + axes[2] * level; }
    QPointF middle() const;
    /// The length, the angle, the diameter or the mean; none while the points give none.
    std::optional<double> value() const;
    QString unit() const;
    /// Such as "Ø 2.5 mm".
    QString valueText() const;

    bool operator==(const Measurement&) const = default;
};

/// "Line", "Angle", "Circle" or "Box".
QString kindName(Measurement::Kind kind);

/// The nearest point within `reach` at which the slice's values cross `level`, to a fraction of a pixel.
std::optional<QPointF> nearestCrossing(const Image& slice, double level, QPointF point, double reach);

}  // namespace tomodesk::gui
