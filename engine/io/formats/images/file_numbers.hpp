// The numbers in files' names: counts, angles and times.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "kernels/base/progress.hpp"
#include "kernels/base/range.hpp"

namespace tomodesk {

struct NumberedName {
    /// A run of digits, with any decimal part; or the name of a month in a time stamp.
    struct Number {
        Range place;
        std::string digits;
        long double value = 0;
        Index decimals = 0;
        /// Straight before it. One name can't show whether the last is a sign.
        Index dashes = 0;
        /// Something else sets it apart from the word before, so that a dash is not needed for that.
        bool setApart = false;
        bool inDegrees = false;
        /// Whether "PM" or "AM" follows it; nothing if neither does.
        std::optional<bool> afterNoon;
    };

    /// `decimalMarks` are the signs that join two runs of digits into one number.
    explicit NumberedName(std::string text, std::string_view decimalMarks = ".,");

    /// By the numbers, from the left.
    bool comesBefore(const NumberedName& other) const;

    std::string name;
    /// The rest of the name, in lower case.
    std::string pattern;
    std::vector<Number> numbers;
};

/// Puts the frames of one series in the order of their numbers, else of their times, else of their angles. Throws
/// InputError for a gap, and if nothing orders them.
std::vector<std::string> orderFrames(const std::filesystem::path& folder, const std::vector<std::string>& series,
                                     Progress& progress);

/// The time stamps in the names of a series.
struct FileTimes {
    /// Which of the names' numbers they take up.
    Range numbers;
    bool dated = true;
    /// For each file, in seconds or a fraction of one, from any start.
    std::vector<long double> times;
};

/// Reads a time of day after any date, with any separators, or else a Unix time.
std::optional<FileTimes> findFileTimes(const std::vector<NumberedName>& series);

}  // namespace tomodesk
