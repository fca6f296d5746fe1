#include "engine/corrections/metal_patch.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "engine/core/read_only_storage.hpp"

namespace tomodesk {
namespace {

/// The two samples that a pixel lies between.
struct Tap {
    Index before = 0, after = 0;
    float share = 0;
};

/// For `count` pixels that each cover `bin` of the frame's, from `first` on.
std::vector<Tap> tapsOf(MetalPatch::Side side, Index samples, Index first, Index bin, Index count) {
    std::vector<Tap> taps(count);
    for (Index k = 0; k < count; ++k) {
        const double place = std::clamp((first - side.first + (k + 0.5) * bin) / side.step - 0.5, 0.0, samples - 1.0);
        const auto before = static_cast<Index>(place);
        taps[k] = {before, std::min(before + 1, samples - 1), static_cast<float>(place - before)};
    }
    return taps;
}

/// Reads a patch's images at the pixels of a framed scan.
class Enlarger {
public:
    Enlarger(std::shared_ptr<const MetalPatch> patch, Framing framing, const Binning& binning, Shape shape)
        : patch_(std::move(patch)),
          framing_(std::move(framing)),
          samples_(patch_->shadow.shape()),
          columns_(tapsOf(patch_->columns, samples_.columns, framing_.columns.value_or(Range{}).begin, binning.columns,
                          shape.columns)),
          rows_(tapsOf(patch_->rows, samples_.rows, framing_.rows.value_or(Range{}).begin, binning.rows, shape.rows)) {}

    const MetalPatch& patch() const { return *patch_; }
    std::span<const Tap> columns() const { return columns_; }

    /// The rows of one of the patch's arrays that these rows of a plane lie between. Zeros if the view is not patched.
    std::vector<float> band(const Array& images, Index plane, Range rows) const {
        const Range needed{rows_[rows.begin].before, rows_[rows.end - 1].after + 1};
        std::vector<float> values(needed.size() * samples_.columns);
        const auto view = std::ranges::equal_range(patch_->views, framing_.storedView(plane));
        if (!view.empty()) readRows(images, view.begin() - patch_->views.begin(), needed, values.data());
        return values;
    }

    /// The samples of a band at the height of one of its `rows`.
    std::vector<float> line(const std::vector<float>& band, Range rows, Index row) const {
        const Tap tap = rows_[row];
        const auto start = [&](Index sample) {
            return band.begin() + (sample - rows_[rows.begin].before) * samples_.columns;
        };
        std::vector<float> values(samples_.columns);
        std::transform(start(tap.before), start(tap.before + 1), start(tap.after), values.begin(),
                       [&](float above, float below) { return above + tap.share * (below - above); });
        return values;
    }

    /// From the first to the last column at which a line may be other than 0.
    Range reach(const std::vector<float>& line) const {
        const auto first = std::ranges::find_if(line, std::identity());
        if (first == line.end()) return {};
        const auto end = std::find_if(line.rbegin(), line.rend(), std::identity()).base();
        return {std::ranges::lower_bound(columns_, first - line.begin(), {}, &Tap::after) - columns_.begin(),
                std::ranges::lower_bound(columns_, end - line.begin(), {}, &Tap::before) - columns_.begin()};
    }

private:
    std::shared_ptr<const MetalPatch> patch_;
    Framing framing_;
    Shape samples_;
    std::vector<Tap> columns_, rows_;
};

float valueAt(const std::vector<float>& line, Tap tap) {
    return line[tap.before] + tap.share * (line[tap.after] - line[tap.before]);
}

class PatchedStorage final : public ReadOnlyStorage {
public:
    PatchedStorage(Array integrals, Enlarger enlarger)
        : integrals_(std::move(integrals)), enlarger_(std::move(enlarger)) {}

    bool decodesWholePlanes() const override { return integrals_.storage().decodesWholePlanes(); }

    void readRows(Index plane, Range rows, float* to) const override {
        tomodesk::readRows(integrals_, plane, rows, to);
        if (rows.empty()) return;
        const MetalPatch& patch = enlarger_.patch();
        const std::vector<float> changes = enlarger_.band(patch.change, plane, rows);
        if (std::ranges::none_of(changes, std::identity())) return;
        const std::vector<float> measures = enlarger_.band(patch.measured, plane, rows);
        const std::span<const Tap> taps = enlarger_.columns();
        for (Index row = rows.begin; row < rows.end; ++row, to += taps.size()) {
            const std::vector<float> change = enlarger_.line(changes, rows, row);
            const Range reach = enlarger_.reach(change);
            if (reach.empty()) continue;
            const std::vector<float> measured = enlarger_.line(measures, rows, row);
            for (Index column = reach.begin; column < reach.end; ++column) {
                const float added = valueAt(change, taps[column]), coarse = valueAt(measured, taps[column]);
                // The detail that the patch is too coarse for stays, as far as photons got through.
                const float dark = std::clamp(coarse - patch.opaque, 0.f, 1.f);
                to[column] += added != 0 ? added - dark * (to[column] - coarse) : 0;
            }
        }
    }

private:
    Array integrals_;
    Enlarger enlarger_;
};

class WeightStorage final : public ReadOnlyStorage {
public:
    WeightStorage(Enlarger enlarger, float inShadow) : enlarger_(std::move(enlarger)), inShadow_(inShadow) {}

    void readRows(Index plane, Range rows, float* to) const override {
        if (rows.empty()) return;
        const std::vector<float> shadows = enlarger_.band(enlarger_.patch().shadow, plane, rows);
        for (Index row = rows.begin; row < rows.end; ++row) {
            const std::vector<float> shadow = enlarger_.line(shadows, rows, row);
            for (const Tap tap : enlarger_.columns()) *to++ = valueAt(shadow, tap) >= 0.5f ? inShadow_ : 1;
        }
    }

private:
    Enlarger enlarger_;
    float inShadow_;
};

}  // namespace

double MetalPatch::nextSerial() {
    static std::atomic<Index> count = 0;
    return static_cast<double>(++count);
}

void usePatch(Preparation& preparation, std::shared_ptr<const MetalPatch> patch) {
    if (patch) preparation.corrections.set(correction::metal, {patch->serial});
    preparation.metal = std::move(patch);
}

Array patched(const Array& integrals, std::shared_ptr<const MetalPatch> patch, const Framing& framing,
              const Binning& binning) {
    const Shape shape = integrals.shape();
    return {std::make_shared<PatchedStorage>(integrals, Enlarger(std::move(patch), framing, binning, shape)), shape};
}

Array metalRayWeights(const Array& stored, const Preparation& preparation, float inShadow) {
    if (preparation.corrections.of(correction::metal).empty()) return {};
    const Framing& framing = preparation.framing;
    const Shape shape = framing.framed(stored.shape());
    const Binning binning(framing.bin, framing.ofReferences().framed(stored.shape()));
    return {std::make_shared<WeightStorage>(Enlarger(preparation.metal, framing, binning, shape), inShadow), shape};
}

}  // namespace tomodesk
