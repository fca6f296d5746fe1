// How filtered back-projection is cut to fit: into slabs of the volume, each summed over batches of views.
#pragma once

#include "engine/geometry/grid.hpp"
#include "engine/operator/fbp/fbp_plan.hpp"
#include "engine/operator/layers/layering.hpp"
#include "engine/operator/workspace.hpp"

namespace tomodesk {

struct FbpCut {
    struct Slab {
        Range planes, uprightRows, reshapedRows, measuredRows;

        static Slab of(const FbpPlan& plan, Range planes, Range uprightRows);
    };
    /// Where the arrays are.
    struct Setting {
        bool projectionsInMemory = true;
        bool projectionsOnCard = false;
        /// The back end holds the volume.
        bool volumeHeld = true;
        bool volumeOnDisk = false;
        /// Someone waits for the first planes.
        bool watched = false;
        /// A few rows of a projection cost as much as all of them.
        bool decodesWholePlanes = false;
    };

    /// Nothing for the direct and the Fourier method.
    std::optional<Layering> layering;
    std::vector<Slab> slabs;
    Index batchViews = 1;
    /// How many pairs of slices the Fourier method takes at once.
    Index griddedPairs = 0;
    /// The most that a slab reads, and all that any does.
    Index mostMeasuredRows = 0;
    Range measuredRows;
    /// The card keeps those rows from slab to slab.
    bool keepsRows = false;
    /// One slab leaves while the next is computed.
    bool overlapsOutput = true;
    /// About what each worker takes for its pieces.
    Index bytes = 0;

    /// Throws as `chooseLayering` does.
    FbpCut(const Workspace& workspace, const FbpPlan& plan, const Grid& grid, Setting setting);

private:
    /// Takes these slabs, and returns the most rows of either detector that one has.
    Index take(std::vector<Slab> chosen);
    void cutForBackprojection(const Workspace& workspace, const FbpPlan& plan, const Grid& grid, Setting setting,
                              Index mostPlanes, Index stagedBytes, bool roomy);
    void considerKeepingRows(const Workspace& workspace, const FbpPlan& plan, Setting setting);
    void cutForGridding(const Workspace& workspace, const FbpPlan& plan, const Grid& grid, Index mostPlanes,
                        Index stagedBytes);
};

/// How many views to filter at once, so that a batch has at most `wantedBytes`, and all its copies `roomBytes`.
Index viewsPerBatch(const FbpPlan& plan, Index rows, Index wantedBytes, Index roomBytes);

/// Smaller batches would not keep a card busy.
inline constexpr Index usualBatchBytes = Index{256} << 20;

}  // namespace tomodesk
