#pragma once

#include <complex>
#include <span>
#include <vector>

#include "kernels/shared/portable.hpp"

namespace tomodesk::cpu {

/// The tables for ifft(fft(line) * response), which all threads share.
struct ConvolutionPlan {
    /// Cuts blocks of radix * part values into parts.
    struct Stage {
        int radix;
        Index part;
        /// radix - 1 for each position in a part.
        std::vector<std::complex<float>> twiddles;
    };

    /// `length` is even and has no prime factor above 5. `response` has length / 2 + 1 gains.
    ConvolutionPlan(Index length, std::span<const float> response);

    std::vector<Stage> stages;
    /// Over the length, and in the order in which the stages leave the frequencies.
    std::vector<float> gains;
};

}  // namespace tomodesk::cpu
