#pragma once

#include "engine/geometry/grid.hpp"
#include "engine/operator/fbp/fbp_plan.hpp"
#include "engine/operator/layers/layering.hpp"
#include "tests/reference/values.hpp"

namespace tomodesk::reference {

/// Filters by direct convolution and back-projects, following rays in the world. Of the plan it takes the upright
/// detector, the redundancy and view weights, the padding, the response and the method; phantoms are what tests those.
Values filteredBackprojection(const Geometry& geometry, const FbpPlan& plan, const Values& projections,
                              const Grid& grid, const std::optional<Layering>& layering = {});

/// The same at a few points, for a scan too large to filter whole. In layers, they are the centres of voxels of `grid`.
Values filteredBackprojectionAt(const Geometry& geometry, const FbpPlan& plan, const float* projections,
                                const std::vector<Vec3>& points, const std::optional<Layering>& layering = {},
                                const Grid& grid = {});

}  // namespace tomodesk::reference
