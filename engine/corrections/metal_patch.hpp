// What takes the place of the line integrals in the shadow of metal. docs/guide/metal.md describes the method.
#pragma once

#include "engine/corrections/prepared_scan.hpp"

namespace tomodesk {

/// Reduced images of a scan's views.
struct MetalPatch {
    /// Where their samples lie along one side of the turned frame: each covers `step` pixels.
    struct Side {
        Index first = 0, step = 1;
    };
    Side columns, rows;
    /// The stored view of each plane, in ascending order.
    std::vector<Index> views;
    /// The line integrals as they were, and what is to be added to them.
    Array measured, change;
    /// 1 in the metal's shadow and 0 elsewhere.
    Array shadow;
    /// The line integral above which fine detail is mostly noise.
    float opaque = 0;
    /// Tells it from every other patch of this process.
    double serial = nextSerial();

private:
    static double nextSerial();
};

/// Has the preparation apply a patch, if there is one.
void usePatch(Preparation& preparation, std::shared_ptr<const MetalPatch> patch);

/// Line integrals in this framing, patched as they are read.
Array patched(const Array& integrals, std::shared_ptr<const MetalPatch> patch, const Framing& framing,
              const Binning& binning);

/// For each line integral of the prepared scan, 1 if its ray misses the metal and `inShadow` if it meets it, computed
/// as they are read. Null if the preparation applies no patch.
Array metalRayWeights(const Array& stored, const Preparation& preparation, float inShadow);

}  // namespace tomodesk
