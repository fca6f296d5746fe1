// Grey that was saved as colours. True colour throws InputError, which names the file.
#pragma once

#include <span>
#include <string>

#include "engine/core/portable.hpp"

namespace tomodesk {

/// How the samples of a run of pixels lie among each other.
struct Channels {
    /// Of each pixel. Those after the first `colours` are transparency, which is ignored.
    Index count = 1, colours = 1;
    /// Each channel is a run of its own.
    bool apart = false;

    bool operator==(const Channels&) const = default;
};

void takeGrey(const float* samples, Index pixels, Channels channels, const std::string& file, float* to);

/// For a palette: the grey of an entry, or NaN if it is a colour.
float greyOrNan(int red, int green, int blue);
/// Replaces each index by its entry.
void applyPalette(std::span<const float> palette, std::span<float> indices, const std::string& file);

}  // namespace tomodesk
