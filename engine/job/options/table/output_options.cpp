#include "engine/job/options/table/rows.hpp"

namespace tomodesk::table {

// clang-format off
std::vector<Option> outputOptions() {
    return {
        {.name = "output-type", .label = "Store as", .type = OptionType::choice,
         .choices = {"float32", "uint16", "uint8"}, .fallback = "float32"s,
         .help = "Integers take less room. They span the output range, which the file records."},
        {.name = "output-window", .label = "Window", .type = OptionType::numbers, .unit = "1/mm", .limits = anyValue,
         .parts = {"LOW", "HIGH"}, .defaultText = "from the least voxel to the greatest",
         .help = "The output range: the attenuations that map to 0 and the largest integer. Voxels outside are clipped, and their "
                 "share is reported. Give it to compare scans, or for more contrast.",
         .conditions = {{"output-type", {"uint16", "uint8"}}}},
    };
}
// clang-format on

}  // namespace tomodesk::table
