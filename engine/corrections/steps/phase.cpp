// Paganin's phase retrieval. Its numbers are the filter's lengths across and down.
#include <numbers>

#include "engine/corrections/correction_chain.hpp"

namespace tomodesk {
namespace keys {
// clang-format off
const Key<std::string> phase{Step::correct, {
    .name = "phase", .label = "Phase retrieval", .type = OptionType::choice, .choices = {"off", "paganin"},
    .fallback = "off"s, .help = "Turns the fringes at edges into contrast, for a sample of one material."}};
const Key<double> energy{Step::correct, {
    .name = "energy", .label = "Energy", .unit = "keV", .limits = {0.1, 1e4}, .defaultText = "none",
    .help = "The photons' mean energy.", .conditions = {{phase, {"paganin"}}}, .traits = ofOneScan}};
const Key<double> deltaBeta{Step::correct, {
    .name = "delta-beta", .label = "Delta over beta", .limits = {0.01, 1e6}, .fallback = 100.0,
    .help = "The ratio of the material's refraction to its absorption. More is smoother.",
    .conditions = {{phase, {"paganin"}}}}};
const Key<double> propagation{Step::correct, {
    .name = "propagation", .label = "Propagation", .unit = "mm", .limits = positiveLength,
    .defaultText = "from the axis to the detector, in fan and cone beam",
    .help = "The distance from the sample to the detector.", .conditions = {{phase, {"paganin"}}},
    .traits = ofOneScan}};
// clang-format on
}  // namespace keys

namespace {

/// By Fresnel's scaling, a divergent beam is a parallel one with the pixels and the distance over the magnification.
Numbers resolve(Settings& job, const ScanInUse& scan) {
    constexpr double millimetreKeV = 1.23984198e-6, longest = 256;
    if (job.get(keys::phase) != "paganin" || scan.geometry.views.empty()) return {};
    const View& view = scan.geometry.views.front();
    const Beam beam = scan.geometry.beam;
    double magnification = 1;
    if (beam != Beam::parallel) {
        const Vec3 normal = unit(cross(view.u, view.v));
        const double toAxis = std::abs(dot(view.source, normal)),
                     toDetector = std::abs(dot(view.source - view.middle, normal));
        magnification = toDetector / toAxis;
        if (toDetector > 1.000001 * toAxis) job.byDefault(keys::propagation, toDetector - toAxis);
    }
    for (const OptionId name : {OptionId(keys::energy), OptionId(keys::propagation)})
        if (!job.find(name)) throw OptionError(name, "phase retrieval needs it");
    const double wavelength = millimetreKeV / job.number(keys::energy);
    const double onDetector = std::sqrt(job.number(keys::deltaBeta) * wavelength * job.number(keys::propagation) *
                                        magnification / (4 * std::numbers::pi));
    const double across = onDetector / length(view.u);
    const double down = onDetector / length(view.v) / (beam == Beam::fan ? magnification : 1);
    if (!(std::max(across, down) <= longest))
        throw OptionError(
            keys::deltaBeta,
            "with this energy, propagation and pixel size, {} blurs over {:.0f} pixels, and {} is the most",
            job.number(keys::deltaBeta), std::max(across, down), longest);
    return {across, down};
}

RetrievePhase kernelFor(const Numbers& lengths, const Binning& binning) {
    return {static_cast<float>(lengths[0]) / static_cast<float>(binning.columns),
            static_cast<float>(lengths[1]) / static_cast<float>(binning.rows)};
}

Halo halo(const Numbers& lengths, const Binning& binning) {
    const RetrievePhase kernel = kernelFor(lengths, binning);
    return {RetrievePhase::reach(kernel.across), RetrievePhase::reach(kernel.down)};
}

void add(const Numbers& lengths, CorrectionChain& chain, const Preparing& /*scan*/) {
    chain.steps.push_back({kernelFor(lengths, chain.binning), {}, halo(lengths, chain.binning).rows});
}

}  // namespace

const Correction correction::phase{.options = {keys::phase, keys::energy, keys::deltaBeta, keys::propagation},
                                   .resolve = resolve,
                                   .add = add,
                                   .halo = halo};

}  // namespace tomodesk
