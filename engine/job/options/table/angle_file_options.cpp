#include "engine/job/options/table/rows.hpp"

namespace tomodesk::table {

// clang-format off
std::vector<Option> angleFileOptions() {
    return {
        {.name = "angle-lines", .label = "Lines of angles", .type = OptionType::numbers, .limits = whole(1, 1e9),
         .parts = {"FIRST", "LAST"}, .separator = ':', .defaultText = "all",
         .help = "The first and last line of the angle file to use, counted from 1 as in an editor, for a file that "
                 "lists the flats and darks too.", .advanced = true, .conditions = {{"vectors", {}}, {"matrix", {}}}},
    };
}
// clang-format on

}  // namespace tomodesk::table
