#include "engine/io/plain_text.hpp"

#include <simdutf.h>

#include <algorithm>

namespace tomodesk {
namespace {

std::size_t validBytes(std::string_view text) {
    return simdutf::validate_utf8_with_errors(text.data(), text.size()).count;
}

}  // namespace

std::string validUtf8(std::string_view text) {
    std::string valid;
    for (std::size_t good = validBytes(text); good < text.size(); good = validBytes(text)) {
        valid.append(text.substr(0, good)).append("\uFFFD");
        text.remove_prefix(good + 1);
    }
    return valid.append(text);
}

std::string oneLine(std::string_view text, std::size_t mostBytes) {
    std::string line = validUtf8(text).substr(0, mostBytes);
    line.resize(validBytes(line));
    std::ranges::replace_if(line, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, ' ');
    return line;
}

}  // namespace tomodesk
