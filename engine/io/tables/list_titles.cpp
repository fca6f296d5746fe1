#include "engine/io/tables/list_titles.hpp"

#include <algorithm>
#include <array>
#include <initializer_list>

#include "engine/io/tables/table_text.hpp"
#include "engine/io/words.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

using Words = std::vector<std::string>;
using Names = std::initializer_list<std::string_view>;

/// More words than this make a sentence.
constexpr std::size_t mostTitleWords = 3;

bool isLetter(char sign) {
    return (sign >= 'a' && sign <= 'z') || (sign >= 'A' && sign <= 'Z') || static_cast<unsigned char>(sign) > 127;
}

bool hasWord(std::span<const std::string> words, Names names) {
    return std::ranges::find_first_of(words, names) != words.end();
}

bool hasPart(const Words& words, Names parts) {
    return std::ranges::any_of(words, [&](const std::string& word) {
        return std::ranges::any_of(parts, [&](std::string_view part) { return word.find(part) != std::string::npos; });
    });
}

/// The words that say what the numbers are.
Words namingWords(std::string_view title) {
    Words words = titleWords(title.substr(0, title.find_first_of("([")));
    std::erase_if(words, [](const std::string& word) { return word == "in" || isKnownUnit(word); });
    return words;
}

bool namesBookkeeping(const Words& words) {
    return !words.empty() && hasWord(std::span(words).last(1),
                                     {"index",     "idx",  "number",   "no",   "nr",    "num",        "id",
                                      "n",         "i",    "view",     "proj", "frame", "projection", "image",
                                      "file",      "name", "filename", "time", "date",  "timestamp",  "exposure",
                                      "frequency", "freq", "error",    "err",  "step",  "temperature"});
}

bool namesShift(const Words& words) {
    return hasPart(words, {"shift", "offset", "drift"});
}

Fit angleFit(const Words& words, std::string_view unit) {
    if (hasPart(words, {"angle", "theta", "θ", "winkel"})) {
        if (namesShift(words)) return Fit::possible;
        const bool lesser = hasPart(words, {"tilt", "roll", "pitch", "slant", "nominal", "target", "setpoint"});
        return lesser ? Fit::likely : Fit::certain;
    }
    if (hasWord(words, {"rotation", "rot", "omega", "phi", "ang"})) return Fit::likely;
    return degreesPer(unit) ? Fit::possible : Fit::unknown;
}

/// Whether a title names sideways shifts, if it names a direction.
std::optional<bool> namesSideways(const Words& words) {
    const bool across = hasWord(words, {"x", "dx", "tx", "Δx", "u", "du", "h", "xshift", "shiftx", "xshifts", "col"}) ||
                        hasPart(words, {"horiz", "column"});
    const bool down =
        hasWord(words, {"y", "dy", "ty", "Δy", "z", "dz", "v", "dv", "yshift", "shifty", "yshifts", "row", "rows"}) ||
        hasPart(words, {"vert", "rowshift"});
    return across == down ? std::nullopt : std::optional(across);
}

Fit shiftFit(const Words& words, bool sideways) {
    const auto direction = namesSideways(words);
    if (!direction) return namesShift(words) ? Fit::likely : Fit::unknown;
    const bool certain = namesShift(words) || hasWord(words, {"dx", "dy", "Δx", "Δy", "dz", "du", "dv", "d", "delta"});
    if (*direction != sideways) return certain ? Fit::other : Fit::unknown;
    return certain ? Fit::certain : Fit::possible;
}

Fit plainFit(const Words& words, std::string_view unit, Listed wanted) {
    if (wanted == Listed::angles) return angleFit(words, unit);
    if (wanted == Listed::gains) return hasPart(words, {"gain"}) ? Fit::certain : Fit::unknown;
    if (angleFit(words, unit) != Fit::unknown) return Fit::other;
    return shiftFit(words, wanted == Listed::columnShifts);
}

bool namesAnotherList(const Words& words, std::string_view unit, Listed wanted) {
    const Fit own = plainFit(words, unit, wanted);
    const auto named = [&](Listed other) { return plainFit(words, unit, other) >= Fit::likely; };
    return own == Fit::other ||
           (own == Fit::unknown &&
            std::ranges::any_of(std::array{Listed::angles, Listed::columnShifts, Listed::rowShifts, Listed::gains},
                                named));
}

}  // namespace

