#include "kernels/cuda/fbp/filter_tables.hpp"

#include <algorithm>
#include <numbers>
#include <unsupported/Eigen/FFT>

namespace tomodesk::cuda {
namespace {

/// The numbers below `size`, a power of two, each with its bits reversed.
std::vector<int> bitReversed(int size) {
    std::vector<int> reversed(size);
    for (int index = 1; index < size; ++index) reversed[index] = (reversed[index / 2] + index % 2 * size) / 2;
    return reversed;
}

std::vector<double> kernelOf(std::span<const float> response) {
    const std::vector<std::complex<double>> spectrum(response.begin(), response.end());
    std::vector<double> kernel;
    Eigen::FFT<double>({}, Eigen::FFT<double>::HalfSpectrum).inv(kernel, spectrum);
    return kernel;
}

}  // namespace

std::vector<std::complex<float>> twiddlesFor(int length) {
    std::vector<std::complex<float>> twiddles;
    for (int span = length; span > valuesPerThread; span /= valuesPerThread)
        for (const int frequency : bitReversed(valuesPerThread)) {
            const auto turn = std::polar(1.0, -2 * std::numbers::pi * frequency / span);
            std::complex<double> twiddle = 1;
            for (int thread = 0; thread < span / valuesPerThread; ++thread, twiddle *= turn)
                twiddles.emplace_back(twiddle);
        }
    return twiddles;
}

std::vector<float> gainsFor(int length, std::span<const float> response) {
    std::vector<std::complex<double>> spectrum(response.begin(), response.end());
    if (const auto half = static_cast<int>(response.size()) - 1; 2 * half != length) {
        std::vector<double> kernel = kernelOf(response);
        kernel.insert(kernel.begin() + half, length - 2 * half, 0.0);
        kernel[length - half] = 0;  // no two pixels are this far apart, and the kernel must stay even
        Eigen::FFT<double>({}, Eigen::FFT<double>::HalfSpectrum).fwd(spectrum, kernel);
    }
    const std::vector<int> frequencies = bitReversed(length);
    std::vector<float> gains(length);
    for (int place = 0; place < length; ++place) {
        const int frequency = frequencies[place];
        gains[place % valuesPerThread * (length / valuesPerThread) + place / valuesPerThread] =
            static_cast<float>(spectrum[std::min(frequency, length - frequency)].real() / length);
    }
    return gains;
}

double absoluteSumOfKernel(std::span<const float> response) {
    double sum = 0;
    for (const double tap : kernelOf(response)) sum += std::abs(tap);
    return sum;
}

}  // namespace tomodesk::cuda
