#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kernels/base/portable.hpp"

namespace tomodesk::align {

/// A scan's views in their order around the circle, each angle once. Angles are in degrees.
class ViewCircle {
public:
    /// Stands for (1 - share) * view `from` + share * view `to`.
    struct Blend {
        Index from = 0, to = 0;
        float share = 0;
    };

    explicit ViewCircle(std::span<const double> angles);

    Index size() const { return std::ssize(stops_); }
    /// The usual distance between neighbors.
    double step() const { return step_; }
    std::vector<double> angles() const;
    /// The first and the last angle of the arc that the widest gap leaves; the last is the greater.
    std::pair<double, double> arc() const;
    /// About every nth view, and those at the ends of gaps.
    ViewCircle thinned(Index stride) const;
    /// Absent in a gap, except within `reach` of its ends, where the two nearest views are extrapolated.
    std::optional<Blend> at(double angle, double reach = 0) const;

private:
    struct Stop {
        double angle = 0;
        Index view = 0;
        /// The next one is near enough to interpolate.
        bool joined = false;
    };

    const Stop& stop(Index index) const { return stops_[(index + size()) % size()]; }
    double gapAfter(Index index) const;

    std::vector<Stop> stops_;
    double step_ = 0;
};

}  // namespace tomodesk::align
