// Exact cone-beam scans of balls, for the large workloads.
#pragma once

#include <span>

#include "engine/job/resolve/resolved_job.hpp"
#include "workloads.hpp"

namespace tomodesk::bench {

/// In widths of the volume, and attenuations per width.
struct Ball {
    Vec3 middle;
    double radius, attenuation;
};

/// Adds their line integrals to a stack in host memory. The volume is as many mm wide as that has columns.
void addBalls(const Geometry& geometry, std::span<const Ball> balls, const Array& integrals);

constexpr double mostFdkError = 0.03;

/// A scan of a large ball with two smaller ones in it, in the geometry of the other workloads.
struct Scene {
    Job job;
    Array integrals;
    Geometry geometry;
    Grid grid;

    Scene(const Settings& settings, Shape shape, double offCentre = 0);

    /// Replaces the scan by one that was really taken in another geometry.
    void retake(const Geometry& actual) const;
    /// The worst relative error in the middle of a ball. FDK itself is up to 2% off there.
    double errorOf(const Array& volume) const;
};

}  // namespace tomodesk::bench
