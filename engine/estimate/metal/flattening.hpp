#pragma once

#include "engine/align/mirror_pairs.hpp"

namespace tomodesk {

/// A slice without its streaks and noise but with its edges, and nowhere negative. It nearly minimizes half the squared
/// difference plus `strength` times the total variation.
align::Image flattened(const align::Image& slice, float strength);

}  // namespace tomodesk
