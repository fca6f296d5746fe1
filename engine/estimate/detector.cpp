// The search for the rest of a scanner's geometry, in the sample or in a column of beads.
#include <algorithm>

#include "engine/align/matching/bead_fit.hpp"
#include "engine/align/matching/detector_fit.hpp"
#include "engine/estimate/axis.hpp"
#include "engine/estimate/estimator.hpp"
#include "engine/job/resolve/engine_settings.hpp"

namespace tomodesk {
namespace {

using align::Unknown;

constexpr std::array allUnknowns{Unknown::center, Unknown::centerRow, Unknown::tilt, Unknown::slant,
                                 Unknown::sourceDetector};

const Key<double>& keyOf(Unknown unknown) {
    return *std::array{&keys::center, &keys::centerRow, &keys::tilt, &keys::slant, &keys::sourceDetector}.at(
        static_cast<int>(unknown));
}

bool placesAxis(Unknown unknown) {
    return unknown == Unknown::center || unknown == Unknown::tilt;
}

/// Some of the views in use in the order of their angles, unbinned.
struct Sample {
    Array integrals;
    CircularScan scan;

    Sample(const OpenedJob& job, Index mostViews, Progress& progress) : scan(selectedScan(job.resolved)) {
        Framing framing = job.source.preparation.framing;
        framing.bin = 1;
        framing.views = spreadViews(viewsByAngle(job.resolved), mostViews);
        integrals = sampleIntegrals(job, framing, progress);
        scan.center = job.resolved.number(keys::center) - job.resolved.selection.columns.begin;
        scan.angles.clear();
        for (const Index view : framing.views) scan.angles.push_back(job.resolved.circular->angles[view]);
    }
};

/// To the digits that its uncertainty warrants.
FoundValue roundedValue(const Option& option, Estimate estimate, std::string evidence) {
    const double perUnit = std::pow(10, std::clamp(std::ceil(1 - std::log10(estimate.uncertainty)), 0.0, 6.0));
    return {option, std::round(estimate.value * perUnit) / perUnit + 0.0,
            std::ceil(estimate.uncertainty * perUnit) / perUnit, std::move(evidence)};
}

/// For the whole frames.
FoundValue foundValue(const ResolvedJob& job, Unknown unknown, Estimate estimate, std::string evidence) {
    if (unknown == Unknown::center) estimate.value += job.selection.columns.begin;
    if (unknown == Unknown::centerRow) estimate.value += job.selection.rows.begin;
    return roundedValue(keyOf(unknown), estimate, std::move(evidence));
}

/// A larger uncertainty means that the scan doesn't show it.
bool isDecided(const CircularScan& scan, Unknown unknown, Estimate estimate) {
    const std::array most{2.0 + 0.002 * scan.columns, 0.025 * scan.columns, 0.25, 1.0, 0.05 * estimate.value};
    return estimate.uncertainty < most.at(static_cast<int>(unknown));
}

/// Throws if the job has no distance of its own to stay at.
Finding undecided(const ResolvedJob& job, Unknown unknown, std::string_view why) {
    const Key<double>& key = keyOf(unknown);
    if (unknown == Unknown::sourceDetector && job.origin(key) == Origin::fallback)
        throw OptionError(key, "the data can't decide it: {}; give the distance", why);
    return {"geometry", fmt::format("The data can't decide {}, so it stays at {}: {}.", key, job.number(key), why), "",
            key};
}

/// Empty if nothing speaks against a search.
std::string_view whyHidden(const CircularScan& scan, Unknown unknown) {
    constexpr Index leastColumns = 32, leastViews = 24;
    if (scan.columns < leastColumns || std::ssize(scan.angles) < leastViews)
        return "there are too few columns or views";
    if (scan.detector != DetectorShape::flat) return "the detector is not flat";
    if (scan.helicalPitch != 0 || scan.axisTilt != 0) return "the scan is not a plain circle";
    if (unknown == Unknown::slant && scan.beam == Beam::parallel) return "only a fan or a cone beam shows it";
    if (unknown == Unknown::centerRow && scan.beam != Beam::cone) return "only a cone beam shows it";
    if ((unknown == Unknown::centerRow || unknown == Unknown::tilt) && scan.rows < 2 * align::leastRowsForTilt)
        return "there are too few rows";
    return {};
}

Estimation fromSample(const Inquiry& inquiry, Progress& progress) {
    constexpr double harmlessPixels = 0.1, caution = 2;
    constexpr const char* evidence = "it makes the projections match the volume best";
    const ResolvedJob& job = inquiry.opened.resolved;
    const Sample sample(inquiry.opened, align::DetectorFit::mostViews, progress);
    Estimation made;
    std::vector<Unknown> unknowns;
    for (const Unknown unknown : allUnknowns) {
        const bool asked = isAutomatic(inquiry.given, keyOf(unknown));
        if (!asked && !(placesAxis(unknown) && job.estimates() && inquiry.leavesOpen(keyOf(unknown)))) continue;
        if (const std::string_view why = whyHidden(sample.scan, unknown); why.empty())
            unknowns.push_back(unknown);
        else if (!placesAxis(unknown))
            made.findings.push_back(undecided(job, unknown, why));
    }
    if (unknowns.empty() || (!isSlanted(job) && std::ranges::all_of(unknowns, placesAxis))) return made;

    progress.beginStage("fit geometry");
    const align::DetectorFit fit = [&] {
        const Progress::Part part(progress, 0, 0.3);
        return align::DetectorFit(inquiry.workspaceFor(inquiry.opened), sample.integrals, sampleExtent(job), progress);
    }();
    const Progress::Part part(progress, 0.3, 1);
    CircularScan scan = sample.scan;
    const align::FoundUnknowns first = fit.search(scan, unknowns, progress);

    // What stands is put back, and the others must then suit it.
    std::vector<Unknown> changed;
    for (const auto& [unknown, estimate] : first) {
        const Key<double>& key = keyOf(unknown);
        const bool guessed = unknown == Unknown::sourceDetector && job.origin(key) == Origin::fallback;
        const double harmless = harmlessPixels * changeOfOnePixel(scan, unknown) + caution * estimate.uncertainty;
        if (!isDecided(scan, unknown, estimate)) {
            if (!placesAxis(unknown))
                made.findings.push_back(
                    undecided(job, unknown, "the cone is too narrow, or the sample has too little detail"));
        } else if (placesAxis(unknown) || guessed ||
                   std::abs(estimate.value - valueOf(sample.scan, unknown)) > harmless) {
            changed.push_back(unknown);
        } else {
            made.values.push_back(roundedValue(key, estimate, evidence));
            made.values.back().value = job.number(key);
        }
    }
    if (!isSlanted(job) && std::ranges::all_of(changed, placesAxis)) return made;
    align::FoundUnknowns found = first;
    if (changed.size() < unknowns.size() && !changed.empty()) {
        for (const Unknown unknown : unknowns)
            if (std::ranges::count(changed, unknown) == 0) setValue(scan, unknown, valueOf(sample.scan, unknown));
        for (const auto& [unknown, estimate] : fit.refine(scan, changed, progress))
            found[unknown].value = estimate.value;
    }
    for (const Unknown unknown : changed) made.values.push_back(foundValue(job, unknown, found[unknown], evidence));
    made.resolves = {"axis"};
    return made;
}

/// With the direction of rotation that fits, if that is open. The other direction would need a fan that narrows.
align::BeadFit bestBeadFit(const Inquiry& inquiry, const Sample& sample, Estimation& made, Progress& progress) {
    constexpr Index leastBeads = 3;
    constexpr double clearlyBetter = 0.7;
    const std::vector<align::BeadTrack> tracks = align::trackBeads(sample.integrals, progress);
    if (std::ssize(tracks) < leastBeads)
        throw InputError("the projections show {} separate beads in a column, and a calibration needs {}",
                         tracks.size(), leastBeads);
    std::vector<Unknown> unknowns;
    std::ranges::copy_if(allUnknowns, std::back_inserter(unknowns),
                         [&](Unknown unknown) { return inquiry.leavesOpen(keyOf(unknown)); });
    align::BeadFit fit = align::fitBeads(tracks, sample.scan, unknowns);
    CircularScan reversed = sample.scan;
    std::ranges::transform(reversed.angles, reversed.angles.begin(), std::negate());
    align::BeadFit other = align::fitBeads(tracks, reversed, unknowns);
    if (!(other.miss < clearlyBetter * fit.miss)) return fit;
    const std::string turned = inquiry.opened.resolved.choice(keys::reverseAngles) == "on" ? "off" : "on";
    if (!inquiry.leavesOpen(keys::reverseAngles) || !inquiry.leavesOpen(keys::angles))
        throw InputError("the beads go round the other way than the angles say; give {} {}", keys::reverseAngles,
                         turned);
    made.values.push_back({keys::reverseAngles, turned, {}, "the beads' tracks fit only this direction of rotation"});
    return other;
}

Estimation fromBeads(const Inquiry& inquiry, Progress& progress) {
    constexpr Index mostViews = 120;
    constexpr double mostMiss = 1, mostMissShare = 0.002, mostScatter = 0.01;
    const ResolvedJob& job = inquiry.opened.resolved;
    Estimation made{.resolves = {"axis", "direction"}};
    const align::BeadFit fit = bestBeadFit(inquiry, Sample(inquiry.opened, mostViews, progress), made, progress);
    if (!(fit.miss < std::max(mostMiss, mostMissShare * fit.scan.columns)))
        throw InputError(
            "the shadows miss the best tracks by {:.1f} pixels; check {} and the values that you gave, and "
            "that the scan is of a column of beads",
            fit.miss, keys::angles);
    const std::string evidence = fmt::format("the tracks of {} beads fit within {:.2f} pixels", fit.beads, fit.miss);
    for (const auto& [unknown, estimate] : fit.found) {
        if (!isDecided(fit.scan, unknown, estimate))
            throw InputError("the tracks can't decide {}; put the beads further from the axis, or give it",
                             keyOf(unknown));
        made.values.push_back(foundValue(job, unknown, estimate, evidence));
    }
    if (!inquiry.leavesOpen(keys::sourceAxis)) return made;
    const double scatter = fit.spacing.uncertainty / fit.spacing.value;
    if (!(scatter < mostScatter)) throw InputError("the {} beads are not evenly spaced", fit.beads);
    const double distance = fit.scan.sourceAxis * job.number(keys::beadSpacing) / fit.spacing.value;
    if (distance > fit.scan.sourceDetector)
        throw InputError("beads {} mm apart would stand behind the detector; check it and {}",
                         job.number(keys::beadSpacing), keys::pixelSize);
    const auto detector = fit.found.find(Unknown::sourceDetector);
    const double share = detector == fit.found.end() ? 0 : detector->second.uncertainty / detector->second.value;
    made.values.push_back(roundedValue(keys::sourceAxis, {distance, distance * std::hypot(scatter, share)},
                                       "it gives the beads their spacing"));
    return made;
}

bool applies(const Inquiry& inquiry) {
    const ResolvedJob& job = inquiry.opened.resolved;
    if (!job.circular || job.has(keys::matrix)) return false;
    const auto sought = [&](Unknown unknown) {
        const bool asked = isAutomatic(inquiry.given, keyOf(unknown));
        return placesAxis(unknown)
                   ? isSlanted(job) && (asked || (job.estimates() && inquiry.leavesOpen(keyOf(unknown))))
                   : asked;
    };
    return job.has(keys::beadSpacing) || std::ranges::any_of(allUnknowns, sought);
}

Estimation estimate(const Inquiry& inquiry, Progress& progress) {
    if (!inquiry.opened.resolved.has(keys::beadSpacing)) return fromSample(inquiry, progress);
    return blaming(keys::beadSpacing, [&] { return fromBeads(inquiry, progress); });
}

}  // namespace

const Estimator estimator::detector{
    .applies = applies, .restsOn = shapesVolume, .estimate = estimate, .stage = "align"};

}  // namespace tomodesk
