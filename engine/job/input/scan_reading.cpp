#include "engine/job/input/scan_reading.hpp"
#include "engine/core/host_memory.hpp"

namespace tomodesk {

ScanReading scanReading(const Job& job) {
    ScanReading reading;
    // The frames, the flats and the darks may have a cache each.
    constexpr double cacheShare = 1.0 / 16;
    const auto* limit = std::get_if<double>(job.find("memory-limit"));
    reading.cacheBytes = static_cast<Index>(cacheShare * (limit != nullptr ? *limit : 2.0 * installedMemory()));
    if (job.has("stack-order")) reading.sinograms = job.text("stack-order") == "sinograms";
    if (!job.has("raw") || job.text("raw") == "off") return reading;
    const auto* size = std::get_if<Numbers>(job.find("raw-size"));
    if (size == nullptr) throw OptionError("raw-size", "a raw scan needs the size of its frames, as COLUMNSxROWS");
    const auto* header = std::get_if<double>(job.find("raw-header"));
    reading.raw = {job.text("raw"), static_cast<Index>((*size)[0]), static_cast<Index>((*size)[1]),
                   header != nullptr ? static_cast<Index>(*header) : 0};
    return reading;
}

}  // namespace tomodesk
