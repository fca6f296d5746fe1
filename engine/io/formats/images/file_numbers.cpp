#include "engine/io/formats/images/file_numbers.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include "engine/core/quantile.hpp"
#include "engine/io/words.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;
using Files = std::vector<NumberedName>;
using Values = std::vector<long double>;

bool startsWithDegrees(std::string_view text) {
    if (text.starts_with('_') || text.starts_with(' ')) text.remove_prefix(1);
    return text.starts_with("deg") || text.starts_with("°");
}

NumberedName::Number numberAt(const std::string& text, Index at, std::string_view decimalMarks) {
    const auto endOfDigits = [&](Index from) { return std::find_if_not(text.begin() + from, text.end(), isDigit); };
    NumberedName::Number number{{at, endOfDigits(at) - text.begin()}};
    Index& end = number.place.end;
    number.digits = text.substr(at, end - at);
    if (end < std::ssize(text) && isDigit(text[end + 1])) {
        const std::string_view rest(endOfDigits(end + 1), text.end());
        if (decimalMarks.find(text[end]) != std::string_view::npos || (text[end] == 'p' && startsWithDegrees(rest))) {
            number.decimals = std::ssize(text) - std::ssize(rest) - end - 1;
            number.digits += text.substr(end + 1, number.decimals);
            end += 1 + number.decimals;
        }
    }
    for (const char digit : number.digits) number.value = 10 * number.value + (digit - '0');
    number.value /= std::pow(10.0L, number.decimals);
    number.inDegrees = startsWithDegrees(std::string_view(text).substr(end));
    return number;
}

constexpr std::string_view months[] = {"january", "february", "march",     "april",   "may",      "june",
                                       "july",    "august",   "september", "october", "november", "december"};
constexpr std::string_view weekdays[] = {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};

/// Counted from 1; 0 unless `word` is one of the `names`, or its first three or more letters.
Index placeAmong(std::string_view word, std::span<const std::string_view> names) {
    const auto found = std::ranges::find_if(names, [&](std::string_view name) { return name.starts_with(word); });
    return word.size() >= 3 && found != names.end() ? found - names.begin() + 1 : 0;
}

/// Takes a sign that is spelt out, as in "p_m030" and "p_pos030", from the end of the `pattern`.
void takeSpeltSign(std::string& pattern, NumberedName::Number& number) {
    constexpr std::string_view negative[] = {"m", "neg", "minus"}, positive[] = {"p", "pos", "plus"};
    const std::size_t separator = pattern.find_last_of("_ ");
    if (separator == std::string::npos) return;
    const std::string word = pattern.substr(separator + 1);
    const bool below = std::ranges::count(negative, word) > 0;
    if (!below && std::ranges::count(positive, word) == 0) return;
    pattern.resize(separator + 1);
    // Before a plain count the letter may mark another series, so those without one stay apart.
    if (!number.inDegrees && number.decimals == 0) pattern += "±";
    number.dashes = below ? 1 : 0;
    number.setApart = below && number.inDegrees;
}

/// One value for each file, by which they can be ordered.
struct Ranking {
    explicit Ranking(Values all) : values(std::move(all)), order(values.size()) {
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, {}, [&](Index file) { return values[file]; });
        for (std::size_t i = 1; i < order.size(); ++i) steps.push_back(values[order[i]] - values[order[i - 1]]);
        least = std::ranges::min(steps);
        usual = median(steps);
        most = std::ranges::max(steps);
    }

    Values values;
    std::vector<Index> order;
    /// From each file to the next in that order.
    Values steps;
    long double least = 0, usual = 0, most = 0;
};

/// The number at the same place in each name.
struct Column {
    Index which;
    Ranking ranking;
    Index decimals = 0;
    /// It has decimals, a minus sign or the unit.
    bool isAngle = false;
    /// It was taken for a count, but could be whole degrees below zero.
    bool doubtfulSign = false;

    bool counts() const { return !isAngle && ranking.usual == 1; }
    /// The greatest orders the frames.
    auto merit() const {
        const bool even = ranking.least == ranking.most, fromStart = ranking.values[ranking.order[0]] <= 1;
        return std::array{counts() && even, counts(), even, !isAngle, counts() && fromStart};
    }
};

