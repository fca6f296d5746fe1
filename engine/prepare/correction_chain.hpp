#pragma once

#include <optional>
#include <vector>

#include "engine/core/array.hpp"
#include "engine/prepare/binning.hpp"
#include "kernels/shared/frame_steps.hpp"

namespace tomodesk {

/// The steps from normalised frames to line integrals, in their order. A step that is absent or null is left out.
struct CorrectionChain {
    Array normalised;
    /// One for each of its planes.
    std::vector<ViewTerms> views;
    /// The table of DivideByFlat.
    Array gains;
    std::optional<RemoveZingers> zingers;
    Binning binning;
    Linearise linearise;
    /// The tables of Linearise and BridgeStripes.
    Array stripes, bridges;
    std::optional<RetrievePhase> phase;
    std::optional<ApplyPolynomial> polynomial;

    /// Over a ComputedStorage. A part of it has the values that it has in the whole.
    Array integrals() const;
};

}  // namespace tomodesk
