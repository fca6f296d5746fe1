// Whether the turns of a scan show the same sample, as they must if they are to be averaged.
#include <algorithm>
#include <numeric>

#include "engine/align/reduced_views.hpp"
#include "engine/align/view_circle.hpp"
#include "engine/estimate/estimator.hpp"

namespace tomodesk {
namespace {

constexpr Index mostLooks = 24, mostPixels = 64;

/// The variance of a - ((1 - share) b + share c).
double varianceOff(const align::Image& a, const align::Image& b, const align::Image& c, float share) {
    double sum = 0, squares = 0, count = 0;
    for (std::size_t k = 0; k < a.values.size(); ++k) {
        const double difference = a.values[k] - std::lerp(b.values[k], c.values[k], share);
        if (!std::isfinite(difference)) continue;
        sum += difference;
        squares += difference * difference;
        count += 1;
    }
    return count > 0 ? (squares - sum * sum / count) / count : 0;
}

/// How many of the views in use make the first turn.
Index viewsOfFirstTurn(const ResolvedJob& job) {
    const std::vector<Index>& views = job.selection.views;
    const std::vector<double>& angles = job.circular->angles;
    const auto later = [&](Index view) { return std::abs(angles[view] - angles[views.front()]) > 360 - 1e-3; };
    return std::ranges::find_if(views, later) - views.begin();
}

bool applies(const Inquiry& inquiry) {
    const ResolvedJob& job = inquiry.opened.resolved;
    if (!job.estimates() || !job.circular || job.circular->helicalPitch != 0 || job.has(keys::viewsPerVolume) ||
        inquiry.staysOnCard())
        return false;
    // Between fewer views than these, nothing can be interpolated.
    constexpr Index fewestViews = 24;
    const Index first = viewsOfFirstTurn(job);
    return first >= fewestViews && 6 * (std::ssize(job.selection.views) - first) >= first;
}

Estimation estimate(const Inquiry& inquiry, Progress& progress) {
    const ResolvedJob& job = inquiry.opened.resolved;
    const std::vector<Index>& views = job.selection.views;
    const Index first = viewsOfFirstTurn(job);
    const auto angleOf = [&](Index place) { return job.circular->angles[views[place]]; };
    std::vector<double> angles(first);
    for (Index place = 0; place < first; ++place) angles[place] = angleOf(place);
    const align::ViewCircle circle(angles);

    // Each look is a later view between its two neighbors, and the two views of the first turn about its angle.
    Framing framing = inquiry.opened.source.preparation.framing;
    framing.views.clear();
    std::vector<float> shares;
    for (const Index later : align::evenlySpread(std::ssize(views) - first - 2, mostLooks)) {
        const Index place = first + 1 + later;
        const auto blend = circle.at(angleOf(place));
        if (!blend) continue;
        for (const Index each : {place - 1, place, place + 1, blend->from, blend->to})
            framing.views.push_back(views[each]);
        shares.push_back(blend->share);
    }
    if (shares.empty()) return {};
    std::vector<Index> planes(framing.views.size());
    std::iota(planes.begin(), planes.end(), 0);
    const std::vector<align::Image> images =
        align::ReducedViews::readWhole(sampleIntegrals(inquiry.opened, framing, progress), planes, mostPixels,
                                       mostPixels, progress)
            .images;

    constexpr double overNoise = 3, leastChange = 0.01;
    std::vector<Index> changed;
    for (Index look = 0; look < std::ssize(shares); ++look) {
        const align::Image* at = &images[5 * look];
        const align::Image blank(at->columns, at->rows, 0);
        const double noise = varianceOff(at[1], at[0], at[2], 0.5f), contrast = varianceOff(at[1], blank, blank, 0);
        if (varianceOff(at[1], at[3], at[4], shares[look]) > overNoise * noise + leastChange * leastChange * contrast)
            changed.push_back(framing.views[5 * look + 1]);
    }
    if (std::ssize(changed) < std::max<Index>(2, std::ssize(shares) / 8)) return {};
    const bool halves = job.circular->beam == Beam::parallel;
    const Index each = (views[first] - views.front()) / (halves ? 2 : 1);
    Finding finding = remediable(
        "turns",
        fmt::format("The scan makes {:.3g} turns, and they differ: projection {} is unlike the first at its angle. The "
                    "volume is their average, in which all that changed with time is blurred.",
                    1.0 * views.size() / first, changed.front()),
        fmt::format("For a time series, give {} {}. For a helical scan, give {}.", keys::viewsPerVolume, each,
                    keys::helicalPitch),
        keys::viewsPerVolume, std::to_string(each));
    finding.view = changed.front();
    return {.findings = {std::move(finding)}};
}

bool restsOn(const Option& option) {
    return option.is(shapesIntegrals) || option.step == Step::geometry;
}

}  // namespace

const Estimator estimator::turns{.applies = applies, .restsOn = restsOn, .estimate = estimate};

}  // namespace tomodesk
