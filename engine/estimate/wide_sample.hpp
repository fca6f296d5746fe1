// How far truncated rows must be extrapolated.
#pragma once

#include "engine/align/reduced_views.hpp"
#include "engine/operator/reshaping.hpp"

namespace tomodesk {

/// The usual line integral at which a side of the detector cuts off a row, and its ray's distance from the axis.
struct CutEnd {
    Index row;
    double value, radius;
};

/// The round sample whose extrapolation leaves the flattest slices: too short a one leaves a bright rim, and too long a
/// one a dark rim. `sinograms` are a few rows of the evenly spread views of `geometry`.
WideSample fitWideSample(const Geometry& geometry, const align::ReducedViews& sinograms, std::span<const CutEnd> ends,
                         Progress& progress);

}  // namespace tomodesk
