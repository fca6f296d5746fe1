#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/geometry/circular_scan.hpp"
#include "engine/geometry/grid.hpp"
#include "engine/job/finding.hpp"
#include "engine/methods/method.hpp"

namespace tomodesk {

/// "file", "found", "typed" or "default".
std::string_view originName(Origin origin);

/// The part of the rotated frames that is used.
struct Selection {
    /// Whole numbers of bins.
    Range columns, rows;
    Index bin = 1;
    /// Ascending indices into the scan.
    std::vector<Index> views;

    /// Fewer rows than a bin, such as a sinogram's one, are kept as they are.
    Index rowBin() const { return rows.size() < bin ? 1 : bin; }
    Shape shape() const { return {columns.size() / bin, rows.size() / rowBin(), std::ssize(views)}; }
    bool operator==(const Selection&) const = default;
};

struct ResolvedJob;

/// One of several scans that make a volume.
struct JoinedScan {
    ScanInput input;
    ScanPlace place;
    /// Of the scan alone.
    std::shared_ptr<const ResolvedJob> job;
};

/// A job with what its scan's file says and the defaults filled in, such as the `center` and `size` for this scan.
/// While it has errors, `scanGeometry`, `geometry` and `grid` may be empty.
struct ResolvedJob : Settings {
    Command command = Command::reconstruct;
    /// What the search of the scan has shown so far. The findings are among the warnings too.
    std::vector<FoundValue> found;
    std::vector<Finding> findings;
    Learned learned;

    /// The scan after `rotate-images`, whole and unbinned. Geometry values refer to these frames.
    Shape frames;
    /// Such as "TIFF stack, uint16".
    std::string format;
    Index flatCount = 0, darkCount = 0;
    /// Absent with `vectors`. Of the whole frames and all views, as is `scanGeometry`.
    std::optional<CircularScan> circular;
    Geometry scanGeometry;
    Selection selection;
    /// Of the corrected projections: `scanGeometry` cut down to `selection`.
    Geometry geometry;
    Grid grid;
    /// The copy of the frames that later readers should share, if there is one.
    Array decoded;
    /// The volumes of a time series. `selection` has the views of one.
    Index times = 1;

    /// What its file says: the height of the stage, and how many scans the scanner took to be joined.
    std::optional<double> statedHeight;
    Index connectedScans = 1;
    /// None for one scan. Else `geometry` has the views of all in this order, and `grid` is for all. The other values
    /// are the first one's.
    std::vector<JoinedScan> parts;
    /// Their places are given or found, and no guess.
    bool placed = false;

    /// Why the algorithm or the geometry can't honor this option; empty if it can. A form hides such an option.
    std::string whyUnavailable(const Option& option) const;

    /// False if the scan is to be taken literally.
    bool estimates() const { return get(keys::estimate) == "on"; }
    const Method& method() const {
        return has(keys::algorithm) ? methodNamed(choice(keys::algorithm)) : methods().front();
    }
    bool iterative() const { return method().iterative.has_value(); }
};

/// The job says `auto` for this option.
bool isAutomatic(const Job& job, const Option& option);

/// `job` with all that `resolved` has found and decoded, and so with no `auto`.
Job settledJob(Job job, const ResolvedJob& resolved);
/// The job of all the views of a time series at once.
Job wholeSeries(Job job);

}  // namespace tomodesk
