#include "engine/job/table/rows.hpp"

namespace tomodesk::table {

// clang-format off
std::vector<Option> correctionOptions() {
    const Condition intensity{"values", {"intensity"}};
    return {
        {.name = "values", .label = "Frames hold", .type = OptionType::choice, .choices = {"intensity", "attenuation"},
         .fallback = "intensity"s,
         .help = "Intensity becomes -ln((frame - dark) / (flat - dark)). Attenuation is used as it stands."},
        {.name = "flat", .label = "Flat", .type = OptionType::numberOrFile, .limits = anyValue,
         .defaultText = "the file's; else estimated",
         .help = "The beam with no sample: a level, or an image, stack or folder to average.",
         .conditions = {intensity}},
        {.name = "dark", .label = "Dark", .type = OptionType::numberOrFile, .limits = anyValue,
         .defaultText = "the file's; else 0",
         .help = "The detector with no beam: a level, or an image, stack or folder to average.",
         .conditions = {intensity}},
    };
}
// clang-format on

}  // namespace tomodesk::table