Column columnOf(const Files& files, Index which) {
    Index fewestDashes = files[0].numbers[which].dashes, mostDashes = 0, decimals = 0;
    bool padded = false;
    Values values;
    for (const NumberedName& file : files) {
        const NumberedName::Number& number = file.numbers[which];
        fewestDashes = std::min(fewestDashes, number.dashes);
        mostDashes = std::max(mostDashes, number.dashes);
        decimals = std::max(decimals, number.decimals);
        padded |= number.digits.size() > 1 && number.digits[0] == '0';
        values.push_back(number.value);
    }
    // A dash is a sign where other names lack it. If all have it, it is one only if it is needed for nothing else and
    // the numbers are not a plain count, as those of "scan_-0001" are.
    const NumberedName::Number& sample = files[0].numbers[which];
    const auto [lowest, highest] = std::ranges::minmax(values);
    const bool plainCount =
        decimals == 0 && !sample.inDegrees && highest - lowest < 1.5 * static_cast<long double>(files.size());
    const bool maybeSigns = fewestDashes == mostDashes && mostDashes > 0 && sample.setApart;
    const bool allNegative = maybeSigns && !plainCount;
    for (std::size_t file = 0; file < files.size(); ++file)
        if (allNegative || files[file].numbers[which].dashes > fewestDashes) values[file] *= -1;
    return {which, Ranking(std::move(values)), decimals,
            decimals > 0 || sample.inDegrees || allNegative || mostDashes > fewestDashes,
            maybeSigns && plainCount && !padded && lowest > 0};
}

InputError severalSeries(const fs::path& folder, const NumberedName& before, const NumberedName& after) {
    return InputError(
        "{} holds more than one series of images: {} does not follow on from {}; give each series a folder of its own",
        folder.native(), after.name, before.name);
}

void checkSteps(const fs::path& folder, const Files& files, const Column& column) {
    const Ranking& ranking = column.ranking;
    // Angles with decimals are rounded, or were measured.
    const long double step = column.decimals > 0 ? ranking.usual : ranking.least;
    const bool roundedDegrees = files[0].numbers[column.which].inDegrees && step >= 3;
    const long double longest = column.decimals > 0 ? 1.6 * step : roundedDegrees ? step + 1 : step;
    const auto gap = std::ranges::find_if(ranking.steps, [&](long double each) { return each > longest; });
    if (gap == ranking.steps.end()) return;

    const Index last = ranking.order[gap - ranking.steps.begin()],
                next = ranking.order[gap - ranking.steps.begin() + 1];
    const long double value = ranking.values[last], missing = value + step;
    Range place = files[last].numbers[column.which].place;
    const bool dashed = value < 0 && files[last].name[place.begin - 1] == '-';
    const std::string digits =
        fmt::format("{}{:0{}.{}f}", dashed && missing < 0 ? "-" : "", std::abs(missing), place.size(), column.decimals);
    if (dashed) --place.begin;
    throw InputError("{} is missing: the frames are numbered in steps of {:.{}f}, but {} is followed by {}",
                     (folder / std::string(files[last].name).replace(place.begin, place.size(), digits)).native(), step,
                     column.decimals, files[last].name, files[next].name);
}

/// Times are too uneven to prove a gap, but a rare long step is worth a look.
void warnOfPause(const Files& files, const Ranking& times, Progress& progress) {
    constexpr Index rarely = 20;
    const auto isLong = [&](long double step) { return step > 1.75 * times.usual && step > times.usual + 1; };
    const auto pause = std::ranges::find_if(times.steps, isLong);
    if (pause == times.steps.end() || std::ranges::count_if(times.steps, isLong) > 1 + std::ssize(files) / rarely)
        return;
    const Index step = pause - times.steps.begin();
    progress.warn(fmt::format("The times in the frames' names pause between {} and {}; check that no frame is missing.",
                              files[times.order[step]].name, files[times.order[step + 1]].name));
}

std::vector<Index> orderOf(const fs::path& folder, const Files& files, Progress& progress) {
    std::optional<FileTimes> stamps = findFileTimes(files);
    std::vector<Column> columns;
    std::optional<Index> secondRun;
    for (Index which = 0; which < std::ssize(files[0].numbers); ++which) {
        if (stamps && stamps->numbers.contains({which, which + 1})) continue;
        Column column = columnOf(files, which);
        const Ranking& ranking = column.ranking;
        // A number that stays for most of the files, and then changes, tells one run from the next. A day does not.
        if (stamps && stamps->dated && !column.isAngle && which < stamps->numbers.begin && ranking.usual == 0 &&
            ranking.most > 0)
            secondRun = ranking.order[std::ranges::max_element(ranking.steps) - ranking.steps.begin() + 1];
        if (ranking.least > 0) columns.push_back(std::move(column));
    }
    std::ranges::stable_sort(columns, std::greater(), &Column::merit);
    if (stamps && (columns.empty() || !columns[0].counts())) {
        if (secondRun) throw severalSeries(folder, files[0], files[*secondRun]);
        const Ranking times(std::move(stamps->times));
        warnOfPause(files, times, progress);
        return times.order;
    }
    if (columns.empty()) {
        const auto restart = std::ranges::adjacent_find(files, [](const NumberedName& a, const NumberedName& b) {
            return a.numbers.empty() || b.numbers.back().value <= a.numbers.back().value;
        });
        throw severalSeries(folder, restart[0], restart[1]);
    }
    const std::vector<Index>& order = columns[0].ranking.order;
    checkSteps(folder, files, columns[0]);
    const bool rivalled =
        columns.size() > 1 && columns[1].merit() == columns[0].merit() && columns[1].ranking.order != order;
    if (rivalled || columns[0].doubtfulSign)
        progress.warn(fmt::format("The numbers in the frames' names give two orders; took {} as the first and {} next.",
                                  files[order[0]].name, files[order[1]].name));
    return order;
}

