// The window's own search.
#pragma once

#include "engine/job/estimate/axis.hpp"

namespace tomodesk {

inline Alignment alignScan(const OpenedJob& job, Sought sought, Progress& progress) {
    Alignment found = searchAxis(job, sought, progress);
    if (!found.center) throw OptionError("center", "the data can't decide where the axis is: {}", found.doubt);
    return found;
}

}  // namespace tomodesk
