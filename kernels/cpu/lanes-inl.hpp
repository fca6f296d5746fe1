// What all vector kernels share. Highway includes this once for each instruction set, so the guard toggles.
#if defined(TOMODESK_CPU_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TOMODESK_CPU_LANES_INL
#undef TOMODESK_CPU_LANES_INL
#else
#define TOMODESK_CPU_LANES_INL
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <type_traits>

#include "kernels/cpu/lines.hpp"

HWY_BEFORE_NAMESPACE();
namespace tomodesk::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, widestVector> floats;
constexpr hn::CappedTag<int, widestVector> ints;
constexpr hn::Repartition<double, decltype(floats)> doubles;
using Doubles = hn::Vec<decltype(doubles)>;
using Floats = hn::Vec<decltype(floats)>;
using Ints = hn::Vec<decltype(ints)>;
constexpr int lanes = static_cast<int>(hn::MaxLanes(floats)), doubleLanes = lanes / 2;

HWY_INLINE Floats splat(float value) {
    return hn::Set(floats, value);
}

HWY_INLINE Ints splat(int value) {
    return hn::Set(ints, value);
}

HWY_INLINE Doubles splat(double value) {
    return hn::Set(doubles, value);
}

HWY_INLINE Doubles loadWidened(const float* from) {
    return hn::PromoteTo(doubles, hn::LoadU(hn::Half<decltype(floats)>(), from));
}

HWY_INLINE Floats load(const float* from) {
    return hn::LoadU(floats, from);
}

HWY_INLINE Ints load(const int* from) {
    return hn::LoadU(ints, from);
}

HWY_INLINE void store(Floats values, float* to) {
    hn::StoreU(values, floats, to);
}

HWY_INLINE void store(Ints values, int* to) {
    hn::StoreU(values, ints, to);
}

HWY_INLINE void prefetch(const float* from, Index count) {
    constexpr Index cacheLine = 16;
    for (Index i = 0; i < count; i += cacheLine) hwy::Prefetch(from + i);
}

/// Rounds towards zero. The values must fit.
HWY_INLINE Ints toInts(Floats values) {
    return hn::ConvertInRangeTo(ints, values);
}

HWY_INLINE Floats toFloats(Ints values) {
    return hn::ConvertTo(floats, values);
}

HWY_INLINE Floats mix(Floats from, Floats to, Floats fraction) {
    return hn::MulAdd(to - from, fraction, from);
}

HWY_INLINE Floats permute(Floats values, Ints indices) {
    return hn::TableLookupLanes(values, hn::IndicesFromVec(floats, indices));
}

/// 1 in the first `count` lanes, else 0.
HWY_INLINE Floats firstLanes(Index count) {
    return hn::IfThenElseZero(hn::RebindMask(floats, hn::Iota(ints, 0) < splat(static_cast<int>(count))), splat(1.f));
}

/// The pairs of floats at every second of `offsets`.
template <int Pair = lanes / 2 - 1>
HWY_INLINE Floats loadPairs(const float* values, const int* offsets) {
    // A load that fills all lanes and a blend are cheaper than moving the pair to its place.
    double bits;
    hwy::CopyBytes<sizeof(bits)>(values + offsets[2 * Pair], &bits);
    const Floats pair = hn::BitCast(floats, hn::Set(doubles, bits));
    if constexpr (Pair == 0)
        return pair;
    else
        return hn::IfThenElse(hn::FirstN(floats, 2 * Pair), loadPairs<Pair - 1>(values, offsets), pair);
}

/// values[offset] * first + values[offset + 1] * second. A load for each pair is faster than two gathers.
HWY_INLINE Floats weighPairs(const float* values, const int* offsets, Floats first, Floats second) {
    const Floats even = loadPairs(values, offsets), odd = loadPairs(values, offsets + 1);
    const Floats firsts = hn::OddEven(hn::DupEven(odd), even), seconds = hn::OddEven(odd, hn::DupOdd(even));
    return hn::MulAdd(firsts, first, seconds * second);
}

/// How many vectors of sums stay in registers.
constexpr int registerSums = lanes == widestVector ? 4 : 8;

/// Calls work(std::integral_constant<int, n>) for the n vectors that hold `count` floats, at most registerSums.
template <int Vectors = 1, class Work>
HWY_INLINE void withVectorsFor(Index count, const Work& work) {
    if constexpr (Vectors < registerSums)
        if (count > Vectors * lanes) return withVectorsFor<Vectors + 1>(count, work);
    work(std::integral_constant<int, Vectors>{});
}

}  // namespace tomodesk::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
