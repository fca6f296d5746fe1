// Which angles a scan's views stand for.
#pragma once

#include <span>
#include <vector>

namespace tomodesk {

/// In radians, upwards from `start`.
struct Arc {
    double start = 0, length = 0;
};

struct AngularCover {
    /// Each view's radians: half way to its neighbours, shared with the views that repeat it.
    std::vector<double> shares;
    /// What the views cover, and what lies between. Both are empty if the views go all the way round.
    std::vector<Arc> arcs, holes;
    /// The usual gap between neighbouring views; the whole period if all have one angle.
    double step = 0;

    double missing() const;
};

/// For angles in any order, on a circle of `period` radians. A gap is a hole if it is far wider than the usual step,
/// and at least `leastHole`; the views on its two sides bridge any other.
AngularCover angularCover(std::span<const double> angles, double period, double leastHole);

}  // namespace tomodesk