/// The order if other `decimalMarks` are meant, as in "a_6p25", "a_006_25" or, with none, "part2.10"; else nothing.
std::optional<std::vector<Index>> orderWith(std::string_view decimalMarks, const fs::path& folder,
                                            const std::vector<std::string>& series, Progress& progress) {
    Files files;
    for (const std::string& name : series) files.emplace_back(name, decimalMarks);
    if (std::ranges::adjacent_find(files, std::not_equal_to(), &NumberedName::pattern) != files.end())
        return std::nullopt;
    // One number alone may change, in even steps, or this reading could hide a gap or a second run.
    Index changing = 0;
    for (Index which = 0; which < std::ssize(files[0].numbers); ++which) {
        const Column column = columnOf(files, which);
        const Ranking& ranking = column.ranking;
        if (ranking.most == 0) continue;
        // Decimals that rise by one count the frames of several runs, as in "1_99" and "2_00".
        const bool ofRuns = column.decimals > 0 && ranking.usual * std::pow(10.0L, column.decimals) < 1.5;
        if (++changing > 1 || ofRuns || ranking.most > 1.6 * ranking.least) return std::nullopt;
    }
    try {
        return orderOf(folder, files, progress);
    } catch (const InputError&) {
        return std::nullopt;
    }
}

std::vector<Index> anyOrderOf(const fs::path& folder, const std::vector<std::string>& series, Progress& progress) {
    try {
        return orderOf(folder, Files(series.begin(), series.end()), progress);
    } catch (const InputError&) {
        for (const std::string_view decimalMarks : {"p", "_", ""})
            if (auto order = orderWith(decimalMarks, folder, series, progress)) return std::move(*order);
        throw;
    }
}

}  // namespace

NumberedName::NumberedName(std::string text, std::string_view decimalMarks) : name(std::move(text)) {
    const std::string lower = lowerCase(name);
    Index monthAt = -2;
    for (Index at = 0; at < std::ssize(lower);) {
        const Index wordEnd = std::min(lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz", at), lower.size());
        const std::string_view word = std::string_view(lower).substr(at, wordEnd - at);
        const Index month = placeAmong(word, months);
        if (month == 0 && !isDigit(lower[at])) {
            const bool isMinus = lower.compare(at, 3, "\u2212") == 0 || lower.compare(at, 3, "\u2013") == 0;
            const Index length = isMinus ? 3 : std::max(std::ssize(word), Index{1});
            pattern += isMinus ? "-" : placeAmong(word, weekdays) > 0 ? "day" : lower.substr(at, length);
            at += length;
            continue;
        }
        if (month > 0) monthAt = std::ssize(numbers);
        Number& number =
            numbers.emplace_back(month > 0 ? Number{{at, wordEnd}, fmt::format("{:02}", month), 1.0L * month}
                                           : numberAt(lower, at, decimalMarks));
        if (pattern.ends_with('+')) pattern.pop_back();
        for (; pattern.ends_with('-'); pattern.pop_back()) ++number.dashes;
        number.setApart =
            number.dashes > 1 || pattern.empty() || std::string_view("_ =([").find(pattern.back()) != std::string::npos;
        if (number.dashes == 0) takeSpeltSign(pattern, number);
        pattern += '\0';
        at = number.place.end;
        // A scan may run through noon, so "AM" and "PM" are one pattern.
        const std::string_view rest =
            std::string_view(lower).substr(at + (lower[at] == ' ' || lower[at] == '_' ? 1 : 0));
        const bool ofClock = number.digits.size() >= 6 || numbers.size() >= 3;
        if (ofClock && (rest.starts_with("am") || rest.starts_with("pm")) && rest.find_first_of("._- ") == 2) {
            number.afterNoon = rest[0] == 'p';
            pattern += "am";
            at = std::ssize(lower) - std::ssize(rest) + 2;
        }
    }
    // A day beside the name of its month may have one digit.
    for (const Index day : {monthAt - 1, monthAt + 1})
        if (day >= 0 && day < std::ssize(numbers) && numbers[day].digits.size() == 1)
            numbers[day].digits.insert(0, "0");
    if (pattern.ends_with(".tiff")) pattern.pop_back();
}

bool NumberedName::comesBefore(const NumberedName& other) const {
    return std::ranges::lexicographical_compare(numbers, other.numbers, {}, &Number::value, &Number::value);
}

std::vector<std::string> orderFrames(const fs::path& folder, const std::vector<std::string>& series,
                                     Progress& progress) {
    if (series.size() < 2) return series;
    std::vector<std::string> names;
    for (const Index file : anyOrderOf(folder, series, progress)) names.push_back(series[file]);
    return names;
}

}  // namespace tomodesk
