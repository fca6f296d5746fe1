// Interpolates across the shadow of metal in a reduced scan. docs/guide/metal.md describes the method.
#pragma once

#include "engine/align/matching/reduced_scan.hpp"
#include "engine/corrections/metal_patch.hpp"
#include "engine/estimate/metal/metal_levels.hpp"

namespace tomodesk {

/// What mending does to a scan.
struct Streaks {
    /// As changeAroundMetal gives it.
    double size = 0;
    /// How much of the projections no volume explains, after mending over before.
    double contradictionLeft = 1;
    /// Its outer parts leave a contradiction that no mending removes.
    bool ofWideSample = false;

    /// A dense part that obeys the law of absorption contradicts nothing, and mending it would only lose detail.
    bool areMended() const;
};

class MetalMending {
public:
    /// `geometry` is of the reduced views. Throws InputError if FBP can't take it.
    MetalMending(const Workspace& workspace, Array measured, Geometry geometry, const SampleExtent& extent,
                 Progress& progress);

    /// Absent if the scan shows no metal, and then no other call may follow.
    const std::optional<MetalLevels>& levels() const { return levels_; }

    /// Improves the model of the sample without its metal, and tells how much that gains.
    Streaks refine(int rounds, Progress& progress);

    /// After that. `integrals` are the frames that were reduced, with their `geometry`. The patch's sides count their
    /// pixels, and `allocate` places its arrays.
    MetalPatch patch(const Array& integrals, const Geometry& geometry, align::Reduction reduction,
                     const std::function<Array(Shape)>& allocate, Progress& progress) const;

private:
    Bridging bridging(const Grid& grid) const;
    /// Makes `to` hold the rounds' views as they would be without the metal, whose own are the `shadow`, by the model
    /// or else by straight lines.
    void interpolate(const Array& shadow, bool byModel, const Array& to, Progress& progress) const;
    /// Keeps what the metal adds to the `rest`, if that is given, and clears the other voxels.
    void keepMetal(const Array& volume, const Array& rest) const;
    /// Makes `metal_` that way, without the thin streaks and rings that are as bright in these planes.
    void findMetal(const Array& rest, const std::vector<Index>& planes, Progress& progress) const;
    /// The metal on a grid of its own, from finer frames.
    Array sharpMetal(const align::Reprojector& fine, const Array& integrals, const Geometry& geometry,
                     Progress& progress) const;
    /// Makes the model from a volume without metal, by flattening these planes.
    void setModel(const Array& volume, const std::vector<Index>& planes, Progress& progress) const;
    /// The coarse part of the rounds' views in the shadow that the projections of their volume lack.
    double contradictionOf(const Array& stack, const Array& volume, const Array& shadow, Progress& progress) const;

    Array measured_;
    Geometry geometry_;
    align::Reprojector reprojector_;
    /// The rounds take every so many views.
    Index step_;
    /// The sample is wider than the detector.
    bool wide_;
    std::optional<MetalLevels> levels_;
    /// Volumes. The last holds what the metal adds to the rest.
    Array original_, model_, metal_;
};

}  // namespace tomodesk
