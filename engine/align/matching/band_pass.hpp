// Filters for images that are to be compared. What lies past an edge repeats the edge.
#pragma once

#include "engine/align/mirror_pairs.hpp"

namespace tomodesk::align {

/// By a deviation of one sample.
Image blurred(const Image& image);

/// The mean of the samples up to so many columns and rows from each.
Image boxMean(const Image& image, Index columns, Index rows);

/// Blurred, and less its mean within `reach` samples, which an uneven beam and scatter change.
Image bandPassed(const Image& image, Index reach);

}  // namespace tomodesk::align
