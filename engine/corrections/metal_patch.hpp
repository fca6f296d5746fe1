// What takes the place of the line integrals in the shadow of metal. docs/guide/metal.md describes the method.
#pragma once

#include <span>

#include "engine/corrections/prepared_scan.hpp"

namespace tomodesk {

/// Images of a part of each of a scan's views, perhaps reduced.
struct ViewImages {
    /// Where the samples lie along one side of the turned frame: each covers `step` pixels.
    struct Side {
        Index first = 0, step = 1;
    };
    Side columns, rows;
    Array values;
};

struct MetalPatch {
    /// The stored view of each plane, in ascending order.
    std::vector<Index> views;
    /// Line integrals of a model of the sample without its metal, and of the metal alone. The first and the last row of
    /// the second are 0, unless they are the frame's.
    ViewImages guide, metal;
    /// The shadow is where the metal's line integral exceeds `grazing`.
    float grazing = 0;
    /// As Bridging takes it.
    float lift = 0;
    /// Tells it from every other patch of this process.
    double serial = nextSerial();

private:
    static double nextSerial();
};

/// Replaces each stretch of a row that lies in the shadow, so that its ratio to a guide runs straight across.
struct Bridging {
    float grazing = 0;
    /// Both are raised by this, so that the ratio is steady where rays pass mostly through air.
    float lift = 0;
    /// The ratio is averaged over up to so many pixels on either side.
    Index footing = 1;

    /// `metal` and `guide` are as long as the row.
    void operator()(std::span<float> row, const float* metal, const float* guide) const;
};

/// Has the preparation apply a patch, if there is one.
void usePatch(Preparation& preparation, std::shared_ptr<const MetalPatch> patch);

/// Line integrals in this framing, patched as they are read.
Array patched(const Array& integrals, const std::shared_ptr<const MetalPatch>& patch, const Framing& framing,
              const Binning& binning);

/// For each line integral of the prepared scan, 1 if its ray misses the metal and `inShadow` if it meets it, computed
/// as they are read. Null if the preparation applies no patch.
Array metalRayWeights(const Array& stored, const Preparation& preparation, float inShadow);

}  // namespace tomodesk
