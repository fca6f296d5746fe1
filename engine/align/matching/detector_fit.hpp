// Finds a scanner's geometry from the sample. docs/guide/calibration.md describes the method.
#pragma once

#include "engine/align/matching/detector_unknowns.hpp"
#include "engine/align/matching/reduced_scan.hpp"

namespace tomodesk::align {

/// Makes the projections of a scan's volume match the scan.
class DetectorFit {
public:
    /// More views than this add little.
    static constexpr Index mostViews = 360;

    /// `integrals` are read once.
    DetectorFit(const Workspace& workspace, const Array& integrals, const SampleExtent& extent, Progress& progress);

    /// From coarse copies to fine ones. The scan has a center and a central row, and ends up with what is found.
    FoundUnknowns search(CircularScan& scan, std::span<const Unknown> unknowns, Progress& progress) const;
    /// On the finest copy alone.
    FoundUnknowns refine(CircularScan& scan, std::span<const Unknown> unknowns, Progress& progress) const;

private:
    Workspace workspace_;
    SampleExtent extent_;
    std::vector<ReducedScan> levels_;
};

}  // namespace tomodesk::align
