// Frames with averaged rows and continued sides, and their geometry.
#pragma once

#include <optional>

#include "engine/backend/backend.hpp"
#include "engine/geometry/field.hpp"
#include "kernels/shared/reshaping_steps.hpp"

namespace tomodesk {

/// A sample that is wider than the detector, taken to be round where no ray saw it.
struct WideSample {
    /// In mm, of the cylinder about the axis that holds it; 0 if it fits the detector.
    double width = 0;
    /// Per mm, of what lies beyond the sides; 0 if every row's shadow reaches to the whole width.
    double attenuation = 0;

    bool operator==(const WideSample&) const = default;
};

/// How a sample reaches past the detector.
struct SampleExtent {
    WideSample wide;
    bool goesOnAbove = false, goesOnBelow = false;

    bool operator==(const SampleExtent&) const = default;
};

/// The radius up to which rows are continued: the sample's, as far as the source and the cost allow.
double continuedRadius(const DetectorAtAxis& detector, const WideSample& sample);

/// Steps from measured frames to others. They apply in the order of the functions that add them.
class Reshaping {
public:
    Reshaping() = default;
    explicit Reshaping(Geometry measured) : measured_(measured.stackShape()), geometry_(std::move(measured)) {}

    void averageRows(const AverageRows& step, Index count);
    void binColumns(Index bin);
    /// Does nothing if the sample fits. With `farSideOnly`, the side that is nearer to the axis stays as it is.
    void continueRows(const WideSample& sample, bool farSideOnly = false);

    Index steps() const { return (rows_ ? 1 : 0) + (bin_ > 1 ? 1 : 0) + (sides_ ? 1 : 0); }
    /// Of the result.
    const Geometry& geometry() const { return geometry_; }
    /// The measured rows that these rows of the result are made from.
    Range sourceRows(Range rows) const;
    /// Makes `rows` of some views from their `sourceRows`, which `backend` holds. The result lasts until the next use
    /// of the back end's scratch.
    Array apply(Backend& backend, Array frames, Range rows) const;

private:
    Shape measured_;
    Geometry geometry_;
    std::optional<AverageRows> rows_;
    Index bin_ = 1;
    std::optional<ContinueRows> sides_;
};

}  // namespace tomodesk
