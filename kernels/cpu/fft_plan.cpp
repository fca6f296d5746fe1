#include "kernels/cpu/fft_plan.hpp"

#include <numbers>

#include "kernels/base/errors.hpp"

namespace tomodesk::cpu {
namespace {

/// The largest first, since that is the soonest way to parts that fit in the cache. But 4 x 4 is cheaper than 8 x 2.
int firstRadix(Index length) {
    for (const int radix : {8, 5, 4, 3})
        if (length % radix == 0 && !(radix == 8 && length % 32 == 16)) return radix;
    require(length % 2 == 0, "the transform's length has no prime factor above 5");
    return 2;
}

}  // namespace

FftPlan::FftPlan(Index length) {
    for (Index size = length; size > 1; size = stages.back().part) {
        const int radix = firstRadix(size);
        Stage& stage = stages.emplace_back(Stage{radix, size / radix});
        for (Index position = 0; position < stage.part; ++position)
            for (int k = 1; k < radix; ++k)
                stage.twiddles.emplace_back(std::polar(1.0, -2 * std::numbers::pi * k * position / size));
    }
    for (Index frequency = 0; frequency < length; ++frequency) {
        Index place = 0, digits = frequency;
        for (const Stage& stage : stages) {
            place += digits % stage.radix * stage.part;
            digits /= stage.radix;
        }
        places.push_back(static_cast<int>(place));
    }
}

ConvolutionPlan::ConvolutionPlan(Index length, std::span<const float> response) : FftPlan(length), gains(length) {
    for (Index frequency = 0; frequency < length; ++frequency)
        gains[places[frequency]] = response[lesser(frequency, length - frequency)] / static_cast<float>(length);
}

}  // namespace tomodesk::cpu
