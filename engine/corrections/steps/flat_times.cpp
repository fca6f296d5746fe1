// Interpolates between flats. Its numbers say, for each flat in ascending order, how many views were taken before it.
#include <algorithm>
#include <set>

#include "engine/corrections/correction_chain.hpp"
#include "engine/corrections/normalised_frames.hpp"
#include "engine/io/stored_scan.hpp"

namespace tomodesk {
namespace keys {
// clang-format off
const Key<std::string> interpolateFlats{Step::correct, {
    .name = "interpolate-flats", .label = "Interpolate flats", .type = OptionType::choice,
    .choices = {"off", "recorded", "ends", "even"}, .fallback = "off"s,
    .help = "Gives each view a flat between those before and after it. They were taken when the file says, half "
            "at each end of the scan, or at even steps through it.", .conditions = {{values, {"intensity"}}}}};
// clang-format on
}  // namespace keys

namespace {

Numbers resolve(Settings& job, const ScanInUse& scan) {
    const std::string when = job.get(keys::interpolateFlats).value_or("off");
    if (when == "off") return {};
    const Index flats = scan.flats, views = scan.frames.planes;
    if (flats < 2) throw InputError("it needs two images of the flat or more, and there are {}", flats);
    if (when == "recorded") {
        const std::vector<Index>& times = scan.stored.viewsBeforeFlat;
        if (job.has(keys::flat) || times.empty())
            throw InputError("the files don't say when the flats were taken; choose ends or even");
        if (times.front() == times.back()) throw InputError("all {} flats were taken at one time", flats);
        return {times.begin(), times.end()};
    }
    if (when == "ends" && flats % 2 != 0) throw InputError("{} flats can't be half at each end of the scan", flats);
    std::vector<double> times(flats);
    for (Index k = 0; k < flats; ++k)
        times[k] = when == "even" ? 1.0 * views * k / (flats - 1) : k < flats / 2 ? 0.0 : 1.0 * views;
    return times;
}

/// Before the first flats and after the last, a view takes those as they are.
void placeBetweenFlats(const std::vector<double>& times, Index view, ViewTerms& terms) {
    const double time = view + 0.5;
    const auto later = static_cast<int>(std::ranges::upper_bound(times, time) - times.begin());
    terms.earlierFlat = std::max(later - 1, 0);
    terms.laterFlat = std::min<int>(later, std::ssize(times) - 1);
    const double span = times[terms.laterFlat] - times[terms.earlierFlat];
    terms.flatShare = span > 0 ? (time - times[terms.earlierFlat]) / span : 0;
}

void add(const Numbers& /*times*/, CorrectionChain& chain, const Preparing& scan) {
    const FlatSeries series = makeFlatSeries(scan.stored, scan.preparation, scan.frames.field().value(), scan.progress);
    chain.steps.push_back({DivideByFlat{}, series.gains});
    for (Index plane = 0; plane < std::ssize(chain.views); ++plane)
        placeBetweenFlats(series.times, scan.preparation.framing.storedView(plane), chain.views[plane]);
}

Index distinct(const Numbers& times) {
    return std::ssize(std::set(times.begin(), times.end()));
}

}  // namespace

const Correction correction::flatTimes{
    .options = {keys::interpolateFlats}, .resolve = resolve, .add = add, .tables = distinct};

}  // namespace tomodesk
