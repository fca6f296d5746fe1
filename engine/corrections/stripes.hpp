// Finds the stripes in sinograms, which become rings. docs/guide/corrections.md describes the method.
#pragma once

#include "engine/corrections/prepared_scan.hpp"
#include "kernels/base/array.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk {

/// With fewer, the sample's own edges can't be told from stripes.
inline constexpr Index fewestViewsForStripes = 20;

struct Stripes {
    /// What each pixel adds to its line integrals.
    Array offsets;
    /// The table of BridgeStripes; null if no stripe is dead.
    Array bridges;
};

/// Reads all of `integrals` once. Stripes of up to `widest` columns are found.
Stripes findStripes(const Array& integrals, Index widest, const Card& card, Progress& progress);

}  // namespace tomodesk
