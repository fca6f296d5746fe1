// Small, smooth volumes of scans, in which their overlaps are compared.
#pragma once

#include "engine/geometry/seen_heights.hpp"
#include "engine/job/input/scan_source.hpp"
#include "engine/operator/workspace.hpp"

namespace tomodesk {

/// In its scan's own coordinates, and in host memory.
struct Sketch {
    Grid grid;
    Array values;
    /// The same from the even views alone, less `values`: noise as strong as theirs. It may be absent.
    Array noise;
    /// One slice, of what line integrals of 1 give. It may be absent.
    Array ofOffset;
    SeenHeights seen;
    double fieldRadius = 0;

    /// How far from the axis the voxels at this z, and those beside them, are sound. Negative if none is.
    double soundRadius(double z) const;

    /// On a grid that is centered on the axis, from as few views and pixels as that needs. Rows are continued beyond
    /// the detector only if the sample is `wide`; otherwise the sketch is linear in the line integrals.
    static Sketch of(const OpenedJob& scan, const Grid& grid, bool wide, bool withNoise, const Workspace& workspace,
                     Progress& progress);
};

/// `across` voxels wide over the scan's field of view, or fewer if those are its pixels.
Grid sketchGrid(const ResolvedJob& scan, Index across, double sliceHeight, Heights heights);

}  // namespace tomodesk
