#pragma once

#include <cmath>
#include <numbers>
#include <utility>

namespace tomodesk::align {

/// Where `cost`, which has one dip between the two ends, is least.
double goldenSection(double from, double to, double tolerance, const auto& cost) {
    double inner = to - (to - from) / std::numbers::phi, atInner = cost(inner);
    while (std::abs(to - from) > tolerance) {
        const double probe = from + to - inner, atProbe = cost(probe);
        if ((probe - inner) * (to - from) < 0) std::swap(from, to);
        if (atProbe < atInner) {
            from = std::exchange(inner, probe);
            atInner = atProbe;
        } else {
            to = probe;
        }
    }
    return inner;
}

}  // namespace tomodesk::align
