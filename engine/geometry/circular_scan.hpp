#pragma once

#include <optional>
#include <vector>

#include "engine/geometry/geometry.hpp"

namespace tomodesk {

/// A scan about the z axis, in the conventions of docs/reference/conventions.md. Lengths are in mm, angles in degrees.
struct CircularScan {
    Beam beam = Beam::parallel;
    DetectorShape detector = DetectorShape::flat;
    Index columns = 0, rows = 0;
    std::vector<double> angles;
    double pixelWidth = 1, pixelHeight = 1;
    double sourceAxis = 0, sourceDetector = 0;
    /// The column at which the axis crosses `centerRow`, and the row of the central ray. Default: the middle.
    std::optional<double> center, centerRow;
    /// Of the detector, in its own plane.
    double tilt = 0;
    /// How far source and detector rise in a turn: a helical scan, whose heights are centred on z = 0.
    double helicalPitch = 0;
    /// How far the source is raised above the plane of rotation: laminography.
    double axisTilt = 0;
    /// Of a flat detector, about the upright through the central ray's point.
    double slant = 0;

    double magnification() const { return beam == Beam::parallel ? 1 : sourceDetector / sourceAxis; }
    Geometry geometry() const;
};

}  // namespace tomodesk
