#pragma once

#include <optional>
#include <string>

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

}  // namespace tomodesk
