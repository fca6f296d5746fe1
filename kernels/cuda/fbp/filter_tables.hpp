// The tables of fused_filter.cu, whose transforms have a power of two for their length and 16 values to a thread.
#pragma once

#include <complex>
#include <span>
#include <vector>

namespace tomodesk::cuda {

constexpr int valuesPerThread = 16;

/// For each pass over blocks of `span` values, from `length` down: [value of a thread][thread in its block].
std::vector<std::complex<float>> twiddlesFor(int length);

/// The gains that convolve with the same kernel as `response` does at its own, shorter length, as [value][thread] in
/// the order that the passes leave. They include the inverse transform's factor.
std::vector<float> gainsFor(int length, std::span<const float> response);

/// No value that is filtered with this response exceeds the largest in its row by a greater factor.
double absoluteSumOfKernel(std::span<const float> response);

}  // namespace tomodesk::cuda
