// Finds the rotation axis in a scan. docs/guide/alignment.md describes the method.
#pragma once

#include <optional>
#include <string>

#include "engine/geometry/circular_scan.hpp"
#include "kernels/base/array.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk {

struct Estimate {
    double value = 0;
    /// About one standard deviation.
    double uncertainty = 0;
};

/// How the scan's direction of rotation compares with the data. Parallel beam never tells.
enum class Direction { undecided, confirmed, reversed };

struct Alignment {
    /// As in CircularScan. Absent if the data can't decide, or if it wasn't sought.
    std::optional<Estimate> center, tilt;
    /// Why a value that was sought is absent, as a clause.
    std::string doubt;
    Direction direction = Direction::undecided;
    /// The same for the sign of a helix's pitch, with the direction that the data show.
    Direction pitch = Direction::undecided;
    /// Opposite rays did not decide, and the center is that of the shadow's swing.
    bool byCentroids = false;
    /// The frames show nothing that a center could sharpen.
    bool featureless = false;
};

enum class Sought { center, centerAndTilt };

/// `integrals` may live anywhere, and only a part of it is read. The scan's `center` is ignored; its `tilt` is where
/// the search starts, and stands if none is found.
Alignment findAlignment(const Array& integrals, const CircularScan& scan, Sought sought, Progress& progress);
/// The same for a circle, by its opposite rays alone.
Alignment findMirrorAxis(const Array& integrals, const CircularScan& scan, Sought sought, Progress& progress);

}  // namespace tomodesk
