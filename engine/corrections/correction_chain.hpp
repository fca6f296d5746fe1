#pragma once

#include "engine/corrections/prepared_scan.hpp"
#include "kernels/shared/frame_steps.hpp"

namespace tomodesk {

struct ChainStep {
    FrameStep kernel;
    /// For a kernel that works in place.
    Array table;
    /// Given for a kernel that doesn't: how many rows it reads above and below those that it writes.
    std::optional<Index> rowsAround;
};

/// The steps from normalized frames to line integrals, in their order.
struct CorrectionChain {
    Array normalised;
    /// One for each of its planes.
    std::vector<ViewTerms> views;
    /// What a BinPixels among the steps does.
    Binning binning;
    std::vector<ChainStep> steps;

    /// Over a ComputedStorage. A part of it has the values that it has in the whole.
    Array integrals() const;
};

/// What a correction has at hand while it joins a chain.
struct Preparing {
    const Array& stored;
    /// Its framing is that of the chain's frames.
    const Preparation& preparation;
    const NormalisedFrames& frames;
    const Card& card;
    Progress& progress;
};

}  // namespace tomodesk
