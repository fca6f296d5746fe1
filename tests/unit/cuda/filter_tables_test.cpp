#include "kernels/cuda/fbp/filter_tables.hpp"

#include <gtest/gtest.h>

#include <numbers>

namespace tomodesk::cuda {
namespace {

// A looser bound would waste the range of half floats, and a smaller one overflow them.
TEST(FilterTables, TheKernelsSumIsThatOfAPlainTransform) {
    for (const int length : {16, 90, 1024})
        for (const double cutoff : {1.0, 0.8, 0.3}) {
            std::vector<float> ramp(length / 2 + 1);
            for (int k = 0; k <= cutoff * length / 2; ++k) ramp[k] = 2.f * k / length;
            double sum = 0;
            for (int n = 0; n < length; ++n) {
                double tap = 0;
                for (int k = 0; k < length; ++k)
                    tap += ramp[std::min(k, length - k)] * std::cos(2 * std::numbers::pi * k * n / length) / length;
                sum += std::abs(tap);
            }
            EXPECT_NEAR(absoluteSumOfKernel(ramp), sum, 1e-9) << length << ", cut off at " << cutoff;
        }
}

}  // namespace
}  // namespace tomodesk::cuda
