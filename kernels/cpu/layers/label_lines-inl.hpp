// The vector loops of layers: the banded product on lines of labels, and resampling between labels and planes.
#if defined(TOMODESK_CPU_LABEL_LINES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TOMODESK_CPU_LABEL_LINES_INL
#undef TOMODESK_CPU_LABEL_LINES_INL
#else
#define TOMODESK_CPU_LABEL_LINES_INL
#endif

#include <algorithm>

#include "kernels/cpu/layers/layer_tile.hpp"
#include "kernels/cpu/resampling-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tomodesk::cpu::HWY_NAMESPACE {

/// sums[point, label] += weight[term, point] * data[line[term, point], label], for terms that are given one by one.
class BandedSums {
public:
    static constexpr int mostPoints = 256;

    /// Where a term's lines, as offsets into the data, and its weights are to be put.
    struct Term {
        int* offsets;
        float* weights;
    };

    void begin(const float* data, float* sums, int points, int labels) {
        data_ = data;
        sums_ = sums;
        points_ = points;
        labels_ = labels;
    }

    /// Brings `pieces` into the cache during the next `points` points.
    void fetchMeanwhile(std::vector<std::span<const float>> pieces, Index points) {
        pieces_ = std::move(pieces);
        pointsForEachPiece_ = pieces_.empty() ? 0 : static_cast<int>(greater<Index>(points / std::ssize(pieces_), 1));
    }

    HWY_INLINE Term next() {
        if (terms_ == mostTerms) finish();
        ++terms_;
        return {offsets_[terms_ - 1], weights_[terms_ - 1]};
    }

    void finish() {
        for (int first = 0; first < labels_ && terms_ > 0; first += mostVectors * lanes) add<1>(first);
        terms_ = 0;
    }

private:
    static constexpr int mostTerms = 24, mostVectors = 8, pitch = mostPoints + widestVector;

    template <int Vectors>
    HWY_NOINLINE void add(int firstLabel) {
        if constexpr (Vectors < mostVectors)
            if (labels_ - firstLabel > Vectors * lanes) return add<Vectors + 1>(firstLabel);
        const float* data = data_ + firstLabel;
        for (int point = 0, terms = terms_; point < points_; ++point) {
            if (--untilFetch_ <= 0 && !pieces_.empty()) {
                const std::span<const float> piece = pieces_.back();
                // Into the second level, since the first holds the data.
                for (std::size_t k = 0; k < piece.size(); k += widestVector) __builtin_prefetch(piece.data() + k, 0, 2);
                pieces_.pop_back();
                untilFetch_ = pointsForEachPiece_;
            }
            float* line = sums_ + Index{point} * labelPitch + firstLabel;
            Floats sums[Vectors];
            HWY_UNROLL(8)
            for (int v = 0; v < Vectors; ++v) sums[v] = load(line + v * lanes);
            for (int term = 0; term < terms; ++term) {
                const float* from = data + offsets_[term][point];
                const Floats weight = splat(weights_[term][point]);
                HWY_UNROLL(8)
                for (int v = 0; v < Vectors; ++v) sums[v] = hn::MulAdd(load(from + v * lanes), weight, sums[v]);
            }
            HWY_UNROLL(8)
            for (int v = 0; v < Vectors; ++v) store(sums[v], line + v * lanes);
        }
    }

    const float* data_ = nullptr;
    float* sums_ = nullptr;
    int points_ = 0, labels_ = 0, terms_ = 0;
    std::vector<std::span<const float>> pieces_;
    int pointsForEachPiece_ = 0;
    Index untilFetch_ = 0;
    alignas(64) int offsets_[mostTerms][pitch];
    alignas(64) float weights_[mostTerms][pitch];
};

/// Gives a term the lines of `bins`, which the data has from `firstLine` on, and no weight to other bins.
HWY_INLINE void putTerm(BandedSums::Term term, int point, Floats bin, Floats weight, Range bins, Index firstLine) {
    const Floats inside =
        hn::Clamp(bin, splat(static_cast<float>(bins.begin)), splat(static_cast<float>(bins.end - 1)));
    store(hn::IfThenElseZero(inside == bin, hn::ZeroIfNegative(weight)), term.weights + point);
    store((toInts(inside) + splat(static_cast<int>(firstLine - bins.begin))) * splat(labelPitch), term.offsets + point);
}

