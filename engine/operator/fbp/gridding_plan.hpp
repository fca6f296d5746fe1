#pragma once

#include <vector>

#include "engine/geometry/geometry.hpp"
#include "engine/geometry/grid.hpp"
#include "kernels/base/range.hpp"
#include "kernels/shared/gridding.hpp"

namespace tomodesk {

/// The tables with which the Fourier method back-projects an upright detector into any slab of a grid.
class GriddingPlan {
public:
    /// Throws InputError for a scan or a grid that the method can't take, naming an algorithm that can.
    GriddingPlan(const Geometry& upright, const Grid& grid, Precision precision);

    /// The same without the tables, and with no rows.
    static GriddingLayout layoutFor(const Geometry& upright, const Grid& grid, Precision precision);

    /// `slab` is one of the grid's, and `filtered` is the part of the detector that has `views`.
    GriddingTask task(const Geometry& filtered, Range views, const Grid& slab, Index pairs) const;

private:
    GriddingLayout layout_;
    std::vector<GriddedView> views_;
    std::vector<float> response_, gainsX_, gainsY_;
};

/// What they keep besides `layout.bytesFor`.
Index bytesForCpuThreads(const GriddingLayout& layout);

}  // namespace tomodesk
