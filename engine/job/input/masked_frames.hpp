#pragma once

#include "engine/options/option.hpp"
#include "kernels/base/array.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk {

/// The file or array of `projection-mask`: shaped like the `stored` scan, or like one of its frames.
Array openProjectionMask(const Value& source, Shape stored, Progress& progress);

/// `frames` with straight lines across the pixels where `mask` is 0, so that what those hold steers no estimate. A
/// masked row takes the nearest other, and a view that is all masked stays as it is.
Array bridgedOverMask(const Array& frames, const Array& mask);

}  // namespace tomodesk
