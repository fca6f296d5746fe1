// What ImageJ, OME and tifffile keep in a TIFF file's description.
#pragma once

#include <string_view>

#include "engine/geometry/grid.hpp"
#include "engine/io/formats/images/image_stack.hpp"

namespace tomodesk {

struct TiffDescription {
    /// How many images the file holds, if it says. All but the first may lack a directory.
    std::optional<Index> images;
    /// It has more than one of channels, slices and times.
    bool hyperstack = false;
    std::optional<Vec3> spacing, origin;
    /// ImageJ's linear calibration, by which it also stores signed integers.
    double slope = 1, intercept = 0;
    bool ofImageJ = false;
    /// The unit of length that it states, if that is why there is no spacing.
    std::string unknownUnit;
};

/// The resolutions are the file's tags, in pixels a unit.
TiffDescription parseTiffDescription(std::string_view text, Index pixelsPerImage, double xResolution,
                                     double yResolution);

}  // namespace tomodesk
