#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "kernels/base/portable.hpp"

namespace tomodesk {

/// The machine's RAM in bytes, or as much of it as ulimit and the control groups of a container or a batch system
/// allow.
Index installedMemory();

/// What is free of that, with the file cache that the system would give up.
Index availableHostMemory();

/// Those two.
struct MemoryRoom {
    Index total = 0, free = 0;

    void limitTo(Index limit, Index used);
};

/// For the control groups, of version 1 or 2, that a file such as /proc/self/cgroup lists.
void applyGroupLimits(MemoryRoom& room, const std::filesystem::path& memberships, const std::filesystem::path& mounts);

/// Such as "1.5 GiB".
std::string byteCountText(double bytes);

/// Throws InputError, which names `what`, if `bytes` are more than `installedMemory`.
void checkFitsInMemory(double bytes, std::string_view what);

}  // namespace tomodesk
