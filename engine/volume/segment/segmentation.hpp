// A volume divided into connected pieces of material and of air.
#pragma once

#include <memory>

#include "engine/volume/memory.hpp"
#include "engine/volume/segment/selection.hpp"

namespace tomodesk {

class LabeledRuns;

struct SegmentSettings {
    /// Voxels of this value and above are material.
    double threshold = 0;
    VolumeLimit limit;
    bool largestOnly = false;
    /// Pores and particles of fewer voxels count as what surrounds them.
    Index smallestVoxels = 8;
};

/// Cheap to copy, and safe to read on many threads. Material is joined by corners, and air only by faces.
struct Segmentation {
    struct Piece {
        bool material = false;
        Index voxels = 0;
    };

    Array values;
    Grid grid;
    SegmentSettings settings;
    /// By label. Piece 0 is the air that reaches the outside; all other air is closed pores.
    std::vector<Piece> pieces;
    /// How many pieces were too small to keep, and how many voxels lie within the limit.
    Index specks = 0, selectedVoxels = 0;
    std::shared_ptr<const LabeledRuns> runs;

    /// A map that gives each voxel its piece's entry of `byLabel`. Rows are filled as they are read, quickly.
    Array painted(std::vector<float> byLabel) const;
};

/// Throws InputError if the limit holds no voxel, or only material, or none.
Segmentation segment(const Array& values, const Grid& grid, const SegmentSettings& settings, const VolumeMemory& memory,
                     Progress& progress);

/// The turn, in degrees, that lays the material's longest principal axis along z and its shortest along y.
Vec3 principalTurn(const Segmentation& segmentation, Progress& progress);

}  // namespace tomodesk
