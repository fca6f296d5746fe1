// Transmissions become line integrals. A dose is the beam times the exposure, over that of the view's flat.
#include "engine/corrections/correction_chain.hpp"

namespace tomodesk {
namespace {

void addDoses(const Numbers& doses, CorrectionChain& chain, const Preparing& scan) {
    for (Index plane = 0; plane < std::ssize(chain.views); ++plane)
        chain.views[plane].drift = -std::log(doses.at(scan.preparation.framing.storedView(plane)));
}

void addLogarithm(const Numbers& /*none*/, CorrectionChain& chain, const Preparing& scan) {
    if (const Binning& bin = chain.binning; bin.any())
        chain.steps.push_back({BinPixels{{}, static_cast<int>(bin.columns), static_cast<int>(bin.rows)}, {}, 0});
    chain.steps.push_back({Linearise{.logarithm = scan.preparation.values == FrameValues::intensity}});
}

}  // namespace

const Correction correction::doses{.add = addDoses, .basic = true, .fingerprint = "doses"};
const Correction correction::binAndLogarithm{.add = addLogarithm, .always = true};

}  // namespace tomodesk
