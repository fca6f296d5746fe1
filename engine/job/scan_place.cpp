#include "engine/job/scan_place.hpp"

#include "engine/operator/angles.hpp"

namespace tomodesk {
namespace {

std::array<Vec3, 3> axesAfter(double turn) {
    const double cosine = std::cos(turn * degree), sine = std::sin(turn * degree);
    return {{{cosine, sine, 0}, {-sine, cosine, 0}, {0, 0, 1}}};
}

}  // namespace

Vec3 ScanPlace::placed(Vec3 point) const {
    const auto [x, y, z] = axesAfter(turn);
    return x * point.x + y * point.y + z * point.z + shift;
}

Geometry ScanPlace::placed(const Geometry& geometry) const {
    return geometry.moved(shift, axesAfter(turn));
}

ScanPlace ScanPlace::placed(const ScanPlace& inner) const {
    return {placed(inner.shift), turn + inner.turn, gain * inner.gain, gain * inner.offset + offset};
}

ScanPlace ScanPlace::inverse() const {
    return {ScanPlace{.turn = -turn}.placed(-shift), -turn, 1 / gain, -offset / gain};
}

}  // namespace tomodesk
