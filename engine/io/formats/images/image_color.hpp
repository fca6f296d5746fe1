// Gray that was saved as colors. True color throws InputError, which names the file.
#pragma once

#include <span>
#include <string>

#include "kernels/base/portable.hpp"

namespace tomodesk {

/// How the samples of a run of pixels lie among each other.
struct Channels {
    /// Of each pixel. Those after the first `colors` are transparency, which is ignored.
    Index count = 1, colors = 1;
    /// Each channel is a run of its own.
    bool apart = false;

    bool operator==(const Channels&) const = default;
};

void takeGray(const float* samples, Index pixels, Channels channels, const std::string& file, float* to);

/// For a palette: the gray of an entry, or NaN if it is a color.
float grayOrNan(int red, int green, int blue);
/// Replaces each index by its entry.
void applyPalette(std::span<const float> palette, std::span<float> indices, const std::string& file);

}  // namespace tomodesk
