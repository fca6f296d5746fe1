#include "engine/job/options/table/rows.hpp"

namespace tomodesk::table {

// clang-format off
std::vector<Option> scanOptions() {
    return {
        {.name = "estimate", .label = "Find what is not given", .type = OptionType::choice, .choices = {"on", "off"},
         .fallback = "on"s,
         .help = "on estimates missing values from the projections and excludes bad frames. off takes the scan literally, and corrects only dead pixels.", .commands = {Command::reconstruct, Command::info}},
        {.name = "rotate-images", .label = "Rotate images", .type = OptionType::choice, .unit = "degrees",
         .choices = {"0", "90", "180", "270"}, .fallback = "0"s, .defaultText = "the file's; else found",
         .help = "Turns each frame anticlockwise, before all else, so that the rotation axis runs up the image."},
        {.name = "mirror-images", .label = "Mirror images", .type = OptionType::choice, .choices = {"off", "on"},
         .fallback = "off"s, .defaultText = "the file's; else off",
         .help = "Swaps left and right in each turned frame, for frames that are seen from behind the detector. "
                 "Geometry values refer to the mirrored frame."},
        {.name = "crop-columns", .label = "Columns", .type = OptionType::numbers, .limits = whole(0, 1e6),
         .parts = {"FIRST", "LAST"}, .separator = ':', .defaultText = "all",
         .help = "The first and last column to use, counted from 0. Geometry values still refer to the whole frame."},
        {.name = "crop-rows", .label = "Rows", .type = OptionType::numbers, .limits = whole(0, 1e6),
         .parts = {"FIRST", "LAST"}, .separator = ':', .defaultText = "all",
         .help = "The first and last row to use, counted from 0 at the top. The default grid follows them."},
        {.name = "bin", .label = "Bin", .limits = whole(1, 64), .fallback = 1.0,
         .help = "Averages squares of this many pixels a side. Geometry values still refer to unbinned pixels."},
        {.name = "view-step", .label = "View step", .limits = whole(1, 1e7), .fallback = 1.0,
         .help = "Uses only every Nth view, from the first."},
        {.name = "skip-views", .label = "Skip views", .type = OptionType::indexList, .defaultText = "blank ones",
         .help = "Views to leave out, counted from 0, such as 0,17,100-120, beside those that are found blank. "
                 "Angles are still given for all views."},
    };
}

std::vector<Option> geometryOptions(Commands commands) {
    const Condition noVectors{"vectors", {}}, noMatrix{"matrix", {}}, divergent{"beam", {"fan", "cone"}};
    commands.push_back(Command::simulate);
    return {
        {.name = "beam", .label = "Beam", .type = OptionType::choice, .choices = {"parallel", "fan", "cone"},
         .defaultText = "the file's; cone with distances, and in a simulation; else parallel",
         .help = "The shape of the beam. In a fan-beam scan each row is a slice of its own.", .commands = commands},
        {.name = "angles", .label = "Angles", .type = OptionType::anglesOrFile, .parts = {"START", "STEP"},
         .separator = ':', .defaultText = "the file's; else found",
         .help = "The first angle and the step, which may be negative, or a text file with one angle for each view.",
         .conditions = {noVectors, noMatrix}},
        {.name = "angle-unit", .label = "Angle unit", .type = OptionType::choice, .choices = {"deg", "rad"},
         .fallback = "deg"s, .defaultText = "the file's; else deg, unless the projections show radians",
         .help = "The unit of the views' angles.", .advanced = true,
         .conditions = {noVectors, noMatrix}},
        {.name = "reverse-angles", .label = "Reverse angles", .type = OptionType::choice, .choices = {"off", "on"},
         .fallback = "off"s, .defaultText = "off, unless the projections show otherwise and --angles is not given",
         .help = "Changes the sign of every angle, for a stage that turns the other way.",
         .conditions = {noVectors, noMatrix}},
        {.name = "pixel-size", .label = "Pixel size", .type = OptionType::numbers, .unit = "mm", .limits = positiveLength,
         .parts = {"WIDTH", "HEIGHT"}, .separator = 'x', .onePartForAll = true, .defaultText = "the file's; else 1, for parallel beam only",
         .help = "The size of an unbinned pixel on the detector.", .conditions = {noVectors}},
        {.name = "source-axis", .label = "Source to axis", .unit = "mm", .limits = distance,
         .defaultText = "the file's", .help = "The source-to-object distance (SOD), measured to the rotation axis.",
         .conditions = {noVectors, divergent}},
        {.name = "source-detector", .label = "Source to detector", .unit = "mm", .limits = distance,
         .defaultText = "the file's", .help = "The source-to-detector distance (SDD).",
         .conditions = {noVectors, divergent}},
        {.name = "detector-shape", .label = "Detector shape", .type = OptionType::choice,
         .choices = {"flat", "cylindrical"}, .fallback = "flat"s,
         .help = "A cylindrical detector curves about the source; its pixel width is measured along the arc.",
         .advanced = true, .conditions = {divergent, noMatrix}},
        {.name = "helical-pitch", .label = "Helical pitch", .unit = "mm", .fallback = 0.0,
         .help = "How far source and detector rise along the axis while the angle grows by a turn.", .advanced = true,
         .conditions = {noVectors, noMatrix}},
        {.name = "axis-tilt", .label = "Axis tilt", .unit = "degrees", .limits = {-89, 89}, .fallback = 0.0,
         .help = "For laminography: how far the source is raised above the plane of rotation.", .advanced = true,
         .conditions = {noVectors, noMatrix, {"beam", {"parallel", "cone"}}}},
        {.name = "vectors", .label = "Vectors", .type = OptionType::file, .defaultText = "none",
         .help = "A text file with twelve numbers for each view, in place of a circular scan: the source or ray "
                 "direction, the detector's middle, and the steps to the next column and row, in mm. Or an RTK "
                 "geometry, named .xml.",
         .advanced = true, .conditions = {noMatrix}},
    };
}

std::vector<Option> alignmentOptions() {
    const std::vector<Condition> circular{{"vectors", {}}, {"matrix", {}}};
    return {
        {.name = "center", .label = "Centre", .unit = "pixels", .limits = position, .choices = {"auto"},
         .defaultText = "found",
         .help = "The center of rotation (COR): the column, counted from 0, at which the axis crosses the central row. "
                 "auto insists on finding it in the scan.",
         .conditions = circular},
        {.name = "tilt", .label = "Tilt", .unit = "degrees", .limits = {-180, 180}, .choices = {"auto"},
         .fallback = 0.0, .defaultText = "found",
         .help = "How far the detector is turned in its own plane. It is positive if the top of the axis leans to the "
                 "right in the frames. auto insists on finding it in the scan.", .conditions = circular},
        {.name = "center-row", .label = "Central row", .unit = "pixels", .limits = position,
         .defaultText = "the file's; else the middle",
         .help = "The row, counted from 0 at the top, that the central ray meets. It lies at height 0.",
         .advanced = true, .conditions = circular},
    };
}
// clang-format on

}  // namespace tomodesk::table
