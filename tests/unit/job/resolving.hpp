#pragma once

#include "engine/job/resolve/resolve.hpp"
#include "support.hpp"

namespace tomodesk {

inline const Typed cone{{"source-axis", "100"}, {"source-detector", "400"}, {"pixel-size", "0.4"}, {"angles", "0:9"}};

inline ResolvedJob resolved(const Job& job, const StatedGeometry& stated = {}, Shape stored = {64, 20, 40}) {
    return resolveJob(job, Command::reconstruct, stored, stated);
}

inline ResolvedJob coneWith(const Typed& more) {
    return resolved(with(with({}, cone), more));
}

MATCHER_P(IsAt, right, "") {
    *result_listener << arg.x << " " << arg.y << " " << arg.z;
    return length(arg - right) < 1e-9;
}

}  // namespace tomodesk
