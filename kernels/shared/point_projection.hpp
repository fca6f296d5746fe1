// The inverse of a RayView: which ray passes through a point of the grid.
#pragma once

#include <array>
#include <optional>
#include <utility>

#include "kernels/shared/extent.hpp"
#include "kernels/shared/fbp.hpp"
#include "kernels/shared/joseph.hpp"

namespace tomodesk {

struct PixelWindow {
    int column, row, columns, rows;
};

struct PointProjection {
    /// In pixels.
    static constexpr float greatestError = 0.05f;

    Affine across, down;
    Affine depth{{}, 1};  ///< positive in front of the source
    float radiansPerColumn = 0, rowShift = 0;
    bool rowsDiverge = false;
    float widest = 0;  ///< the largest `across / depth` on the detector
    /// On a tilted fan's detector, a row also runs up and a column also runs sideways.
    float sidewaysPerRow = 0, downPerColumn = 0;

    /// Nothing for rays that no PointProjection describes, such as those of a fan whose detector leans back.
    static std::optional<PointProjection> of(const RayView& view, Shape stack);

    /// They include all whose rays pass between the corners. Nothing if a corner is not in front of the source.
    template <std::size_t Count>
    TOMODESK_HD std::optional<PixelWindow> pixelsOver(const std::array<Vec3f, Count>& corners, Shape stack) const {
        Extent sideways, downwards;
        for (const Vec3f corner : corners) {
            if (!(depth(corner) > 0)) return std::nullopt;
            sideways.add(sidewaysAt(corner));
            downwards.add(downwardsAt(corner));
        }
        // A straight edge is an arc on a cylinder, and cos(a) >= 1 - a^2 / 2.
        const float angle = 0.5f * radiansPerColumn * (sideways.high - sideways.low);
        const float bulge = (1 / greater(1 - 0.5f * angle * angle, 1e-6f) - 1) *
                            greater(std::abs(downwards.low - rowShift), std::abs(downwards.high - rowShift));
        const auto indices = [](Extent found, float margin, Index count) {
            const auto size = static_cast<float>(count), middle = 0.5f * (size - 1);
            const auto inside = [&](float index) { return static_cast<int>(std::fmin(std::fmax(index, 0.f), size)); };
            return std::pair{inside(std::ceil(middle + found.low - margin)),
                             inside(std::floor(middle + found.high + margin) + 1)};
        };
        const auto [left, right] = indices(sideways.less(sidewaysPerRow, downwards), greatestError, stack.columns);
        const auto [top, bottom] = indices(downwards.less(downPerColumn, sideways), greatestError + bulge, stack.rows);
        return PixelWindow{left, top, right - left, bottom - top};
    }

private:
    /// Without a fan's tilt, these are the column and the row, from the middle of the detector.
    TOMODESK_HD float sidewaysAt(Vec3f point) const {
        const float ratio = across(point) / depth(point);
        return radiansPerColumn == 0 ? ratio : std::atan(ratio) / radiansPerColumn;
    }
    TOMODESK_HD float downwardsAt(Vec3f point) const {
        const float ahead = depth(point), aside = radiansPerColumn == 0 ? 0 : across(point);
        return down(point) / (rowsDiverge ? std::sqrt(ahead * ahead + aside * aside) : 1) + rowShift;
    }

    static PointProjection guess(const RayView& view, Shape stack);
};

}  // namespace tomodesk
