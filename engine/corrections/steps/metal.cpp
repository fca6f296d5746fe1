// Mends the shadow of metal. Its number names the MetalPatch, which a search makes and PreparedScan applies last.
#include "engine/corrections/corrections.hpp"
#include "engine/geometry/keys.hpp"

namespace tomodesk {
namespace keys {
// clang-format off
const Key<std::string> metal{Step::correct, {
    .name = "metal", .label = "Reduce metal artifacts", .type = OptionType::choice, .choices = {"off", "auto"},
    .fallback = "off"s,
    .help = "Metal artifact reduction (MAR): removes the streaks of parts that are much denser than the rest, and keeps "
            "those parts. A scan with no such streaks is left unchanged.", .conditions = {notWith(matrix)}}};
// clang-format on
}  // namespace keys

const Correction correction::metal{.options = {keys::metal},
                                   .add = [](const Numbers&, CorrectionChain&, const Preparing&) {}};

}  // namespace tomodesk
