#include "engine/io/keys.hpp"

namespace tomodesk::keys {

namespace {

const std::vector<std::string_view> rawTypes{"off",     "uint8",   "uint16",    "int16",    "uint32",    "int32",
                                             "float32", "float64", "uint16-be", "int16-be", "float32-be"};
const std::vector<Command> withinMemory{Command::reconstruct, Command::info,    Command::project,
                                        Command::backproject, Command::measure, Command::convert};

}  // namespace

// clang-format off
Section frameSection{Step::scan, {Command::reconstruct, Command::info, Command::matrix}};
const Key<std::string> rotateImages{frameSection, {
    .name = "rotate-images", .label = "Rotate images", .type = OptionType::choice, .unit = "degrees",
    .choices = {"0", "90", "180", "270"}, .fallback = "0"s, .defaultText = "the file's; else found",
    .help = "Turns each frame anticlockwise, before all else, so that the rotation axis runs up the image.",
    .traits = shapesIntegrals}};
const Key<std::string> mirrorImages{frameSection, {
    .name = "mirror-images", .label = "Mirror images", .type = OptionType::choice, .choices = {"off", "on"},
    .fallback = "off"s, .defaultText = "the file's; else off",
    .help = "Swaps left and right in each turned frame, for frames that are seen from behind the detector. "
            "Geometry values refer to the mirrored frame.", .traits = shapesIntegrals}};
const Key<Numbers> cropColumns{frameSection, {
    .name = "crop-columns", .label = "Columns", .type = OptionType::numbers, .limits = whole(0, 1e6),
    .parts = {"FIRST", "LAST"}, .separator = ':', .defaultText = "all",
    .help = "The first and last column to use, counted from 0. Geometry values still refer to the whole frame.",
    .traits = shapesIntegrals | followsFrameSize}};
const Key<Numbers> cropRows{frameSection, {
    .name = "crop-rows", .label = "Rows", .type = OptionType::numbers, .limits = whole(0, 1e6), .parts = {"FIRST", "LAST"},
    .separator = ':', .defaultText = "all",
    .help = "The first and last row to use, counted from 0 at the top. The default grid follows them.",
    .traits = shapesIntegrals | followsFrameSize}};
const Key<double> bin{frameSection, {
    .name = "bin", .label = "Bin", .limits = whole(1, 64), .fallback = 1.0,
    .help = "Averages squares of this many pixels a side. Geometry values still refer to unbinned pixels."}};
const Key<double> viewStep{frameSection, {
    .name = "view-step", .label = "View step", .limits = whole(1, 1e7), .fallback = 1.0,
    .help = "Uses only every Nth view, from the first.", .traits = shapesIntegrals}};
const Key<std::string> skipViews{frameSection, {
    .name = "skip-views", .label = "Skip views", .type = OptionType::indexList, .defaultText = "blank ones",
    .help = "Views to leave out, counted from 0, such as 0,17,100-120, beside those that are found blank. Angles "
            "are still given for all views.", .traits = shapesIntegrals | ofOneScan | followsViewCount}};

Section readingSection{Step::scan, {Command::reconstruct, Command::info, Command::backproject}};
const Key<std::string> raw{readingSection, {
    .name = "raw", .label = "Raw samples", .type = OptionType::choice, .choices = rawTypes, .fallback = "off"s,
    .help = "Reads files that hold nothing but frames, with samples of this type. -be means that the high byte "
            "comes first.", .advanced = true, .traits = shapesIntegrals}};
const Key<Numbers> rawSize{readingSection, {
    .name = "raw-size", .label = "Raw frame size", .type = OptionType::numbers, .unit = "pixels", .limits = whole(1, 1e6),
    .parts = {"COLUMNS", "ROWS"}, .separator = 'x', .defaultText = "none",
    .help = "The size of a raw frame. The number of views follows from the length of the files.", .advanced = true,
    .conditions = {{raw, {rawTypes.begin() + 1, rawTypes.end()}}}, .traits = shapesIntegrals}};
const Key<double> rawHeader{readingSection, {
    .name = "raw-header", .label = "Raw header", .unit = "bytes", .limits = whole(0, 1e9), .fallback = 0.0,
    .help = "How much to skip at the start of each raw file.", .advanced = true,
    .conditions = {{raw, {rawTypes.begin() + 1, rawTypes.end()}}}, .traits = shapesIntegrals}};
const Key<std::string> stackOrder{readingSection, {
    .name = "stack-order", .label = "Images are", .type = OptionType::choice, .choices = {"projections", "sinograms"},
    .defaultText = "sinograms if a folder or its images are named so; else projections",
    .help = "What each image of the stack or folder is. Sinograms have a line for each view, and come from the "
            "top row down.", .advanced = true, .traits = shapesIntegrals}};

Section flatFieldSection{Step::correct, ofScans};
const Key<std::string> values{flatFieldSection, {
    .name = "values", .label = "Frames hold", .type = OptionType::choice, .choices = {"intensity", "attenuation"},
    .fallback = "intensity"s, .defaultText = "the file's; else found",
    .help = "Intensity becomes -ln((frame - dark) / (flat - dark)). Attenuation is used as it stands.",
    .traits = shapesIntegrals}};
const Key<double> flat{flatFieldSection, {
    .name = "flat", .label = "Flat field", .type = OptionType::numberOrFile, .limits = anyValue,
    .defaultText = "the file's; else the level of the air in view",
    .help = "The flat field (open beam): a level, or an image, stack or folder to average.",
    .conditions = {{values, {"intensity"}}}, .content = Content::frames, .traits = shapesIntegrals | ofOneScan}};
const Key<double> dark{flatFieldSection, {
    .name = "dark", .label = "Dark field", .type = OptionType::numberOrFile, .limits = anyValue,
    .defaultText = "the file's; else 0",
    .help = "The dark field (beam off): a level, or an image, stack or folder to average.",
    .conditions = {{values, {"intensity"}}}, .content = Content::frames, .traits = shapesIntegrals | ofOneScan}};
const Key<std::string> skipFlats{flatFieldSection, {
    .name = "skip-flats", .label = "Skip flats", .type = OptionType::indexList,
    .defaultText = "those that are unlit or show the sample",
    .help = "Images of the flat to leave out, counted from 0, such as 0,7-9.", .advanced = true,
    .conditions = {{values, {"intensity"}}}, .traits = shapesIntegrals}};
const Key<std::string> skipDarks{flatFieldSection, {
    .name = "skip-darks", .label = "Skip darks", .type = OptionType::indexList, .defaultText = "those that are lit",
    .help = "Images of the dark to leave out, counted from 0.", .advanced = true,
    .conditions = {{values, {"intensity"}}}, .traits = shapesIntegrals}};

Section outputSection{Step::output, {Command::reconstruct, Command::info, Command::convert}};
const Key<std::string> outputType{outputSection, {
    .name = "output-type", .label = "Store as", .type = OptionType::choice, .choices = {"float32", "uint16", "uint8"},
    .fallback = "float32"s, .help = "Integers take less room. They span the output range, which the file records."}};
const Key<Numbers> outputWindow{outputSection, {
    .name = "output-window", .label = "Output range", .type = OptionType::numbers, .unit = "1/mm", .limits = anyValue,
    .parts = {"LOW", "HIGH"}, .defaultText = "from the least voxel to the greatest",
    .help = "The output range: the attenuations that map to 0 and the largest integer. Voxels outside are "
            "clipped, and their share is reported. Give it to compare scans, or for more contrast.",
    .conditions = {{outputType, {"uint16", "uint8"}}}}};

Section budgetSection{Step::reconstruct, computing};
const Key<double> memoryLimit{budgetSection, {
    .name = "memory-limit", .label = "Memory limit", .type = OptionType::byteCount, .defaultText = "80% of what is free",
    .help = "The most working memory to take, such as 64M or 8G. What doesn't fit goes through scratch files, "
            "with the same result.", .advanced = true, .commands = withinMemory, .traits = freeOnResume}};
const Key<double> gpuMemoryLimit{budgetSection, {
    .name = "gpu-memory-limit", .label = "GPU memory limit", .type = OptionType::byteCount,
    .defaultText = "85% of what is free",
    .help = "The most to take of each GPU's memory. Larger jobs are cut into pieces, with the same result.",
    .advanced = true, .traits = freeOnResume}};
const Key<std::filesystem::path> scratch{budgetSection, {
    .name = "scratch", .label = "Scratch folder", .type = OptionType::folder,
    .defaultText = "the output's folder; with no output, $TMPDIR or /var/tmp",
    .help = "Where arrays that don't fit in memory are kept while the job runs. A fast local disk is best.",
    .advanced = true, .commands = withinMemory, .traits = freeOnResume}};
// clang-format on

const Key<std::filesystem::path> output{Step::none, {.name = "output", .type = OptionType::file}};
const Option overwrite{.name = "overwrite"}, resume{.name = "resume"};

}  // namespace tomodesk::keys
