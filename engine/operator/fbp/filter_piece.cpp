#include "engine/operator/fbp/filter_piece.hpp"

#include <algorithm>

namespace tomodesk {
namespace {

float measuredRow(const FilterLayout& layout, const FilterView& view, float column, float row) {
    if (layout.resampling == Resampling::shift) return row + view.toRow.z;
    const Vec3f pixel{column, row, 1};
    const float down = dot(view.toRow, pixel), depth = dot(view.toDepth, pixel);
    if (layout.levelRays) return layout.middleRow + down;
    if (layout.resampling == Resampling::flat) return down / depth;
    return layout.middleRow + down / std::hypot(dot(view.toColumn, pixel), depth);
}

}  // namespace

Range reshapedRowsFor(const FbpPlan& plan, Range uprightRows) {
    // A row is straight on a flat detector, and gently curved on a cylinder.
    const int segments = plan.layout.resampling == Resampling::cylindrical ? 32 : 1;
    const float cubicReach = plan.layout.resampling == Resampling::shift ? 0 : 3;
    float low = INFINITY, high = -INFINITY;
    for (const FilterView& view : plan.views)
        for (int k = 0; k <= segments; ++k)
            for (const Index row : {uprightRows.begin, uprightRows.end - 1}) {
                const float column = static_cast<float>(k * (plan.upright.columns - 1)) / segments;
                const float at = measuredRow(plan.layout, view, column, row);
                low = std::min(low, at);
                high = std::max(high, at);
            }
    const auto inside = [&](float row) {
        return static_cast<Index>(std::clamp<float>(row, 0, plan.reshaping.geometry().rows - 1));
    };
    return {inside(low - cubicReach), inside(high + cubicReach) + 1};
}

FilterPiece::FilterPiece(const FbpPlan& plan, Range views, Range uprightRows, Range reshapedRows)
    : views_(plan.views.begin() + views.begin, plan.views.begin() + views.end),
      task_{plan.layout, views_, plan.columnWeights, plan.response} {
    FilterLayout& layout = task_.layout;
    layout.upright = {plan.upright.columns, uprightRows.size(), views.size()};
    if (const Index stride = task_.columnWeightStride())
        task_.columnWeights = task_.columnWeights.subspan(views.begin * stride, views.size() * stride);

    const auto firstUpright = static_cast<float>(uprightRows.begin),
               firstMeasured = static_cast<float>(reshapedRows.begin);
    layout.middleRow -= firstMeasured;
    for (FilterView& view : views_) {
        for (Vec3f* form : {&view.tangentAcross, &view.tangentUp}) form->z += form->y * firstUpright;
        if (layout.resampling == Resampling::shift) {
            view.toRow.z += firstUpright - firstMeasured;
            continue;
        }
        for (Vec3f* form : {&view.toColumn, &view.toRow, &view.toDepth}) form->z += form->y * firstUpright;
        if (layout.resampling == Resampling::flat && !layout.levelRays)
            view.toRow = view.toRow - view.toDepth * firstMeasured;
    }
}

}  // namespace tomodesk
