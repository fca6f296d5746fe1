#include "engine/io/formats/images/file_numbers.hpp"

#include <algorithm>
#include <chrono>

#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

constexpr Index minute = 60, hour = 60 * minute, day = 24 * hour;

struct Stamp {
    long double seconds;
    Index ofDay, endNumber;
};

/// A date in a `layout` such as "ddmmyyyy", and then hours, minutes and seconds, from the `first` of the numbers on.
std::optional<Stamp> stampOf(const NumberedName& file, Index first, std::string_view layout) {
    const std::size_t dateDigits = layout.size(), needed = dateDigits + 6;
    std::string digits;
    Index end = first;
    for (; digits.size() < needed; ++end) {
        if (end == std::ssize(file.numbers) || digits.size() % 2 != 0) return std::nullopt;
        digits += file.numbers[end].digits;
    }
    const auto pair = [&](std::size_t at) { return 10 * (digits[at] - '0') + digits[at + 1] - '0'; };
    Index hours = pair(dateDigits);
    const Index minutes = pair(dateDigits + 2), seconds = pair(dateDigits + 4);
    if (hours > 23 || minutes > 59 || seconds > 59) return std::nullopt;
    if (const auto afterNoon = file.numbers[end - 1].afterNoon) hours = hours % 12 + (*afterNoon ? 12 : 0);
    Index days = 0;
    if (dateDigits > 0) {
        const int century = dateDigits == 8 ? pair(layout.find('y')) : 20;
        const auto date = std::chrono::year(100 * century + pair(layout.rfind("yy"))) / pair(layout.find('m')) /
                          pair(layout.find('d'));
        if (!date.ok() || century < 19 || century > 20) return std::nullopt;
        days = std::chrono::sys_days(date).time_since_epoch().count();
    }
    const Index ofDay = hours * hour + minutes * minute + seconds;
    const long double fraction = parseNumber("0." + digits.substr(needed)).value_or(0);
    return Stamp{days * day + ofDay + fraction, ofDay, end};
}

std::optional<FileTimes> clockTimes(const std::vector<NumberedName>& series, Index first, std::string_view layout) {
    const std::size_t dateDigits = layout.size();
    FileTimes found{.dated = dateDigits > 0};
    Index earliest = day, latest = 0;
    for (const NumberedName& file : series) {
        const auto stamp = stampOf(file, first, layout);
        if (!stamp) return std::nullopt;
        found.numbers = {first, stamp->endNumber};
        found.times.push_back(stamp->seconds);
        earliest = std::min(earliest, stamp->ofDay);
        latest = std::max(latest, stamp->ofDay);
    }
    // A count up to 59 could pass for seconds.
    const bool minuteChanges = earliest / minute != latest / minute;
    if (earliest == latest || !(minuteChanges || (dateDigits == 8 && earliest >= minute))) return std::nullopt;
    if (dateDigits > 0) return found;
    // A day, a month and a century could pass for a time.
    const auto secondOf = [](long double time) { return static_cast<Index>(time) % minute; };
    if (std::ranges::adjacent_find(found.times, std::not_equal_to(), secondOf) == found.times.end())
        return std::nullopt;
    // With no date, a scan ran through midnight if its longest pause lies within the day.
    std::vector<long double> sorted = found.times;
    std::ranges::sort(sorted);
    const auto pause = std::ranges::adjacent_find(sorted, [](auto a, auto b) { return 2 * (b - a) > day; });
    for (long double& time : found.times)
        if (pause != sorted.end() && time <= *pause) time += day;
    return found;
}

/// Of the `layouts` that fit, the one in which the scan is shortest.
std::optional<FileTimes> likeliestTimes(const std::vector<NumberedName>& series,
                                        std::initializer_list<std::string_view> layouts) {
    const auto duration = [](const FileTimes& all) {
        return std::ranges::max(all.times) - std::ranges::min(all.times);
    };
    std::optional<FileTimes> best;
    for (Index first = 0; first < std::ssize(series[0].numbers) && !best; ++first)
        for (const std::string_view layout : layouts)
            if (auto found = clockTimes(series, first, layout); found && (!best || duration(*found) < duration(*best)))
                best = found;
    return best;
}

std::optional<FileTimes> unixTimes(const std::vector<NumberedName>& series, Index which) {
    FileTimes found{{which, which + 1}};
    for (const NumberedName& file : series) {
        const NumberedName::Number& number = file.numbers[which];
        const Index length = std::ssize(number.digits) - number.decimals;
        if (length < 10 || length % 3 != 1 || number.digits[0] == '0' || number.digits[0] > '2') return std::nullopt;
        found.times.push_back(number.value);
    }
    return std::ranges::min(found.times) < std::ranges::max(found.times) ? std::optional(found) : std::nullopt;
}

}  // namespace

std::optional<FileTimes> findFileTimes(const std::vector<NumberedName>& series) {
    if (auto found = likeliestTimes(series, {"yyyymmdd", "ddmmyyyy", "mmddyyyy"})) return found;
    for (Index which = 0; which < std::ssize(series[0].numbers); ++which)
        if (auto found = unixTimes(series, which)) return found;
    if (auto found = likeliestTimes(series, {"yymmdd", "ddmmyy", "mmddyy"})) return found;
    return likeliestTimes(series, {""});
}

}  // namespace tomodesk
