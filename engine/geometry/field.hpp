// How a scan's pixels lie about the z axis, whatever its geometry.
#pragma once

#include <optional>

#include "engine/geometry/geometry.hpp"

namespace tomodesk {

/// The line through a pixel.
struct PixelRay {
    Vec3 point, direction;

    PixelRay(const Geometry& geometry, const View& view, double column, double row);

    /// How far it passes from the axis, with a sign for the side.
    double offset() const;
    /// Its point nearest to the axis, or the pixel if it runs along the axis.
    Vec3 nearest() const;
    /// Within about 15 degrees.
    bool nearLevel() const { return std::abs(direction.z) < 0.27 * length(direction); }
};

/// The detector as it appears at the axis, on average over the views. Lengths are in mm.
struct DetectorAtAxis {
    Index columns = 0;
    /// The column that the axis falls on.
    double axis = 0;
    /// Of a pixel.
    double width = 1, height = 1;
    /// A ray that is x from the axis on the detector passes it at x / sqrt(1 + bend x^2).
    double bend = 0;
    /// The least distance from the source to the axis.
    double sourceRadius = INFINITY;
    /// The rows run across the axis, and it falls on about the same column in all views.
    bool steady = false;

    explicit DetectorAtAxis(const Geometry& geometry);

    /// Columns from the middle to the axis.
    double offset() const { return axis - 0.5 * (columns - 1); }
    bool farOffCentre() const { return steady && std::abs(offset()) > leastOffset * columns; }
    /// How far a column's rays pass from the axis, and how many columns from the axis those at `radius` fall.
    double radiusAt(double column) const;
    double columnsTo(double radius) const;

    /// As a share of the width.
    static constexpr double leastOffset = 0.1 + 1e-9;
};

/// Each row sees one slice, the same in all views.
bool rowsAreSlices(const Geometry& geometry);

/// The column on which a point falls; nothing if it is not ahead of the source.
std::optional<double> columnOf(const Geometry& geometry, const View& view, Vec3 point);

/// At most `most` of the views, evenly spread.
std::vector<Index> someViews(Index count, Index most);

/// The view whose detector has its middle at this column of the given one.
View centredOn(const Geometry& geometry, const View& view, double column);
/// `count` columns, each `step` of the given ones wide, of which the first is centred on `first`. The same for rows.
Geometry withColumnsAt(const Geometry& geometry, double first, double step, Index count);
Geometry withRowsAt(const Geometry& geometry, double first, double step, Index count);

}  // namespace tomodesk
