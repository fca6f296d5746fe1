#pragma once

#include "kernels/shared/fbp.hpp"

namespace tomodesk::cpu {

/// values[column] = uprightValue(...) for a whole row of the upright detector.
void readUprightRow(const FilterLayout& layout, const FilterView& view, const float* image, Shape measured, int row,
                    float* values);

}  // namespace tomodesk::cpu
