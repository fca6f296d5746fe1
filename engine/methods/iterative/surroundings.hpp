// Takes what lies around a region out of its data.
#pragma once

#include "engine/methods/iterative/region.hpp"
#include "engine/methods/iterative/solver.hpp"

namespace tomodesk {

/// Whether some views show anything but air outside the grid, or at its top or bottom.
bool showsMatterOutside(const Workspace& workspace, const Geometry& scan, const Measurements& measured,
                        const Grid& grid, Progress& progress);

/// The volume of the coarse field, in host memory. No voxel is below `minimum`.
Array solveCoarsely(const Workspace& workspace, const CoarseField& field, const Measurements& measured,
                    std::optional<double> minimum, Progress& progress);

/// Replaces problem.data, which are of the region's shadow, by what region.solved alone would have given: it subtracts
/// the projection of the `coarse` volume, and adds that of the part that lies in region.solved. Returns that part.
Array subtractSurroundings(const Workspace& workspace, const Region& region, const Array& coarse, Problem& problem,
                           Progress& progress);

}  // namespace tomodesk
