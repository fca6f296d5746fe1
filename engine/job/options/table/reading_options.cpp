#include "engine/job/options/table/rows.hpp"

namespace tomodesk::table {

// clang-format off
std::vector<Option> readingOptions() {
    const Commands readers{Command::reconstruct, Command::info, Command::backproject};
    const Names types{"off", "uint8", "uint16", "int16", "uint32", "int32", "float32", "float64", "uint16-be",
                      "int16-be", "float32-be"};
    const Condition raw{"raw", {types.begin() + 1, types.end()}};
    return {
        {.name = "raw", .label = "Raw samples", .type = OptionType::choice, .choices = types, .fallback = "off"s,
         .help = "Reads files that hold nothing but frames, with samples of this type. -be means that the high byte "
                 "comes first.", .advanced = true, .commands = readers},
        {.name = "raw-size", .label = "Raw frame size", .type = OptionType::numbers, .unit = "pixels",
         .limits = whole(1, 1e6), .parts = {"COLUMNS", "ROWS"}, .separator = 'x', .defaultText = "none",
         .help = "The size of a raw frame. The number of views follows from the length of the files.",
         .advanced = true, .commands = readers, .conditions = {raw}},
        {.name = "raw-header", .label = "Raw header", .unit = "bytes", .limits = whole(0, 1e9), .fallback = 0.0,
         .help = "How much to skip at the start of each raw file.", .advanced = true, .commands = readers,
         .conditions = {raw}},
        {.name = "stack-order", .label = "Images are", .type = OptionType::choice,
         .choices = {"projections", "sinograms"},
         .defaultText = "sinograms if a folder or its images are named so; else projections",
         .help = "What each image of the stack or folder is. Sinograms have a line for each view, and come from the "
                 "top row down.", .advanced = true, .commands = readers},
    };
}
// clang-format on

}  // namespace tomodesk::table
