#include "engine/io/picture.hpp"

#include <png.h>

#include "engine/core/errors.hpp"
#include "engine/io/atomic_file.hpp"

namespace tomodesk {

void writeGreyPng(const std::filesystem::path& path, std::span<const std::uint8_t> pixels, Index width,
                  bool overwrite) {
    require(width > 0 && !pixels.empty() && std::ssize(pixels) % width == 0, "the pixels fill whole rows");
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.width = width, image.height = std::ssize(pixels) / width;
    image.format = PNG_FORMAT_GRAY;
    png_alloc_size_t bytes = PNG_IMAGE_PNG_SIZE_MAX(image);
    std::string content(bytes, '\0');
    if (png_image_write_to_memory(&image, content.data(), &bytes, 0, pixels.data(), 0, nullptr) == 0)
        throw InputError("can't write {}: {}", path.native(), static_cast<const char*>(image.message));
    writeFile(path, {content.data(), bytes}, overwrite);
}

}  // namespace tomodesk
