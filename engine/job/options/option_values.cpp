// Values from and to text, and the checks that need no other option.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "engine/io/tables/table_text.hpp"
#include "engine/job/options/options.hpp"
#include "engine/job/options/typed_numbers.hpp"
#include "engine/job/options/words.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

OptionError wrongForm(const Option& option, std::string_view given) {
    if (option.type == OptionType::number)
        return OptionError(option, "expected a number{}{}, not {}",
                           option.unit.empty() ? "" : fmt::format(" in {}", option.unit),
                           option.choices.empty() ? "" : " or " + alternatives(option.choices), excerpt(given));
    if (option.type == OptionType::byteCount)
        return OptionError(option, "expected a size such as 64M or 8G, not {}", excerpt(given));
    return OptionError(option, "expected {}, not {}", valueSyntax(option), excerpt(given));
}

void checkNumber(const Option& option, double number) {
    const Limits& limits = option.limits;
    const bool inside = (limits.aboveLeast ? number > limits.least : number >= limits.least) &&
                        (limits.belowMost ? number < limits.most : number <= limits.most);
    if (!inside || (limits.whole && number != std::floor(number)))
        throw OptionError(option, "expected a {}number {}, not {}", limits.whole ? "whole " : "",
                          describeLimits(option), number);
}

Numbers checkedNumbers(const Option& option, Numbers numbers) {
    if (!countFits(option, numbers.size())) throw wrongForm(option, formatValue(option, numbers));
    if (numbers.size() == 1) numbers = Numbers(option.parts.size(), numbers[0]);
    for (const double number : numbers) checkNumber(option, number);
    return numbers;
}

/// What a word may stand for among the option's choices, the likeliest first.
std::vector<std::string> spellingsOf(const Option& option, const std::string& word) {
    const auto among = [&](std::initializer_list<std::string_view> words) {
        return std::ranges::count(words, word) > 0;
    };
    const bool isSwitch = option.choices.size() == 2 && std::ranges::count(option.choices, "off") == 1;
    if (isSwitch && among({"on", "yes", "true", "1"}))
        return {std::string(option.choices[option.choices[0] == "off" ? 1 : 0])};
    if (among({"no", "false", "none", "0"})) return {word, "off"};
    for (const auto& [alias, choice] : option.aliases)
        if (word == alias) return {std::string(choice)};
    if (const auto degrees = degreesPer(word))
        return {degrees == 1.0 ? "deg" : degrees == degreesPer("rad") ? "rad" : word};
    if (const auto angle = option.unit == "degrees" ? typedNumber(option, word) : std::nullopt)
        return {fmt::to_string(*angle < 0 ? *angle + 360 : *angle)};
    return {word};
}

std::string checkedChoice(const Option& option, std::string_view text) {
    const std::string choice = lowerCase(trimmed(text));
    for (const std::string& spelling : spellingsOf(option, choice))
        if (std::ranges::count(option.choices, spelling) > 0) return spelling;
    if (option.type == OptionType::number) throw wrongForm(option, text);
    throw OptionError(option, "expected {}, not {}.{}", alternatives(option.choices), excerpt(text),
                      suggestion(choice, option.choices));
}

std::string checkedDevice(const Option& option, std::string_view text) {
    std::string device = lowerCase(trimmed(text));
    std::erase(device, ' ');
    const auto isOrdinal = [](std::string_view part) {
        return !part.empty() && part.size() < 4 && part.find_first_not_of("0123456789") == part.npos;
    };
    const bool numbered =
        device.starts_with("cuda:") && std::ranges::all_of(split(std::string_view(device).substr(5), ","), isOrdinal);
    if (!numbered && device != "auto" && device != "cpu" && device != "cuda") throw wrongForm(option, text);
    return device;
}

std::string checkedIndexList(const Option& option, std::string_view text) {
    std::vector<std::string> parts;
    for (const Range range : indexRanges(option, text))
        parts.push_back(range.size() == 1 ? fmt::to_string(range.begin)
                                          : fmt::format("{}-{}", range.begin, range.end - 1));
    return fmt::to_string(fmt::join(parts, ","));
}

