// Circular convolution of many lines at once.
#if defined(TOMODESK_CPU_CONVOLUTION_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TOMODESK_CPU_CONVOLUTION_INL
#undef TOMODESK_CPU_CONVOLUTION_INL
#else
#define TOMODESK_CPU_CONVOLUTION_INL
#endif

#include "kernels/cpu/fft-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tomodesk::cpu::HWY_NAMESPACE {

/// The response is real, so the real and the imaginary part of each lane hold a line of their own.
constexpr int convolvedLines = laneFloats;

/// The last forward stage, the gains and the first inverse stage, in registers.
template <int... K>
HWY_INLINE void applyGains(std::integer_sequence<int, K...>, std::span<const float> gains, float* at) {
    constexpr int radix = sizeof...(K);
    for (std::size_t first = 0; first < gains.size(); first += radix, at += radix * convolvedLines) {
        Complex x[]{loadComplex<false>(at + K * convolvedLines)...};
        transform(x[K]...);
        ((x[K] = x[K] * gains[first + K]), ...);
        transform(x[(radix - K) % radix]...);
        (storeComplex<false>(x[(radix - K) % radix], at + K * convolvedLines), ...);
    }
}

/// Finishes one block at a time, so that the later stages stay in the nearest cache.
template <class Meanwhile>
void convolveBlocks(const ConvolutionPlan& plan, Index depth, Range positions, float* lines,
                    const Meanwhile& meanwhile) {
    const ConvolutionPlan::Stage& stage = plan.stages[depth];
    const Index size = stage.radix * stage.part;
    withRadix(stage.radix, [&](auto radix) HWY_ATTR {
        if (stage.part == 1) {
            meanwhile(positions);
            return applyGains(radix, std::span(plan.gains).subspan(positions.begin, positions.size()),
                              lines + positions.begin * convolvedLines);
        }
        for (Index first = positions.begin; first < positions.end; first += size) {
            runStage<false>(radix, stage, lines + first * convolvedLines);
            convolveBlocks(plan, depth + 1, {first, first + size}, lines, meanwhile);
            runStage<true>(radix, stage, lines + first * convolvedLines);
        }
    });
}

/// In place, on lines[position * convolvedLines + line]. At even intervals it calls meanwhile(positions), with ranges
/// that together cover the length.
template <class Meanwhile>
void convolve(const ConvolutionPlan& plan, float* lines, const Meanwhile& meanwhile) {
    convolveBlocks(plan, 0, {0, std::ssize(plan.gains)}, lines, meanwhile);
}

}  // namespace tomodesk::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
