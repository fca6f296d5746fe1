#include "engine/job/preset.hpp"

#include "engine/geometry/keys.hpp"
#include "engine/io/keys.hpp"

namespace tomodesk {

Job presetOf(const ResolvedJob& job) {
    using namespace keys;
    Job preset;
    for (const Option& each :
         std::initializer_list<OptionId>{rotateImages, mirrorImages, beam, reverseAngles, pixelSize, sourceAxis,
                                         sourceDetector, detectorShape, center, tilt, centerRow, slant})
        if (job.origin(each).value_or(Origin::fallback) != Origin::fallback || each == beam)
            preset.set(each, *job.find(each));
    return preset;
}

Job withPreset(Job job, const Job& preset) {
    Job both = job;
    for (const auto& [option, value] : preset.values())
        if (!job.has(option)) both.set(option, value);
    const Job available = withoutUnavailable(both);
    for (const auto& [option, value] : available.values()) job.set(option, value);
    return job;
}

}  // namespace tomodesk
