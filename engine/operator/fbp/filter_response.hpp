#pragma once

#include <vector>

#include "engine/operator/fbp/fbp_plan.hpp"

namespace tomodesk {

/// Throws InputError for an unknown window, or a setting that is out of range or doesn't apply.
void checkFilterSettings(const FilterSettings& settings);

/// The least even length of at least `least` that has no prime factor above 5.
int fftLengthFor(Index least);

/// The ramp for samples 1 mm apart, times the window: fftLength / 2 + 1 gains.
std::vector<float> filterResponse(const FilterSettings& settings, int fftLength, double averagedColumns = 0);

}  // namespace tomodesk
