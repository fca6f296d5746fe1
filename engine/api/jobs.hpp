// A caller's options as a job.
#pragma once

#include "engine/api/call.hpp"
#include "engine/job/job.hpp"

namespace tomodesk::api {

struct ValueReader {
    /// Null if `value` is of another kind.
    template <class Kind>
    static const Kind* as(const Value& value) {
        return std::get_if<Kind>(&value.held_);
    }
};

/// What takes options.
enum class Taker { geometry, projector, scan, conversion, measurement };

bool takes(Taker taker, const Option& option);
/// Lays `options` over the job, as the command does. Throws InputError for one that is unknown, or that `taker` has no
/// use for.
void layOver(Job& job, Taker taker, const Options& options, Progress& progress);

}  // namespace tomodesk::api
