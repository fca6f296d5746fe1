#pragma once

#include <functional>

#include "engine/estimate/glance.hpp"
#include "engine/geometry/geometry.hpp"

namespace tomodesk {

struct GlancedView {
    Index view;
    /// Less the dark.
    Glance glance;
    bool bad = false;
};

/// Marks short stretches in which something blocked the beam or the sample was gone, among the views that aren't bad
/// yet. `closely` gives a glance at many more rows of a view.
void markInterruptions(std::vector<GlancedView>& views, bool intensity, const Geometry& geometry,
                       const std::function<Glance(Index view)>& closely);

}  // namespace tomodesk
