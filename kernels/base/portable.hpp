// What lets one piece of maths compile for the host and for the device.
#pragma once

#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#define TOMODESK_HD __host__ __device__ inline
#else
#define TOMODESK_HD inline
#endif

namespace tomodesk {

using Index = std::int64_t;

enum class Precision { fast, exact };

template <class T>
TOMODESK_HD T lesser(T a, T b) {
    return b < a ? b : a;
}

template <class T>
TOMODESK_HD T greater(T a, T b) {
    return a < b ? b : a;
}

template <class T>
TOMODESK_HD T clamped(T value, T low, T high) {
    return lesser(greater(value, low), high);
}

TOMODESK_HD Index ceilDiv(Index count, Index step) {
    return (count + step - 1) / step;
}

TOMODESK_HD Index roundUp(Index count, Index step) {
    return ceilDiv(count, step) * step;
}

}  // namespace tomodesk
