#pragma once

#include "engine/job/input/scan_source.hpp"
#include "engine/run/results.hpp"

namespace tomodesk {

/// Places arrays as Workspace::allocate will.
struct Placement {
    const Workspace& workspace;
    int ranks = 1;
    bool toFile = false;
    double host = 0, scratch = 0;

    bool add(double bytes) {
        const bool fits = workspace.fitsOnHost(host + bytes);
        (fits ? host : scratch) += bytes;
        return fits;
    }
    Grid largestShare(const Grid& grid) const { return grid.slab({0, ceilDiv(grid.size.planes, ranks)}); }
    /// What is left for pieces once they are there.
    Workspace remainder() const {
        Budget budget = workspace.budget();
        budget.hostBytes -= static_cast<Index>(host);
        return workspace.withBudget(budget);
    }
};

/// Such as "3 slabs".
std::string counted(std::size_t count, std::string_view thing);

/// Those of an integer output whose window is not known yet, which otherwise wait on the disk.
bool floatsWaitInMemory(const ResolvedJob& job, const Workspace& workspace, const VolumeOutput& output,
                        const Ranks& ranks);

/// All of a Forecast but the time, for one of `all` ranks. With no `output`, the volume is an array. `place` is as
/// RunDriver::place.
Forecast forecastMemory(const OpenedJob& job, const Workspace& workspace, const VolumeOutput* output, const Ranks& all,
                        const std::function<double(Placement&, std::vector<std::string>&)>& place);

}  // namespace tomodesk
