#pragma once

#include "engine/align/reduced_views.hpp"
#include "engine/geometry/circular_scan.hpp"

namespace tomodesk::align {

/// A few rows of a scan at even steps, which are called nodes. A lag is a number of nodes, and is taken for half a
/// turn. Mismatches are as in AxisFit.
class Sinograms {
public:
    /// `views` numbers the planes of `integrals` among all of the scan's.
    static Sinograms read(const Array& integrals, std::span<const Index> views, const CircularScan& scan,
                          Progress& progress);

    Sinograms halved() const { return {views_.halved(), *scan_}; }
    /// Each node is the mean of two.
    Sinograms withHalfTheViews() const;
    Index columns() const { return views_.layout.columns.count; }
    double last() const { return std::ssize(views_.images) - 1.0; }

    /// Of the better direction of rotation, with the center fitted. 1 if no rays are that far apart.
    double mismatch(double lag, Index mostPairs, Progress& progress) const;
    /// Between views that are `lag` apart, as they are.
    double unmirroredMismatch(Index lag, Index mostPairs, Progress& progress) const;
    /// Between the first view and the last as they are, but for a shift.
    double mismatchOfEnds(Progress& progress) const;
    /// The shadow's greatest width over its least, each as a standard deviation.
    double elongation() const;

private:
    Sinograms(ReducedViews views, const CircularScan& scan);

    /// The parallel rays of one heading; `perFan` is the lag, with the sign of the rotation.
    Image parallelView(double heading, double perFan) const;
    MirrorPairs pairs(double lag, int sense, Index most) const;

    ReducedViews views_;
    const CircularScan* scan_;
    /// Each column's angle from the central ray, in half turns.
    std::vector<double> fan_;
};

}  // namespace tomodesk::align
