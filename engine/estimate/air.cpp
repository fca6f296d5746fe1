// What the air in view says of the flat: its level if there is none, another exposure, and a beam that drifts.
#include <algorithm>

#include "engine/estimate/air_patches.hpp"
#include "engine/estimate/estimator.hpp"
#include "engine/estimate/glance.hpp"

namespace tomodesk {
namespace {

constexpr Index sampledViews = 32;

std::vector<float> aboutMean(std::vector<float> levels) {
    const auto mean = static_cast<float>(meanOf(levels));
    for (float& level : levels) level -= mean;
    return levels;
}

/// The patch that best stands for the others, and whether it would change the scan.
struct Verdict {
    const AirPatch* patch;
    /// Its levels are not 0; they are not even constant.
    bool off, drifts;
};

Verdict judge(const AirInView& air) {
    const auto apart = [&](const AirPatch& patch, const auto& seen) {
        std::vector<float> distances;
        distances.reserve(air.patches.size());
        for (const AirPatch& other : air.patches) distances.push_back(distance(seen(patch.levels), seen(other.levels)));
        return meanOf(distances);
    };
    const AirPatch& best = *std::ranges::min_element(
        air.patches, {}, [&](const AirPatch& patch) { return apart(patch, std::identity()) + patch.noise; });
    const double harmless = std::clamp(0.005 * air.contrast, 0.0005, 0.005) + 3 * best.noise;
    const std::vector<float> zeros(best.levels.size());
    // A beam that changes its shape is not mended by one factor.
    const auto matters = [&](const auto& seen) {
        return distance(seen(best.levels), zeros) > std::max(harmless, 2 * apart(best, seen));
    };
    return {&best, matters(std::identity()), matters(aboutMean)};
}

Estimation check(const Array& patch, const AirInView& air) {
    constexpr float mostShadow = 0.15f;
    for (Index view = 0; view < std::ssize(air.brightest); ++view) {
        const float shadow = quantileOf(patch.planes({view, view + 1}).values(), 0.5) - air.brightest[view];
        if (shadow > mostShadow)
            return {{},
                    {remediable(
                        "air-patch",
                        fmt::format("{} has only {:.0f}% of the brightness of other parts of a frame, so the sample "
                                    "probably covers it.",
                                    keys::airPatch, 100 * std::exp(-shadow)),
                        "Choose another patch, or leave it out to have one found.", keys::airPatch, "default")}};
    }
    return {};
}

bool restsOn(const Option& option) {
    return option.is(shapesIntegrals) || option == keys::airPatch || option == keys::interpolateFlats;
}

bool applies(const Inquiry& inquiry) {
    const bool intensity = inquiry.opened.source.preparation.values == FrameValues::intensity;
    // The vacuum in a dark-field image lies at the detector's offset.
    const bool darkField = isTiltSeries(inquiry.opened.resolved) &&
                           (inquiry.leavesOpen(keys::values) || inquiry.opened.source.preparation.fullScale);
    return inquiry.opened.resolved.estimates() && (intensity || darkField || !inquiry.leavesOpen(keys::airPatch)) &&
           !inquiry.staysOnCard();
}

Estimation estimate(const Inquiry& inquiry, Progress& progress) {
    const ScanSource& source = inquiry.opened.source;
    Preparation preparation = source.preparation;
    preparation.corrections = preparation.corrections.only({&correction::flatTimes, &correction::doses});
    Framing& framing = preparation.framing;
    framing.bin = 1;
    framing.views = spreadViews(inquiry.atAllTimes().resolved.selection.views, sampledViews);
    const auto look = [&] { return findAir(PreparedScan(source.stored, preparation, progress).corrected(), progress); };
    // A crop may cut off the air, or the collimator beyond it.
    const auto cropped = std::exchange(framing.columns, std::nullopt);
    AirInView air = look();
    if (air.patches.empty() && cropped) {
        framing.columns = cropped;
        air = look();
    }
    const auto within = [&](const Patch& patch) {
        Preparation part = preparation;
        part.framing.columns = patch.columns;
        part.framing.rows = patch.rows;
        return PreparedScan(source.stored, part, progress);
    };
    if (const auto& typed = airPatchOf(source.preparation.corrections)) return check(within(*typed).corrected(), air);
    if (air.patches.empty()) return {};
    const Verdict verdict = judge(air);
    const Patch place{verdict.patch->place.columns.shifted(framing.columns.value_or(Range{}).begin),
                      verdict.patch->place.rows.shifted(framing.rows.value_or(Range{}).begin)};
    const auto levelOfAir = [&] { return std::stod(fmt::format("{:.6g}", meanOf(within(place).raw().values()))); };
    const Numbers sides{1.0 * place.columns.begin, 1.0 * place.rows.begin, place.columns.end - 1.0,
                        place.rows.end - 1.0};

    Estimation made;
    if (preparation.values == FrameValues::attenuation) {
        if (verdict.off)
            made.values.push_back({keys::airPatch, sides, {}, fmt::format("the vacuum there reads {}", levelOfAir())});
        return made;
    }
    const bool none = !preparation.flat.level && !preparation.flat.images;
    const bool typedLevel = preparation.flat.level && !inquiry.leavesOpen(keys::flat);
    if (none) made.values.push_back({keys::flat, levelOfAir(), {}, "it is the level of the air beside the sample"});
    if (verdict.drifts || (verdict.off && !none && !typedLevel)) {
        const auto [least, most] = std::ranges::minmax(verdict.patch->levels);
        made.values.push_back({keys::airPatch,
                               sides,
                               {},
                               fmt::format("the air there has {:.1f}% to {:.1f}% of the flat field's intensity",
                                           100 * std::exp(-most), 100 * std::exp(-least))});
    } else if (typedLevel && verdict.off && std::abs(meanOf(verdict.patch->levels)) > 0.03) {
        made.findings.push_back(
            remediable("flat",
                       fmt::format("{} is {}, but the air beside the sample reads {}, so values will come out {}.",
                                   keys::flat, *preparation.flat.level, levelOfAir(),
                                   meanOf(verdict.patch->levels) > 0 ? "too high" : "too low"),
                       fmt::format("Leave {} out to take the air's level.", keys::flat), keys::flat, "default"));
    }
    return made;
}

}  // namespace

const Estimator estimator::air{.applies = applies, .restsOn = restsOn, .estimate = estimate};

}  // namespace tomodesk
