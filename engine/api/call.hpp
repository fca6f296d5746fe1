#pragma once

#include "engine/options/option.hpp"
#include "kernels/base/progress.hpp"
#include "tomodesk/types.hpp"

namespace tomodesk::api {

/// How messages name options: as the command's flags, until the Python module sets its own for its copy of the engine.
extern Wording wording;

/// Runs `work` on a thread of its own, so that the monitor is heard on the caller's even while the work reports
/// nothing, and the caller's current GPU stays as it is. Turns InputError into std::invalid_argument.
void run(const Monitor& monitor, const std::function<void(Progress&)>& work);

}  // namespace tomodesk::api
