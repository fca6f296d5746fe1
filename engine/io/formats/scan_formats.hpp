// Readers of files that hold more than images, each in a file of its own. The table in scan.cpp lists them.
#pragma once

#include "engine/io/formats/image_stack.hpp"
#include "engine/io/scan.hpp"

namespace tomodesk {

Scan openDataExchange(const std::filesystem::path& path, Progress& progress);

/// A scan whose frames are `images`, or the lines of a single image.
Scan scanOfImages(const ImageStack& images);

/// `images` as flats or darks of `frames`. Throws InputError, naming `subject`, if their size is another.
Array asReferences(const ImageStack& images, Shape frames, const std::string& subject);

}  // namespace tomodesk
