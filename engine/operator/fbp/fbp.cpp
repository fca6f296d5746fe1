#include "engine/operator/fbp/fbp.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "engine/geometry/voxel_space.hpp"
#include "engine/operator/fbp/fbp_cut.hpp"
#include "engine/operator/fbp/filter_piece.hpp"
#include "engine/operator/fbp/gridding_plan.hpp"
#include "engine/operator/fbp/kept_rows.hpp"
#include "engine/operator/fbp/seams.hpp"
#include "engine/operator/sharing.hpp"
#include "engine/operator/staging.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

/// Shares of the time, as the progress bar assumes them.
constexpr double filterShare = 0.15, decodingShare = 0.3;

/// Line integrals from `firstRow` on.
struct Measured {
    Array values;
    Index firstRow = 0;

    Array part(Range views, Range rows) const { return values.planes(views).rows(rows.shifted(-firstRow)); }
};

/// The rows of some views that a slab needs.
struct ViewBatch {
    Range views;
    FbpCut::Slab slab;
};

/// `next` may be null.
Array loadViews(InputStaging& input, const Measured& measured, const ViewBatch& batch, const ViewBatch* next) {
    Array loaded = input.load(measured.part(batch.views, batch.slab.measuredRows));
    if (next != nullptr) input.expect(measured.part(next->views, next->slab.measuredRows));
    return loaded;
}

std::unique_ptr<FilteredViews> filterViews(Backend& backend, Precision precision, const FbpPlan& plan,
                                           const ViewBatch& batch, const Array& loaded, Progress& progress) {
    const FbpCut::Slab& slab = batch.slab;
    const FilterPiece piece(plan, batch.views, slab.uprightRows, slab.reshapedRows);
    return backend.filter(piece.task(), plan.reshaping.apply(backend, loaded, slab.reshapedRows), precision, progress);
}

std::vector<ViewBatch> batchesOf(const FbpPlan& plan, const FbpCut::Slab& slab, Index batchViews) {
    std::vector<ViewBatch> batches;
    if (slab.uprightRows.empty()) return batches;
    for (const Range views : Range{0, plan.upright.viewCount()}.split(batchViews)) batches.push_back({views, slab});
    return batches;
}

const ViewBatch* after(const ViewBatch& batch, const std::vector<ViewBatch>& all) {
    return &batch == &all.back() ? nullptr : &batch + 1;
}

void zeroOutside(Backend& backend, double radius, const Grid& grid, const Array& volume) {
    if (std::isfinite(radius))
        backend.apply(ZeroOutside{.field = cylinderOn(radius, grid)}, {&volume, 1}, {0, grid.size.planes});
}

/// A worker's buffers. They outlast a tier, so that its last slab leaves while the next tier is computed.
class Lane {
public:
    void fit(Backend& backend, const Array& projections, Shape batch, const Array& volume, Shape slab) {
        const bool fits = backend.holds(projections) == holdsInput_ && batch.rows <= batch_.rows &&
                          batch.planes <= batch_.planes && slab.planes <= slab_.planes;
        if (output && fits) return;
        drain(backend);
        holdsInput_ = backend.holds(projections);
        input.emplace(backend, projections, batch_ = batch);
        output.emplace(backend, volume, slab_ = slab);
    }

    void drain(Backend& backend) {
        if (!output) return;
        output->finish();
        backend.finish();
        output.reset();
        input.reset();
        kept.reset();
    }

    std::optional<InputStaging> input;
    /// Takes the place of `input`, if there is one.
    std::optional<KeptRows> kept;
    std::optional<OutputStaging> output;

private:
    Shape batch_, slab_;
    bool holdsInput_ = false;
};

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
          finished_(finished) {}

    void attempt(Progress& progress) {
        ahead_.clear();
        const Range left{done_, grid_.size.planes};
        if (left.empty()) return;
        Lanes lanes;
        for (const auto& worker : workspace_.workers()) lanes[worker.get()];
        if (plan_.tiers)
            makeTiers(*plan_.tiers, left, lanes, progress);
        else
            makePlanes({plan_, measured_, left}, lanes, progress);
    }

