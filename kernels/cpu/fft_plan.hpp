#pragma once

#include <complex>
#include <span>
#include <vector>

#include "kernels/base/portable.hpp"

namespace tomodesk::cpu {

/// The tables of a transform, which all threads share.
struct FftPlan {
    /// Cuts blocks of radix * part values into parts.
    struct Stage {
        int radix;
        Index part;
        /// radix - 1 for each position in a part.
        std::vector<std::complex<float>> twiddles;
    };

    /// `length` is even and has no prime factor above 5.
    explicit FftPlan(Index length);

    std::vector<Stage> stages;
    /// Where the stages leave each frequency.
    std::vector<int> places;
};

/// Those for ifft(fft(line) * response).
struct ConvolutionPlan : FftPlan {
    /// `response` has length / 2 + 1 gains.
    ConvolutionPlan(Index length, std::span<const float> response);

    /// Over the length, and in the order in which the stages leave the frequencies.
    std::vector<float> gains;
};

}  // namespace tomodesk::cpu
