// Mends the shadow of metal. Its number names the MetalPatch, which a search makes and PreparedScan applies last.
#include "engine/corrections/corrections.hpp"

namespace tomodesk {

const Correction correction::metal{.add = [](const Numbers&, CorrectionChain&, const Preparing&) {}};

}  // namespace tomodesk
