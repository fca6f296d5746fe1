// Darks that are lit, and flats that are unlit or show the sample.
#include <algorithm>
#include <numeric>

#include "engine/corrections/dead_pixels.hpp"
#include "engine/estimate/estimator.hpp"
#include "engine/estimate/glance.hpp"

namespace tomodesk {
namespace {

std::vector<float> levelsOf(const std::vector<Glance>& glances) {
    std::vector<float> levels(glances.size());
    std::ranges::transform(glances, levels.begin(), [](const Glance& glance) { return meanOf(glance); });
    return levels;
}

/// Above the lower half of them by more than an afterglow.
std::vector<Index> litDarks(const std::vector<Glance>& darks, float bright) {
    const std::vector<float> levels = levelsOf(darks);
    // One alone may read too low, but not by a third of the beam.
    const float lowest = quantileOf(levels, 0), lower = quantileOf(levels, 0.25);
    const float usual = lower - lowest > 0.3f * (bright - lowest) ? lowest : lower;
    std::vector<Index> lit;
    for (Index k = 0; k < std::ssize(levels) && bright > usual; ++k)
        if (levels[k] - usual > 0.02f * (bright - usual)) lit.push_back(k);
    return lit;
}

/// The attenuation in `image` if `flat` is open, about its mean; 0 where there is no beam to tell.
std::vector<float> shadowIn(const Glance& image, const Glance& flat) {
    const auto least = static_cast<float>(0.1 * meanOf(flat));
    std::vector<float> shadow(flat.size());
    std::ranges::transform(image, flat, shadow.begin(), [&](float value, float open) {
        return open > least ? -std::log(std::max(value / open, 0.01f)) : NAN;
    });
    const auto mean = static_cast<float>(meanOf(shadow));
    for (float& value : shadow) value = std::isfinite(value) ? value - mean : 0;
    return shadow;
}

double dot(const std::vector<float>& a, const std::vector<float>& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// A beam that wanders changes a flat too, but not into the likeness of a view.
bool showsSample(const std::vector<float>& shadow, const std::vector<std::vector<float>>& views) {
    constexpr double leastCorrelation = 0.8, leastShare = 0.15;
    constexpr float faintest = 0.03f;
    if (quantileOf(shadow, 0.99) - quantileOf(shadow, 0.01) < faintest) return false;
    // Both shadows hold the noise of the flat that they were taken against.
    std::vector<float> steps(shadow.size() - 1);
    for (std::size_t k = 0; k < steps.size(); ++k) steps[k] = std::abs(shadow[k + 1] - shadow[k]);
    if (!(dot(shadow, shadow) > 5 * shadow.size() * std::pow(quantileOf(steps, 0.5), 2))) return false;
    return std::ranges::any_of(views, [&](const std::vector<float>& view) {
        const double shared = dot(shadow, view), strength = dot(view, view);
        return shared > leastCorrelation * std::sqrt(dot(shadow, shadow) * strength) && shared > leastShare * strength;
    });
}

/// A part of it is far darker than in most flats.
bool isBlocked(const Glance& flat, const Glance& usual) {
    const std::vector<float> shadow = shadowIn(flat, usual);
    return quantileOf(shadow, 0.96) - quantileOf(shadow, 0.5) >
           0.25f + 3 * (quantileOf(shadow, 0.5) - quantileOf(shadow, 0.1));
}

struct BadFlats {
    std::vector<Index> unlit, withSample;
};

/// All are less the dark.
BadFlats badFlats(const std::vector<Glance>& flats, const std::vector<Glance>& views) {
    const std::vector<float> levels = levelsOf(flats);
    // One flat alone may be overexposed.
    const float top = quantileOf(levels, levels.size() > 2 ? 1 - 0.5 / levels.size() : 1);
    if (!(top > 0)) return {};
    const Glance& open = flats[std::ranges::find(levels, top) - levels.begin()];
    std::vector<std::vector<float>> shadows(views.size());
    std::ranges::transform(views, shadows.begin(), [&](const Glance& view) { return shadowIn(view, open); });
    const Glance middle = medianOf(flats);
    BadFlats bad;
    std::vector<float> others;
    for (Index k = 0; k < std::ssize(flats); ++k) {
        if (levels[k] > 0.02f * top &&
            (showsSample(shadowIn(flats[k], open), shadows) || (flats.size() > 2 && isBlocked(flats[k], middle))))
            bad.withSample.push_back(k);
        else if (!(levels[k] > 0.25f * top))
            bad.unlit.push_back(k);
        else
            others.push_back(levels[k]);
    }
    // A shutter that was still opening dims a few. A beam that fades dims many, and those belong to their views.
    const float usual = quantileOf(others, 0.5);
    const auto odd = [&](float level) { return std::abs(level - usual) > 0.15f * usual; };
    if (4 * std::ranges::count_if(others, odd) <= std::ssize(others))
        for (Index k = 0; k < std::ssize(flats); ++k)
            if (levels[k] > 0.25f * top && odd(levels[k]) && std::ranges::count(bad.withSample, k) == 0)
                bad.unlit.push_back(k);
    std::ranges::sort(bad.unlit);
    return bad;
}

void leaveOut(const Option& kind, const std::vector<Index>& images, Index count, const char* why, Estimation& made) {
    if (images.empty()) return;
    made.findings.push_back(
        {.kind = fmt::format("bad-{}s", kind.name),
         .problem = fmt::format("{} of the {} {} fields {} left out, for {}: {}, counted from 0.", images.size(), count,
                                kind.name, images.size() == 1 ? "is" : "are", why, indexListText(images)),
         .option = kind == keys::flat ? keys::skipFlats : keys::skipDarks,
         .mended = true});
}

bool applies(const Inquiry& inquiry) {
    const ResolvedJob& job = inquiry.opened.resolved;
    return job.estimates() && (job.flatCount > 1 || job.darkCount > 1);
}

Estimation estimate(const Inquiry& inquiry, Progress& progress) {
    const ScanSource& source = inquiry.opened.source;
    const Preparation& preparation = source.preparation;
    const GlanceLayout layout{.rows = 7, .blocks = 32, .masked = alwaysMasked(preparation.fullScale)};
    const auto look = [&](const Array& images) { return glancesAt(images, layout, progress); };
    // Flats that show the sample were mostly taken at the first or the last angle.
    std::vector<Glance> views =
        look(framed(source.stored, {.views = spreadViews(inquiry.opened.resolved.selection.views, 9)}));
    Estimation made;
    Glance dark(views.front().size(), static_cast<float>(preparation.dark.level.value_or(0)));
    if (preparation.dark.images) {
        std::vector<Glance> darks = look(preparation.dark.images);
        const std::vector<Index> lit = inquiry.leavesOpen(keys::skipDarks)
                                           ? litDarks(darks, quantileOf(medianOf(views), 0.9))
                                           : std::vector<Index>();
        leaveOut(keys::dark, lit, std::ssize(darks), "being lit", made);
        if (!lit.empty()) made.values.push_back({keys::skipDarks, indexListText(lit), {}, "they are lit"});
        for (auto k = lit.rbegin(); k != lit.rend(); ++k) darks.erase(darks.begin() + *k);
        dark = medianOf(darks);
    }
    if (!preparation.flat.images || !inquiry.leavesOpen(keys::skipFlats)) return made;

    std::vector<Glance> flats = look(preparation.flat.images);
    for (std::vector<Glance>* glances : {&flats, &views})
        for (Glance& glance : *glances) glance = difference(std::move(glance), dark);
    const BadFlats bad = badFlats(flats, views);
    leaveOut(keys::flat, bad.unlit, std::ssize(flats), "being unlit or unlike the others in brightness", made);
    leaveOut(keys::flat, bad.withSample, std::ssize(flats), "showing the sample or another shadow", made);
    std::vector<Index> all;
    std::ranges::merge(bad.unlit, bad.withSample, std::back_inserter(all));
    if (!all.empty()) made.values.push_back({keys::skipFlats, indexListText(all), {}, "they don't show the open beam"});
    return made;
}

}  // namespace

const Estimator estimator::badReferences{.applies = applies, .estimate = estimate};

}  // namespace tomodesk
