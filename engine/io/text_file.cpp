#include "engine/io/text_file.hpp"

#include <simdutf.h>

#include <algorithm>

#include "engine/core/host_memory.hpp"
#include "engine/io/bytes/input_file.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

std::string readUtf16(const InputFile& file, Index start, bool bigEndian) {
    std::u16string units((file.size() - start) / 2, 0);
    file.read(start, 2 * std::ssize(units), units.data());
    std::string text(3 * units.size(), '\0');
    const simdutf::result result =
        bigEndian ? simdutf::convert_utf16be_to_utf8_with_errors(units.data(), units.size(), text.data())
                  : simdutf::convert_utf16le_to_utf8_with_errors(units.data(), units.size(), text.data());
    if (result.error != simdutf::SUCCESS || file.size() % 2 != 0)
        throw InputError("{} starts as UTF-16 text, but is damaged or cut off", file.name());
    text.resize(result.count);
    return text;
}

std::string readUnchecked(const std::filesystem::path& path, Index maxBytes) {
    const InputFile file(path);
    if (file.size() > maxBytes)
        throw InputError("{} is {} long; the limit for such a file is {}", file.name(), byteCountText(file.size()),
                         byteCountText(maxBytes));
    const std::string head = file.text(0, 4);
    const simdutf::encoding_type encoding = simdutf::BOM::check_bom(head.data(), head.size());
    const Index start = simdutf::BOM::bom_byte_size(encoding);
    const bool wide = encoding == simdutf::UTF16_LE || encoding == simdutf::UTF16_BE;
    return wide ? readUtf16(file, start, encoding == simdutf::UTF16_BE) : file.text(start, file.size());
}

}  // namespace

std::string readTextInAnyCodePage(const std::filesystem::path& path, Index maxBytes) {
    std::string text = readUnchecked(path, maxBytes);
    if (simdutf::validate_utf8(text.data(), text.size())) return text;
    std::string wider(2 * text.size(), '\0');
    wider.resize(simdutf::convert_latin1_to_utf8(text.data(), text.size(), wider.data()));
    return wider;
}

std::string readTextFile(const std::filesystem::path& path, Index maxBytes) {
    std::string text = readUnchecked(path, maxBytes);
    const std::size_t valid =
        std::min(simdutf::validate_utf8_with_errors(text.data(), text.size()).count, text.find('\0'));
    if (valid < text.size())
        throw InputError(
            "{}, line {}: the encoding is neither UTF-8 nor UTF-16 with a byte order mark; save the file as UTF-8 text",
            path.native(), 1 + std::count(text.begin(), text.begin() + valid, '\n'));
    return text;
}

}  // namespace tomodesk
