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
enum class Taker { geometry, projector, scan };

bool takes(Taker taker, const Option& option);
/// Throws InputError for an option that is unknown, or that `taker` has no use for.
void checkNames(Taker taker, const Options& options);

/// Each of `layers` laid over those before it, and over any saved job at `path`. As a job's do, earlier options give
/// way to later ones that rule them out.
Options overlaid(const std::filesystem::path& path, std::span<const Options> layers, Progress& progress);

/// `options` laid over the scan or the saved job at `path`, as the command does it. A scan has a shape of its own, so
/// for `reconstruct` the job lacks `detector` and `views`.
Job makeJob(Command command, const std::filesystem::path& path, const Options& options, Call& call);

/// The value of an option that needs no file, in its normal form. Throws OptionError.
tomodesk::Value plainValue(const Option& option, const Value& value);

}  // namespace tomodesk::api
