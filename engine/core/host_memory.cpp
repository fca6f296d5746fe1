#include "engine/core/host_memory.hpp"

#include <unistd.h>

#include "engine/core/errors.hpp"

namespace tomodesk {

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
