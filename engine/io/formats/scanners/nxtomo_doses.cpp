#include <algorithm>
#include <cmath>

#include "engine/core/quantile.hpp"
#include "engine/io/formats/scanners/nxtomo_entry.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

/// One value for each flat and view, in the order in which they were taken; or none.
using Readings = std::vector<double>;

/// Fills each NaN from the readings on both sides of it. There is a number among them.
void interpolateGaps(Readings& readings) {
    const auto isNumber = [](double reading) { return !std::isnan(reading); };
    for (auto gap = readings.begin(); (gap = std::find_if_not(gap, readings.end(), isNumber)) != readings.end();) {
        const auto end = std::find_if(gap, readings.end(), isNumber);
        const double before = gap == readings.begin() ? *end : gap[-1], after = end == readings.end() ? before : *end;
        const auto steps = static_cast<double>(end - gap + 1);
        for (double step = 1; gap != end; ++step) *gap++ = std::lerp(before, after, step / steps);
    }
}

/// Leaves none if the field is a placeholder. Throws InputError if too many of them are nonsense.
void mend(Readings& readings, const std::string& subject, Progress& progress) {
    Readings sound = readings;
    std::erase_if(sound, [](double reading) { return !std::isnormal(reading) || reading < 0; });
    if (sound.empty()) return readings.clear();
    const double usual = median(sound);
    constexpr double widestRatio = 1000;
    std::size_t bad = 0;
    for (double& reading : readings) {
        if (reading > usual / widestRatio && reading < usual * widestRatio) continue;
        reading = NAN;
        ++bad;
    }
    if (bad == 0) return;
    const std::string fault = fmt::format("{} has no sound value for {} of {} frames", subject, bad, readings.size());
    if (4 * bad > readings.size()) throw InputError("{}", fault);
    interpolateGaps(readings);
    progress.warn(fault + "; theirs are taken from the frames beside them.");
}

/// The `lit` frames are the flats and the views.
Readings read(const NxTomoEntry& entry, const std::string& name, const std::vector<Index>& lit, Progress& progress) {
    if (!entry.file.has(name)) return {};
    const std::vector<double> stored = entry.file.numbers(name);
    if (std::ranges::adjacent_find(stored, std::not_equal_to()) == stored.end()) return {};
    const std::string subject = entry.file.subject(name);
    Readings readings;
    if (std::ssize(stored) == entry.frames) {
        for (const Index frame : lit) readings.push_back(stored[frame]);
    } else if (stored.size() == entry.views.size()) {
        // A flat goes with the view that follows it.
        for (const Index frame : lit)
            readings.push_back(stored[std::min(std::ranges::lower_bound(entry.views, frame) - entry.views.begin(),
                                               std::ssize(stored) - 1)]);
    } else {
        throw InputError("{} holds {} values, but there are {} frames", subject, stored.size(), entry.frames);
    }
    mend(readings, subject, progress);
    return readings;
}

/// NXtomo defines the monitor as a total over the exposure, but synchrotrons store the ring's current. A total changes
/// with the exposure.
bool isTotal(const Readings& monitor, const Readings& exposures) {
    double asRate = 0, asTotal = 0;
    for (std::size_t next = 1; next < monitor.size(); ++next) {
        const double change = std::log(monitor[next] / monitor[next - 1]);
        asRate += std::abs(change);
        asTotal += std::abs(change - std::log(exposures[next] / exposures[next - 1]));
    }
    return asTotal < asRate;
}

}  // namespace

void readNxTomoDoses(const NxTomoEntry& entry, StoredScan& scan, Progress& progress) {
    std::vector<Index> lit;
    std::ranges::merge(entry.views, entry.flats, std::back_inserter(lit));
    const auto unlessFaulty = [&](const std::string& name) {
        try {
            return read(entry, name, lit, progress);
        } catch (const InputError& error) {
            progress.warn(fmt::format("The frames are not scaled by a field that is faulty: {}", error.what()));
            return Readings();
        }
    };
    // Monitors of other names log such things as temperatures.
    Readings doses = unlessFaulty(entry.name + "/control/data");
    const Readings exposures = unlessFaulty(entry.detector + "/count_time");
    if (doses.empty())
        doses = exposures;
    else if (!exposures.empty() && !isTotal(doses, exposures))
        std::ranges::transform(doses, exposures, doses.begin(), std::multiplies());
    if (std::ranges::adjacent_find(doses, std::not_equal_to()) == doses.end()) return;
    for (std::size_t index = 0; index < lit.size(); ++index)
        (std::ranges::binary_search(entry.flats, lit[index]) ? scan.flatDoses : scan.viewDoses).push_back(doses[index]);
}

}  // namespace tomodesk
