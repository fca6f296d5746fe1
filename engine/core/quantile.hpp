#pragma once

#include <algorithm>
#include <vector>

#include "engine/core/portable.hpp"

namespace tomodesk {

/// The value that this share of the others lie below, rounded down. There is at least one, and none is NaN.
template <class T>
T quantile(std::vector<T> values, double share) {
    const auto at = values.begin() + static_cast<Index>(share * (values.size() - 1));
    std::ranges::nth_element(values, at);
    return *at;
}

template <class T>
T median(std::vector<T> values) {
    return quantile(std::move(values), 0.5);
}

}  // namespace tomodesk
