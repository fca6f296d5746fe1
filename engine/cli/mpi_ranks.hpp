#pragma once

#include "engine/cli/launcher.hpp"
#include "engine/core/ranks.hpp"

namespace tomodesk {

/// Joins the other processes that a launcher has started. Throws InputError if MPI can't reach them.
std::shared_ptr<Ranks> joinMpiRanks(const Launcher& launcher);

}  // namespace tomodesk
