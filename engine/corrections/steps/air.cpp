// Undoes the beam's drift. Its numbers are the left, top, right and bottom of a patch that shows only air.
#include <numeric>

#include "engine/core/in_order.hpp"
#include "engine/corrections/correction_chain.hpp"

namespace tomodesk {
namespace keys {
// clang-format off
const Key<Numbers> airPatch{Step::correct, {
    .name = "air-patch", .label = "Patch of air", .type = OptionType::numbers, .unit = "pixels", .limits = whole(0, 1e6),
    .parts = {"LEFT", "TOP", "RIGHT", "BOTTOM"}, .defaultText = "found, if the air in view differs from the flat",
    .help = "The first and last column and row of a patch that shows only air. Each view is scaled to keep it at "
            "the flat's level, which undoes the beam's drift.", .traits = followsFrameSize}};
// clang-format on
}  // namespace keys

namespace {

Patch patchOf(const Numbers& sides) {
    const auto span = [&](int first) {
        return Range{static_cast<Index>(sides[first]), static_cast<Index>(sides[first + 2]) + 1};
    };
    return {span(0), span(1)};
}

Numbers resolve(Settings& job, const ScanInUse& scan) {
    const auto sides = job.get(keys::airPatch);
    if (!sides) return {};
    const auto [columns, rows] = patchOf(*sides);
    if (columns.empty() || rows.empty() || columns.end > scan.frames.columns || rows.end > scan.frames.rows)
        throw InputError("columns {} to {} and rows {} to {} are no patch of frames with {} columns and {} rows",
                         (*sides)[0], (*sides)[2], (*sides)[1], (*sides)[3], scan.frames.columns, scan.frames.rows);
    return *sides;
}

/// Takes the mean of the middle half of the patch in each view, which zingers don't sway.
void add(const Numbers& sides, CorrectionChain& chain, const Preparing& scan) {
    Preparation patch = scan.preparation;
    patch.framing.columns = patchOf(sides).columns;
    patch.framing.rows = patchOf(sides).rows;
    patch.framing.bin = 1;
    patch.corrections = patch.corrections.only({&correction::flatTimes});
    const Array integrals = [&] {
        const Progress::Part part(scan.progress, 0, 0);
        return PreparedScan(scan.stored, patch, scan.progress).corrected();
    }();
    forEachInOrder(std::ssize(chain.views), scan.progress, [&](Index view) {
        std::vector<float> values;
        try {
            values = integrals.planes({view, view + 1}).values();
        } catch (const InputError& error) {
            throw OptionError(keys::airPatch, "within the patch, {}", error.what());
        }
        const auto first = values.begin() + std::ssize(values) / 4, last = values.end() - std::ssize(values) / 4;
        std::ranges::nth_element(values, first);
        std::nth_element(first, last, values.end());
        chain.views[view].drift = std::accumulate(first, last, 0.0) / (last - first);
    });
}

}  // namespace

const Correction correction::air{.options = {keys::airPatch}, .resolve = resolve, .add = add, .setUpTime = 2};

std::optional<Patch> airPatchOf(const Corrections& corrections) {
    const Numbers& sides = corrections.of(correction::air);
    return sides.empty() ? std::nullopt : std::optional(patchOf(sides));
}

}  // namespace tomodesk
