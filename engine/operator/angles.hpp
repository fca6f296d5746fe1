#pragma once

#include <cmath>
#include <numbers>

namespace tomodesk {

constexpr double halfTurn = std::numbers::pi, fullTurn = 2 * halfTurn, degree = halfTurn / 180;

/// The same angle, from 0 up to `period`.
inline double wrapped(double angle, double period = fullTurn) {
    return angle - period * std::floor(angle / period);
}

}  // namespace tomodesk