struct Strided {
    float* data;
    Index length, pitch;
};

/// to[line, i] += sum over k of labelWeight(scale * (positions(i) - k)) * from[line, k]. Positions are about one apart,
/// so a vector of results takes a few shifted loads, and all lines share the weights. Both need finite values around.
inline void addResampled(Strided from, Strided to, Index lines, Ladder positions, float scale) {
    constexpr int mostTaps = 64, linesAtOnce = 4;
    const float reach = labelReach / scale, drift = (positions.step - 1) * (lanes - 1);
    const Floats steps = hn::Iota(floats, 0);
    Floats weights[mostTaps];
    for (Index i = 0; i < to.length; i += lanes) {
        const float start = positions(static_cast<float>(i));
        const Range shifts =
            Extent{start + lesser(drift, 0.f) - reach, start + greater(drift, 0.f) + reach}.inside().within(
                {1 - lanes, from.length});
        const auto taps = static_cast<int>(lesser<Index>(shifts.size(), mostTaps));
        if (taps == 0) continue;
        for (int tap = 0; tap < taps; ++tap) {
            const auto shift = static_cast<float>(shifts.begin + tap);
            float ofLanes[lanes];
#pragma omp simd
            for (int k = 0; k < lanes; ++k)
                ofLanes[k] = labelWeight(scale * (start - shift + static_cast<float>(k) * (positions.step - 1)));
            const auto inside = hn::And(steps >= splat(-shift), steps < splat(static_cast<float>(from.length) - shift));
            weights[tap] = hn::IfThenElseZero(inside, load(ofLanes)) * firstLanes(to.length - i);
        }
        const auto addLines = [&](Index first, auto atOnce) HWY_ATTR {
            constexpr int count = decltype(atOnce)::value;
            Floats sums[count];
            float* target = to.data + first * to.pitch + i;
            const float* source = from.data + first * from.pitch + shifts.begin;
            HWY_UNROLL(4)
            for (int k = 0; k < count; ++k) sums[k] = load(target + k * to.pitch);
            for (int tap = 0; tap < taps; ++tap) {
                HWY_UNROLL(4)
                for (int k = 0; k < count; ++k)
                    sums[k] = hn::MulAdd(load(source + k * from.pitch + tap), weights[tap], sums[k]);
            }
            HWY_UNROLL(4)
            for (int k = 0; k < count; ++k) store(sums[k], target + k * to.pitch);
        };
        Index line = 0;
        for (; line + linesAtOnce <= lines; line += linesAtOnce)
            addLines(line, std::integral_constant<int, linesAtOnce>{});
        for (; line < lines; ++line) addLines(line, std::integral_constant<int, 1>{});
    }
}

/// Calls plan(line, starts, steps) for a vector of some columns at a time. They are the rows of the labels from
/// `firstLabel` on, or with `Inverse` the labels of the rows.
template <bool Inverse, class Plan>
HWY_INLINE void planColumns(const LayeredView& view, const Layers& layers, int layer, Range columns, Index firstLabel,
                            Plan& plan) {
    float starts[widestVector], steps[widestVector];
    const float middle = layers.middle(layer);
    const auto first = static_cast<int>(columns.begin), last = static_cast<int>(columns.end) - 1;
#pragma omp simd
    for (int k = 0; k < widestVector; ++k) {
        const RaySheet sheet(view, static_cast<float>(lesser(first + k, last)));
        const Ladder rows = counted(sheet.rowsOfLabels(view, layers, middle), firstLabel, 0);
        const Ladder wanted = Inverse ? rows.inverse() : rows;
        starts[k] = wanted.first;
        steps[k] = wanted.step;
    }
    for (int line = 0; line < columns.size(); line += doubleLanes)
        plan.plan(line, loadWidened(starts + line), loadWidened(steps + line));
}

}  // namespace tomodesk::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
