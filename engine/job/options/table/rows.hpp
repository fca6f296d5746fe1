// The sections of the option table that have files of their own. Rows are laid out by hand, to read as a table.
#pragma once

#include "engine/job/options/options.hpp"

namespace tomodesk::table {

using Names = std::vector<std::string_view>;
using Commands = std::vector<Command>;
using namespace std::string_literals;

constexpr Limits positiveLength{.least = 1e-9, .most = 1e9}, distance{.least = 0, .most = 1e9};
constexpr Limits position{.least = -1e6, .most = 1e6}, anyValue{.least = -1e30, .most = 1e30};

constexpr Limits whole(double least, double most) {
    return {.least = least, .most = most, .whole = true};
}

std::vector<Option> readingOptions();
std::vector<Option> scanOptions();
std::vector<Option> geometryOptions(Commands commands);
std::vector<Option> angleFileOptions();
std::vector<Option> alignmentOptions();
std::vector<Option> correctionOptions();
std::vector<Option> outputOptions();

}  // namespace tomodesk::table
