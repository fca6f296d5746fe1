#include "engine/operator/fbp/filter_response.hpp"

#include <algorithm>
#include <complex>
#include <numbers>
#include <unsupported/Eigen/FFT>

#include "engine/operator/keys.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

using std::numbers::pi;

double sinc(double x) {
    return x == 0 ? 1 : std::sin(pi * x) / (pi * x);
}

double cosineSum(double x, std::initializer_list<double> coefficients) {
    double sum = 0, harmonic = 0;
    for (const double coefficient : coefficients) sum += coefficient * std::cos(pi * harmonic++ * x);
    return sum;
}

double tukey(double x, double share) {
    return x <= 1 - share ? 1 : cosineSum((x - 1 + share) / share, {0.5, 0.5});
}

double parzen(double x, double) {
    return x <= 0.5 ? 1 - 6 * x * x * (1 - x) : 2 * std::pow(1 - x, 3);
}

struct Parameter {
    double usual, least, most;
};

struct Window {
    const char* name;
    /// At x from 0 to 1, the frequency over the cut-off; up to a constant factor.
    double (*gain)(double x, double parameter);
    std::optional<Parameter> parameter;
};

// clang-format off
constexpr Window windows[] = {
    {"ram-lak", [](double, double) { return 1.0; }},
    {"shepp-logan", [](double x, double) { return sinc(x / 2); }},
    {"cosine", [](double x, double) { return std::cos(pi * x / 2); }},
    {"hamming", [](double x, double) { return cosineSum(x, {0.54, 0.46}); }},
    {"hann", [](double x, double) { return cosineSum(x, {0.5, 0.5}); }},
    {"tukey", tukey, Parameter{0.5, 0, 1}},
    {"lanczos", [](double x, double) { return sinc(x); }},
    {"triangular", [](double x, double) { return 1 - x; }},
    {"gaussian", [](double x, double sigma) { return std::exp(-0.5 * std::pow(x / sigma, 2)); },
     Parameter{0.3, 0.01, 100}},
    {"bartlett-hann", [](double x, double) { return cosineSum(x, {0.62, 0.38}) - 0.24 * x; }},
    {"blackman", [](double x, double) { return cosineSum(x, {0.42, 0.5, 0.08}); }},
    {"nuttall", [](double x, double) { return cosineSum(x, {0.355768, 0.487396, 0.144232, 0.012604}); }},
    {"blackman-harris", [](double x, double) { return cosineSum(x, {0.35875, 0.48829, 0.14128, 0.01168}); }},
    {"blackman-nuttall", [](double x, double) { return cosineSum(x, {0.3635819, 0.4891775, 0.1365995, 0.0106411}); }},
    {"flat-top", [](double x, double) { return cosineSum(x, {1, 1.93, 1.29, 0.388, 0.032}); }},
    {"kaiser", [](double x, double alpha) { return std::cyl_bessel_i(0., pi * alpha * std::sqrt(1 - x * x)); },
     Parameter{3, 0, 100}},
    {"parzen", parzen},
};
// clang-format on

const Window& windowNamed(const std::string& name) {
    const auto* found = std::ranges::find(windows, name, &Window::name);
    require(found != std::end(windows), "the filter window is known");
    return *found;
}

double interpolated(const std::vector<double>& gains, double x) {
    const double at = x * static_cast<double>(gains.size() - 1);
    const auto below = std::min(static_cast<std::size_t>(at), gains.size() - 2);
    return std::lerp(gains[below], gains[below + 1], at - static_cast<double>(below));
}

/// The transform of the band-limited ramp's samples. Sampling |f| itself would lose the mean of the image.
std::vector<std::complex<double>> ramp(int length) {
    std::vector<std::complex<double>> kernel(length), spectrum(length);
    kernel[0] = 0.25;
    for (int n = 1; n <= length / 2; n += 2) kernel[n] = kernel[length - n] = -1 / std::pow(pi * n, 2);
    Eigen::FFT<double>().fwd(spectrum.data(), kernel.data(), length);
    return spectrum;
}

}  // namespace

std::vector<std::string> filterWindowNames() {
    std::vector<std::string> names;
    for (const Window& window : windows) names.emplace_back(window.name);
    return names;
}

std::optional<double> defaultWindowParameter(const std::string& window) {
    const auto& parameter = windowNamed(window).parameter;
    return parameter ? std::optional(parameter->usual) : std::nullopt;
}

void checkFilterSettings(const FilterSettings& settings) {
    const Window& window = windowNamed(settings.window);
    for (const double gain : settings.gains)
        if (!std::isfinite(static_cast<float>(gain))) throw OptionError(keys::filterFile, "it holds the gain {}", gain);
    if (!settings.parameter || !window.parameter) return;
    if (!(*settings.parameter >= window.parameter->least && *settings.parameter <= window.parameter->most))
        throw OptionError(keys::filterParameter, "it is {}, but for {} {} must be from {} to {}", *settings.parameter,
                          keys::filter, window.name, window.parameter->least, window.parameter->most);
}

int fftLengthFor(Index least) {
    for (Index length = roundUp(std::max<Index>(least, 2), 2);; length += 2) {
        Index rest = length;
        for (const Index prime : {2, 3, 5})
            while (rest % prime == 0) rest /= prime;
        if (rest == 1) return static_cast<int>(length);
    }
}

std::vector<float> filterResponse(const FilterSettings& settings, int fftLength, double averagedColumns) {
    const Window& window = windowNamed(settings.window);
    const double parameter = settings.parameter.value_or(defaultWindowParameter(settings.window).value_or(0));
    const double atZero = window.gain(0, parameter);
    const auto spectrum = ramp(fftLength);
    std::vector<float> response(fftLength / 2 + 1);
    for (int k = 0; k <= fftLength / 2; ++k) {
        const double x = 2.0 * k / fftLength / settings.cutoff;
        const double cycles = averagedColumns * k / fftLength;
        // The side lobes of the mean hold only what such voxels can't show.
        if (x > 1 || cycles > 1) break;
        const double gain =
            settings.gains.empty() ? window.gain(x, parameter) / atZero : interpolated(settings.gains, x);
        response[k] = static_cast<float>(gain * sinc(cycles) * spectrum[k].real());
    }
    return response;
}

}  // namespace tomodesk
