#include "engine/job/resolve/resolve_times.hpp"

#include "engine/job/resolve/resolve.hpp"

namespace tomodesk {

Range viewsOfTime(const ResolvedJob& job, Index time) {
    return Range{0, static_cast<Index>(job.number(keys::viewsPerVolume))}.shifted(
        time * static_cast<Index>(job.number(keys::viewsBetweenVolumes)));
}

void resolveTimes(ResolvedJob& job, std::vector<Index>& views) {
    if (!job.has(keys::viewsPerVolume)) {
        for (const Option* each : {&keys::viewsBetweenVolumes, &keys::time})
            if (job.has(*each))
                throw OptionError(*each, "it applies to a time series; give {} too", keys::viewsPerVolume);
        return;
    }
    const Index count = job.frames.planes, each = static_cast<Index>(job.number(keys::viewsPerVolume));
    if (each > count) throw OptionError(keys::viewsPerVolume, "{} is more than the scan's {} views", each, count);
    if (job.get(keys::helicalPitch).value_or(0) != 0)
        throw OptionError(keys::viewsPerVolume, "a helical scan is no time series, and {} is {}", keys::helicalPitch,
                          job.number(keys::helicalPitch));
    fill(job, keys::viewsBetweenVolumes, 1.0 * each);
    const auto step = static_cast<Index>(job.number(keys::viewsBetweenVolumes));
    job.times = (count - each) / step + 1;
    // The search is made at this time, so it starts about where any blank views at the start end.
    const Index start = std::max<Index>(views.front() - each / 8, 0);
    fill(job, keys::time, 1.0 * std::min(ceilDiv(start, step), job.times - 1));
    const auto time = static_cast<Index>(job.number(keys::time));
    if (time >= job.times)
        throw OptionError(keys::time, "there is no time {}; they run from 0 to {}", time, job.times - 1);
    // One more view that closes the last turn is usual.
    if (const Index left = (count - each) % step; left > 1)
        job.warnings.push_back(
            fmt::format("The last {} of the {} views make no whole volume, and are left out.", left, count));
    const Range window = viewsOfTime(job, time);
    std::erase_if(views, [&](Index view) { return !window.contains({view, view + 1}); });
    if (views.empty())
        throw OptionError(keys::time, "the views of time {}, {} to {}, are all blank or skipped", time, window.begin,
                          window.end - 1);
}

Job wholeSeries(Job job) {
    return job.unset(keys::viewsPerVolume).unset(keys::viewsBetweenVolumes).unset(keys::time);
}

}  // namespace tomodesk
