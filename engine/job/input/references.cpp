#include "engine/job/input/references.hpp"

#include <algorithm>
#include <map>

#include "engine/core/quantile.hpp"
#include "engine/job/options/words.hpp"
#include "engine/job/resolve/resolve.hpp"

namespace tomodesk {
namespace {

/// Returns the images that remain; none if the option skips none.
std::vector<Index> skip(const ResolvedJob& job, const Key<std::string>& name, Reference& reference) {
    const auto list = job.get(name);
    if (!list) return {};
    const Index count = reference.images ? reference.images.shape().planes : 0;
    std::vector<bool> skipped(count);
    for (const Range range : indexRanges(name, *list)) {
        if (range.end > count) throw InputError("there is no image {}, counted from 0, among {}", range.end - 1, count);
        std::fill(skipped.begin() + range.begin, skipped.begin() + range.end, true);
    }
    std::vector<Index> kept;
    for (Index k = 0; k < count; ++k)
        if (!skipped[k]) kept.push_back(k);
    if (kept.empty()) throw InputError("none of the {} images is left", count);
    reference.images = framed(reference.images, {.views = kept});
    return kept;
}

std::vector<double> picked(const std::vector<double>& values, const std::vector<Index>& kept) {
    if (values.empty() || kept.empty()) return values;
    std::vector<double> some(kept.size());
    std::ranges::transform(kept, some.begin(), [&](Index k) { return values.at(k); });
    return some;
}

/// The dose of each view's flat, which is mixed from these as the images are. With no `times` they are averaged.
std::vector<double> dosesOfFlats(const std::vector<double>& doses, const std::vector<double>& times, Index views) {
    std::map<double, std::pair<double, int>> groups;
    for (std::size_t k = 0; k < doses.size(); ++k) {
        auto& [sum, count] = groups[times.empty() ? 0 : times[k]];
        sum += doses[k];
        ++count;
    }
    const auto mean = [](auto group) { return group->second.first / group->second.second; };
    std::vector<double> mixed(views);
    for (Index view = 0; view < views; ++view) {
        const auto later = groups.upper_bound(view + 0.5), earlier = later == groups.begin() ? later : std::prev(later);
        mixed[view] = later == groups.end() || later == earlier
                          ? mean(earlier)
                          : std::lerp(mean(earlier), mean(later),
                                      (view + 0.5 - earlier->first) / (later->first - earlier->first));
    }
    return mixed;
}

}  // namespace

void chooseReferences(ResolvedJob& job, const StoredScan& scan, Preparation& preparation) {
    if (job.find(keys::flat)) preparation.flat.images = invertedLike(scan, preparation.flat.images);
    if (job.find(keys::dark)) preparation.dark.images = invertedLike(scan, preparation.dark.images);
    std::vector<Index> flats;
    attempt(job, keys::skipFlats, [&] { flats = skip(job, keys::skipFlats, preparation.flat); });
    attempt(job, keys::skipDarks, [&] { skip(job, keys::skipDarks, preparation.dark); });
    Corrections& corrections = preparation.corrections;
    const Numbers times = picked(corrections.of(correction::flatTimes), flats);
    corrections.set(correction::flatTimes, times);

    const Index views = scan.frames.shape().planes;
    if (std::ssize(scan.viewDoses) != views) return;
    // A flat from elsewhere is taken to have had the usual dose.
    const bool own = !job.has(keys::flat) && scan.flats && std::ssize(scan.flatDoses) == scan.flats.shape().planes;
    Numbers doses = own ? dosesOfFlats(picked(scan.flatDoses, flats), times, views)
                        : std::vector<double>(views, median(scan.viewDoses));
    std::ranges::transform(scan.viewDoses, doses, doses.begin(), std::divides());
    corrections.set(correction::doses, std::move(doses));
}

}  // namespace tomodesk
