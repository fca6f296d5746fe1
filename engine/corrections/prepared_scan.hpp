#pragma once

#include <memory>
#include <optional>

#include "engine/corrections/corrections.hpp"
#include "engine/corrections/framing.hpp"
#include "kernels/base/array.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk {

/// What the stored frames hold.
enum class FrameValues { intensity, attenuation };

/// A flat or a dark: one level for all pixels; else images to average, shaped as the stored frames; else nothing.
struct Reference {
    std::optional<double> level;
    Array images;
};

class SharedFlatField;
struct MetalPatch;

struct Preparation {
    Framing framing;
    FrameValues values = FrameValues::intensity;
    /// Only for intensity. No dark means 0. With no flat, the level of air is estimated, with a warning.
    Reference flat, dark;
    Corrections corrections;
    /// The largest value that the stored type can hold; absent for floats.
    std::optional<double> fullScale;
    /// If given, preparations of the same frames, flat and dark work their field out once.
    std::shared_ptr<SharedFlatField> sharedField;
    /// It applies if the corrections include that for metal.
    std::shared_ptr<const MetalPatch> metal;
};

class Backend;
class NormalisedFrames;

/// One that may take over a pass through all frames, and the memory that it may use. With none, the CPU does.
struct Card {
    Backend* backend = nullptr;
    Index roomBytes = 0;
};

/// Stored frames as line integrals: framed, -ln((frame - dark) / (flat - dark)), with dead pixels filled in from
/// their neighbors, and corrected. A cheap handle, which any thread may use.
class PreparedScan {
public:
    /// Averages the flats and the darks. It reads a few frames for dead pixels, and more only for the drift or
    /// the stripes.
    PreparedScan(const Array& stored, const Preparation& asked, Progress& progress, const Card& card = {});

    Shape shape() const { return raw_.shape(); }
    /// Framed, with the stored values. Read on demand: one frame is raw().planes({view, view + 1}).values().
    Array raw() const { return raw_; }
    /// Corrected on demand, part by part, with the values that load gives. It does not warn.
    Array corrected() const { return corrected_; }
    /// The whole corrected scan, in host memory of its own, with one warning for all dead pixels.
    Array load(Progress& progress) const;
    /// For each pixel of a framed but unbinned frame, whether it is dead in all of them; none for attenuations.
    std::vector<bool> alwaysDead() const;
    /// These two count the parts that have been read so far.
    Index deadPixels() const;
    void warnOfDeadPixels(Progress& progress) const;

private:
    Array raw_, corrected_;
    std::shared_ptr<NormalisedFrames> frames_;
};

}  // namespace tomodesk
