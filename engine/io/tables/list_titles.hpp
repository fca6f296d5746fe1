// What a title says about a list of numbers: what they are, and in which unit.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tomodesk {

enum class Listed { angles, columnShifts, rowShifts, gains };

struct NumberList {
    std::vector<double> values;
    /// In lower case, as the file spells it; empty if it states none. It need not be a known one.
    std::string unit;
};

/// How well a title fits what is wanted. `other` names something else, such as the view's number or the time.
enum class Fit { other, unknown, possible, likely, certain };

Fit fitOf(std::string_view title, Listed wanted);

/// The unit in a title such as "Angle (rad)", "dx_mm" or "angles in radians"; empty if there is none.
std::string unitIn(std::string_view title);

/// The unit that the lines above a plain list state, the nearest first. Throws InputError, naming `file`, if they
/// title the list as something else.
std::string unitStatedAbove(std::span<const std::string> lines, Listed wanted, std::string_view file);

/// For messages: what is wanted, and how to title it.
std::string_view describe(Listed wanted);

/// In lower case. "srcX_mm" has three.
std::vector<std::string> titleWords(std::string_view title);
/// The single words in brackets.
std::vector<std::string> bracketedUnits(std::string_view title);
bool speaksOfUnits(std::span<const std::string> words);

}  // namespace tomodesk
