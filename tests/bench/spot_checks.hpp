// Relative L2 errors of sampled outputs against float64. All arrays are dense and in host memory.
#pragma once

#include "engine/geometry/geometry.hpp"
#include "engine/geometry/grid.hpp"
#include "engine/operator/fbp/fbp_plan.hpp"
#include "engine/operator/workspace.hpp"
#include "kernels/base/array.hpp"

namespace tomodesk::bench {

/// The workspace says which formula applies.
double fbpError(const Workspace& workspace, const Geometry& geometry, const Grid& grid, const Array& stack,
                const Array& volume, const FilterSettings& filter = {});
double projectionError(const Workspace& workspace, const Geometry& geometry, const Grid& grid, const Array& volume,
                       const Array& stack);
double backprojectionError(const Workspace& workspace, const Geometry& geometry, const Grid& grid, const Array& stack,
                           const Array& volume);

}  // namespace tomodesk::bench
