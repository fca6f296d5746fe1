#include "engine/job/options/typed_numbers.hpp"

#include <algorithm>
#include <cmath>

#include "engine/io/tables/table_text.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

/// The text up to its last digit, and the rest in lower case.
std::pair<std::string_view, std::string> numberAndUnit(std::string_view text) {
    const std::size_t end = text.find_last_of("0123456789.") + 1;
    return {text.substr(0, end), lowerCase(trimmed(text.substr(end)))};
}

std::string_view unitOf(const Option& option) {
    return option.type == OptionType::anglesOrFile ? "degrees" : option.unit;
}

/// How many of `own` one `unit` is.
std::optional<double> factorOf(std::string_view unit, std::string_view own) {
    if (unit.empty() || unit == lowerCase(own)) return 1;
    if (own == "mm") return millimetresPer(unit);
    if (own == "degrees") return degreesPer(unit);
    if (own == "pixels" && namesPixels(unit)) return 1;
    if (own == "keV" && unit == "ev") return 1e-3;
    const auto length = own == "1/mm" && unit.starts_with('/') ? millimetresPer(unit.substr(1)) : std::nullopt;
    return length ? std::optional(1 / *length) : std::nullopt;
}

std::optional<double> inOwnUnit(const Option& option, std::string_view digits, std::string_view unit) {
    const auto number = plainNumber(option, digits);
    if (!number) return std::nullopt;
    const auto factor = factorOf(unit, unitOf(option));
    if (!factor && isKnownUnit(unit) && !unitOf(option).empty())
        throw OptionError(option, "it is in {}, and {} can't be turned into that", unitOf(option), excerpt(unit));
    if (!factor) return std::nullopt;
    // Dividing by a power of ten gives the very number that would have been typed in the option's own unit.
    const double divisor = std::round(1 / *factor);
    return 1 / divisor == *factor ? *number / divisor : *number * *factor;
}

/// A unit at the end holds for the parts that have none.
std::optional<Numbers> numbersIn(const Option& option, std::span<const std::string_view> parts, std::string_view unit) {
    Numbers numbers;
    for (const std::string_view part : parts) {
        const auto [digits, own] = numberAndUnit(part);
        const auto number = inOwnUnit(option, digits, own.empty() ? unit : own);
        if (!number) return std::nullopt;
        numbers.push_back(*number);
    }
    return numbers;
}

/// With ASCII for the signs that documents use, and without brackets around it.
std::string plainSigns(std::string_view text) {
    text = trimmed(text);
    if ((text.starts_with('(') && text.ends_with(')')) || (text.starts_with('[') && text.ends_with(']')))
        text = text.substr(1, text.size() - 2);
    std::string plain;
    while (!text.empty()) {
        constexpr std::pair<std::string_view, char> signs[] = {{"\u00D7", 'x'}, {"\u2212", '-'}, {"\u00A0", ' '}};
        const auto* sign = std::ranges::find_if(signs, [&](const auto& each) { return text.starts_with(each.first); });
        plain += sign != std::end(signs) ? sign->second : text.front();
        text.remove_prefix(sign != std::end(signs) ? sign->first.size() : 1);
    }
    return plain;
}

}  // namespace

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

std::optional<double> plainNumber(const Option& option, std::string_view text) {
    std::string plain(trimmed(text));
    const auto comma = plain.find(',');
    if (comma != plain.npos) plain[comma] = '.';
    const auto number = parseNumber(plain);
    if (number && comma != plain.npos && plain.size() - comma == 4 && std::abs(*number) >= 1 &&
        std::abs(*number) < 1000)
        throw OptionError(option, "'{}' could mean {} or {}; write one of them", text, plain,
                          std::string(plain).erase(comma, 1));
    return number;
}

std::optional<double> typedNumber(const Option& option, std::string_view text) {
    const std::string plain = plainSigns(text);
    const auto [digits, unit] = numberAndUnit(plain);
    return digits.empty() ? plainNumber(option, plain) : inOwnUnit(option, digits, unit);
}

std::optional<Numbers> typedNumbers(const Option& option, std::string_view text) {
    const std::string plain = plainSigns(text);
    const auto [all, unit] = numberAndUnit(plain);
    const auto own = split(all, option.separator == 'x' ? "xX*" : std::string_view(&option.separator, 1));
    std::vector<std::vector<std::string_view>> readings{own, split(all, ";")};
    splitWords(all, " \t", readings.emplace_back());
    // A lone comma between digits is a decimal mark, unless the numbers are whole.
    if (option.limits.whole || !parseNumber(std::string(all).replace(std::min(all.find(','), all.size()), 1, ".")))
        readings.push_back(split(all, ","));
    if (option.limits.whole && option.separator == ':') readings.push_back(split(all, "-"));
    for (const auto& parts : readings)
        if (countFits(option, parts.size()))
            if (auto numbers = numbersIn(option, parts, unit)) return numbers;
    return numbersIn(option, own, unit);
}

bool takesAnyCount(const Option& option) {
    return option.parts.size() == 1 && option.parts[0].ends_with("...");
}

bool countFits(const Option& option, std::size_t count) {
    if (takesAnyCount(option)) return count > 0;
    return count == option.parts.size() || (count == 1 && option.onePartForAll);
}

bool endsInUnit(std::string_view text) {
    const std::string plain = plainSigns(text);
    return isKnownUnit(numberAndUnit(plain).second);
}

}  // namespace tomodesk
