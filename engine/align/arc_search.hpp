// Finds how far a scan of even steps turned, from the lag at which its views mirror each other.
#pragma once

#include <optional>
#include <span>

#include "engine/geometry/circular_scan.hpp"
#include "kernels/base/array.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk {

struct FoundArc {
    /// Degrees from one view to the next, whichever way; absent if the data can't decide.
    std::optional<double> step;
    /// It is within a view of the arc that was expected.
    bool asExpected = false;
    /// Opposite views match as well as neighbors do.
    bool fits = false;
    /// Of the best mirroring, as in AxisFit.
    double mismatch = 1;
};

/// `views` numbers the planes of `integrals` among all `viewCount`, in ascending order. The scan's angles are ignored.
/// `expectedStep` stands unless the data contradict it. With `exactly`, it is also told whether a half or a full turn
/// repeats its first view.
FoundArc findArc(const Array& integrals, std::span<const Index> views, Index viewCount, const CircularScan& scan,
                 double expectedStep, bool exactly, Progress& progress);

}  // namespace tomodesk
