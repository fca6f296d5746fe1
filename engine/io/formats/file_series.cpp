#include "engine/io/formats/file_series.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <span>

#include "engine/core/errors.hpp"
#include "engine/core/range.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

/// A run of digits in a name, with any decimal part.
struct Number {
    Range place;
    long double value = 0;
    Index decimals = 0;
};

struct NumberedName {
    std::string name;
    std::vector<Number> numbers;
};

/// Names that differ only in their numbers and in letter case, in natural order.
using Series = std::vector<NumberedName>;

/// Fills in the numbers, and returns the rest of the name.
std::string takeApart(NumberedName& file) {
    const std::string lower = lowerCase(file.name);
    const auto digitAt = [&](Index at) { return lower[at] >= '0' && lower[at] <= '9'; };
    std::string pattern;
    for (Index at = 0; at < std::ssize(lower);) {
        if (!digitAt(at)) {
            pattern += lower[at++];
            continue;
        }
        Number number{{at, at}};
        const auto takeDigits = [&] {
            for (; digitAt(at); ++at) number.value = 10 * number.value + (lower[at] - '0');
        };
        takeDigits();
        if (lower[at] == '.' && digitAt(at + 1)) {
            const Index first = ++at;
            takeDigits();
            number.decimals = at - first;
            number.value /= std::pow(10.0L, number.decimals);
        }
        number.place.end = at;
        file.numbers.push_back(number);
        pattern += '/';
    }
    if (pattern.ends_with(".tiff")) pattern.pop_back();
    return pattern;
}

/// The longest first.
std::vector<Series> groupIntoSeries(const std::vector<std::string>& names) {
    std::map<std::string, Series> byPattern;
    for (const std::string& name : names) {
        NumberedName file{name};
        const std::string pattern = takeApart(file);
        byPattern[pattern].push_back(std::move(file));
    }
    std::vector<Series> all;
    for (auto& [pattern, series] : byPattern) {
        std::ranges::sort(series, [](const NumberedName& a, const NumberedName& b) {
            return std::ranges::lexicographical_compare(a.numbers, b.numbers, {}, &Number::value, &Number::value);
        });
        all.push_back(std::move(series));
    }
    std::ranges::stable_sort(all, std::greater(), [](const Series& series) { return series.size(); });
    return all;
}

std::string describe(std::span<const Series> all) {
    constexpr std::size_t mostShown = 5;
    std::vector<std::string> parts;
    for (const Series& series : all.first(std::min(all.size(), mostShown)))
        parts.push_back(series.size() == 1
                            ? series[0].name
                            : fmt::format("{} to {} ({} files)", series[0].name, series.back().name, series.size()));
    if (all.size() > mostShown) parts.push_back(fmt::format("and {} more", all.size() - mostShown));
    return fmt::format("{}", fmt::join(parts, ", "));
}

/// Which of the numbers counts the frames: of those that rise from each name to the next, one in constant steps if
/// there is one, else the first. The others may be angles or times.
std::size_t counterOf(const Series& series, const std::filesystem::path& folder) {
    std::vector<std::size_t> rising;
    for (std::size_t which = 0; which < series[0].numbers.size(); ++which) {
        const auto value = [&](const NumberedName& file) { return file.numbers[which].value; };
        if (std::ranges::adjacent_find(series, std::greater_equal(), value) != series.end()) continue;
        if (value(series.back()) - value(series[0]) == series.size() - 1) return which;
        rising.push_back(which);
    }
    if (!rising.empty()) return rising[0];
    const auto restart = std::ranges::adjacent_find(series, [](const NumberedName& a, const NumberedName& b) {
        return b.numbers.back().value <= a.numbers.back().value;
    });
    throw InputError(
        "{} holds more than one series of images: {} does not follow on from {}; give each series a folder of its own",
        folder.native(), restart[1].name, restart->name);
}

