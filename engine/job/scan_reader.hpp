// The second stage: frames become line integrals.
#pragma once

#include "engine/job/pace.hpp"
#include "engine/job/scan_source.hpp"

namespace tomodesk {

/// What a large array must leave free.
inline constexpr Index roomToWork = Index{1} << 29;

/// Line integrals.
struct Projections {
    Array values;
    /// Present if `values` are corrected as they are read.
    std::optional<PreparedScan> streamed;

    /// Call it once the values have been used.
    void warnOfDeadPixels(Progress& progress) const {
        if (streamed) streamed->warnOfDeadPixels(progress);
    }
};

class ScanReader {
public:
    /// Reads the flats and the darks, and warns if a sample of the frames doesn't look like line integrals afterwards.
    ScanReader(const ScanSource& source, Progress& progress);

    const Projections& streamed() const { return streamed_; }
    /// In host memory if they fit there beside `reservedBytes`, else streamed. After a stop it goes on where it was.
    Projections read(double reservedBytes, Pace& pace, Progress& progress);

private:
    Projections streamed_;
    Array loaded_;
    /// For each view; not bits, since threads set them side by side.
    std::vector<char> done_;
};

}  // namespace tomodesk
