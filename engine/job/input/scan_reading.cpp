#include "engine/job/input/scan_reading.hpp"
#include "engine/core/host_memory.hpp"

namespace tomodesk {

ScanReading scanReading(const Job& job, Command command) {
    ScanReading reading;
    // The frames, the flats and the darks may have a cache each.
    constexpr double cacheShare = 1.0 / 16;
    reading.cacheBytes = static_cast<Index>(cacheShare * job.get(keys::memoryLimit).value_or(2.0 * installedMemory()));
    reading.intensities = keys::values.belongsTo(command) && job.get(keys::values) != "attenuation";
    if (job.has(keys::stackOrder)) reading.sinograms = job.text(keys::stackOrder) == "sinograms";
    if (!job.has(keys::raw) || job.text(keys::raw) == "off") return reading;
    const auto size = job.get(keys::rawSize);
    if (!size) throw OptionError(keys::rawSize, "a raw scan needs the size of its frames, as COLUMNSxROWS");
    reading.raw = {job.text(keys::raw), static_cast<Index>((*size)[0]), static_cast<Index>((*size)[1]),
                   static_cast<Index>(job.get(keys::rawHeader).value_or(0))};
    return reading;
}

}  // namespace tomodesk
