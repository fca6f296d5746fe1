#pragma once

#include "kernels/base/portable.hpp"

namespace tomodesk {

template <class T>
struct Vector3 {
    T x{}, y{}, z{};

    TOMODESK_HD T operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
    TOMODESK_HD T& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
    TOMODESK_HD Vector3 operator+(Vector3 b) const { return {x + b.x, y + b.y, z + b.z}; }
    TOMODESK_HD Vector3 operator-(Vector3 b) const { return {x - b.x, y - b.y, z - b.z}; }
    TOMODESK_HD Vector3 operator-() const { return {-x, -y, -z}; }
    TOMODESK_HD Vector3 operator*(T factor) const { return {x * factor, y * factor, z * factor}; }
    TOMODESK_HD Vector3 operator/(T divisor) const { return {x / divisor, y / divisor, z / divisor}; }
    bool operator==(const Vector3&) const = default;

    template <class U>
    TOMODESK_HD Vector3<U> as() const {
        return {static_cast<U>(x), static_cast<U>(y), static_cast<U>(z)};
    }
};

using Vec3 = Vector3<double>;
using Vec3f = Vector3<float>;

template <class T>
TOMODESK_HD T dot(Vector3<T> a, Vector3<T> b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

template <class T>
TOMODESK_HD Vector3<T> cross(Vector3<T> a, Vector3<T> b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

template <class T>
TOMODESK_HD Vector3<T> scaled(Vector3<T> a, Vector3<T> factors) {
    return {a.x * factors.x, a.y * factors.y, a.z * factors.z};
}

template <class T>
TOMODESK_HD T length(Vector3<T> a) {
    return std::sqrt(dot(a, a));
}

template <class T>
TOMODESK_HD Vector3<T> unit(Vector3<T> a) {
    return a / length(a);
}

}  // namespace tomodesk
