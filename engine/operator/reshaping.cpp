#include "engine/operator/reshaping.hpp"

#include <algorithm>

#include "kernels/shared/frame_steps.hpp"

namespace tomodesk {

double continuedRadius(const DetectorAtAxis& detector, const WideSample& sample) {
    constexpr double mostWidths = 2, nearestToSource = 0.9;
    if (!detector.steady) return 0;
    const double furthest = std::abs(detector.offset()) + (0.5 + mostWidths) * detector.columns;
    return std::min(
        {sample.width / 2, detector.radiusAt(detector.axis + furthest), nearestToSource * detector.sourceRadius});
}

void Reshaping::averageRows(const AverageRows& step, Index count) {
    rows_ = step;
    geometry_ = withRowsAt(geometry_, step.first, step.step, count);
}

void Reshaping::binColumns(Index bin) {
    bin_ = bin;
    geometry_ = withColumnsAt(geometry_, 0.5 * (bin - 1), static_cast<double>(bin), geometry_.columns / bin);
}

void Reshaping::continueRows(const WideSample& sample, bool farSideOnly) {
    if (sample.width == 0) return;
    const DetectorAtAxis detector(geometry_);
    if (!detector.steady) return;
    const double radius = continuedRadius(detector, sample), reach = detector.columnsTo(radius);
    const auto added = [&](double measured, bool far) {
        return farSideOnly && !far ? 0 : static_cast<Index>(std::max(std::floor(reach - measured), 0.0));
    };
    const Index before = added(detector.axis, detector.offset() > 0);
    const Index after = added(geometry_.columns - 1 - detector.axis, detector.offset() <= 0);
    if (before + after == 0) return;
    sides_ = {.before = static_cast<int>(before),
              .axis = static_cast<float>(detector.axis + before),
              .width = static_cast<float>(detector.width),
              .bend = static_cast<float>(detector.bend),
              .radius = static_cast<float>(radius),
              .attenuation = static_cast<float>(sample.attenuation)};
    geometry_ = withColumnsAt(geometry_, static_cast<double>(-before), 1, before + geometry_.columns + after);
}

Range Reshaping::sourceRows(Range rows) const {
    if (!rows_ || rows.empty()) return rows;
    return {rows_->window(rows.begin, measured_.rows).begin, rows_->window(rows.end - 1, measured_.rows).end};
}

Array Reshaping::apply(Backend& backend, Array frames, Range rows) const {
    const std::vector<ViewTerms> terms(frames.shape().planes);
    int slot = 0;
    const auto run = [&](const FrameStep& step, Index columns) {
        Array made = backend.scratch(slot, {columns, rows.size(), frames.shape().planes});
        backend.correct({step, terms}, frames, made, {});
        frames = std::move(made);
        slot = 1 - slot;
    };
    if (rows_) {
        AverageRows part = *rows_;
        part.first += rows.begin * part.step - sourceRows(rows).begin;
        run(part, measured_.columns);
    }
    if (bin_ > 1) run(BinPixels{.columns = static_cast<int>(bin_)}, measured_.columns / bin_);
    if (sides_) run(*sides_, geometry_.columns);
    return frames;
}

}  // namespace tomodesk
