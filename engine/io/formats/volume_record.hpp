#pragma once

#include "engine/io/formats/images/image_stack.hpp"

namespace tomodesk {

/// Gives a stack of values as they are stored the scale and the grid of a VolumeHeader::record from `path`.
ImageStack withRecord(ImageStack stack, const std::string& text, const std::filesystem::path& path);

}  // namespace tomodesk
