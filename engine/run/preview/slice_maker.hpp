// The stages from an opened scan to FBP slices.
#pragma once

#include "engine/run/opener.hpp"
#include "engine/run/scan_reader.hpp"

namespace tomodesk {

/// `quick` bins the projections and leaves out views until the work is small.
enum class Detail { full, quick };

/// Keeps corrected projections and filtered rows, for one back end.
class SliceMaker {
public:
    /// A quick one gives no warnings: they would be about the views and pixels that it left out.
    SliceMaker(Detail detail, Planner& planner) : detail_(detail), planner_(planner) {}

    /// On the back end, if they fit.
    Projections projections(const ScanSource& source, const Workspace& workspace, double reservedBytes,
                            SpeedModel& speedModel, Progress& progress);
    std::vector<Array> slices(const FbpInput& input, const Workspace& workspace, std::span<const Grid> grids,
                              SpeedModel& speedModel, Progress& progress);

    double readingSeconds(const ScanSource& source, const SpeedModel& speedModel) const;
    double slicingSeconds(const FbpInput& input, Precision precision, std::span<const Grid> grids,
                          const SpeedModel& speedModel);
    void dropFiltered() { filtered_.drop(); }
    void dropProjections() {
        filtered_.drop();
        projections_.drop();
    }
    void drop() {
        dropProjections();
        reader_.drop();
    }

private:
    using PlanKey = std::pair<Geometry, FilterSettings>;
    using FilteredKey = std::tuple<ScanSource::Key, PlanKey, Precision>;

    static FilteredKey filteredKey(const FbpInput& input, Precision precision);

    const FbpPlan& plan(const FbpInput& input, Progress& progress);

    Detail detail_;
    Planner& planner_;
    /// Only while its reading is unfinished.
    StageCache<ScanSource::Key, ScanReader> reader_;
    StageCache<ScanSource::Key, Projections> projections_;
    StageCache<FilteredKey, FilteredScan> filtered_;
};

}  // namespace tomodesk
