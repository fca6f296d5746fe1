// Fewer triangles for the same shape, by collapsing edges whose quadric error is small.
#pragma once

#include "engine/volume/surface/mesh.hpp"

namespace tomodesk {

/// The mesh may be open along its `fixed` points. Those stay as they are and gain no edges between them, so that it
/// still fits its neighbors. Returns the former number of each point that is left, in ascending order.
std::vector<std::uint32_t> simplify(Mesh& mesh, const std::vector<bool>& fixed, double tolerance,
                                    const Progress& progress);

}  // namespace tomodesk
