#include "engine/corrections/metal_patch.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "engine/core/read_only_storage.hpp"

namespace tomodesk {
namespace {

/// The two samples that a pixel lies between.
struct Tap {
    Index before = 0, after = 0;
    float share = 0;
};

/// For `count` pixels that each cover `bin` of the frame's, from `first` on.
std::vector<Tap> tapsOf(ViewImages::Side side, Index samples, Index first, Index bin, Index count) {
    std::vector<Tap> taps(count);
    for (Index k = 0; k < count; ++k) {
        const double place = std::clamp((first - side.first + (k + 0.5) * bin) / side.step - 0.5, 0.0, samples - 1.0);
        const auto before = static_cast<Index>(place);
        taps[k] = {before, std::min(before + 1, samples - 1), static_cast<float>(place - before)};
    }
    return taps;
}

/// Reads images at the pixels of a framed scan.
class Enlarger {
public:
    Enlarger(const ViewImages& images, const Framing& framing, const Binning& binning, Shape shape)
        : values_(images.values),
          columns_(tapsOf(images.columns, values_.shape().columns, framing.columns.value_or(Range{}).begin,
                          binning.columns, shape.columns)),
          rows_(tapsOf(images.rows, values_.shape().rows, framing.rows.value_or(Range{}).begin, binning.rows,
                       shape.rows)),
          asStored_(images.columns.step == binning.columns &&
                    images.columns.first == framing.columns.value_or(Range{}).begin &&
                    values_.shape().columns == shape.columns) {}

    /// The samples that some rows of one image lie between.
    class Band {
    public:
        Band(const Enlarger& whole, Index plane, Range rows)
            : whole_(whole),
              stored_{whole.rows_[rows.begin].before, whole.rows_[rows.end - 1].after + 1},
              mixed_(whole.values_.shape().columns),
              samples_(stored_.size() * mixed_.size()),
              line_(whole.columns_.size()) {
            readRows(whole.values_, plane, stored_, samples_.data());
        }

        bool isZeroAt(Index row) const {
            const Tap tap = whole_.rows_[row];
            return std::none_of(start(tap.before), start(tap.after + 1), std::identity());
        }

        /// It lasts until the next call.
        const std::vector<float>& line(Index row) {
            const Tap tap = whole_.rows_[row];
            std::transform(start(tap.before), start(tap.before + 1), start(tap.after), mixed_.begin(),
                           [&](float above, float below) { return above + tap.share * (below - above); });
            if (whole_.asStored_) return mixed_;
            std::ranges::transform(whole_.columns_, line_.begin(), [&](Tap at) {
                return mixed_[at.before] + at.share * (mixed_[at.after] - mixed_[at.before]);
            });
            return line_;
        }

    private:
        const float* start(Index sample) const { return samples_.data() + (sample - stored_.begin) * mixed_.size(); }

        const Enlarger& whole_;
        Range stored_;
        std::vector<float> mixed_, samples_, line_;
    };

private:
    Array values_;
    std::vector<Tap> columns_, rows_;
    bool asStored_;
};

/// Floats that are made from a patch, for the pixels of a framed scan.
class PatchStorage : public ReadOnlyStorage {
public:
    PatchStorage(std::shared_ptr<const MetalPatch> patch, Framing framing, const Binning& binning, Shape shape)
        : patch_(std::move(patch)),
          framing_(std::move(framing)),
          metal_(patch_->metal, framing_, binning, shape),
          columns_(shape.columns) {}

protected:
    const MetalPatch& patch() const { return *patch_; }
    Index columns() const { return columns_; }

    /// Calls work(plane of the patch, row, the metal's line integrals) for each row that meets metal.
    void forRowsWithMetal(Index plane, Range rows, const auto& work) const {
        constexpr Index bandRows = 64;
        const auto view = std::ranges::equal_range(patch_->views, framing_.storedView(plane));
        if (view.empty()) return;
        const Index own = view.begin() - patch_->views.begin();
        for (const Range some : rows.split(bandRows)) {
            Enlarger::Band band(metal_, own, some);
            for (Index row = some.begin; row < some.end; ++row)
                if (!band.isZeroAt(row)) work(own, row, band.line(row));
        }
    }

private:
    std::shared_ptr<const MetalPatch> patch_;
    Framing framing_;
    Enlarger metal_;
    Index columns_;
};

class PatchedStorage final : public PatchStorage {
public:
    PatchedStorage(const Array& integrals, const std::shared_ptr<const MetalPatch>& patch, const Framing& framing,
                   const Binning& binning)
        : PatchStorage(patch, framing, binning, integrals.shape()),
          integrals_(integrals),
          guide_(patch->guide, framing, binning, integrals.shape()),
          bridge_{patch->grazing, patch->lift, ceilDiv(patch->guide.columns.step, binning.columns)} {}

