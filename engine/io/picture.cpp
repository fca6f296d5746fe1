#include "engine/io/picture.hpp"

#include <png.h>
#include <zlib.h>

#include "engine/io/atomic_file.hpp"
#include "engine/io/own_output.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

std::string highByteFirst(std::uint32_t number) {
    std::string bytes(sizeof number, '\0');
    png_save_uint_32(reinterpret_cast<png_bytep>(bytes.data()), number);
    return bytes;
}

/// libpng's simple interface writes no text.
std::string markChunk() {
    constexpr std::string_view kind = "tEXt";
    const std::string body = fmt::format("{}Comment{}{}", kind, '\0', pictureMark);
    return highByteFirst(body.size() - kind.size()) + body +
           highByteFirst(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

}  // namespace

void writeGreyPng(const std::filesystem::path& path, std::span<const std::uint8_t> pixels, Index width,
                  bool overwrite) {
    require(width > 0 && !pixels.empty() && std::ssize(pixels) % width == 0, "the pixels fill whole rows");
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.width = width;
    image.height = std::ssize(pixels) / width;
    image.format = PNG_FORMAT_GRAY;
    png_alloc_size_t bytes = PNG_IMAGE_PNG_SIZE_MAX(image);
    std::string content(bytes, '\0');
    if (png_image_write_to_memory(&image, content.data(), &bytes, 0, pixels.data(), 0, nullptr) == 0)
        throw InputError("can't write {}: {}", path.native(), static_cast<const char*>(image.message));
    content.resize(bytes);
    constexpr std::size_t endOfHeaderChunk = 33;
    writeFile(path, content.insert(endOfHeaderChunk, markChunk()), overwrite);
}

}  // namespace tomodesk
