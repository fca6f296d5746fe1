#include "engine/prepare/prepared_scan.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>

#include "engine/core/in_order.hpp"
#include "engine/core/read_only_storage.hpp"
#include "engine/prepare/binning.hpp"
#include "engine/prepare/dead_pixels.hpp"
#include "engine/prepare/flat_field.hpp"
#include "engine/prepare/pixel_maths.hpp"

namespace tomodesk {
namespace {

Framing withoutBinning(Framing framing) {
    framing.bin = 1;
    return framing;
}

}  // namespace

/// Dead pixels are filled in before binning, and intensities are binned before the logarithm, as a detector would.
class PreparedScan::Corrector final : public ReadOnlyStorage {
public:
    Corrector(const Array& stored, const Preparation& preparation, Progress& progress)
        : raw(framed(stored, preparation.framing)),
          fine_(framed(stored, withoutBinning(preparation.framing))),
          binning_(preparation.framing.bin, fine_.shape()),
          views_(preparation.framing.views) {
        if (preparation.values == FrameValues::intensity) field_ = makeFlatField(stored, preparation, progress);
    }

    void readRows(Index plane, Range rows, float* to) const override {
        const Index width = fine_.shape().columns;
        const Range source = binning_.sourceRows(rows);
        const auto buffer = binning_.any() ? std::make_unique_for_overwrite<float[]>(source.size() * width) : nullptr;
        const std::span<float> values(buffer ? buffer.get() : to, source.size() * width);
        if (!readNormalised(plane, source, values)) mend(plane, source, values);
        if (buffer) binning_.average(buffer.get(), width, rows.size(), to);
        if (field_) toAttenuation({to, to + rows.size() * raw.shape().columns});
    }

    void warnOfDeadPixels(Progress& progress) const {
        const std::scoped_lock lock(mutex_);
        const Index frames = std::ssize(deadByRow_);
        Index pixels = 0;
        for (const auto& [plane, counts] : deadByRow_) pixels = std::accumulate(counts.begin(), counts.end(), pixels);
        if (pixels == 0) return;
        std::string text =
            fmt::format("{} dead pixel{} ({}) in {} of {} frames {} filled in from neighbours", pixels,
                        pixels == 1 ? "" : "s", deadMeans(), frames, raw.shape().planes, pixels == 1 ? "was" : "were");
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

    const Array raw;

private:
    const char* deadMeans() const { return field_ ? "at or below the dark level, or not finite" : "NaN or infinite"; }

    /// Transmission or attenuation. True if every pixel lives.
    bool readNormalised(Index plane, Range rows, std::span<float> values) const {
        tomodesk::readRows(fine_, plane, rows, values.data());
        const Index first = rows.begin * fine_.shape().columns;
        return field_ ? toTransmission(values, &field_->dark[first], &field_->open[first]) : allFinite(values);
    }

    /// Gives a part of a frame the values that it would have in the whole, by reading the rows around it.
    void mend(Index plane, Range rows, std::span<float> values) const {
        const Index width = fine_.shape().columns, height = fine_.shape().rows;
        const auto fillWithin = [&](Range around) {
            if (around == rows) return fillDeadPixels(values, width);
            std::vector<float> wider(around.size() * width);
            readNormalised(plane, around, wider);
            const std::vector<Index> dead = fillDeadPixels(wider, width);
            const Range inner = rows.shifted(-around.begin);
            std::copy_n(&wider[inner.begin * width], values.size(), values.begin());
            return std::vector(dead.begin() + inner.begin, dead.begin() + inner.end);
        };
        const Range near{std::max(rows.begin - deadPixelReach, Index{0}), std::min(rows.end + deadPixelReach, height)};
        const std::vector<Index> dead = fillWithin(near);
        if (std::ranges::max(dead) == width && near.size() < height) fillWithin({0, height});
        if (!std::isfinite(values[0]))
            throw InputError("every pixel of view {} (counted from 0) is {}; leave it out with --skip-views{}",
                             views_.empty() ? plane : views_[plane], deadMeans(),
                             field_ ? ", or check --dark and --values" : "");
        const std::scoped_lock lock(mutex_);
        std::ranges::copy(dead, deadByRow_.try_emplace(plane, height).first->second.begin() + rows.begin);
    }

    /// Framed, but not binned.
    Array fine_;
    Binning binning_;
    std::vector<Index> views_;
    std::optional<FlatField> field_;
    mutable std::mutex mutex_;
    /// By plane and row, so that a pixel counts once however often it is read.
    mutable std::map<Index, std::vector<std::int32_t>> deadByRow_;
};

PreparedScan::PreparedScan(const Array& stored, const Preparation& preparation, Progress& progress)
    : corrector_(std::make_shared<Corrector>(stored, preparation, progress)) {}

Shape PreparedScan::shape() const {
    return corrector_->raw.shape();
}

Array PreparedScan::raw() const {
    return corrector_->raw;
}

Array PreparedScan::corrected() const {
    return {corrector_, shape()};
}

Array PreparedScan::load(Progress& progress) const {
    Array loaded = loadInOrder(corrected(), "a scan", progress);
    warnOfDeadPixels(progress);
    return loaded;
}

void PreparedScan::warnOfDeadPixels(Progress& progress) const {
    corrector_->warnOfDeadPixels(progress);
}

}  // namespace tomodesk
