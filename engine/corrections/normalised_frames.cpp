#include "engine/corrections/normalised_frames.hpp"

#include <numeric>

#include "engine/corrections/dead_pixels.hpp"
#include "engine/corrections/pixel_maths.hpp"

namespace tomodesk {

NormalisedFrames::NormalisedFrames(const Array& stored, const Preparation& preparation, Progress& progress)
    : views_(preparation.framing.views), leastCounts_(preparation.fullScale ? leastCounts : 0) {
    Framing unbinned = preparation.framing;
    unbinned.bin = 1;
    fine_ = framed(stored, unbinned);
    allViews_ = framed(stored, unbinned.ofReferences());
    if (preparation.values == FrameValues::intensity) field_ = makeFlatField(stored, preparation, progress);
}

void NormalisedFrames::readRows(Index plane, Range rows, float* to) const {
    const std::span<float> values(to, rows.size() * shape().columns);
    if (!readUnmended(storedView(plane), rows, values)) mend(plane, rows, values);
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
        fmt::format("{} dead pixel{} ({}) in {} of {} frames {} filled in from neighbors", pixels,
                    pixels == 1 ? "" : "s", deadMeans(), frames, shape().planes, pixels == 1 ? "was" : "were");
    if (field_ && field_->deadPixels > 0) text += fmt::format("; {} are dead in every frame", field_->deadPixels);
    constexpr double suspiciousShare = 0.05;
    const double share = static_cast<double>(pixels) / fine_.shape().count();
    if (share > suspiciousShare)
        text += fmt::format(
            ". That is {:.0f}% of the scan: {}", 100 * share,
            field_ ? fmt::format("check {} and {}, or give {} attenuation if the frames are logarithms already",
                                 keys::dark, keys::flat, keys::values)
                   : "check how it was made");
    progress.warn(text);
}

const char* NormalisedFrames::deadMeans() const {
    return field_ ? "unlit, stuck, masked or not finite" : "NaN or infinite";
}

bool NormalisedFrames::readUnmended(Index view, Range rows, std::span<float> values) const {
    tomodesk::readRows(allViews_, view, rows, values.data());
    if (!field_) return allFinite(values);
    return toTransmission(values, field_->dark.block().row(0, rows.begin), field_->open.block().row(0, rows.begin),
                          leastCounts_);
}

std::vector<float> NormalisedFrames::readNextView(Index view, Range rows) const {
    std::vector<float> values(rows.size() * shape().columns, NAN);
    const Index next = view + 1 < allViews_.shape().planes ? view + 1 : view - 1;
    try {
        if (next >= 0) readUnmended(next, rows, values);
    } catch (const InputError&) {
        std::ranges::fill(values, NAN);  // The job may skip that frame.
    }
    return values;
}

void NormalisedFrames::mend(Index plane, Range rows, std::span<float> values) const {
    const Index width = fine_.shape().columns, height = fine_.shape().rows, view = storedView(plane);
    const auto fill = [&](std::span<float> image, Range held) {
        if (field_)
            tellShadowsFromDropouts(image, width, field_->open.block().row(0, held.begin),
                                    [&] { return readNextView(view, held); });
        return fillDeadPixels(image, width);
    };
    const auto fillWithin = [&](Range around) {
        if (around == rows) return fill(values, rows);
        std::vector<float> wider(around.size() * width);
        readUnmended(view, around, wider);
        const std::vector<Index> dead = fill(wider, around);
        const Range inner = rows.shifted(-around.begin);
        std::copy_n(&wider[inner.begin * width], values.size(), values.begin());
        return std::vector(dead.begin() + inner.begin, dead.begin() + inner.end);
    };
    const Range near = rows.grown(deadPixelReach + shadowReach).within({0, height});
    const std::vector<Index> dead = fillWithin(near);
    if (std::ranges::max(dead) == width && near.size() < height) fillWithin({0, height});
    if (!std::isfinite(values[0]))
        throw InputError("every pixel in use of view {} (counted from 0) is {}; leave it out with {}{}", view,
                         deadMeans(), keys::skipViews,
                         field_ ? fmt::format(", or check {} and {}", keys::dark, keys::values) : "");
    if (std::ranges::max(dead) == 0) return;
    const std::scoped_lock lock(mutex_);
    std::ranges::copy(dead, deadByRow_.try_emplace(plane, height).first->second.begin() + rows.begin);
}

}  // namespace tomodesk
