// How to read a line at evenly spaced positions with permutes in place of gathers.
#if defined(TOMODESK_CPU_WALKS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TOMODESK_CPU_WALKS_INL
#undef TOMODESK_CPU_WALKS_INL
#else
#define TOMODESK_CPU_WALKS_INL
#endif

#include "kernels/cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tomodesk::cpu::HWY_NAMESPACE {

/// Goes through the elements of a line in groups, each as large as it can be while the positions of its elements
/// fall within one vector of another line: the window. Positions are in fixed point, so that the scalar that places
/// the window and the vector that indexes it agree exactly.
struct Walk {
    static constexpr int fractionBits = 23, fractionMask = (1 << fractionBits) - 1;
    static constexpr float unit = 1 << fractionBits;

    HWY_INLINE Index window() const { return position >> fractionBits; }
    HWY_INLINE Ints indices() const { return hn::ShiftRight<fractionBits>(fraction + offsets); }
    /// In `unit`s.
    HWY_INLINE Floats fractions() const { return toFloats((fraction + offsets) & splat(fractionMask)); }
    HWY_INLINE void advance() {
        position += stride;
        fraction = (fraction + strideFraction) & splat(fractionMask);
    }

    Index first, end, group;
    /// Of the lowest element of the group, and from one group to the next.
    Index position, stride;
    Ints fraction, strideFraction;
    /// From the lowest element to each.
    Ints offsets;
};

/// Element k of a line lies at start + k * step, and counts only between `low` and `high`. One line in each lane.
struct Courses {
    Doubles start, step, inverseStep, low, high;
};

/// Planning one walk would take as long as following it, so many are planned at once, one in each lane.
/// No index into a window is above `Span`.
template <int Capacity, int Span>
class Walks {
public:
    static constexpr int room = Capacity + doubleLanes;

    /// Plans a vector of walks from `line` on, each over `count` elements.
    HWY_INLINE void plan(int line, const Courses& courses, int count) {
        const auto put = [line](Doubles values, int* to) HWY_ATTR {
            const hn::Rebind<int, decltype(doubles)> narrow;
            hn::StoreU(hn::DemoteInRangeTo(narrow, values), narrow, to + line);
        };
        const auto putFixed = [&](Doubles values, int* whole, int* fraction) HWY_ATTR {
            values = hn::Clamp(values, splat(-1e9), splat(1e9));
            put(hn::Floor(values), whole);
            put(hn::Min((values - hn::Floor(values)) * splat(double{Walk::unit}), splat(double{Walk::fractionMask})),
                fraction);
        };
        const auto firstPast = [&](Doubles bound) HWY_ATTR {
            const Doubles element = hn::MulAdd(bound - courses.start, courses.inverseStep, splat(1.0));
            return hn::Floor(hn::Clamp(element, splat(0.0), splat(static_cast<double>(count))));
        };

        const Doubles atLow = firstPast(courses.low), atHigh = firstPast(courses.high), first = hn::Min(atLow, atHigh);
        const Doubles others =
            hn::Floor(hn::Min(hn::Abs(courses.inverseStep) * splat(double{Span}), splat(lanes - 1.0)));
        const Doubles toLowest = hn::Min(others * courses.step, splat(0.0));
        put(first, first_);
        put(hn::Max(atLow, atHigh), end_);
        put(others + splat(1.0), group_);
        putFixed(hn::MulAdd(first, courses.step, courses.start) + toLowest, window_, fraction_);
        putFixed(hn::MulAdd(others, courses.step, courses.step), stride_, strideFraction_);
        put(hn::Clamp(courses.step, splat(-double{Span}), splat(double{Span})) * splat(double{Walk::unit}), step_);
        put(toLowest * splat(-double{Walk::unit}), firstOffset_);
    }

    HWY_INLINE bool empty(int line) const { return first_[line] >= end_[line]; }

    HWY_INLINE Walk operator[](int line) const {
        const Ints offsets = hn::Iota(ints, 0) * splat(step_[line]) + splat(firstOffset_[line]);
        return {first_[line],
                end_[line],
                group_[line],
                Index{window_[line]} * (Walk::fractionMask + 1) + fraction_[line],
                Index{stride_[line]} * (Walk::fractionMask + 1) + strideFraction_[line],
                splat(fraction_[line]),
                splat(strideFraction_[line]),
                hn::Clamp(offsets, splat(0), splat(Span << Walk::fractionBits))};
    }

private:
    int first_[room], end_[room], group_[room], window_[room], fraction_[room], stride_[room], strideFraction_[room];
    int step_[room], firstOffset_[room];
};

}  // namespace tomodesk::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
