#pragma once

#include <algorithm>
#include <vector>

#include "kernels/base/portable.hpp"

namespace tomodesk {

/// The value that `rank` others lie below. It reorders them.
template <class Values>
auto ranked(Values&& values, Index rank) {
    std::ranges::nth_element(values, values.begin() + rank);
    return values[rank];
}

/// The value that this share of the others lie below, rounded down. There is at least one, and none is NaN.
template <class T>
T quantile(std::vector<T> values, double share) {
    return ranked(values, static_cast<Index>(share * (values.size() - 1)));
}

template <class T>
T median(std::vector<T> values) {
    return quantile(std::move(values), 0.5);
}

}  // namespace tomodesk
