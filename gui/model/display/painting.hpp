// Images as colored pixels. The cost follows the pixels that are asked for, however large the image.
#pragma once

#include <QImage>

#include "gui/model/display/colours.hpp"
#include "gui/model/display/image.hpp"

namespace tomodesk::gui {

/// Which pixels to make.
struct Raster {
    QTransform pointToPixel;
    QSize size;

    bool operator==(const Raster&) const = default;
};

/// Each is transparent beside the image.
QImage paintValues(const Image& image, const Raster& raster, Interval window, const ColourMap& colours, bool smooth);
/// A translucent color with a solid rim where the values are above `threshold`.
QImage paintAbove(const Image& image, const Raster& raster, double threshold, QColor colour);
/// Transparent where the values are not positive.
QImage paintMap(const Image& map, const Raster& raster, Interval range, const ColourMap& colours);

}  // namespace tomodesk::gui
