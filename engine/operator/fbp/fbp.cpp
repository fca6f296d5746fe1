#include "engine/operator/fbp/fbp.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "engine/core/errors.hpp"
#include "engine/geometry/voxel_space.hpp"
#include "engine/operator/fbp/fbp_cut.hpp"
#include "engine/operator/fbp/filter_piece.hpp"
#include "engine/operator/fbp/gridding_plan.hpp"
#include "engine/operator/sharing.hpp"
#include "engine/operator/staging.hpp"

namespace tomodesk {
namespace {

/// Filtering's share of the time, as the progress bar assumes it.
constexpr double filterShare = 0.15;

/// Line integrals from `firstRow` on.
struct Measured {
    Array values;
    Index firstRow = 0;

    Array part(Range views, Range rows) const { return values.planes(views).rows(rows.shifted(-firstRow)); }
};

std::unique_ptr<FilteredViews> filterViews(Backend& backend, Precision precision, const FbpPlan& plan,
                                           const Measured& measured, const FbpCut::Slab& slab, Range views,
                                           InputStaging& input, Progress& progress) {
    const FilterPiece piece(plan, views, slab.uprightRows, slab.reshapedRows);
    const Array loaded = input.load(measured.part(views, slab.measuredRows));
    if (const Range next = views.shifted(views.size()).within({0, plan.measured.planes}); !next.empty())
        input.expect(measured.part(next, slab.measuredRows));
    return backend.filter(piece.task(), plan.reshaping.apply(backend, loaded, slab.reshapedRows), precision, progress);
}

void zeroOutside(Backend& backend, double radius, const Grid& grid, const Array& volume) {
    if (std::isfinite(radius))
        backend.apply(ZeroOutside{.field = cylinderOn(radius, grid)}, {&volume, 1}, {0, grid.size.planes});
}

/// One call of filteredBackprojection. It remembers the finished planes, so a second attempt makes only the others.
class SlabRun {
public:
    SlabRun(const Workspace& workspace, const FbpPlan& plan, const Array& projections, const Grid& grid, Array volume,
            const std::function<void(Range)>& finished)
        : workspace_(workspace),
          plan_(plan),
          measured_{projections},
          grid_(grid),
          volume_(std::move(volume)),
          finished_(finished) {
        if (plan.fourier) gridding_.emplace(plan.upright, grid, workspace.precision());
    }

    void attempt(Progress& progress) {
        ahead_.clear();
        const Range left{done_, grid_.size.planes};
        if (left.empty()) return;
        FbpCut cut = cutOf(left);
        double start = 0;
        if (cut.slabs.size() > 1 && measured_.values.storage().decodesWholePlanes() && !cut.measuredRows.empty()) {
            // Else each slab would decode every frame again.
            const Progress::Part part(progress, 0, start = 0.3);
            measured_ = {workspace_.offCard().adopt(measured_.values.rows(cut.measuredRows), progress),
                         cut.measuredRows.begin};
            cut = cutOf(left);
        }
        const Progress::Part part(progress, std::lerp(start, 1.0, 1.0 * done_ / left.end), 1);
        sharePieces(workspace_, std::ssize(cut.slabs), progress, [&](Backend& backend, const PieceQueue& takePieces) {
            InputStaging input(backend, measured_.values,
                               {plan_.measured.columns, cut.mostMeasuredRows, cut.batchViews});
            OutputStaging output(backend, volume_, grid_.slab(cut.slabs.front().planes).size);
            takePieces([&](Index piece, Progress& own) {
                const Range planes = cut.slabs[piece].planes.shifted(left.begin);
                sum(backend, cut, cut.slabs[piece], grid_.slab(planes), input, output.begin(volume_.planes(planes)),
                    own);
                output.end([this, planes] { note(planes); });
            });
            output.finish();
            backend.finish();
        });
    }

private:
    FbpCut cutOf(Range planes) const {
        const bool held = workspace_.backend().holds(volume_);
        return {workspace_,
                plan_,
                grid_.slab(planes),
                {.projectionsInMemory = measured_.values.storage().address() != nullptr,
                 .projectionsOnCard = workspace_.backend().isCard() && workspace_.backend().holds(measured_.values),
                 .volumeHeld = held,
                 .volumeOnDisk = !held && !volume_.inHostMemory(),
                 .watched = static_cast<bool>(finished_)}};
    }

