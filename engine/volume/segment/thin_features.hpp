#pragma once

#include "engine/volume/segment/sample_lines.hpp"

namespace tomodesk {

/// Walls or gaps that are too thin to keep their level when noise is averaged away.
struct ThinFeatures {
    /// The levels on their two sides and in them, as lines of this `bin` show those.
    double around, within;
    Index bin;

    /// The `smoothed` lines show where the features are, and the same lines, `raw`, are read midway through them.
    /// Nothing if there are few, or if they are thick.
    std::optional<double> levelIn(const std::vector<SampleLine>& raw, const std::vector<SampleLine>& smoothed) const;
};

}  // namespace tomodesk
