#pragma once

#include "engine/volume/surface/mesh.hpp"

namespace tomodesk {

/// By its extension, .stl or .ply.
bool isSurfaceName(const std::filesystem::path& file);

/// Writes the surface as binary STL or PLY, in mm, whole or not at all. Returns the number of triangles.
Index writeSurface(const std::filesystem::path& file, const Segmentation& segmentation, double tolerance,
                   bool overwrite, const VolumeMemory& memory, Progress& progress);

}  // namespace tomodesk
