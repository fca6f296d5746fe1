// Filtered back-projection: FBP for parallel and fan beam, FDK for cone beam.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "engine/geometry/grid.hpp"
#include "engine/operator/fbp/fbp_plan.hpp"
#include "engine/operator/workspace.hpp"

namespace tomodesk {

/// Reconstructs `volume` from line integrals. Either array may live anywhere, and only the rows that the grid needs
/// are read. `finished` is told, in ascending order and perhaps on another thread, of planes that are complete.
/// Throws InputError if the workspace demands layers and the scan doesn't suit them.
void filteredBackprojection(const Workspace& workspace, const FbpPlan& plan, const Array& projections, const Grid& grid,
                            const Array& volume, Progress& progress, const std::function<void(Range)>& finished = {});

/// The filtered rows of a scan, kept in the back end's memory so that many slices can be made from them.
/// Its slices equal those of `filteredBackprojection` with the direct projector.
class FilteredScan {
public:
    /// The rows of plan.upright that `grid` needs; they take about 4 * columns * rows * views bytes.
    static Range rowsFor(const FbpPlan& plan, const Grid& grid);

    FilteredScan(Workspace workspace, const FbpPlan& plan, const Array& projections, Range rows, Progress& progress);

    Range rows() const { return rows_; }
    /// `rows()` must contain the grid's `rowsFor`, and the volume must fit in the back end's memory.
    void backproject(const Grid& grid, const Array& volume, Progress& progress) const;

private:
    struct Batch {
        Geometry geometry;
        std::unique_ptr<FilteredViews> views;
    };

    Workspace workspace_;
    Range rows_;
    double radius_;
    std::vector<Batch> batches_;
};

}  // namespace tomodesk
