#include "engine/job/options/table/rows.hpp"

namespace tomodesk::table {

// clang-format off
std::vector<Option> correctionOptions() {
    const Condition intensity{"values", {"intensity"}}, paganin{"phase", {"paganin"}};
    return {
        {.name = "values", .label = "Frames hold", .type = OptionType::choice, .choices = {"intensity", "attenuation"},
         .fallback = "intensity"s, .defaultText = "the file's; else found",
         .help = "Intensity becomes -ln((frame - dark) / (flat - dark)). Attenuation is used as it stands."},
        {.name = "flat", .label = "Flat", .type = OptionType::numberOrFile, .limits = anyValue,
         .defaultText = "the file's; else the level of the air in view",
         .help = "The flat field (open beam): a level, or an image, stack or folder to average.",
         .conditions = {intensity}},
        {.name = "dark", .label = "Dark", .type = OptionType::numberOrFile, .limits = anyValue,
         .defaultText = "the file's; else 0",
         .help = "The dark field (beam off): a level, or an image, stack or folder to average.",
         .conditions = {intensity}},
        {.name = "skip-flats", .label = "Skip flats", .type = OptionType::indexList,
         .defaultText = "those that are unlit or show the sample",
         .help = "Images of the flat to leave out, counted from 0, such as 0,7-9.", .advanced = true,
         .conditions = {intensity}},
        {.name = "skip-darks", .label = "Skip darks", .type = OptionType::indexList, .defaultText = "those that are lit",
         .help = "Images of the dark to leave out, counted from 0.", .advanced = true, .conditions = {intensity}},
        {.name = "interpolate-flats", .label = "Interpolate flats", .type = OptionType::choice,
         .choices = {"off", "recorded", "ends", "even"}, .fallback = "off"s,
         .help = "Gives each view a flat between those before and after it. They were taken when the file says, half at "
                 "each end of the scan, or at even steps through it.", .conditions = {intensity}},
        {.name = "air-patch", .label = "Patch of air", .type = OptionType::numbers, .unit = "pixels",
         .limits = whole(0, 1e6), .parts = {"LEFT", "TOP", "RIGHT", "BOTTOM"},
         .defaultText = "found, if the air in view differs from the flat",
         .help = "The first and last column and row of a patch that shows only air. Each view is scaled to keep it at "
                 "the flat's level, which undoes the beam's drift."},
        {.name = "zingers", .label = "Remove zingers", .type = OptionType::choice, .choices = {"off", "auto"},
         .fallback = "off"s, .help = "Replaces hot pixels and stray hits of up to 2x2 pixels by their surroundings."},
        {.name = "zinger-threshold", .label = "Zinger threshold", .unit = "%", .limits = {1, 1000}, .fallback = 10.0,
         .help = "How much brighter than its surroundings a spot must be, beyond their noise.", .advanced = true,
         .conditions = {{"zingers", {"auto"}}}},
        {.name = "rings", .label = "Remove rings", .type = OptionType::choice, .choices = {"off", "auto"},
         .fallback = "off"s,
         .help = "Removes ring artifacts, by removing the sinogram stripes of miscalibrated, stuck or flickering pixels."},
        {.name = "ring-width", .label = "Widest ring", .unit = "pixels", .limits = whole(1, 100), .fallback = 3.0,
         .help = "Raise it for wide rings. A wall of the sample that is this thin and centred on the axis is weakened "
                 "too.", .conditions = {{"rings", {"auto"}}}},
        {.name = "cupping", .label = "Cupping", .limits = {0, 100}, .choices = {"auto"}, .fallback = 0.0,
         .help = "Undoes beam hardening: a line integral p becomes p + C p^2. auto finds the C that makes the main "
                 "material most even.", .conditions = {{"polynomial", {}}}},
        {.name = "polynomial", .label = "Polynomial", .type = OptionType::numbers, .limits = {-1e3, 1e3},
         .parts = {"C1", "C2", "C3", "C4"}, .defaultText = "none",
         .help = "A measured curve for beam hardening: p becomes C1 p + C2 p^2 + C3 p^3 + C4 p^4.", .advanced = true},
        {.name = "phase", .label = "Phase retrieval", .type = OptionType::choice, .choices = {"off", "paganin"},
         .fallback = "off"s, .help = "Turns the fringes at edges into contrast, for a sample of one material."},
        {.name = "energy", .label = "Energy", .unit = "keV", .limits = {0.1, 1e4}, .defaultText = "none",
         .help = "The photons' mean energy.", .conditions = {paganin}},
        {.name = "delta-beta", .label = "Delta over beta", .limits = {0.01, 1e6}, .fallback = 100.0,
         .help = "The ratio of the material's refraction to its absorption. More is smoother.", .conditions = {paganin}},
        {.name = "propagation", .label = "Propagation", .unit = "mm", .limits = positiveLength,
         .defaultText = "from the axis to the detector, in fan and cone beam",
         .help = "The distance from the sample to the detector.", .conditions = {paganin}},
        {.name = "column-shifts", .label = "Column shifts", .type = OptionType::file, .choices = {"off"},
         .defaultText = "the file's; else none",
         .help = "A text file that says for each view by how many pixels to move its frame to the right.",
         .advanced = true},
        {.name = "row-shifts", .label = "Row shifts", .type = OptionType::file, .choices = {"off"},
         .defaultText = "the file's; else none",
         .help = "A text file that says for each view by how many pixels to move its frame down.", .advanced = true},
    };
}
// clang-format on

}  // namespace tomodesk::table
