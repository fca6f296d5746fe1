#pragma once

#include <array>
#include <vector>

#include "kernels/base/block.hpp"
#include "kernels/base/range.hpp"
#include "kernels/shared/vec3.hpp"

namespace tomodesk {

/// A fan-beam ray is level: it runs to its pixel from the point above or below the source at the pixel's height.
enum class Beam { parallel, fan, cone };

/// A cylindrical detector curves about the line through the source along `v`; `u` is the arc of a pixel at its middle.
enum class DetectorShape { flat, cylindrical };

/// Twelve numbers, in mm.
struct View {
    Vec3 source;  ///< for parallel beam, the direction of the rays
    Vec3 middle;  ///< of the detector
    Vec3 u;       ///< the step to the next column
    Vec3 v;       ///< the step to the next row

    bool operator==(const View&) const = default;
};

/// Where the source and the detector stood for every view of a scan.
struct Geometry {
    Beam beam = Beam::parallel;
    DetectorShape detector = DetectorShape::flat;
    Index columns = 0, rows = 0;
    std::vector<View> views;

    Index viewCount() const { return std::ssize(views); }
    Shape stackShape() const { return {columns, rows, viewCount()}; }

    Vec3 pixelPosition(const View& view, double column, double row) const;
    /// From the source to the middle of a cylindrical detector, square to its axis.
    static Vec3 cylinderRadius(const View& view);

    Geometry withViews(Range range) const;
    Geometry everyNthView(Index first, Index step) const;
    Geometry withRows(Range range) const;
    /// These views and then those of `other`. Throws InputError unless the beams and the detectors are alike.
    Geometry joined(const Geometry& other) const;
    /// The scanner turned about the origin until the world's x, y and z lie along `axes`, and then shifted.
    Geometry moved(Vec3 shift, const std::array<Vec3, 3>& axes = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}) const;

    bool operator==(const Geometry&) const = default;
};

}  // namespace tomodesk
