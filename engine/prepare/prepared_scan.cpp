#include "engine/prepare/prepared_scan.hpp"

#include <algorithm>
#include <atomic>

#include "engine/core/host_memory.hpp"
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

    void readRows(Index plane, Range rows, float* to) const override { correct(plane, rows, to); }

    /// Returns the number of pixels that were filled in.
    Index correct(Index plane, Range rows, float* to) const {
        const Index width = fine_.shape().columns;
        const Range source = binning_.sourceRows(rows);
        const auto buffer = binning_.any() ? std::make_unique_for_overwrite<float[]>(source.size() * width) : nullptr;
        const std::span<float> values(buffer ? buffer.get() : to, source.size() * width);
        const Index dead = readNormalised(plane, source, values) ? 0 : mend(plane, source, values);
        if (buffer) binning_.average(buffer.get(), width, rows.size(), to);
        if (field_) toAttenuation({to, to + rows.size() * raw.shape().columns});
        return dead;
    }

    std::string deadPixelWarning(Index pixels, Index frames) const {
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
        return text;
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
    Index mend(Index plane, Range rows, std::span<float> values) const {
        const Index width = fine_.shape().columns, height = fine_.shape().rows;
        const auto fillWithin = [&](Range around) {
            if (around == rows) return fillDeadPixels(values, width, {0, rows.size()});
            std::vector<float> wider(around.size() * width);
            readNormalised(plane, around, wider);
            const Range inner = rows.shifted(-around.begin);
            const DeadPixels dead = fillDeadPixels(wider, width, inner);
            std::copy_n(&wider[inner.begin * width], values.size(), values.begin());
            return dead;
        };
        const Range near{std::max(rows.begin - deadPixelReach, Index{0}), std::min(rows.end + deadPixelReach, height)};
        DeadPixels dead = fillWithin(near);
        if (dead.wholeRows && near.size() < height) dead = fillWithin({0, height});
        if (!std::isfinite(values[0]))
            throw InputError("every pixel of view {} (counted from 0) is {}; leave it out with --skip-views{}",
                             views_.empty() ? plane : views_[plane], deadMeans(),
                             field_ ? ", or check --dark and --values" : "");
        return dead.count;
    }

    /// Framed, but not binned.
    Array fine_;
    Binning binning_;
    std::vector<Index> views_;
    std::optional<FlatField> field_;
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
    Array loaded = allocateChecked(shape(), "a scan");
    const Block block = loaded.block();
    std::atomic<Index> deadPixels = 0, framesWithDead = 0;
    forPlanesInOrder(block.shape, progress, [&](Range planes) {
        for (Index plane = planes.begin; plane < planes.end; ++plane)
            if (const Index dead = corrector_->correct(plane, {0, block.shape.rows}, block.row(plane, 0)); dead > 0)
                deadPixels += dead, ++framesWithDead;
    });
    if (deadPixels > 0) progress.warn(corrector_->deadPixelWarning(deadPixels, framesWithDead));
    return loaded;
}

}  // namespace tomodesk
