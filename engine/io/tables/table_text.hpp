// The lines, cells and numbers of a table in a text file.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/base/portable.hpp"

namespace tomodesk {

inline constexpr Index mostTableNumbers = Index{1} << 24;

/// Throws InputError if the file can't be read or is no text.
std::string readTableText(const std::filesystem::path& path);

/// Takes the first line, and whatever ends it, off `text`.
std::string_view takeLine(std::string_view& text);

/// A spreadsheet's errors, such as #N/A, are no comments.
std::string_view withoutComment(std::string_view line);

/// What a comma between two digits is. Any other comma separates.
enum class Comma { separates, decimalMark };

/// The line without its comment, in ASCII where it matters, and with spaces for all separators.
void normalise(std::string_view line, Comma comma, std::string& plain);

/// A line's cells, without the quotes and blanks around them. A space as `separator` stands for any run of blanks.
void splitCells(std::string_view line, char separator, std::vector<std::string_view>& cells);

struct CellNumber {
    double value = 0;
    /// In lower case; empty if the cell holds the number alone.
    std::string unit;
};

/// A finite number, with a decimal point or comma, and perhaps a known unit after it.
std::optional<CellNumber> numberInCell(std::string_view cell);

/// How many degrees a unit of angle is.
std::optional<double> degreesPer(std::string_view unit);
bool namesPixels(std::string_view unit);
/// Of angles, of lengths, or pixels; but no word that mostly means something else, such as "in".
bool isKnownUnit(std::string_view unit);

}  // namespace tomodesk
