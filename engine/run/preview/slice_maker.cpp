#include "engine/run/preview/slice_maker.hpp"

#include "engine/job/resolve/resolve.hpp"
#include "engine/operator/fbp/tiers.hpp"

namespace tomodesk {
namespace {

Range rowsFor(const FbpPlan& plan, std::span<const Grid> grids) {
    Range all;
    for (const Grid& grid : grids) {
        const Range rows = FilteredScan::rowsFor(plan, grid);
        if (!rows.empty())
            all = all.empty() ? rows : Range{std::min(all.begin, rows.begin), std::max(all.end, rows.end)};
    }
    return all;
}

Shape filteredShape(const FbpPlan& plan, Range rows) {
    return {plan.upright.columns, rows.size(), plan.upright.viewCount()};
}

bool serves(const FilteredScan* filtered, Range rows) {
    return filtered != nullptr && (rows.empty() || filtered->rows().contains(rows));
}

std::shared_ptr<const Tiers> withoutFourier(const Tiers& tiers) {
    return std::make_shared<Tiers>(tiers.list, [planOf = tiers.planOf](Index tier) {
        FbpPlan plan = planOf(tier);
        plan.fourier = false;
        return plan;
    });
}

double updates(std::span<const Grid> grids, Index views) {
    double sum = 0;
    for (const Grid& grid : grids) sum += tomodesk::updates(grid.size, views);
    return sum;
}

template <class Backproject>
std::vector<Array> eachSlice(std::span<const Grid> grids, Progress& progress, Backproject backproject) {
    progress.beginStage("preview");
    std::vector<Array> slices;
    for (const Grid& grid : grids) {
        const auto done = static_cast<double>(slices.size());
        const Progress::Part part(progress, done / grids.size(), (done + 1) / grids.size());
        backproject(grid, slices.emplace_back(Array::allocate(grid.size)));
    }
    return slices;
}

}  // namespace

SliceMaker::FilteredKey SliceMaker::filteredKey(const FbpInput& input, Precision precision) {
    return {input.source.key(), {input.geometry, input.filter}, precision};
}

const FbpPlan& SliceMaker::plan(const FbpInput& input, Progress& progress) {
    Progress unheard;
    return planner_.plan(input, detail_ == Detail::quick ? unheard : progress);
}

Projections SliceMaker::projections(const ScanSource& source, const Workspace& workspace, double reservedBytes,
                                    SpeedModel& speedModel, Progress& progress) {
    return projections_.get(source.key(), progress, [&] {
        dropFiltered();
        ScanReader& reader =
            reader_.get(source.key(), progress, [&] { return ScanReader(source, workspace, progress); });
        Projections read = detail_ == Detail::quick ? Projections{workspace.adopt(reader.streamed().values, progress)}
                                                    : reader.read(workspace, reservedBytes, speedModel, progress);
        reader_.drop();
        return read;
    });
}

std::vector<Array> SliceMaker::slices(const FbpInput& input, const Workspace& workspace, std::span<const Grid> grids,
                                      SpeedModel& speedModel, Progress& progress) {
    const FbpPlan& planned = plan(input, progress);
    const Projections measured = projections(input.source, workspace, 0, speedModel, progress);
    const FilteredKey key = filteredKey(input, workspace.precision());
    Range rows = rowsFor(planned, grids);
    if (const FilteredScan* kept = filtered_.find(key); !serves(kept, rows)) {
        const bool onlyThePlanesMoved = kept != nullptr;
        dropFiltered();
        // Each tier filters the views in its own way, so to keep them would take several times the scan.
        const auto fits = [&](Range some) {
            return !planned.tiers && filteredShape(planned, some).bytes() * 1.5 <= workspace.blockBytes();
        };
        // A plane that has moved will move again, and should then find its rows ready.
        if (const Range all{0, planned.upright.rows}; onlyThePlanesMoved && fits(all)) rows = all;
        if (!fits(rows)) {
            FbpPlan direct = planned;
            direct.fourier = false;
            if (planned.tiers) direct.tiers = withoutFourier(*planned.tiers);
            return eachSlice(grids, progress, [&](const Grid& grid, const Array& slice) {
                filteredBackprojection(workspace.withProjector(ProjectorKind::Direct), direct, measured.values, grid,
                                       slice, progress);
                measured.warnOfDeadPixels(progress);
            });
        }
    }
    const FilteredScan& filtered = filtered_.get(key, progress, [&] {
        progress.beginStage("filter");
        const Stopwatch watch;
        FilteredScan made(workspace, planned, measured.values, rows, progress);
        measured.warnOfDeadPixels(progress);
        workspace.backend().finish();
        speedModel.record(filtering, filteredShape(planned, rows).count(), watch);
        return made;
    });
    const Stopwatch watch;
    auto made = eachSlice(grids, progress,
                          [&](const Grid& grid, const Array& slice) { filtered.backproject(grid, slice, progress); });
    speedModel.record(slicing, updates(grids, planned.upright.viewCount()), watch);
    return made;
}

double SliceMaker::readingSeconds(const ScanSource& source, const SpeedModel& speedModel) const {
    return source.ready() || projections_.find(source.key()) ? 0 : speedModel.seconds(reading, source.shape().count());
}

double SliceMaker::slicingSeconds(const FbpInput& input, Precision precision, std::span<const Grid> grids,
                                  const SpeedModel& speedModel) {
    Progress unheard;
    const FbpPlan& planned = plan(input, unheard);
    const FilteredScan* kept = filtered_.find(filteredKey(input, precision));
    // A slice along the axis filters most rows of a scan in tiers twice.
    const double repeats = planned.tiers ? 2.0 * planned.measured.planes / planned.upright.viewCount() : 1;
    const Range needed = rowsFor(planned, grids);
    const Range rows = serves(kept, needed) ? Range{} : kept ? Range{0, planned.upright.rows} : needed;
    return readingSeconds(input.source, speedModel) +
           speedModel.seconds(filtering, repeats * filteredShape(planned, rows).count()) +
           speedModel.seconds(slicing, updates(grids, planned.upright.viewCount()));
}

}  // namespace tomodesk