    void sum(Backend& backend, const FbpCut& cut, const FbpCut::Slab& slab, const Grid& place, InputStaging& input,
             const Array& target, Progress& progress) const {
        const Index views = slab.uprightRows.empty() ? 0 : plan_.upright.viewCount();
        if (views == 0) backend.apply(Fill{}, {&target, 1}, {0, place.size.planes});
        for (const Range batch : Range{0, views}.split(cut.batchViews)) {
            const Progress::Part batchPart = partFor(progress, batch, views);
            std::unique_ptr<FilteredViews> filtered;
            {
                const Progress::Part part(progress, 0, filterShare);
                filtered = filterViews(backend, workspace_.precision(), plan_, measured_, slab, batch, input, progress);
            }
            const Progress::Part part(progress, filterShare, 1);
            const Geometry detector = plan_.upright.withViews(batch).withRows(slab.uprightRows);
            const Write write = batch.begin == 0 ? Write::replace : Write::add;
            if (gridding_)
                backend.backprojectByGridding(*filtered, gridding_->task(detector, batch, place, cut.griddedPairs),
                                              target, write, progress);
            else if (cut.layering)
                backend.backprojectFilteredInLayers(*filtered, cut.layering->task(detector, batch.begin, place),
                                                    cylinderOn(plan_.radius, place), target, write, progress);
            else
                backend.backprojectFiltered(*filtered, viewMaps(detector, place), cylinderOn(plan_.radius, place),
                                            target, write, progress);
        }
        zeroOutside(backend, plan_.radius, place, target);
    }

    /// Workers finish in any order, and the caller hears of planes in theirs.
    void note(Range planes) {
        const std::scoped_lock lock(mutex_);
        ahead_.emplace(planes.begin, planes.end);
        while (const auto next = ahead_.extract(done_)) {
            done_ = next.mapped();
            if (finished_) finished_({next.key(), done_});
        }
    }

    const Workspace& workspace_;
    const FbpPlan& plan_;
    Measured measured_;
    Grid grid_;
    Array volume_;
    const std::function<void(Range)>& finished_;
    std::optional<GriddingPlan> gridding_;
    std::mutex mutex_;
    Index done_ = 0;
    std::map<Index, Index> ahead_;
};

}  // namespace

void filteredBackprojection(const Workspace& workspace, const FbpPlan& plan, const Array& projections, const Grid& grid,
                            const Array& volume, Progress& progress, const std::function<void(Range)>& finished) {
    require(projections.shape() == plan.measured && volume.shape() == grid.size,
            "the arrays suit the plan and the grid");
    SlabRun run(workspace, plan, projections, grid, volume, finished);
    retrying(workspace, [&] { run.attempt(progress); });
}

Range FilteredScan::rowsFor(const FbpPlan& plan, const Grid& grid) {
    return rowsUnder(plan.upright, grid, 0);
}

FilteredScan::FilteredScan(Workspace workspace, const FbpPlan& plan, const Array& projections, Range rows,
                           Progress& progress)
    : workspace_(std::move(workspace)), rows_(rows), radius_(plan.radius) {
    require(projections.shape() == plan.measured, "the projections suit the plan");
    if (rows.empty()) return;
    const auto all = FbpCut::Slab::of(plan, {}, rows);
    const Index views = plan.upright.viewCount();
    const Index batchViews = viewsPerBatch(plan, std::max(rows.size(), all.measuredRows.size()), usualBatchBytes,
                                           workspace_.blockBytes() / 4);
    InputStaging input(workspace_.backend(), projections, {plan.measured.columns, all.measuredRows.size(), batchViews});
    for (const Range batch : Range{0, views}.split(batchViews)) {
        const Progress::Part part = partFor(progress, batch, views);
        auto filtered =
            filterViews(workspace_.backend(), workspace_.precision(), plan, {projections}, all, batch, input, progress);
        batches_.push_back({plan.upright.withViews(batch).withRows(rows), std::move(filtered)});
    }
}

void FilteredScan::backproject(const Grid& grid, const Array& volume, Progress& progress) const {
    Backend& backend = workspace_.backend();
    const Array target = backend.holds(volume) ? volume : backend.allocate(grid.size);
    if (batches_.empty()) workspace_.apply(Fill{}, {target});
    for (Index k = 0; k < std::ssize(batches_); ++k) {
        const Progress::Part part = partFor(progress, {k, k + 1}, std::ssize(batches_));
        backend.backprojectFiltered(*batches_[k].views, viewMaps(batches_[k].geometry, grid), cylinderOn(radius_, grid),
                                    target, k == 0 ? Write::replace : Write::add, progress);
    }
    zeroOutside(backend, radius_, grid, target);
    if (!backend.holds(volume)) backend.copy(target, volume);
}

}  // namespace tomodesk
