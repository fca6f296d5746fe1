// Values from and to text, and the checks that need no other option.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "engine/job/options.hpp"
#include "engine/job/words.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

std::string_view trimmed(std::string_view text) {
    const auto first = text.find_first_not_of(" \t\r\n");
    return first == text.npos ? "" : text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> parts;
    for (auto end = text.find_first_of(separators); end != text.npos; end = text.find_first_of(separators)) {
        parts.push_back(trimmed(text.substr(0, end)));
        text.remove_prefix(end + 1);
    }
    parts.push_back(trimmed(text));
    return parts;
}

/// Takes a decimal comma too, unless it could as well set off thousands.
std::optional<double> toNumber(const Option& option, std::string_view text) {
    std::string plain(trimmed(text));
    const auto comma = plain.find(',');
    if (comma != plain.npos) plain[comma] = '.';
    const auto number = parseNumber(plain);
    if (number && comma != plain.npos && plain.size() - comma == 4 && std::abs(*number) >= 1 &&
        std::abs(*number) < 1000)
        throw OptionError(option.name, "'{}' could mean {} or {}; write one of them", text, plain,
                          std::string(plain).erase(comma, 1));
    return number;
}

std::optional<Numbers> toNumbers(const Option& option, std::string_view text) {
    Numbers numbers;
    for (const auto part : split(text, option.separator == 'x' ? "xX" : std::string_view(&option.separator, 1))) {
        const auto number = toNumber(option, part);
        if (!number) return std::nullopt;
        numbers.push_back(*number);
    }
    return numbers;
}

OptionError wrongForm(const Option& option, std::string_view given) {
    if (option.type == OptionType::number)
        return OptionError(option.name, "expected a number{}, not {}",
                           option.choices.empty() ? "" : " or " + alternatives(option.choices), excerpt(given));
    if (option.type == OptionType::byteCount)
        return OptionError(option.name, "expected a size such as 64M or 8G, not {}", excerpt(given));
    return OptionError(option.name, "expected {}, not {}", valueSyntax(option), excerpt(given));
}

void checkNumber(const Option& option, double number) {
    const Limits& limits = option.limits;
    const bool inside = (limits.aboveLeast ? number > limits.least : number >= limits.least) && number <= limits.most;
    if (!inside || (limits.whole && number != std::floor(number)))
        throw OptionError(option.name, "expected a {}number {}, not {}", limits.whole ? "whole " : "",
                          describeLimits(option), number);
}

bool countFits(const Option& option, const Numbers& numbers) {
    return numbers.size() == option.parts.size() || (numbers.size() == 1 && option.onePartForAll);
}

Numbers checkedNumbers(const Option& option, Numbers numbers) {
    if (!countFits(option, numbers)) throw wrongForm(option, formatValue(option, numbers));
    if (numbers.size() == 1) numbers = Numbers(option.parts.size(), numbers[0]);
    for (const double number : numbers) checkNumber(option, number);
    return numbers;
}

std::string checkedChoice(const Option& option, std::string_view text) {
    std::string choice = lowerCase(trimmed(text));
    if (option.name == "algorithm" && choice == "fdk") return "fbp";
    if (std::ranges::count(option.choices, choice) > 0) return choice;
    if (option.type == OptionType::number) throw wrongForm(option, text);
    throw OptionError(option.name, "expected {}, not {}.{}", alternatives(option.choices), excerpt(text),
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

constexpr std::string_view bytePrefixes = "KMGT";

/// All of 8G, 8g, 8 GB and 8GiB count in 1,024s.
std::optional<double> toByteCount(const Option& option, std::string_view text) {
    const std::string lower = lowerCase(trimmed(text));
    const auto digits = std::min(lower.find_first_of("kmgtb"), lower.size());
    const auto number = toNumber(option, std::string_view(lower).substr(0, digits));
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
        const auto first = toNumber(option, ends.front()), last = toNumber(option, ends.back());
        const auto isIndex = [](auto number) { return number && *number == std::floor(*number) && *number <= 1e9; };
        if (ends.size() > 2 || !isIndex(first) || !isIndex(last) || *last < *first)
            throw OptionError(option.name, "expected a list such as 0,17,100-120, but it holds {}", excerpt(part));
        ranges.push_back({static_cast<Index>(*first), static_cast<Index>(*last) + 1});
    }
    return ranges;
}

Value checkedValue(const Option& option, Value value) {
    if (const auto* text = std::get_if<std::string>(&value)) return checkedText(option, *text);
    if (const auto* path = std::get_if<fs::path>(&value)) {
        if (!takesFile(option) || path->empty() || path->native().find('\0') != std::string::npos)
            throw wrongForm(option, path->string());
        return normalPath(*path);
    }
    if (const auto* number = std::get_if<double>(&value)) {
        if (option.type == OptionType::number || option.type == OptionType::numberOrFile)
            return checkNumber(option, *number), value;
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
        if (const auto number = toNumber(option, text)) return checkedValue(option, *number);
    } else if (option.type == OptionType::byteCount) {
        if (const auto bytes = toByteCount(option, text)) return checkedValue(option, *bytes);
    } else if (!option.parts.empty()) {
        auto numbers = toNumbers(option, text);
        if (numbers && !countFits(option, *numbers)) throw wrongForm(option, text);
        if (numbers) return checkedValue(option, std::move(*numbers));
    }
    if (takesFile(option) && std::ranges::count(option.choices, lowerCase(trimmed(text))) == 0)
        return checkedValue(option, folder / text);
    return checkedValue(option, std::string(text));
}

std::string formatValue(const Option& option, const Value& value) {
    if (const auto* text = std::get_if<std::string>(&value)) return *text;
    if (const auto* path = std::get_if<fs::path>(&value)) return path->string();
    if (const auto* number = std::get_if<double>(&value))
        return option.type == OptionType::byteCount ? byteCountValue(*number) : fmt::to_string(*number);
    const auto& numbers = std::get<Numbers>(value);
    const bool alike = numbers.size() == option.parts.size() &&
                       std::ranges::adjacent_find(numbers, std::not_equal_to()) == numbers.end();
    if (option.onePartForAll && alike) return fmt::to_string(numbers[0]);
    return fmt::to_string(fmt::join(numbers, std::string_view(&option.separator, 1)));
}

}  // namespace tomodesk
