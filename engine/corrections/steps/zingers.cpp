// Removes zingers. Its number is RemoveZingers::threshold.
#include "engine/corrections/correction_chain.hpp"

namespace tomodesk {
namespace keys {
// clang-format off
const Key<std::string> zingers{Step::correct, {
    .name = "zingers", .label = "Remove zingers", .type = OptionType::choice, .choices = {"off", "auto"},
    .fallback = "off"s, .help = "Replaces hot pixels and stray hits of up to 2x2 pixels by their surroundings."}};
const Key<double> zingerThreshold{Step::correct, {
    .name = "zinger-threshold", .label = "Zinger threshold", .unit = "%", .limits = {1, 1000}, .fallback = 10.0,
    .help = "How much brighter than its surroundings a spot must be, beyond their noise.", .advanced = true,
    .conditions = {{zingers, {"auto"}}}}};
// clang-format on
}  // namespace keys

namespace {

Numbers resolve(Settings& job, const ScanInUse& /*scan*/) {
    const auto percent = job.get(keys::zingerThreshold);
    return percent ? Numbers{*percent / 100} : Numbers{};
}

void add(const Numbers& threshold, CorrectionChain& chain, const Preparing& scan) {
    const bool logarithms = scan.preparation.values == FrameValues::attenuation;
    chain.steps.push_back({RemoveZingers{{}, static_cast<float>(threshold[0]), logarithms}, {}, 1});
}

}  // namespace

const Correction correction::zingers{.options = {keys::zingers, keys::zingerThreshold}, .resolve = resolve, .add = add};

}  // namespace tomodesk