Value checkedText(const Option& option, const std::string& text) {
    if (option.type == OptionType::device) return checkedDevice(option, text);
    if (option.type == OptionType::indexList) return checkedIndexList(option, text);
    if (!option.choices.empty()) return checkedChoice(option, text);
    throw wrongForm(option, text);
}

bool takesFile(const Option& option) {
    return option.type == OptionType::file || option.type == OptionType::numberOrFile ||
           option.type == OptionType::anglesOrFile || option.type == OptionType::folder;
}

InMemory checkedArray(const Option& option, InMemory held) {
    const bool images = option.content == Content::frames || option.content == Content::volume;
    if (option.content == Content::other || (held.images && !images))
        throw OptionError(option, "expected {}, not {}", valueSyntax(option),
                          held.images ? "images" : "a list of numbers");
    if (held.images) return held;
    const Numbers& list = *held.list;
    if (list.empty()) throw OptionError(option, "the array is empty");
    if (images) {
        const Array row = Array::allocate({std::ssize(list), 1, 1});
        std::ranges::copy(list, row.block().data);
        return {.images = row};
    }
    const std::size_t perView = option.content == Content::vectors ? 12 : 1;
    if (list.size() % perView != 0)
        throw OptionError(option, "expected {} numbers for each view, not {} in all", perView, list.size());
    for (std::size_t k = 0; k < list.size(); ++k)
        if (!std::isfinite(list[k])) throw OptionError(option, "the array holds {} at index {}", list[k], k / perView);
    return held;
}

constexpr std::string_view bytePrefixes = "KMGT";

/// All of 8G, 8g, 8 GB and 8GiB count in 1,024s.
std::optional<double> toByteCount(const Option& option, std::string_view text) {
    const std::string lower = lowerCase(trimmed(text));
    const auto digits = std::min(lower.find_first_of("kmgtb"), lower.size());
    const auto number = plainNumber(option, std::string_view(lower).substr(0, digits));
    const std::string unit = lower.substr(digits);
    if (!number || unit.empty() || unit == "b") return number;
    for (std::size_t k = 0; k < bytePrefixes.size(); ++k)
        for (const char* ending : {"", "b", "ib"})
            if (unit == lowerCase(bytePrefixes.substr(k, 1)) + ending)
                return std::round(std::ldexp(*number, 10 * static_cast<int>(k + 1)));
    return std::nullopt;
}

std::string byteCountValue(double bytes) {
    std::size_t steps = 0;
    for (; steps < bytePrefixes.size() && bytes >= 1024 && std::fmod(bytes, 512) == 0; ++steps) bytes /= 1024;
    return fmt::format("{}{}", bytes, steps == 0 ? "" : bytePrefixes.substr(steps - 1, 1));
}

}  // namespace

std::vector<Range> indexRanges(const Option& option, std::string_view text) {
    std::vector<Range> ranges;
    for (const std::string_view part : split(text, ",;")) {
        const auto ends = split(part, "-:");
        const auto first = plainNumber(option, ends.front()), last = plainNumber(option, ends.back());
        const auto isIndex = [](auto number) { return number && *number == std::floor(*number) && *number <= 1e9; };
        if (ends.size() > 2 || !isIndex(first) || !isIndex(last) || *last < *first)
            throw OptionError(option, "expected a list such as 0,17,100-120, but it holds {}", excerpt(part));
        ranges.push_back({static_cast<Index>(*first), static_cast<Index>(*last) + 1});
    }
    return ranges;
}

void checkNamesNoFile(const Option& option, std::string_view number, const fs::path& folder) {
    std::error_code absent;
    if (!fs::exists(folder / number, absent)) return;
    throw OptionError(option, "{0} could be a level, or the images in {1}; write {0}{3} for the level, or {2}", number,
                      normalPath(folder / number).string(), ((folder.empty() ? "." : folder) / number).string(),
                      number.find('.') == number.npos ? ".0" : "0");
}

