#pragma once

#include "engine/estimate/estimates.hpp"

namespace tomodesk {

/// As Estimates. A time series is searched at its first time, and all times share what is found there and its grid.
class SeriesEstimates {
public:
    OpenedJob known(const Job& job, ScanOpener& opener);
    OpenedJob search(const Job& job, ScanOpener& opener, const WorkspaceMaker& workspaceFor, Progress& progress);

private:
    using Settle = std::function<OpenedJob(Estimates&, const Job&)>;

    OpenedJob settle(const Job& job, ScanOpener& opener, const Settle& with);

    Estimates shared_;
    Estimates ofTime_{&estimator::motion, &estimator::metal};
};

}  // namespace tomodesk
