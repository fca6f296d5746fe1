#pragma once

#include <cmath>

namespace tomodesk::cpu {

/// Four floats that act as one real number, so that a scalar FFT does four transforms in the time of one.
struct Quad {
    using Lanes = float __attribute__((vector_size(16)));

    Quad() = default;
    Quad(float value) : lanes{value, value, value, value} {}
    explicit Quad(Lanes values) : lanes(values) {}

    friend Quad operator+(Quad a, Quad b) { return Quad(a.lanes + b.lanes); }
    friend Quad operator-(Quad a, Quad b) { return Quad(a.lanes - b.lanes); }
    friend Quad operator*(Quad a, Quad b) { return Quad(a.lanes * b.lanes); }
    friend Quad operator/(Quad a, Quad b) { return Quad(a.lanes / b.lanes); }
    Quad operator-() const { return Quad(-lanes); }
    Quad& operator+=(Quad b) { return *this = *this + b; }
    Quad& operator-=(Quad b) { return *this = *this - b; }
    Quad& operator*=(Quad b) { return *this = *this * b; }

    /// For twiddle factors, whose lanes are equal.
    friend Quad sin(Quad a) { return std::sin(a.lanes[0]); }
    friend Quad cos(Quad a) { return std::cos(a.lanes[0]); }
    friend Quad atan(Quad a) { return std::atan(a.lanes[0]); }

    Lanes lanes;
};

}  // namespace tomodesk::cpu
