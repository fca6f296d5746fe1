#include "engine/core/host_memory.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <optional>
#include "engine/core/errors.hpp"

namespace tomodesk {
namespace {

/// The number after `key` in one of the kernel's tables.
std::optional<Index> lookUp(const std::filesystem::path& file, std::string_view key) {
    std::ifstream table(file);
    Index value = 0;
    for (std::string word; table >> word;)
        if (word == key && table >> value) return value;
    return {};
}

}  // namespace

Index availableHostMemory() {
    Index bytes = lookUp("/proc/meminfo", "MemAvailable:").value_or(installedMemory() / 2048) * 1024;
    std::ifstream groups("/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        if (!line.starts_with("0::/")) continue;
        std::filesystem::path group = "/sys/fs";
        for (const auto& name : std::filesystem::path("cgroup" + line.substr(3))) {
            group /= name;
            if (Index most = 0; std::ifstream(group / "memory.max") >> most)
                bytes = std::min(bytes, most - lookUp(group / "memory.stat", "anon").value_or(0));
        }
    }
    return bytes;
}

Index installedMemory() {
    return Index{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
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
        throw InputError("{} needs {} of memory, and this machine has {}", what, byteCountText(bytes),
                         byteCountText(installedMemory()));
}

}  // namespace tomodesk