    bool decodesWholePlanes() const override { return integrals_.storage().decodesWholePlanes(); }

    void readRows(Index plane, Range rows, float* to) const override {
        tomodesk::readRows(integrals_, plane, rows, to);
        std::optional<Enlarger::Band> guide;
        forRowsWithMetal(plane, rows, [&](Index own, Index row, const std::vector<float>& metal) {
            if (!guide) guide.emplace(guide_, own, Range{row, rows.end});
            const std::span line(to + (row - rows.begin) * columns(), columns());
            bridge_(line, metal.data(), guide->line(row).data());
            std::ranges::transform(line, metal, line.begin(), std::plus());
        });
    }

private:
    Array integrals_;
    Enlarger guide_;
    Bridging bridge_;
};

class WeightStorage final : public PatchStorage {
public:
    WeightStorage(const Preparation& preparation, const Binning& binning, Shape shape, float inShadow)
        : PatchStorage(preparation.metal, preparation.framing, binning, shape), inShadow_(inShadow) {}

    void readRows(Index plane, Range rows, float* to) const override {
        std::fill_n(to, rows.size() * columns(), 1.f);
        forRowsWithMetal(plane, rows, [&](Index /*own*/, Index row, const std::vector<float>& metal) {
            std::ranges::transform(metal, to + (row - rows.begin) * columns(),
                                   [&](float value) { return value > patch().grazing ? inShadow_ : 1; });
        });
    }

private:
    float inShadow_;
};

}  // namespace

void Bridging::operator()(std::span<float> row, const float* metal, const float* guide) const {
    const Index count = std::ssize(row);
    const auto hidden = [&](float value) { return value > grazing; };
    const auto ratioOver = [&](Range part) {
        const float raised = lift * part.size();
        return std::reduce(row.data() + part.begin, row.data() + part.end, raised) /
               std::reduce(guide + part.begin, guide + part.end, raised);
    };
    for (Index begin = std::find_if(metal, metal + count, hidden) - metal; begin < count;) {
        const Index end = std::find_if_not(metal + begin, metal + count, hidden) - metal;
        const Index next = std::find_if(metal + end, metal + count, hidden) - metal;
        const Range before{std::max<Index>(begin - footing, 0), begin}, after{end, std::min(end + footing, next)};
        const float left = !before.empty() ? ratioOver(before) : !after.empty() ? ratioOver(after) : 1;
        const float slope = after.empty() ? 0 : (ratioOver(after) - left) / (end - begin + 1);
        for (Index k = begin; k < end; ++k) row[k] = (guide[k] + lift) * (left + slope * (k - begin + 1)) - lift;
        begin = next;
    }
}

double MetalPatch::nextSerial() {
    static std::atomic<Index> count = 0;
    return static_cast<double>(++count);
}

void usePatch(Preparation& preparation, std::shared_ptr<const MetalPatch> patch) {
    if (patch) preparation.corrections.set(correction::metal, {patch->serial});
    preparation.metal = std::move(patch);
}

Array patched(const Array& integrals, const std::shared_ptr<const MetalPatch>& patch, const Framing& framing,
              const Binning& binning) {
    return {std::make_shared<PatchedStorage>(integrals, patch, framing, binning), integrals.shape()};
}

Array metalRayWeights(const Array& stored, const Preparation& preparation, float inShadow) {
    if (preparation.corrections.of(correction::metal).empty()) return {};
    const Framing& framing = preparation.framing;
    const Shape shape = framing.framed(stored.shape());
    const Binning binning(framing.bin, framing.ofReferences().framed(stored.shape()));
    return {std::make_shared<WeightStorage>(preparation, binning, shape, inShadow), shape};
}

}  // namespace tomodesk