void checkSteps(const Series& series, const std::filesystem::path& folder) {
    const std::size_t counter = counterOf(series, folder);
    std::vector<long double> steps;
    Index decimals = 0;
    for (std::size_t i = 0; i + 1 < series.size(); ++i) {
        steps.push_back(series[i + 1].numbers[counter].value - series[i].numbers[counter].value);
        decimals = std::max(decimals, series[i + 1].numbers[counter].decimals);
    }
    // A step such as a third is rounded in the names.
    const long double step = std::ranges::min(steps), lastDigit = std::pow(10.0L, -decimals);
    const long double slack = (decimals > 0 && step > 2.5 * lastDigit ? 1.5 : 0.5) * lastDigit;
    const auto gap = std::ranges::find_if(steps, [&](long double each) { return each > step + slack; });
    if (gap == steps.end()) return;

    const NumberedName &before = series[gap - steps.begin()], &after = series[gap - steps.begin() + 1];
    const Number& number = before.numbers[counter];
    const std::string digits = fmt::format("{:0{}.{}f}", number.value + step, number.place.size(), decimals);
    throw InputError(
        "{} is missing: the frames are numbered in steps of {:.{}f}, but {} is followed by {}",
        (folder / std::string(before.name).replace(number.place.begin, number.place.size(), digits)).native(), step,
        decimals, before.name, after.name);
}

void appendNames(const Series& series, std::vector<std::string>& names) {
    for (const NumberedName& file : series) names.push_back(file.name);
}

}  // namespace

bool isNamedFor(std::string_view option, const std::string& name) {
    const std::string lower = lowerCase(name);
    const auto holds = [&](const char* word) { return lower.find(word) != std::string::npos; };
    return option == "--dark" ? holds("dark") : !holds("dark") && (holds("flat") || holds("white"));
}

std::vector<std::string> chooseFrames(const std::filesystem::path& folder, const std::vector<std::string>& names,
                                      Progress& progress) {
    std::vector<Series> all = groupIntoSeries(names);
    const auto isReference = [](const Series& series) {
        return isNamedFor("--flat", series[0].name) || isNamedFor("--dark", series[0].name);
    };
    // The longest series that is not named as flats or darks is the scan, if it dwarfs the rest. A sample may have
    // "white" in its name, so a lone image does not displace a series.
    auto candidates = all.size();
    if (std::ranges::any_of(all, [&](const Series& series) { return !isReference(series) && series.size() > 1; }))
        candidates -= std::ranges::stable_partition(all, std::not_fn(isReference)).size();
    constexpr std::size_t dwarfs = 10;
    if (candidates > 1 && all[0].size() < dwarfs * all[1].size())
        throw InputError(
            "{} holds more than one series of images: {}; name one file, or give each series a folder of its own",
            folder.native(), describe(all));
    if (all[0].size() > 1) checkSteps(all[0], folder);
    if (all.size() > 1)
        progress.warn(fmt::format("{} holds several series of images; took {} and left out {}", folder.native(),
                                  describe(std::span(all).first(1)), describe(std::span(all).subspan(1))));
    std::vector<std::string> chosen;
    appendNames(all[0], chosen);
    return chosen;
}

std::vector<std::string> chooseReferences(const std::filesystem::path& folder, const std::vector<std::string>& names,
                                          std::string_view option) {
    const std::vector<Series> all = groupIntoSeries(names);
    std::vector<std::string> chosen;
    for (const Series& series : all)
        if (all.size() == 1 || isNamedFor(option, series[0].name)) appendNames(series, chosen);
    if (chosen.empty())
        throw InputError("{} holds more than one series of images, and none with \"{}\" in its names: {}",
                         folder.native(), option.substr(2), describe(all));
    return chosen;
}

std::vector<Index> placeFlatsByName(const std::vector<std::string>& flats, const std::vector<std::string>& frames) {
    const auto counter = [](const std::string& name) {
        NumberedName file{name};
        takeApart(file);
        return file.numbers.empty() ? std::nanl("") : file.numbers.back().value;
    };
    const long double first = counter(frames.front()), last = counter(frames.back());
    std::vector<Index> byWord, byNumber;
    std::vector<std::string_view> words;
    for (const std::string& name : flats) {
        const std::string lower = lowerCase(name);
        splitWords(lower, "_-. /0123456789", words);
        const auto says = [&](std::initializer_list<std::string_view> any) {
            return std::ranges::find_first_of(words, any) != words.end();
        };
        const bool before = says({"before", "pre", "start"}), after = says({"after", "post", "end"});
        if (before != after) byWord.push_back(after ? std::ssize(frames) : 0);
        if (const long double number = counter(name); number < first || number > last)
            byNumber.push_back(number > last ? std::ssize(frames) : 0);
    }
    return byWord.size() == flats.size() ? byWord : byNumber.size() == flats.size() ? byNumber : std::vector<Index>();
}

}  // namespace tomodesk
