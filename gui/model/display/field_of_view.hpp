#pragma once

#include <optional>

#include "engine/geometry/geometry.hpp"
#include "engine/geometry/grid.hpp"
#include "gui/model/display/histogram.hpp"

namespace tomodesk::gui {

/// What a scan sees from all sides: a cylinder about the z axis, which a cone beam tapers towards its rim.
struct FieldOfView {
    double radius = 0;
    /// On the axis.
    Interval height;
    /// How much each end comes in for each mm from the axis.
    double taper = 0;

    /// None unless the views go round the z axis.
    static std::optional<FieldOfView> of(const Geometry& geometry);

    /// Lowers the values of a volume in host memory that lie outside to at most `level`.
    void hideOutside(const Grid& grid, const Array& values, float level) const;
};

}  // namespace tomodesk::gui
