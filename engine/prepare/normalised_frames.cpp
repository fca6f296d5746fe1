#include "engine/prepare/normalised_frames.hpp"

#include <algorithm>
#include <numeric>

#include "engine/prepare/dead_pixels.hpp"
#include "engine/prepare/pixel_maths.hpp"

namespace tomodesk {

NormalisedFrames::NormalisedFrames(const Array& stored, const Preparation& preparation, Progress& progress)
    : views_(preparation.framing.views) {
    Framing unbinned = preparation.framing;
    unbinned.bin = 1;
    fine_ = framed(stored, unbinned);
    if (preparation.values == FrameValues::intensity) field_ = makeFlatField(stored, preparation, progress);
}

void NormalisedFrames::readRows(Index plane, Range rows, float* to) const {
    const std::span<float> values(to, rows.size() * shape().columns);
    if (!readUnmended(plane, rows, values)) mend(plane, rows, values);
}

Index NormalisedFrames::deadPixels() const {
    const std::scoped_lock lock(mutex_);
    Index pixels = 0;
    for (const auto& [plane, counts] : deadByRow_) pixels = std::accumulate(counts.begin(), counts.end(), pixels);
    return pixels;
}

void NormalisedFrames::warnOfDeadPixels(Progress& progress) const {
    const Index pixels = deadPixels();
    if (pixels == 0) return;
    const std::scoped_lock lock(mutex_);
    const Index frames = std::ssize(deadByRow_);
    std::string text =
        fmt::format("{} dead pixel{} ({}) in {} of {} frames {} filled in from neighbours", pixels,
                    pixels == 1 ? "" : "s", deadMeans(), frames, shape().planes, pixels == 1 ? "was" : "were");
    if (field_ && field_->deadPixels > 0)
        text += fmt::format("; the flat accounts for {} in each frame", field_->deadPixels);
    constexpr double suspiciousShare = 0.05;
    const double share = static_cast<double>(pixels) / fine_.shape().count();
    if (share > suspiciousShare)
        text += fmt::format(
            ". That is {:.0f}% of the scan: {}", 100 * share,
            field_ ? "check --dark and --flat, or give --values attenuation if the frames are logarithms already"
                   : "check how it was made");
    progress.warn(text);
}

const char* NormalisedFrames::deadMeans() const {
    return field_ ? "at or below the dark level, or not finite" : "NaN or infinite";
}

bool NormalisedFrames::readUnmended(Index plane, Range rows, std::span<float> values) const {
    tomodesk::readRows(fine_, plane, rows, values.data());
    const Index first = rows.begin * fine_.shape().columns;
    return field_ ? toTransmission(values, &field_->dark[first], &field_->open[first]) : allFinite(values);
}

void NormalisedFrames::mend(Index plane, Range rows, std::span<float> values) const {
    const Index width = fine_.shape().columns, height = fine_.shape().rows;
    const auto fillWithin = [&](Range around) {
        if (around == rows) return fillDeadPixels(values, width);
        std::vector<float> wider(around.size() * width);
        readUnmended(plane, around, wider);
        const std::vector<Index> dead = fillDeadPixels(wider, width);
        const Range inner = rows.shifted(-around.begin);
        std::copy_n(&wider[inner.begin * width], values.size(), values.begin());
        return std::vector(dead.begin() + inner.begin, dead.begin() + inner.end);
    };
    const Range near{std::max(rows.begin - deadPixelReach, Index{0}), std::min(rows.end + deadPixelReach, height)};
    const std::vector<Index> dead = fillWithin(near);
    if (std::ranges::max(dead) == width && near.size() < height) fillWithin({0, height});
    if (!std::isfinite(values[0]))
        throw InputError("every pixel in use of view {} (counted from 0) is {}; leave it out with --skip-views{}",
                         views_.empty() ? plane : views_[plane], deadMeans(),
                         field_ ? ", or check --dark and --values" : "");
    const std::scoped_lock lock(mutex_);
    std::ranges::copy(dead, deadByRow_.try_emplace(plane, height).first->second.begin() + rows.begin);
}

}  // namespace tomodesk
