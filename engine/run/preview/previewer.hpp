#pragma once

#include "engine/run/preview/slice_maker.hpp"
#include "engine/run/resources.hpp"

namespace tomodesk {

enum class FrameKind { projection, flat, dark };

/// Makes what the window shows before there is a volume. It keeps and throws as an Opener does. Arrays that it returns
/// are in host memory, and never change afterwards.
class Previewer {
public:
    explicit Previewer(Search search = Search::wanted) : opener(search) {}

    /// Drops all that was kept, so that files are read again.
    void forget();

    /// A whole, rotated, unbinned frame; `index` counts all views, flats or darks. Needs no valid geometry.
    /// `corrected` gives a projection's line integrals.
    Array frame(const Job& job, FrameKind kind, Index index, bool corrected, Progress& progress);
    /// One row of every whole, rotated, unbinned projection, as an image of (columns, views).
    Array sinogram(const Job& job, Index row, bool corrected, Progress& progress);

    /// An FBP slice for each grid, whichever the job's algorithm. In full detail it equals the FBP volume there.
    /// The grids share one filtering, of the rows that they need.
    std::vector<Array> preview(const Job& job, std::span<const Grid> slices, Detail detail, Progress& progress);
    /// About how long that would take now in full detail; show a quick preview first if it is long.
    double previewSeconds(const Job& job, std::span<const Grid> slices);

    struct Reprojection {
        Array measured, computed;
    };
    /// A corrected projection beside the volume's. `view` counts the views of ResolvedJob::geometry, whose size both
    /// have.
    Reprojection reproject(const Job& job, const Array& volume, const Grid& grid, Index view, Progress& progress);

    Opener opener;

private:
    Workspace workspaceFor(const OpenedJob& job);
    void dropResults();

    DeviceCache device_;
    StageCache<ScanSource::Key, PreparedScan> wholeScan_;
    StageCache<ScanSource::Key, LineIntegrals> selectedScan_;
    Planner quickPlanner_;
    SliceMaker full_{Detail::full, opener.planner}, quick_{Detail::quick, quickPlanner_};
};

}  // namespace tomodesk
