#pragma once

#include "engine/job/input/scan_source.hpp"

namespace tomodesk {

/// Of all the views of a source, those of joined scans included. They are corrected as they are read.
struct LineIntegrals {
    Array values;
    /// Those that `values` are read from.
    std::vector<PreparedScan> scans;

    /// Reads the flats and the darks.
    static LineIntegrals of(const ScanSource& source, Progress& progress, const Card& card = {});

    /// Call it once the values have been used.
    void warnOfDeadPixels(Progress& progress) const {
        for (const PreparedScan& scan : scans) scan.warnOfDeadPixels(progress);
    }
};

}  // namespace tomodesk