Value checkedValue(const Option& option, Value value) {
    if (const auto* text = std::get_if<std::string>(&value)) return checkedText(option, *text);
    if (const auto* held = std::get_if<InMemory>(&value)) return checkedArray(option, *held);
    if (const auto* path = std::get_if<fs::path>(&value)) {
        if (!takesFile(option) || path->empty() || path->native().find('\0') != std::string::npos)
            throw wrongForm(option, path->string());
        return normalPath(*path);
    }
    if (const auto* number = std::get_if<double>(&value)) {
        if (option.type == OptionType::number || option.type == OptionType::numberOrFile) {
            checkNumber(option, *number);
            return value;
        }
        if (option.type == OptionType::byteCount) {
            if (!(*number >= 1024 && *number <= 1e18)) throw wrongForm(option, fmt::to_string(*number));
            return std::round(*number);
        }
        if (option.type == OptionType::choice || option.type == OptionType::indexList)
            return checkedText(option, fmt::to_string(*number));
        return checkedNumbers(option, {*number});
    }
    if (option.parts.empty()) throw wrongForm(option, formatValue(option, value));
    return checkedNumbers(option, std::get<Numbers>(std::move(value)));
}

Value parseValue(const Option& option, std::string_view text, const fs::path& folder) {
    if (trimmed(text).empty()) throw wrongForm(option, text);
    if (option.type == OptionType::number || option.type == OptionType::numberOrFile) {
        const auto number = typedNumber(option, text);
        if (number && option.type == OptionType::numberOrFile) checkNamesNoFile(option, text, folder);
        if (number) return checkedValue(option, *number);
    } else if (option.type == OptionType::byteCount) {
        if (const auto bytes = toByteCount(option, text)) return checkedValue(option, *bytes);
    } else if (!option.parts.empty()) {
        auto numbers = typedNumbers(option, text);
        if (numbers && !countFits(option, numbers->size())) throw wrongForm(option, text);
        if (numbers) return checkedValue(option, std::move(*numbers));
    }
    if (takesFile(option) && std::ranges::count(option.choices, lowerCase(trimmed(text))) == 0)
        return checkedValue(option, folder / text);
    return checkedValue(option, std::string(text));
}

std::string formatValue(const Option& option, const Value& value) {
    if (const auto* text = std::get_if<std::string>(&value)) return *text;
    if (isSource(&value)) return sourceName(value);
    if (const auto* number = std::get_if<double>(&value))
        return option.type == OptionType::byteCount ? byteCountValue(*number) : fmt::to_string(*number);
    const auto& numbers = std::get<Numbers>(value);
    const bool alike = numbers.size() == option.parts.size() &&
                       std::ranges::adjacent_find(numbers, std::not_equal_to()) == numbers.end();
    if (option.onePartForAll && alike) return fmt::to_string(numbers[0]);
    return fmt::to_string(fmt::join(numbers, std::string_view(&option.separator, 1)));
}

std::string valueSyntax(const Option& option) {
    const std::string parts = fmt::to_string(fmt::join(option.parts, std::string_view(&option.separator, 1)));
    std::string choices = fmt::to_string(fmt::join(option.choices, "|"));
    switch (option.type) {
        case OptionType::choice:
            return choices;
        case OptionType::number:
            return (option.limits.whole ? "N" : "NUMBER") + (choices.empty() ? "" : "|" + choices);
        case OptionType::numbers:
            return option.onePartForAll && !takesAnyCount(option) ? "NUMBER|" + parts : parts;
        case OptionType::file:
            return choices.empty() ? "FILE" : choices + "|FILE";
        case OptionType::numberOrFile:
            return "NUMBER|FILE";
        case OptionType::anglesOrFile:
            return parts + "|FILE";
        case OptionType::indexList:
            return "LIST";
        case OptionType::byteCount:
            return "SIZE";
        case OptionType::folder:
            return "FOLDER";
        case OptionType::device:
            return "auto|cpu|cuda|cuda:N,...";
    }
    return {};
}

std::string describeDefault(const Option& option) {
    return option.defaultText.empty() ? formatValue(option, option.fallback.value()) : std::string(option.defaultText);
}

std::string describeLimits(const Option& option) {
    if (option.type != OptionType::number && option.type != OptionType::numberOrFile && option.parts.empty()) return {};
    const Limits& limits = option.limits;
    return fmt::format("{} {:.8g} {} {:.8g}", limits.aboveLeast ? "above" : "from", limits.least,
                       limits.belowMost    ? "and below"
                       : limits.aboveLeast ? "and up to"
                                           : "to",
                       limits.most);
}

}  // namespace tomodesk
