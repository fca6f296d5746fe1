#pragma once

#include <QLineF>
#include <QRectF>
#include <QString>
#include <QTransform>
#include <optional>

#include "engine/geometry/grid.hpp"
#include "gui/model/display/histogram.hpp"

namespace tomodesk::gui {

/// What a flat view shows. A point of it is a position's components along the grid's first two axes: mm in a slice,
/// column and row in a projection.
struct Image {
    Grid grid;
    /// In host memory, and never changed. A second plane is an image to lay over the first in another color.
    Array values;
    Histogram histogram;
    /// Drawn to scale with its second axis up. Otherwise row 0 is at the top.
    bool inSpace = true;
    QString across, along, unit;

    static Image slice(const Grid& plane, const Array& values);
    static Image pixels(const Array& values, const QString& rowName = "row");

    QPointF pointOf(Vec3 position) const { return {dot(position, grid.axes[0]), dot(position, grid.axes[1])}; }
    Vec3 positionOf(QPointF point) const;
    QTransform indexToPoint() const;
    /// The points that it covers.
    QRectF frame() const;
    /// Of the nearest pixel, if the point is inside.
    std::optional<float> valueAt(QPointF point) const;
};

struct RegionStatistics {
    Index count = 0;
    double mean = 0, deviation = 0, least = 0, most = 0;

    bool operator==(const RegionStatistics&) const = default;
};

/// Over the finite pixels whose centers are in `region`.
RegionStatistics statisticsIn(const Image& image, const QRectF& region);

/// Distance from the line's start and interpolated value, about once a pixel, where the line is inside.
QList<QPointF> profileAlong(const Image& image, const QLineF& line);

/// `first` less `second`, which have one shape.
Array difference(const Array& first, const Array& second);

/// Two planes: `view`, and `opposite` mirrored about `axis`, which is in columns and rows. They match where the axis
/// is right.
Array overlayOpposite(const Array& view, const Array& opposite, const QLineF& axis);

}  // namespace tomodesk::gui
