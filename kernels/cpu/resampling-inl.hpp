// Linear interpolation of lines at evenly spaced positions, and its transpose.
#if defined(TOMODESK_CPU_RESAMPLING_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TOMODESK_CPU_RESAMPLING_INL
#undef TOMODESK_CPU_RESAMPLING_INL
#else
#define TOMODESK_CPU_RESAMPLING_INL
#endif

#include <array>

#include "kernels/cpu/projector/walks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tomodesk::cpu::HWY_NAMESPACE {

template <class Float>
struct WeightedLine {
    Float* values;
    float weight;
};

HWY_INLINE Doubles inverseOf(Doubles step) {
    return splat(1.0) / hn::IfThenElse(step == splat(0.0), splat(1e-30), step);
}

/// Interpolates sources of `size` values at the positions of `count` elements. It holds `Capacity` plans.
template <int Capacity>
class Resampler {
public:
    Resampler(Index size, Index count) : size_(static_cast<double>(size)), count_(static_cast<int>(count)) {}

    /// Makes a vector of plans from `line` on, in which element k lies at start + k * step.
    HWY_INLINE void plan(int line, Doubles start, Doubles step) {
        walks_.plan(line, {start, step, inverseOf(step), splat(-1.0), splat(size_)}, count_);
    }

    /// Adds the sum of the interpolated `sources`, which have a zero at each end, to `sums`.
    /// All lines need a vector of finite values on both sides.
    template <std::size_t Sources>
    HWY_INLINE void add(int line, std::array<WeightedLine<const float>, Sources> sources, float* sums) const {
        if (walks_.empty(line)) return;
        Walk walk = walks_[line];
        const auto added = [&](Floats sum, Floats used) HWY_ATTR {
            Floats window = load(sources[0].values + walk.window()) * splat(sources[0].weight);
            if constexpr (Sources == 2)
                window = hn::MulAdd(load(sources[1].values + walk.window()), splat(sources[1].weight), window);
            const Floats upper = walk.fractions() * (used * splat(1 / Walk::unit));
            sum = hn::MulAdd(permute(window, walk.indices()), used - upper, sum);
            return hn::MulAdd(permute(window, walk.indices() + splat(1)), upper, sum);
        };

        // Groups overlap in memory. Loading the next before storing this one keeps the load from waiting.
        const Floats whole = firstLanes(walk.group);
        float* at = sums + walk.first;
        Floats sum = load(at);
        for (const float* last = sums + walk.end - walk.group; at < last; at += walk.group, walk.advance()) {
            const Floats next = load(at + walk.group);
            store(added(sum, whole), at);
            sum = next;
        }
        store(added(sum, firstLanes(sums + walk.end - at)), at);
    }

private:
    double size_;
    int count_;
    Walks<Capacity, lanes - 2> walks_;
};

/// The transpose of a Resampler. With `Squared`, the weights of the interpolation are.
template <int Capacity, bool Squared>
class Spreader {
public:
    Spreader(Index size, Index count) : size_(static_cast<int>(size)), count_(static_cast<int>(count)) {}

    HWY_INLINE void plan(int line, Doubles start, Doubles step) {
        // Each element of a target gathers the values within its reach. The walk follows the near end of that.
        const Doubles inverse = inverseOf(step), reach = hn::Abs(inverse);
        walks_.plan(line,
                    {hn::NegMulSub(start, inverse, reach), inverse, step, reach * splat(-2.0), splat(count_ - 1.0)},
                    size_);
        hn::StoreU(start, doubles, start_ + line);
        hn::StoreU(step, doubles, step_ + line);
    }

    /// Spreads `values`, which have `widestVector` zeros at each end, over the targets.
    template <std::size_t Targets>
    HWY_INLINE void add(int line, const float* values, std::array<WeightedLine<float>, Targets> targets) const {
        const auto step = static_cast<float>(std::abs(step_[line]));
        // Below this, so many values share an element that a window would serve only one or two.
        if (step < 0.2f) return scatter(start_[line], step_[line], values, targets);
        if (walks_.empty(line)) return;
        if (step >= 1 && step < 2)
            gather(walks_[line], step, std::integral_constant<int, 2>{}, values, targets);
        else if (step < 1 && 3 * step >= 2)
            gather(walks_[line], step, std::integral_constant<int, 3>{}, values, targets);
        else
            gather(walks_[line], step, static_cast<int>(std::ceil(2 / step)), values, targets);
    }

private:
    template <std::size_t Targets>
    void scatter(double start, double step, const float* values,
                 std::array<WeightedLine<float>, Targets> targets) const {
        for (int k = 0; k < count_; ++k) {
            const double position = start + k * step;
            if (!(position > -1 && position < size_)) continue;
            const int below = static_cast<int>(position + 1) - 1;
            for (int element = greater(below, 0); element <= lesser(below + 1, size_ - 1); ++element) {
                const auto weight = static_cast<float>(1 - std::abs(position - element));
                for (const auto& target : targets)
                    target.values[element] += target.weight * (Squared ? weight * weight : weight) * values[k];
            }
        }
    }

    template <class Count, std::size_t Targets>
    static HWY_INLINE void gather(Walk walk, float step, Count tapCount, const float* values,
                                  const std::array<WeightedLine<float>, Targets>& targets) {
        const Floats steps = splat(step), perFraction = splat(step / Walk::unit);
        const auto gathered = [&]() HWY_ATTR {
            const float* window = values + walk.window() + 1;
            const int taps = tapCount;
            // The weight rises from the near end of the reach, and falls to the far end.
            Floats rising = hn::NegMulAdd(walk.fractions(), perFraction, steps), sum = splat(0.f);
            HWY_UNROLL(4)
            for (int tap = 0; tap < taps; ++tap, rising += steps) {
                Floats weight = hn::Min(rising, splat(2.f) - rising);
                if (tap + 1 == taps) weight = hn::Max(weight, splat(0.f));
                sum = hn::MulAdd(permute(load(window + tap), walk.indices()), Squared ? weight * weight : weight, sum);
            }
            return sum;
        };

        // As in a Resampler, the next group is loaded before this one is stored.
        Floats sums[Targets], weights[Targets];
        Index at = walk.first;
        HWY_UNROLL(2)
        for (std::size_t t = 0; t < Targets; ++t) {
            sums[t] = load(targets[t].values + at);
            weights[t] = firstLanes(walk.group) * splat(targets[t].weight);
        }
        for (; at + walk.group < walk.end; at += walk.group, walk.advance()) {
            const Floats share = gathered();
            HWY_UNROLL(2)
            for (std::size_t t = 0; t < Targets; ++t) {
                const Floats sum = hn::MulAdd(share, weights[t], sums[t]);
                sums[t] = load(targets[t].values + at + walk.group);
                store(sum, targets[t].values + at);
            }
        }
        const Floats share = gathered() * firstLanes(walk.end - at);
        HWY_UNROLL(2)
        for (std::size_t t = 0; t < Targets; ++t) store(hn::MulAdd(share, weights[t], sums[t]), targets[t].values + at);
    }

    using Plans = Walks<Capacity, lanes - 1>;

    int size_, count_;
    Plans walks_;
    double start_[Plans::room], step_[Plans::room];
};

}  // namespace tomodesk::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
