// The Fourier transform of many lines at once, one in each lane. A library's FFT does one line at a time, and sorts
// the spectrum; here no value leaves its lane, and the spectrum stays in the order that it is left in.
#if defined(TOMODESK_CPU_FFT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TOMODESK_CPU_FFT_INL
#undef TOMODESK_CPU_FFT_INL
#else
#define TOMODESK_CPU_FFT_INL
#endif

#include <numbers>
#include <utility>

#include "kernels/cpu/fft_plan.hpp"
#include "kernels/cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tomodesk::cpu::HWY_NAMESPACE {

/// A position of a line is the real parts of all lanes, and then their imaginary parts.
constexpr int laneFloats = 2 * lanes;

struct Complex {
    Floats re, im;
};

HWY_INLINE Complex operator+(Complex a, Complex b) {
    return {a.re + b.re, a.im + b.im};
}

HWY_INLINE Complex operator-(Complex a, Complex b) {
    return {a.re - b.re, a.im - b.im};
}

HWY_INLINE Complex operator*(Complex a, float b) {
    return {a.re * splat(b), a.im * splat(b)};
}

HWY_INLINE Complex operator*(Complex a, std::complex<float> b) {
    const Floats re = splat(b.real()), im = splat(b.imag());
    return {hn::NegMulAdd(a.im, im, a.re * re), hn::MulAdd(a.im, re, a.re * im)};
}

/// (a, b) becomes (a - i b, a + i b).
HWY_INLINE void quarterTurn(Complex& a, Complex& b) {
    const Floats re = a.re, im = a.im;
    a = {re + b.im, im - b.re};
    b = {re - b.im, im + b.re};
}

/// The discrete Fourier transform in place, for each radix of a plan.
HWY_INLINE void transform(Complex& x0, Complex& x1) {
    const Complex step = x0 - x1;
    x0 = x0 + x1;
    x1 = step;
}

HWY_INLINE void transform(Complex& x0, Complex& x1, Complex& x2) {
    const Complex sum = x1 + x2;
    x2 = (x1 - x2) * (std::numbers::sqrt3_v<float> / 2);
    x1 = x0 - sum * 0.5f;
    x0 = x0 + sum;
    quarterTurn(x1, x2);
}

HWY_INLINE void transform(Complex& x0, Complex& x1, Complex& x2, Complex& x3) {
    const Complex even = x0 + x2, odd = x1 + x3;
    x3 = x1 - x3;
    x1 = x0 - x2;
    x0 = even + odd;
    x2 = even - odd;
    quarterTurn(x1, x3);
}

HWY_INLINE void transform(Complex& x0, Complex& x1, Complex& x2, Complex& x3, Complex& x4) {
    constexpr float cos72 = 0.309016994f, sin72 = 0.951056516f, cos144 = -0.809016994f, sin144 = 0.587785252f;
    const Complex sum1 = x1 + x4, sum2 = x2 + x3, step1 = x1 - x4, step2 = x2 - x3;
    x1 = x0 + sum1 * cos72 + sum2 * cos144;
    x4 = step1 * sin72 + step2 * sin144;
    x2 = x0 + sum1 * cos144 + sum2 * cos72;
    x3 = step1 * sin144 - step2 * sin72;
    x0 = x0 + sum1 + sum2;
    quarterTurn(x1, x4);
    quarterTurn(x2, x3);
}

HWY_INLINE void transform(Complex& x0, Complex& x1, Complex& x2, Complex& x3, Complex& x4, Complex& x5, Complex& x6,
                          Complex& x7) {
    constexpr float cos45 = std::numbers::sqrt2_v<float> / 2;
    const Complex sum1 = x1 + x5, sum2 = x2 + x6, sum3 = x3 + x7, step1 = x1 - x5, step3 = x3 - x7;
    const Complex near = x0 - x4, far = x2 - x6, level = (step1 - step3) * cos45, steep = (step1 + step3) * cos45;
    x1 = near + level;
    x7 = far + steep;
    x5 = near - level;
    x3 = far - steep;
    quarterTurn(x1, x7);
    quarterTurn(x5, x3);
    x0 = x0 + x4;
    x2 = sum1;
    x4 = sum2;
    x6 = sum3;
    transform(x0, x2, x4, x6);
}

/// The inverse transform is the forward one with the real and imaginary parts changing places.
template <bool Inverse>
HWY_INLINE Complex loadComplex(const float* from) {
    return {load(from + (Inverse ? lanes : 0)), load(from + (Inverse ? 0 : lanes))};
}

template <bool Inverse>
HWY_INLINE void storeComplex(Complex value, float* to) {
    store(value.re, to + (Inverse ? lanes : 0));
    store(value.im, to + (Inverse ? 0 : lanes));
}

/// Splits a block into parts that each hold every radix-th frequency, or joins them again. K counts to the radix.
template <bool Inverse, int... K>
HWY_INLINE void runStage(std::integer_sequence<int, 0, K...>, const FftPlan::Stage& stage, float* block) {
    const Index stride = stage.part * laneFloats;
    const std::complex<float>* twiddles = stage.twiddles.data();
    for (float* at = block; at < block + stride; at += laneFloats, twiddles += sizeof...(K)) {
        Complex x[]{loadComplex<Inverse>(at), loadComplex<Inverse>(at + K * stride)...};
        if constexpr (Inverse) ((x[K] = x[K] * twiddles[K - 1]), ...);
        transform(x[0], x[K]...);
        if constexpr (!Inverse) ((x[K] = x[K] * twiddles[K - 1]), ...);
        storeComplex<Inverse>(x[0], at), (storeComplex<Inverse>(x[K], at + K * stride), ...);
    }
}

template <int Radix = 2, class Work>
HWY_INLINE void withRadix(int radix, const Work& work) {
    if constexpr (Radix < 8)
        if (radix != Radix) return withRadix<Radix == 5 ? 8 : Radix + 1>(radix, work);
    work(std::make_integer_sequence<int, Radix>{});
}

/// In place, on lines[position * laneFloats]. Frequency k ends at plan.places[k].
inline void transformLines(const FftPlan& plan, float* lines, Index depth = 0) {
    const FftPlan::Stage& stage = plan.stages[depth];
    withRadix(stage.radix, [&](auto radix) HWY_ATTR { runStage<false>(radix, stage, lines); });
    if (stage.part == 1) return;
    for (int k = 0; k < stage.radix; ++k) transformLines(plan, lines + k * stage.part * laneFloats, depth + 1);
}

}  // namespace tomodesk::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
