// Linear interpolation of a line at evenly spaced positions, and its transpose, with permutes in place of gathers.
#if defined(TOMODESK_CPU_RESAMPLING_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TOMODESK_CPU_RESAMPLING_INL
#undef TOMODESK_CPU_RESAMPLING_INL
#else
#define TOMODESK_CPU_RESAMPLING_INL
#endif

#include <array>
#include <utility>

#include "kernels/cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tomodesk::cpu::HWY_NAMESPACE {

/// Element k of one line lies at start + k * step on another.
struct Spacing {
    double start, step;
};

template <class Float>
struct WeightedLine {
    Float* values;
    float weight;
};

/// Goes through the elements of a line in groups, each as large as it can be while the positions of its elements
/// fall within one vector of the other line: the window. Positions are in fixed point, so that the
/// scalar that places the window and the vector that indexes it agree exactly.
class Walk {
public:
    static constexpr int fractionBits = 23, fractionMask = (1 << fractionBits) - 1;
    static constexpr float unit = 1 << fractionBits;

    /// Over those of `count` elements whose positions lie between `bounds`. `inverse` is 1 / spacing.step, and
    /// `span` the largest index into a window.
    HWY_INLINE Walk(Spacing spacing, double inverse, std::pair<double, double> bounds, int count, int span) {
        const auto [low, high] = bounds;
        const double toLow = (low - spacing.start) * inverse + 1, toHigh = (high - spacing.start) * inverse + 1;
        first = static_cast<int>(clamped<double>(lesser(toLow, toHigh), 0, count));
        end = static_cast<int>(clamped<double>(greater(toLow, toHigh), 0, count));
        group = static_cast<int>(lesser<double>(span * std::abs(inverse) + 1, lanes));
        const int lowestLane = spacing.step < 0 ? group - 1 : 0;
        position_ = static_cast<Index>((spacing.start + (first + lowestLane) * spacing.step) * unit);
        advance_ = static_cast<Index>(group * spacing.step * unit);
        const Floats offsets =
            toFloats(hn::Iota(ints, 0) - splat(lowestLane)) * splat(static_cast<float>(spacing.step));
        offsets_ = toInts(hn::Clamp(offsets, splat(0.f), splat(static_cast<float>(span))) * splat(unit));
        fractions_ = splat(static_cast<int>(position_ & fractionMask));
        advances_ = splat(static_cast<int>(advance_ & fractionMask));
    }

    HWY_INLINE Index window() const { return position_ >> fractionBits; }
    HWY_INLINE Ints indices() const { return hn::ShiftRight<fractionBits>(fractions_ + offsets_); }
    /// In `unit`s.
    HWY_INLINE Floats fractions() const { return toFloats((fractions_ + offsets_) & splat(fractionMask)); }
    HWY_INLINE void advance() { position_ += advance_, fractions_ = (fractions_ + advances_) & splat(fractionMask); }

    int first, end, group;

private:
    Index position_, advance_;
    Ints offsets_, fractions_, advances_;
};

/// Adds the sum of `sources`, interpolated at the positions of `count` elements, to those elements of `sums`.
/// The sources have `size` values and a zero at each end. All lines need a vector of finite values around them.
template <std::size_t Sources>
HWY_INLINE void addResampled(std::array<WeightedLine<const float>, Sources> sources, Index size, Spacing spacing,
                             float* sums, int count) {
    Walk walk(spacing, spacing.step == 0 ? 1e30 : 1 / spacing.step, {-1, size}, count, lanes - 2);
    if (walk.first >= walk.end) return;
    const auto window = [&](Index at) HWY_ATTR {
        Floats values = load(sources[0].values + at) * splat(sources[0].weight);
        if constexpr (Sources == 2) values = hn::MulAdd(load(sources[1].values + at), splat(sources[1].weight), values);
        return values;
    };
    const auto added = [&](Floats sum, Floats used) HWY_ATTR {
        const Floats upper = walk.fractions() * (used * splat(1 / Walk::unit));
        const Floats values = window(walk.window());
        sum = hn::MulAdd(permute(values, walk.indices()), used - upper, sum);
        return hn::MulAdd(permute(values, walk.indices() + splat(1)), upper, sum);
    };

    // Groups overlap in memory. Loading the next before storing this one keeps the load from waiting for the store.
    const Floats whole = firstLanes(walk.group);
    float* at = sums + walk.first;
    Floats sum = load(at);
    for (const float* last = sums + walk.end - walk.group; at < last; at += walk.group, walk.advance()) {
        const Floats next = load(at + walk.group);
        store(added(sum, whole), at);
        sum = next;
    }
    store(added(sum, firstLanes(static_cast<int>(sums + walk.end - at))), at);
}

