#pragma once

#include <array>

#include "gui/model/display/colours.hpp"
#include "gui/model/display/histogram.hpp"

namespace tomodesk::gui {

/// How a volume is drawn in 3D.
struct Rendering {
    enum class Mode { shaded, maximum, surface };

    Mode mode = Mode::shaded;
    QList<TransferPoint> transfer = transferPresets().front().points;
    /// Of the isosurface, from 0 to 1 over the volume's histogram.
    double level = 0.4;
    /// The clipping box, from 0 to 1 along each axis.
    std::array<Interval, 3> box;
    /// On the box's faces, to drag them.
    bool handles = false;

    bool operator==(const Rendering&) const = default;
};

}  // namespace tomodesk::gui
