#include "engine/options/option.hpp"

#include <algorithm>

namespace tomodesk {
namespace {

/// Unicode sets these noncharacters aside for a program's own use, so they occur in no name or text of a user's.
constexpr std::string_view mentionStart = "\uFDD0", mentionEnd = "\uFDD1";

}  // namespace

bool InMemory::operator==(const InMemory& other) const {
    const auto identity = [](const Array& array) {
        return std::tuple(array ? &array.storage() : nullptr, array.shape(), array.storedPlane(0), array.storedRows());
    };
    return list == other.list && identity(images) == identity(other.images);
}

bool Option::belongsTo(Command command) const {
    return std::ranges::count(commands, command) > 0;
}

bool operator==(OptionId a, OptionId b) {
    return a.operator->() == b.operator->();
}

std::strong_ordering operator<=>(OptionId a, OptionId b) {
    return a->name <=> b->name;
}

std::string format_as(const Option& option) {
    return fmt::format("{}{}{}", mentionStart, option.name, mentionEnd);
}

std::string format_as(OptionId option) {
    return format_as(*option.operator->());
}

std::string worded(std::string_view message, Wording wording) {
    std::string text;
    while (true) {
        const auto start = message.find(mentionStart), end = message.find(mentionEnd, start);
        if (end == message.npos) return text += message;
        text += message.substr(0, start);
        text += wording(message.substr(0, end).substr(start + mentionStart.size()));
        message.remove_prefix(end + mentionEnd.size());
    }
}

bool isSource(const Value* value) {
    return std::get_if<std::filesystem::path>(value) != nullptr || std::get_if<InMemory>(value) != nullptr;
}

std::string sourceName(const Value& value) {
    const auto* file = std::get_if<std::filesystem::path>(&value);
    return file != nullptr ? file->string() : "the array";
}

}  // namespace tomodesk