private:
    using Lanes = std::map<Backend*, Lane>;

    /// Planes that are made from one plan.
    struct Stretch {
        const FbpPlan& plan;
        Measured& measured;
        Range planes;
        /// Those that it shares with the tiers below and above.
        Seam below, above;
    };

    void makeTiers(const Tiers& tiers, Range left, Lanes& lanes, Progress& progress) {
        const auto planesOf = [&](Index tier) {
            return tier < tiers.count() ? tiers.indicesOf(tier, grid_).within(left) : Range{};
        };
        Range views{plan_.measured.planes, 0};
        Index reads = 0;
        for (Index tier = 0; tier < tiers.count(); ++tier) {
            if (planesOf(tier).empty()) continue;
            const Range own = tiers.list[tier].views;
            views = {std::min(views.begin, own.begin), std::max(views.end, own.end)};
            reads += own.size();
        }
        Array projections = measured_.values.planes(views);
        double start = 0;
        if (reads > 2 * views.size() && projections.storage().decodesWholePlanes()) {
            const Progress::Part part(progress, 0, start = decodingShare);
            projections = workspace_.offCard().adopt(projections, progress);
        }
        const Progress::Part rest(progress, start, 1);
        Seam below;
        for (Index tier = 0; tier < tiers.count(); ++tier) {
            const Range planes = planesOf(tier);
            if (planes.empty()) continue;
            Seam above;
            if (const Range shared = planes.within(planesOf(tier + 1)); !shared.empty())
                above = Seam(workspace_, tiers.list[tier + 1], grid_, shared);
            const Progress::Part part =
                partFor(progress, {std::max(planes.begin, below.planes().end), planes.end}, grid_.size.planes);
            Measured measured{projections.planes(tiers.list[tier].views.shifted(-views.begin))};
            makePlanes({tiers.planOf(tier), measured, planes, below, above}, lanes, progress);
            below = above;
        }
        for (auto& [backend, lane] : lanes) lane.drain(*backend);
    }

    void makePlanes(const Stretch& stretch, Lanes& lanes, Progress& progress) {
        const FbpPlan& plan = stretch.plan;
        Measured& measured = stretch.measured;
        std::optional<GriddingPlan> gridding;
        if (plan.fourier) gridding.emplace(plan.upright, grid_, workspace_.precision());
        FbpCut cut = cutOf(stretch);
        double start = 0;
        if (cut.slabs.size() > 1 && !cut.keepsRows && measured.values.storage().decodesWholePlanes() &&
            !cut.measuredRows.empty()) {
            // Else each slab would decode every frame again.
            const Progress::Part part(progress, 0, start = decodingShare);
            measured = {workspace_.offCard().adopt(measured.values.rows(cut.measuredRows), progress),
                        cut.measuredRows.begin};
            cut = cutOf(stretch);
        }
        const double done = plan_.tiers ? 0 : 1.0 * stretch.planes.begin / stretch.planes.end;
        const Progress::Part part(progress, std::lerp(start, 1.0, done), 1);
        sharePieces(workspace_, std::ssize(cut.slabs), progress, [&](Backend& backend, const PieceQueue& takePieces) {
            Lane& lane = lanes.at(&backend);
            lane.fit(backend, measured.values, {plan.measured.columns, cut.mostMeasuredRows, cut.batchViews}, volume_,
                     grid_.slab(cut.slabs.front().planes).size);
            lane.kept.reset();
            if (cut.keepsRows)
                lane.kept.emplace(backend, measured.values, cut.measuredRows.shifted(-measured.firstRow));
            takePieces([&](Index piece, Progress& own) {
                Range planes = cut.slabs[piece].planes.shifted(stretch.planes.begin);
                const Array target = lane.output->begin(volume_.planes(planes));
                sum(backend, stretch, cut, gridding, cut.slabs[piece], grid_.slab(planes), lane, target, own);
                stretch.below.blendInto(backend, target, planes);
                planes.end -= stretch.above.keepFrom(backend, target, planes);
                if (planes.empty()) return lane.output->finish();
                lane.output->keepFirst(planes.size());
                lane.output->end([this, planes] { note(planes); });
                if (!cut.overlapsOutput) lane.output->finish();
            });
            if (!plan_.tiers) lane.drain(backend);
        });
    }

    FbpCut cutOf(const Stretch& stretch) const {
        const bool held = workspace_.backend().holds(volume_);
        const Array& values = stretch.measured.values;
        return {workspace_,
                stretch.plan,
                grid_.slab(stretch.planes),
                {.projectionsInMemory = values.storage().address() != nullptr,
                 .projectionsOnCard = workspace_.backend().isCard() && workspace_.backend().holds(values),
                 .volumeHeld = held,
                 .volumeOnDisk = !held && !volume_.inHostMemory(),
                 .watched = static_cast<bool>(finished_),
                 .decodesWholePlanes = values.storage().decodesWholePlanes()}};
    }

    void sum(Backend& backend, const Stretch& stretch, const FbpCut& cut, const std::optional<GriddingPlan>& gridding,
             const FbpCut::Slab& slab, const Grid& place, Lane& lane, const Array& target, Progress& progress) const {
        const FbpPlan& plan = stretch.plan;
        std::vector<ViewBatch> batches = batchesOf(plan, slab, cut.batchViews);
        if (plan.rises) {
            for (ViewBatch& batch : batches) {
                const Range rows =
                    rowsUnder(plan.upright.withViews(batch.views), place, cut.layering ? Layering::reach : 0);
                batch.slab = FbpCut::Slab::of(plan, slab.planes, rows);
            }
            std::erase_if(batches, [](const ViewBatch& batch) { return batch.slab.uprightRows.empty(); });
        }
        if (batches.empty()) backend.apply(Fill{}, {&target, 1}, {0, place.size.planes});
        for (const ViewBatch& batch : batches) {
            const Range views = batch.views;
            const Progress::Part batchPart = partFor(progress, views, plan.upright.viewCount());
            std::unique_ptr<FilteredViews> filtered;
            {
                const Progress::Part part(progress, 0, filterShare);
                const Array loaded = lane.kept
                                         ? lane.kept->load(views, slab.measuredRows.shifted(-stretch.measured.firstRow))
                                         : loadViews(*lane.input, stretch.measured, batch, after(batch, batches));
                filtered = filterViews(backend, workspace_.precision(), plan, batch, loaded, progress);
            }
            const Progress::Part part(progress, filterShare, 1);
            const Geometry detector = plan.upright.withViews(views).withRows(batch.slab.uprightRows);
            const Write write = &batch == &batches.front() ? Write::replace : Write::add;
            if (gridding)
                backend.backprojectByGridding(*filtered, gridding->task(detector, views, place, cut.griddedPairs),
                                              target, write, progress);
            else if (cut.layering)
                backend.backprojectFilteredInLayers(*filtered, cut.layering->task(detector, views.begin, place),
                                                    cylinderOn(plan.radius, place), target, write, progress);
            else
                backend.backprojectFiltered(*filtered, viewMaps(detector, place), cylinderOn(plan.radius, place),
                                            target, write, progress);
        }
        zeroOutside(backend, plan.radius, place, target);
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
    std::mutex mutex_;
    Index done_ = 0;
    std::map<Index, Index> ahead_;
};

}  // namespace

