#pragma once

#include "engine/api/spool.hpp"
#include "engine/core/progress.hpp"
#include "engine/job/resolve/resolved_job.hpp"

namespace tomodesk::api {

/// What the work of one public call has at hand.
struct Call {
    Progress progress;
    Spool spool;

    /// Throws the job's first error, and passes its warnings on.
    void accept(const ResolvedJob& job);
};

/// Runs `work` on a thread of its own, so that the monitor is heard on the caller's even while the work reports
/// nothing, and the caller's current GPU stays as it is. Turns InputError into std::invalid_argument.
void run(const Monitor& monitor, const std::function<void(Call&)>& work);

}  // namespace tomodesk::api
