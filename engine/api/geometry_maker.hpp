#pragma once

#include "engine/job/resolve/resolved_job.hpp"
#include "tomodesk/geometry.hpp"

namespace tomodesk::api {

struct GeometryMaker {
    /// Of a sound job's corrected projections.
    static Geometry of(const ResolvedJob& job);
};

}  // namespace tomodesk::api
