// A scanner preset: a job with no scan, whose options suit other scans.
#pragma once

#include "engine/job/resolve/resolved_job.hpp"

namespace tomodesk {

/// Where a circular scan's source, axis and detector stood, and how its frames are turned.
Job presetOf(const ResolvedJob& job);

/// `job`, with those of the preset's options that it lacks and doesn't rule out.
Job withPreset(Job job, const Job& preset);

}  // namespace tomodesk