std::vector<std::string> titleWords(std::string_view title) {
    constexpr std::size_t longest = 1000;
    title = title.substr(0, longest);
    Words words;
    for (std::size_t begin = 0, at = 0; at <= title.size(); ++at) {
        const bool letter = at < title.size() && isLetter(title[at]);
        const bool hump = letter && at > 0 && title[at] >= 'A' && title[at] <= 'Z' && title[at - 1] >= 'a';
        if (letter && !hump) continue;
        if (at > begin) words.push_back(lowerCase(title.substr(begin, at - begin)));
        begin = letter ? at : at + 1;
    }
    return words;
}

std::vector<std::string> bracketedUnits(std::string_view title) {
    Words units;
    for (auto open = title.find_first_of("(["); open != std::string_view::npos; open = title.find_first_of("([")) {
        title.remove_prefix(open + 1);
        const std::string_view inside = title.substr(0, title.find_first_of("()[]"));
        if (inside == "%" || (!inside.empty() && std::ranges::all_of(inside, isLetter)))
            units.push_back(lowerCase(inside));
    }
    return units;
}

bool speaksOfUnits(std::span<const std::string> words) {
    return hasWord(words, {"unit", "units"});
}

Fit fitOf(std::string_view title, Listed wanted) {
    const Words words = namingWords(title);
    const std::string unit = unitIn(title);
    const Fit fit = plainFit(words, unit, wanted);
    // "Angle per view" holds angles, and "angle index" doesn't.
    if (namesBookkeeping(words) && !hasWord(words, {"per", "of", "for", "by"})) return Fit::other;
    return namesAnotherList(words, unit, wanted) ? Fit::other : fit;
}

std::string unitIn(std::string_view title) {
    const Words words = titleWords(title);
    // A unit that follows a number, as in "pixels of 6.5 um", is that number's.
    const auto parts = splitWords(title.substr(0, 1000), " \t=:");
    Words units;
    for (std::size_t k = 0; k < parts.size(); ++k)
        if (!numberInCell(parts[k]) && (k == 0 || !numberInCell(parts[k - 1]) || !isKnownUnit(lowerCase(parts[k]))))
            std::ranges::copy_if(titleWords(parts[k]), std::back_inserter(units), isKnownUnit);
    const Words bracketed = bracketedUnits(title);
    if (!bracketed.empty() && isKnownUnit(bracketed.back())) return bracketed.back();
    if (const auto after = std::ranges::search(words, std::array{"in"}).end();
        after != words.end() && std::ranges::count(units, *after) > 0)
        return *after;
    if (units.size() == 1) return units[0];
    if (bracketed.empty() || words.size() > mostTitleWords + 1) return "";
    // German for degrees, where English has gradians.
    return bracketed.back() == "grad" && hasPart(words, {"winkel"}) ? "deg" : bracketed.back();
}

std::string unitStatedAbove(std::span<const std::string> lines, Listed wanted, std::string_view file) {
    bool titled = false;
    for (const std::string& line : lines) {
        const Words words = namingWords(line);
        const std::string unit = unitIn(line);
        const bool isTitle = words.size() <= mostTitleWords && line.find_first_of("0123456789") == std::string::npos;
        const bool nearestBookkeeping =
            &line == lines.data() && words.size() == 1 && namesBookkeeping(words) && !line.starts_with('#');
        if (!titled && isTitle && (nearestBookkeeping || namesAnotherList(words, unit, wanted)))
            throw InputError("{} is titled {}, but should hold {}", file, excerpt(line), describe(wanted));
        const bool names = plainFit(words, "", wanted) > Fit::unknown;
        if (!unit.empty() && (names || speaksOfUnits(words) || (isTitle && isKnownUnit(unit)))) return unit;
        titled |= names;
    }
    return "";
}

std::string_view describe(Listed wanted) {
    constexpr std::array names{R"(angles, titled "angle" or "theta")", R"(column shifts, titled "dx" or "shift")",
                               R"(row shifts, titled "dy" or "shift")", R"(gains, titled "gain")"};
    return names.at(static_cast<int>(wanted));
}

}  // namespace tomodesk
