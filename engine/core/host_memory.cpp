#include "engine/core/host_memory.hpp"

#include <oneapi/tbb/info.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <optional>
#include <vector>

#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

/// The number after `key` in one of the kernel's tables.
std::optional<Index> lookUp(const fs::path& file, std::string_view key) {
    std::ifstream table(file);
    Index value = 0;
    for (std::string word; table >> word;)
        if (word == key && table >> value) return value;
    return {};
}

/// Where a version of the control groups keeps its limits, and its count of the memory that can't be given up.
struct GroupFiles {
    const char* mount;
    std::vector<const char*> limits, used;
};

/// ulimit -v and -d, which count what is reserved as well as what is touched.
void applyProcessLimits(MemoryRoom& room) {
    for (const auto& [resource, key] : {std::pair{RLIMIT_AS, "VmSize:"}, {RLIMIT_DATA, "VmData:"}}) {
        rlimit limit{};
        if (getrlimit(resource, &limit) != 0 || limit.rlim_cur >= rlim_t{1} << 62) continue;
        // Threads that are yet to start need stacks.
        constexpr Index stackBytes = Index{8} << 20, ownThreads = 4;
        const Index threads = tbb::info::default_concurrency() + ownThreads;
        const Index unstarted = std::max<Index>(0, threads - lookUp("/proc/self/status", "Threads:").value_or(1));
        room.limitTo(static_cast<Index>(limit.rlim_cur),
                     1024 * lookUp("/proc/self/status", key).value_or(0) + unstarted * stackBytes);
    }
}

MemoryRoom memoryRoom() {
    const Index installed = Index{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
    MemoryRoom room{installed, lookUp("/proc/meminfo", "MemAvailable:").value_or(installed / 2048) * 1024};
    applyGroupLimits(room, "/proc/self/cgroup", "/sys/fs/cgroup");
    applyProcessLimits(room);
    return room;
}

}  // namespace

void MemoryRoom::limitTo(Index limit, Index used) {
    total = std::min(total, limit);
    free = std::clamp<Index>(limit - used, 0, free);
}

void applyGroupLimits(MemoryRoom& room, const fs::path& memberships, const fs::path& mounts) {
    static const GroupFiles version1{"memory", {"memory.limit_in_bytes"}, {"total_rss", "total_shmem"}},
        version2{"", {"memory.max", "memory.high"}, {"anon", "shmem"}};
    std::ifstream groups(memberships);
    for (std::string number, controllers, name;
         std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, name);) {
        if (!controllers.empty() && ("," + controllers + ",").find(",memory,") == std::string::npos) continue;
        const GroupFiles& files = controllers.empty() ? version2 : version1;
        // Every group above limits it too, and a container sees its own as the topmost.
        fs::path group = mounts / files.mount;
        for (const fs::path& part : fs::path("." + name)) {
            group /= part;
            for (const char* file : files.limits) {
                Index limit = 0, used = 0;
                if (!(std::ifstream(group / file) >> limit) || limit >= room.total) continue;
                for (const char* key : files.used) used += lookUp(group / "memory.stat", key).value_or(0);
                room.limitTo(limit, used);
            }
        }
    }
}

Index availableHostMemory() {
    return memoryRoom().free;
}

Index installedMemory() {
    static const Index total = memoryRoom().total;
    return total;
}

std::string byteCountText(double bytes) {
    if (bytes < 1024) return fmt::format("{:.0f} bytes", bytes);
    for (const char* unit : {"KiB", "MiB", "GiB"}) {
        bytes /= 1024;
        if (bytes < 1024) return fmt::format("{:.1f} {}", bytes, unit);
    }
    return fmt::format("{:.1f} TiB", bytes / 1024);
}

void checkFitsInMemory(double bytes, std::string_view what) {
    if (bytes > installedMemory())
        throw InputError("{} needs {} of memory, and this machine allows {}", what, byteCountText(bytes),
                         byteCountText(installedMemory()));
}

}  // namespace tomodesk
