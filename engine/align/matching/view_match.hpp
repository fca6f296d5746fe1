// How one image of a view lies against another.
#pragma once

#include "engine/align/mirror_pairs.hpp"
#include "engine/geometry/motion.hpp"

namespace tomodesk::align {

struct ViewMatch {
    /// What brings the measured image onto the computed one, in samples, if that is no more than a few.
    ViewMotion motion;
    /// The variance that noise gives its two shifts together.
    double variance = 0;
    /// Sums of squares: of the measured image, and of what no multiple of the computed one explains.
    double energy = 0, mismatch = 0;
};

struct MatchRules {
    bool turns = false;
    /// A sample's height over its width.
    double aspect = 1;
};

/// The band of a view that is matched.
Image detailOf(const Image& view);

/// Of the detail of two views.
ViewMatch matchViews(const Image& measured, const Image& computed, MatchRules rules);

/// The shift, of up to a quarter of each side, that brings the detail of one view onto another's.
ViewMotion shiftOnto(const Image& moved, const Image& fixed);

}  // namespace tomodesk::align
