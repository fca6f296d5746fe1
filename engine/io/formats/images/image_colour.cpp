#include "engine/io/formats/images/image_colour.hpp"

#include <cmath>

#include "engine/core/errors.hpp"

namespace tomodesk {
namespace {

InputError colourIn(const std::string& file) {
    return InputError("{} is a colour image: its red, green and blue differ; save the frames in grey", file);
}

}  // namespace

void takeGrey(const float* __restrict samples, Index pixels, Channels channels, const std::string& file,
              float* __restrict to) {
    const Index pixelStep = channels.apart ? 1 : channels.count, channelStep = channels.apart ? pixels : 1;
    for (Index pixel = 0; pixel < pixels; ++pixel) to[pixel] = samples[pixel * pixelStep];
    int differs = 0;
    for (Index channel = 1; channel < channels.colours; ++channel)
        for (Index pixel = 0; pixel < pixels; ++pixel)
            differs |= std::abs(samples[pixel * pixelStep + channel * channelStep] - to[pixel]) > 0 ? 1 : 0;
    if (differs != 0) throw colourIn(file);
}

float greyOrNan(int red, int green, int blue) {
    return red == green && red == blue ? static_cast<float>(red) : NAN;
}

void applyPalette(std::span<const float> palette, std::span<float> indices, const std::string& file) {
    bool coloured = false;
    for (float& value : indices) {
        const auto index = static_cast<std::size_t>(value);
        if (index >= palette.size()) throw InputError("{} is damaged: its palette has no entry {}", file, index);
        value = palette[index];
        coloured |= std::isnan(value);
    }
    if (coloured) throw colourIn(file);
}

}  // namespace tomodesk
