// How the sketches of two scans match. Their grids have the same voxels and slices of one size.
#pragma once

#include "engine/estimate/join/sketch.hpp"

namespace tomodesk {

/// A sketch's changes from slice to slice. They hold nothing of what is the same at every height.
class SliceChanges {
public:
    explicit SliceChanges(const Sketch& sketch);

    struct Match {
        /// The z of the second's origin in the first.
        double height = 0;
        double correlation = 0;
        /// The correlation over what the noise of both allows: near 1 if they show the same.
        double agreement = 0;
        /// The z in the first at which they share the most detail.
        double clearest = 0;
        /// Over the shared slices: the sums of the squares of their products, and of the products of their energies.
        double squaredProducts = 0, pairedEnergies = 0;
        /// The inverse of how many slices carry the correlation, and how many are shared at all.
        double concentration = 1;
        Index slices = 0;
        /// Both show changes well above their noise.
        bool showsDetail = false;
        /// Another height, well away, does about as well.
        bool ambiguous = false;
    };

    /// At the nearest whole number of slices.
    Match matchAt(const SliceChanges& other, double height) const;
    /// At any height where they share a few slices.
    Match bestMatch(const SliceChanges& other) const;

private:
    struct Slice {
        /// Of the sound voxels, from the axis outwards.
        std::vector<float> changes;
        /// The sums of the squares before each run of voxels: of those, and of their noise.
        std::vector<double> energy{0}, noise{0};
    };

    Match matchAt(const SliceChanges& other, Index shift) const;

    Grid grid_;
    std::vector<Slice> slices_;
};

/// Improves the place of `second` in `first`, which is right to about a voxel. A shift across the axis or a turn is
/// kept only if it is sure, and moves some voxel by a good part of a `pixel`.
ScanPlace fittedPosition(const Sketch& first, const Sketch& second, ScanPlace place, bool freeHeight, double pixel);

/// The same for its gain and its offset. Differences that the cone's artifacts could make are left alone.
ScanPlace fittedLevels(const Sketch& first, const Sketch& second, ScanPlace place);

}  // namespace tomodesk
