// Removes ring artifacts. Its number is the width of the widest stripe to remove.
#include "engine/corrections/correction_chain.hpp"
#include "engine/corrections/stripes.hpp"

namespace tomodesk {
namespace keys {
// clang-format off
const Key<std::string> rings{Step::correct, {
    .name = "rings", .label = "Remove rings", .type = OptionType::choice, .choices = {"off", "auto"}, .fallback = "off"s,
    .help = "Removes ring artifacts, by removing the sinogram stripes of miscalibrated, stuck or flickering pixels."}};
const Key<double> ringWidth{Step::correct, {
    .name = "ring-width", .label = "Widest ring", .unit = "pixels", .limits = whole(1, 100), .fallback = 3.0,
    .help = "Raise it for wide rings. A wall of the sample that is this thin and centered on the axis is weakened"
            " too.", .conditions = {{rings, {"auto"}}}}};
// clang-format on
}  // namespace keys

namespace {

void checkViews(Index views) {
    if (views > 0 && views < fewestViewsForStripes)
        throw OptionError(keys::rings, "it needs {} views, and {} are in use", fewestViewsForStripes, views);
}

Numbers resolve(Settings& job, const ScanInUse& scan) {
    if (!job.has(keys::ringWidth)) return {};
    checkViews(scan.views);
    return {job.number(keys::ringWidth)};
}

void add(const Numbers& numbers, CorrectionChain& chain, const Preparing& scan) {
    const Index width = static_cast<Index>(numbers[0]), bin = chain.binning.columns;
    const Shape fine = chain.normalised.shape();
    checkViews(fine.planes);
    if (8 * std::max(width, 5 * bin) > fine.columns)
        scan.progress.warn(
            fmt::format("{}: with {} columns and a {} of {}, details of the sample may be taken for rings.",
                        keys::rings, fine.columns / bin, keys::ringWidth, width));
    const Stripes found = findStripes(chain.integrals(), ceilDiv(width, bin), scan.card, scan.progress);
    require(std::holds_alternative<Linearise>(chain.steps.back().kernel), "stripes are subtracted with the logarithm");
    chain.steps.back().table = found.offsets;
    if (found.bridges) chain.steps.push_back({BridgeStripes{}, found.bridges});
}

}  // namespace

const Correction correction::rings{.options = {keys::rings, keys::ringWidth},
                                   .resolve = resolve,
                                   .add = add,
                                   .tables = [](const Numbers&) { return Index{3}; },
                                   .setUpTime = 18};

}  // namespace tomodesk
