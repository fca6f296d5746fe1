#pragma once

#include <vector>

#include "engine/operator/fbp/fbp_plan.hpp"

namespace tomodesk {

/// The reshaped rows that `uprightRows` of the plan's detector are read from, in any view.
Range reshapedRowsFor(const FbpPlan& plan, Range uprightRows);

/// Some views and rows of a plan, as a task of their own. It must not outlive the plan.
class FilterPiece {
public:
    FilterPiece(const FbpPlan& plan, Range views, Range uprightRows, Range reshapedRows);
    FilterPiece(const FilterPiece&) = delete;
    FilterPiece& operator=(const FilterPiece&) = delete;

    const FilterTask& task() const { return task_; }

private:
    std::vector<FilterView> views_;
    FilterTask task_;
};

}  // namespace tomodesk
