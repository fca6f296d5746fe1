// The second stage: frames become line integrals.
#pragma once

#include "engine/job/input/line_integrals.hpp"
#include "engine/operator/workspace.hpp"
#include "engine/run/speed_model.hpp"

namespace tomodesk {

/// They have no `scans` once they are corrected.
using Projections = LineIntegrals;

class ScanReader {
public:
    /// Reads the flats and the darks, and warns if a sample of the frames doesn't look like line integrals afterwards.
    ScanReader(const ScanSource& source, const Workspace& workspace, Progress& progress);

    const Projections& streamed() const { return streamed_; }
    /// On the card, or in host memory if they fit there beside `reservedBytes`. Else they stay streamed, or go to a
    /// scratch file if they are slow to decode. After a stop it goes on where it was.
    Projections read(const Workspace& workspace, double reservedBytes, SpeedModel& speedModel, Progress& progress);

private:
    Projections streamed_;
    Array loaded_;
    Index viewsDone_ = 0;
};

}  // namespace tomodesk
