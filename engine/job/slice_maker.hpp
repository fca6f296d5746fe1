// The stages from an opened scan to FBP slices.
#pragma once

#include "engine/job/input/scan_reader.hpp"
#include "engine/job/pipeline.hpp"
#include "engine/operator/fbp/fbp.hpp"

namespace tomodesk {

/// What decides the filtered projections.
struct FbpInput {
    ScanSource source;
    Geometry geometry;
    FilterSettings filter;
};

/// Keeps corrected projections, a plan and filtered rows, for one back end.
class SliceMaker {
public:
    /// A quick one gives no warnings: they would be about the views and pixels that it left out.
    explicit SliceMaker(Detail detail) : detail_(detail) {}

    /// Needs no back end.
    const FbpPlan& plan(const FbpInput& input, Progress& progress);
    /// On the back end, if they fit.
    Projections projections(const ScanSource& source, const Workspace& workspace, double reservedBytes,
                            SpeedModel& speedModel, Progress& progress);
    std::vector<Array> slices(const FbpInput& input, const Workspace& workspace, std::span<const Grid> grids,
                              SpeedModel& speedModel, Progress& progress);

    double readingSeconds(const ScanSource& source, const SpeedModel& speedModel) const;
    double slicingSeconds(const FbpInput& input, Precision precision, std::span<const Grid> grids,
                          const SpeedModel& speedModel);
    void dropFiltered() { filtered_.drop(); }
    void dropProjections() { filtered_.drop(), projections_.drop(); }

private:
    using PlanKey = std::pair<Geometry, FilterSettings>;
    using FilteredKey = std::tuple<ScanSource::Key, PlanKey, Precision>;

    static FilteredKey filteredKey(const FbpInput& input, Precision precision);

    Detail detail_;
    /// Only while its reading is unfinished.
    StageCache<ScanSource::Key, ScanReader> reader_;
    StageCache<ScanSource::Key, Projections> projections_;
    StageCache<PlanKey, FbpPlan> plan_;
    StageCache<FilteredKey, FilteredScan> filtered_;
};

}  // namespace tomodesk
