#pragma once

#include <optional>

#include "engine/io/formats/images/file_numbers.hpp"

namespace tomodesk {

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