void filteredBackprojection(const Workspace& workspace, const FbpPlan& plan, const Array& projections, const Grid& grid,
                            const Array& volume, Progress& progress, const std::function<void(Range)>& finished) {
    require(projections.shape() == plan.measured && volume.shape() == grid.size,
            "the arrays suit the plan and the grid");
    if (plan.tiers && !risesByPlanes(grid)) {
        workspace.copy(turnedGridInTiers(workspace, *plan.tiers, projections, grid, progress), volume);
        if (finished) finished({0, grid.size.planes});
        return;
    }
    SlabRun run(workspace, plan, projections, grid, volume, finished);
    retrying(workspace, [&] { run.attempt(progress); });
}

Range FilteredScan::rowsFor(const FbpPlan& plan, const Grid& grid) {
    return rowsUnder(plan.upright, grid, 0);
}

FilteredScan::FilteredScan(Workspace workspace, const FbpPlan& plan, const Array& projections, Range rows,
                           Progress& progress)
    : workspace_(std::move(workspace)), rows_(rows), radius_(plan.radius) {
    require(projections.shape() == plan.measured && !plan.tiers, "the projections suit the plan, of one circle");
    if (rows.empty()) return;
    const auto all = FbpCut::Slab::of(plan, {}, rows);
    const Index views = plan.upright.viewCount();
    // A card rests between batches, and projections that it holds have no upload to overlap.
    const bool onCard = workspace_.backend().isCard() && workspace_.backend().holds(projections);
    const Index batchViews = viewsPerBatch(plan, std::max(rows.size(), all.measuredRows.size()),
                                           (onCard ? 8 : 1) * usualBatchBytes, workspace_.blockBytes() / 4);
    InputStaging input(workspace_.backend(), projections, {plan.measured.columns, all.measuredRows.size(), batchViews});
    const std::vector<ViewBatch> batches = batchesOf(plan, all, batchViews);
    for (const ViewBatch& batch : batches) {
        const Progress::Part part = partFor(progress, batch.views, views);
        auto filtered = filterViews(workspace_.backend(), workspace_.precision(), plan, batch,
                                    loadViews(input, {projections}, batch, after(batch, batches)), progress);
        batches_.push_back({plan.upright.withViews(batch.views).withRows(rows), std::move(filtered)});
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
