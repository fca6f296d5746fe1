#pragma once

#include <optional>

#include "kernels/shared/fbp.hpp"
#include "kernels/shared/joseph.hpp"

namespace tomodesk::cuda {

/// The inverse of a RayView: which ray passes through a point of the grid.
struct PointProjection {
    Affine across, down;
    Affine depth{{}, 1};  ///< positive in front of the source
    float radiansPerColumn = 0, rowShift = 0;
    bool rowsDiverge = false;
    float widest = 0;  ///< the largest `across / depth` on the detector

    /// Counted from the middle of the detector, as the next is.
    TOMODESK_HD float column(Vec3f point) const {
        const float ratio = across(point) / depth(point);
        return radiansPerColumn == 0 ? ratio : std::atan(ratio) / radiansPerColumn;
    }
    TOMODESK_HD float row(Vec3f point) const {
        const float ahead = depth(point), aside = radiansPerColumn == 0 ? 0 : across(point);
        return down(point) / (rowsDiverge ? std::sqrt(ahead * ahead + aside * aside) : 1) + rowShift;
    }
};

/// The error of a PointProjection, in pixels, is less than this.
constexpr float pointProjectionError = 0.05f;

/// Nothing for rays that no PointProjection describes, such as a tilted fan's.
std::optional<PointProjection> pointProjectionOf(const RayView& view, Shape stack);

}  // namespace tomodesk::cuda
