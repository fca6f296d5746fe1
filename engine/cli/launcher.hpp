#pragma once

#include <optional>
#include <string>

#include "engine/core/ranks.hpp"

namespace tomodesk {

/// What started this process among others, as far as the environment tells.
struct Launcher {
    /// For messages, such as "a PMIx launcher".
    std::string name;
    /// Not all say how many processes they have started.
    std::optional<int> ranks;
    /// It speaks PMIx, and not the older PMI that every MPICH does.
    bool pmix = false;

    /// Such as "a PMIx launcher started 4 ranks".
    std::string deed() const;
};

/// Absent if this process is known to be alone.
std::optional<Launcher> findLauncher();

/// Joins the other processes that a launcher has started. Throws InputError if MPI can't reach them.
std::shared_ptr<Ranks> joinMpiRanks(const Launcher& launcher);

}  // namespace tomodesk
