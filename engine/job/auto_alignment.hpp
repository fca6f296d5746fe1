// The search for a job's centre and tilt.
#pragma once

#include "engine/align/alignment.hpp"
#include "engine/job/scan_source.hpp"

namespace tomodesk {

/// The job says `auto` for this option.
bool isAutomatic(const Job& job, std::string_view name);

/// The search of alignScan, with no complaint about its outcome. `preparing` hears of the flats.
Alignment searchScan(const OpenedJob& job, Sought sought, Progress& preparing, Progress& progress);

/// Reads the job's columns, rows and views, unbinned; the result refers to the whole frames. Throws OptionError if the
/// data can't decide the centre. Warns if they can't decide the tilt, or contradict the direction of rotation.
Alignment alignScan(const OpenedJob& job, Sought sought, Progress& progress);

/// Keeps what was found for `center` and `tilt` set to auto. `opened` is the job as it opens without that.
class AutoAlignment {
public:
    /// Searches, unless the job has no use for it or the result is kept.
    void search(const Job& job, const OpenedJob& opened, Progress& progress);
    /// Numbers for the options that are auto, as far as they have been found. Reads nothing.
    Job::Values found(const Job& job, const OpenedJob& opened) const;
    void drop() { kept_.drop(); }

private:
    using Key = std::tuple<ScanSource::Key, Geometry, Sought>;

    static std::optional<Key> keyOf(const Job& job, const OpenedJob& opened);

    Kept<Key, Alignment> kept_;
};

}  // namespace tomodesk
