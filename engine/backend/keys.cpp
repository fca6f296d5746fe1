#include "engine/backend/keys.hpp"

namespace tomodesk::keys {

// clang-format off
Section deviceSection{Step::reconstruct, computing};
const Key<std::string> device{deviceSection, {
    .name = "device", .label = "Device", .type = OptionType::device, .fallback = "auto"s,
    .help = "auto is the first usable GPU, or else the CPU. A GPU that is named and can't be used is an error. "
            "Several, such as cuda:0,1, share the work.", .traits = freeOnResume}};
const Key<std::string> precision{deviceSection, {
    .name = "precision", .label = "Precision", .type = OptionType::choice, .choices = {"fast", "exact"},
    .fallback = "fast"s, .help = "exact is float32 throughout; fast is within 0.001 of it (relative L2).",
    .advanced = true}};
const Key<std::string> projector{deviceSection, {
    .name = "projector", .label = "Projector", .type = OptionType::choice, .choices = {"auto", "direct", "layered"},
    .fallback = "auto"s, .formerly = "direct"s,
    .help = "auto takes a faster method of equal quality where it gains: layered for cone beam, and the Fourier "
            "method for fbp of wide parallel scans. project and backproject default to direct.", .advanced = true}};
// clang-format on

}  // namespace tomodesk::keys
