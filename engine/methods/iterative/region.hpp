// What a solver works on when the rays cross more than the grid that is wanted.
#pragma once

#include <map>
#include <optional>

#include "engine/geometry/grid.hpp"
#include "engine/operator/operator.hpp"
#include "engine/operator/reshaping.hpp"

namespace tomodesk {

/// A small problem that holds all that a region's rays cross.
struct CoarseField {
    /// Its data are every `viewStep`th view, binned and then continued.
    Index viewStep = 1;
    Reshaping binning, continuing;
    /// The rows past the detector's ends, and how much longer their rays are than those of the rows that they repeat.
    std::map<Index, double> repeatedRows;
    Grid grid;
};

struct Region {
    /// The planes beside a slab over which a prior links it to the next one.
    static constexpr Index priorMargin = 6;

    /// `solved` is `wanted` with a margin, which takes up what the coarse field is too coarse for.
    Grid wanted, solved;
    /// The shadow of `solved`: these rows, and in each view the columns from its entry on, or all if there is none.
    Range rows;
    std::vector<Index> firstColumns;
    Geometry geometry;
    /// Absent if `wanted` holds all that the rays of its shadow cross.
    std::optional<CoarseField> surroundings;
    /// In mm. The fine detail beside a region stays in its data like noise, which cgls would fit without this damping.
    double damping = 0;

    /// The grid as it is, with all pixels.
    static Region whole(const Geometry& scan, const Grid& grid);
    /// For a sample that lies within the grid. Only a single slice changes, which is made thick enough for its rays.
    static Region holding(const Geometry& scan, const Grid& grid, Supersampling sampling);
    /// For a sample that may fill the field of view, go on above and below it, and be `wide`.
    static Region within(const Geometry& scan, const Grid& grid, Supersampling sampling, const WideSample& wide);
    /// Some planes of a grid that holds the sample, with a margin for a prior.
    static Region slab(const Geometry& scan, const Grid& grid, Supersampling sampling, Range planes);

    /// The pixels of `geometry`, from a stack of the whole scan. Nothing is copied.
    Array shadowIn(const Array& stack) const;
    /// Which planes of `wanted` lie in these of `solved`.
    Range wantedPlanes(Range solvedPlanes) const;
    /// Those planes, from a volume of the others. Nothing is copied.
    Array wantedPart(const Array& volume, Range solvedPlanes) const;
};

/// How many views see a voxel on the axis, which is fewer than all in a helix.
double viewsPerVoxel(const Geometry& scan);
/// The sum of the squared lengths of the rays through such a voxel. Interpolation lowers the diagonal of A'A from this.
double squaredLengthsPerVoxel(const Geometry& scan, Vec3 voxel);

/// Whether the grid is as wide as the field of view, and as tall as that is on the axis.
bool coversFieldOfView(const Geometry& scan, const Grid& grid);

}  // namespace tomodesk
