#include "engine/io/formats/images/image_color.hpp"

#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

InputError colorIn(const std::string& file) {
    return InputError("{} is a color image: its red, green and blue differ; save the frames in gray", file);
}

}  // namespace

void takeGray(const float* __restrict samples, Index pixels, Channels channels, const std::string& file,
              float* __restrict to) {
    const Index pixelStep = channels.apart ? 1 : channels.count, channelStep = channels.apart ? pixels : 1;
    for (Index pixel = 0; pixel < pixels; ++pixel) to[pixel] = samples[pixel * pixelStep];
    int differs = 0;
    for (Index channel = 1; channel < channels.colors; ++channel)
        for (Index pixel = 0; pixel < pixels; ++pixel)
            differs |= std::abs(samples[pixel * pixelStep + channel * channelStep] - to[pixel]) > 0 ? 1 : 0;
    if (differs != 0) throw colorIn(file);
}

float grayOrNan(int red, int green, int blue) {
    return red == green && red == blue ? static_cast<float>(red) : NAN;
}

void applyPalette(std::span<const float> palette, std::span<float> indices, const std::string& file) {
    bool colored = false;
    for (float& value : indices) {
        const auto index = static_cast<std::size_t>(value);
        if (index >= palette.size()) throw InputError("{} is damaged: its palette has no entry {}", file, index);
        value = palette[index];
        colored |= std::isnan(value);
    }
    if (colored) throw colorIn(file);
}

}  // namespace tomodesk