/// addSpread for values that lie far enough apart. Each element gathers the `taps` values within its reach.
template <bool Squared, std::size_t Targets, class Count>
HWY_INLINE void gatherSpread(const float* values, Walk walk, float step, Count taps,
                             const std::array<WeightedLine<float>, Targets>& targets) {
    const Floats steps = splat(step), perFraction = splat(step / Walk::unit);
    const auto gathered = [&]() HWY_ATTR {
        const float* window = values + walk.window() + 1;
        const int count = taps;
        // The weight rises from the near end of the reach, and falls to the far end.
        Floats rising = hn::NegMulAdd(walk.fractions(), perFraction, steps), sum = splat(0.f);
        HWY_UNROLL(4)
        for (int tap = 0; tap < count; ++tap, rising += steps) {
            Floats weight = hn::Min(rising, splat(2.f) - rising);
            if (tap + 1 == count) weight = hn::Max(weight, splat(0.f));
            sum = hn::MulAdd(permute(load(window + tap), walk.indices()), Squared ? weight * weight : weight, sum);
        }
        return sum;
    };

    // As in addResampled, the next group is loaded before this one is stored.
    Floats sums[Targets], weights[Targets];
    Index at = walk.first;
    HWY_UNROLL(2)
    for (std::size_t t = 0; t < Targets; ++t)
        sums[t] = load(targets[t].values + at), weights[t] = firstLanes(walk.group) * splat(targets[t].weight);
    for (; at + walk.group < walk.end; at += walk.group, walk.advance()) {
        const Floats share = gathered();
        HWY_UNROLL(2)
        for (std::size_t t = 0; t < Targets; ++t) {
            const Floats sum = hn::MulAdd(share, weights[t], sums[t]);
            sums[t] = load(targets[t].values + at + walk.group);
            store(sum, targets[t].values + at);
        }
    }
    const Floats share = gathered() * firstLanes(walk.end - static_cast<int>(at));
    HWY_UNROLL(2)
    for (std::size_t t = 0; t < Targets; ++t) store(hn::MulAdd(share, weights[t], sums[t]), targets[t].values + at);
}

/// The transpose of addResampled: spreads `count` values, which have a vector of zeros at each end, over lines of
/// `size` elements. With `Squared`, the interpolation weights are.
template <bool Squared, std::size_t Targets>
HWY_INLINE void addSpread(const float* values, int count, Spacing spacing,
                          std::array<WeightedLine<float>, Targets> targets, int size) {
    const double step = std::abs(spacing.step);
    if (step < 0.2) {
        // So many values share an element that a window would serve only one or two.
        for (int k = 0; k < count; ++k) {
            const double position = spacing.start + k * spacing.step;
            if (!(position > -1 && position < size)) continue;
            const int below = static_cast<int>(position + 1) - 1;
            for (int element = greater(below, 0); element <= lesser(below + 1, size - 1); ++element) {
                const auto weight = static_cast<float>(1 - std::abs(position - element));
                for (const auto& target : targets)
                    target.values[element] += target.weight * (Squared ? weight * weight : weight) * values[k];
            }
        }
        return;
    }

    // The walk follows the near end of each element's reach.
    const double inverse = 1 / spacing.step, reach = std::abs(inverse);
    const Walk walk({-spacing.start * inverse - reach, inverse}, spacing.step, {-2 * reach, count - 1.0}, size,
                    lanes - 1);
    if (walk.first >= walk.end) return;
    const int taps = static_cast<int>(2 * reach - 1e-6) + 1;
    const auto gather = [&](auto known)
                            HWY_ATTR { gatherSpread<Squared>(values, walk, static_cast<float>(step), known, targets); };
    if (taps == 2)
        gather(std::integral_constant<int, 2>{});
    else if (taps == 3)
        gather(std::integral_constant<int, 3>{});
    else
        gather(taps);
}

}  // namespace tomodesk::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
