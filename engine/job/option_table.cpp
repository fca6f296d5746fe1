#include <algorithm>

#include "engine/job/options.hpp"
#include "engine/job/phantom.hpp"
#include "engine/operator/fbp_plan.hpp"
#include "engine/solvers/solver.hpp"

namespace tomodesk {
namespace {

using Names = std::vector<std::string_view>;
using Commands = std::vector<Command>;
using namespace std::string_literals;

constexpr Limits length{.least = 1e-9, .most = 1e9}, distance{.least = 0, .most = 1e9};
constexpr Limits position{.least = -1e6, .most = 1e6}, anyValue{.least = -1e30, .most = 1e30};

constexpr Limits whole(double least, double most) {
    return {.least = least, .most = most, .whole = true};
}

/// Adds options that share a step, and the commands of those that name none.
void add(std::vector<Option>& table, Step step, const Commands& commands, std::vector<Option> options) {
    for (Option& each : options) {
        each.step = step;
        if (each.commands.empty()) each.commands = commands;
        table.push_back(std::move(each));
    }
}

Condition algorithmsWith(bool SolverTraits::* trait) {
    Condition condition{"algorithm", {}};
    for (const SolverTraits& traits : solverTraits())
        if (trait == nullptr || traits.*trait) condition.values.push_back(traits.name);
    return condition;
}

// The rows below are laid out by hand, to read as a table.
// clang-format off
std::vector<Option> scanOptions() {
    return {
        {.name = "rotate-images", .label = "Rotate images", .type = OptionType::choice, .unit = "degrees",
         .choices = {"0", "90", "180", "270"}, .fallback = "0"s,
         .help = "Turns each frame anticlockwise, before all else, so that the rotation axis runs up the image."},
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
        {.name = "skip-views", .label = "Skip views", .type = OptionType::indexList, .defaultText = "none",
         .help = "Views to leave out, counted from 0, such as 0,17,100-120. Angles are still given for all views."},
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
         .separator = ':', .defaultText = "the file's; else half a turn for parallel beam and a full turn otherwise",
         .help = "The first angle and the step, which may be negative, or a text file with one angle for each view.",
         .conditions = {noVectors, noMatrix}},
        {.name = "angle-unit", .label = "Angle unit", .type = OptionType::choice, .choices = {"deg", "rad"},
         .fallback = "deg"s, .help = "The unit of the views' angles.", .advanced = true,
         .conditions = {noVectors, noMatrix}},
        {.name = "pixel-size", .label = "Pixel size", .type = OptionType::numbers, .unit = "mm", .limits = length,
         .parts = {"WIDTH", "HEIGHT"}, .separator = 'x', .onePartForAll = true, .defaultText = "the file's; else 1",
         .help = "The size of an unbinned pixel on the detector.", .conditions = {noVectors}},
        {.name = "source-axis", .label = "Source to axis", .unit = "mm", .limits = distance,
         .defaultText = "the file's", .help = "The distance from the source to the rotation axis.",
         .conditions = {noVectors, divergent}},
        {.name = "source-detector", .label = "Source to detector", .unit = "mm", .limits = distance,
         .defaultText = "the file's", .help = "The distance from the source to the detector.",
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
                 "direction, the detector's middle, and the steps to the next column and row, in mm.",
         .advanced = true, .conditions = {noMatrix}},
    };
}

std::vector<Option> alignmentOptions() {
    const std::vector<Condition> circular{{"vectors", {}}, {"matrix", {}}};
    return {
        {.name = "center", .label = "Centre", .unit = "pixels", .limits = position, .choices = {"auto"},
         .defaultText = "the file's; else the middle",
         .help = "The centre of rotation: the column, counted from 0, at which the axis crosses the central row. "
                 "auto finds it in the scan.",
         .conditions = circular},
        {.name = "tilt", .label = "Tilt", .unit = "degrees", .limits = {-180, 180}, .choices = {"auto"},
         .fallback = 0.0, .defaultText = "the file's; else 0",
         .help = "How far the detector is turned in its own plane. It is positive if the top of the axis leans to the "
                 "right in the frames. auto finds it in the scan.", .conditions = circular},
        {.name = "center-row", .label = "Central row", .unit = "pixels", .limits = position,
         .defaultText = "the file's; else the middle",
         .help = "The row, counted from 0 at the top, that the central ray meets. It lies at height 0.",
         .advanced = true, .conditions = circular},
    };
}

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

std::vector<Option> gridOptions() {
    const Names xyz{"X", "Y", "Z"};
    return {
        {.name = "size", .label = "Size", .type = OptionType::numbers, .unit = "voxels", .limits = whole(1, 1e6),
         .parts = xyz, .separator = 'x', .defaultText = "columns x columns x rows",
         .help = "The size of the volume. Alone, it keeps the default voxel size."},
        {.name = "voxel-size", .label = "Voxel size", .type = OptionType::numbers, .unit = "mm", .limits = length,
         .parts = xyz, .separator = 'x', .onePartForAll = true, .defaultText = "a pixel at the axis",
         .help = "The size of a voxel. Alone, it keeps the field of view."},
        {.name = "volume-center", .label = "Volume centre", .type = OptionType::numbers, .unit = "mm", .parts = xyz,
         .defaultText = "on the axis, level with the middle of the rows in use",
         .help = "Where the middle of the volume lies."},
    };
}

std::vector<Option> fbpOptions() {
    static const std::vector<std::string> windows = filterWindowNames();
    const Condition fbp{"algorithm", {"fbp"}}, named{"filter-file", {}};
    Condition adjustable{"filter", {}};
    for (const std::string& window : windows)
        if (defaultWindowParameter(window)) adjustable.values.push_back(window);
    Names algorithms = algorithmsWith(nullptr).values;
    algorithms.insert(algorithms.begin(), "fbp");
    return {
        {.name = "algorithm", .label = "Algorithm", .type = OptionType::choice, .choices = algorithms,
         .fallback = "fbp"s,
         .help = "fbp is filtered back-projection, which is FDK for cone beam; fdk means the same. The others iterate, "
                 "and suit views that are few, noisy or oddly placed."},
        {.name = "filter", .label = "Filter", .type = OptionType::choice, .choices = {windows.begin(), windows.end()},
         .fallback = "ram-lak"s,
         .help = "The window on the ramp filter. ram-lak is sharpest; shepp-logan and hann give less noise.",
         .conditions = {fbp, named}},
        {.name = "filter-cutoff", .label = "Filter cut-off", .limits = {.least = 0, .most = 1, .aboveLeast = true},
         .fallback = 1.0, .help = "The share of the Nyquist frequency at which the window ends.", .advanced = true,
         .conditions = {fbp}},
        {.name = "filter-parameter", .label = "Filter parameter", .limits = {0, 100}, .defaultText = "the window's",
         .help = "The shape of the window.", .advanced = true, .conditions = {fbp, adjustable}},
        {.name = "filter-file", .label = "Filter file", .type = OptionType::file, .defaultText = "none",
         .help = "Your own window: a text file of gains on the ramp, evenly spaced from frequency 0 to the cut-off.",
         .advanced = true, .conditions = {fbp}},
        {.name = "edge-padding", .label = "Edge padding", .limits = {0, 1}, .fallback = 0.0,
         .help = "For a sample wider than the detector: each row's ends fade out over this share of its width.",
         .advanced = true, .conditions = {fbp}},
    };
}

std::vector<Option> solverOptions() {
    const Condition iterative = algorithmsWith(nullptr), bounds = algorithmsWith(&SolverTraits::bounds),
                    subsets = algorithmsWith(&SolverTraits::subsets);
    return {
        {.name = "iterations", .label = "Iterations", .limits = whole(1, 1e7), .defaultText = "the algorithm's",
         .help = "How many passes over all views to run.", .conditions = {iterative}},
        {.name = "min", .label = "Minimum", .unit = "1/mm", .limits = anyValue, .defaultText = "none",
         .help = "No voxel falls below this. 0 often helps.", .conditions = {bounds}},
        {.name = "max", .label = "Maximum", .unit = "1/mm", .limits = anyValue, .defaultText = "none",
         .help = "No voxel rises above this.", .conditions = {bounds}},
        {.name = "tv-strength", .label = "TV strength", .limits = {0, 1e6}, .fallback = 1.0,
         .help = "Multiplies the weight of total variation, which follows the data's scale and noise. More is flatter.",
         .conditions = {algorithmsWith(&SolverTraits::tv)}},
        {.name = "start", .label = "Start from", .type = OptionType::file, .choices = {"fbp"},
         .defaultText = "a constant volume", .help = "Starts from fbp at its defaults, or from a volume on this grid.",
         .advanced = true, .conditions = {iterative}},
        {.name = "tolerance", .label = "Tolerance", .limits = {0, 1}, .fallback = 0.0,
         .help = "Ends early once the residual is at most this share of the data's norm.", .advanced = true,
         .conditions = {iterative}},
        {.name = "relaxation", .label = "Relaxation", .limits = {.least = 0, .most = 2,  .aboveLeast = true},
         .defaultText = "the algorithm's", .help = "Scales each update. It must be below 2.", .advanced = true,
         .conditions = {algorithmsWith(&SolverTraits::relaxation)}},
        {.name = "subsets", .label = "Subsets", .limits = whole(1, 1e7), .defaultText = "the algorithm's",
         .help = "Into how many interleaved sets the views are split. The volume is updated after each.",
         .advanced = true, .conditions = {subsets}},
        {.name = "view-order", .label = "View order", .type = OptionType::choice,
         .choices = {"scattered", "sequential", "random"}, .fallback = "scattered"s,
         .help = "The order of the subsets. A random order is the same in every run.", .advanced = true,
         .conditions = {subsets}},
        {.name = "damping", .label = "Damping", .unit = "mm", .limits = distance, .fallback = 0.0,
         .help = "Keeps the volume near its start, at the cost of the fit to the data.", .advanced = true,
         .conditions = {algorithmsWith(&SolverTraits::damping)}},
        {.name = "volume-mask", .label = "Volume mask", .type = OptionType::file, .defaultText = "none",
         .help = "A volume of this size. Voxels where it is 0 keep their starting values.", .advanced = true,
         .conditions = {iterative}},
        {.name = "projection-mask", .label = "Projection mask", .type = OptionType::file, .defaultText = "none",
         .help = "A stack shaped like the stored scan, or one image for all views. Pixels where it is 0 are ignored.",
         .advanced = true, .conditions = {iterative}},
        {.name = "matrix", .label = "Matrix", .type = OptionType::file, .defaultText = "none",
         .help = "A Matrix Market file to use in place of the projector, with a row for each pixel in use and a column "
                 "for each voxel.", .advanced = true, .conditions = {iterative}},
    };
}

std::vector<Option> samplingOptions() {
    const std::vector<Condition> projector{algorithmsWith(nullptr), {"matrix", {}}};
    return {
        {.name = "detector-supersampling", .label = "Detector supersampling", .limits = whole(1, 8), .fallback = 1.0,
         .help = "Rays along each side of a pixel. Raise it when voxels are smaller than pixels.", .advanced = true,
         .conditions = projector},
        {.name = "voxel-supersampling", .label = "Voxel supersampling", .limits = whole(1, 8), .fallback = 1.0,
         .help = "Samples along each side of a voxel.", .advanced = true, .conditions = projector},
    };
}

std::vector<Option> deviceOptions() {
    return {
        {.name = "device", .label = "Device", .type = OptionType::device, .fallback = "auto"s,
         .help = "auto is the first usable GPU, or else the CPU. A GPU that is named and can't be used is an error."},
        {.name = "precision", .label = "Precision", .type = OptionType::choice, .choices = {"fast", "exact"},
         .fallback = "fast"s, .help = "exact is float32 throughout; fast is within 0.001 of it (relative L2).",
         .advanced = true},
    };
}

std::vector<Option> simulationOptions() {
    const Commands withoutScan{Command::simulate, Command::project, Command::backproject, Command::matrix};
    return {
        {.name = "phantom", .label = "Phantom", .type = OptionType::choice, .choices = phantomNames(),
         .fallback = "shepp-logan"s, .help = "The object to scan."},
        {.name = "detector", .label = "Detector", .type = OptionType::numbers, .unit = "pixels",
         .limits = whole(1, 65536), .parts = {"COLUMNS", "ROWS"}, .separator = 'x',
         .defaultText = "192x192 in a simulation", .help = "The size of the detector, where no scan gives it.",
         .commands = withoutScan},
        {.name = "views", .label = "Views", .limits = whole(1, 1e6),
         .defaultText = "1.5 for each column in a simulation; else as many as the angles or vectors in a file",
         .help = "The number of views, where no scan gives it.", .commands = withoutScan},
        {.name = "noise", .label = "Noise", .unit = "%", .limits = {0, 20}, .fallback = 0.0,
         .help = "The deviation of the open beam's intensity. Elsewhere it follows the root of the intensity, as "
                 "photon noise does."},
        {.name = "center-error", .label = "Centre error", .unit = "pixels", .limits = position, .fallback = 0.0,
         .help = "Puts the axis this far to the right of the middle column, without telling the job."},
        {.name = "seed", .label = "Seed", .limits = whole(0, 1e9), .fallback = 1.0, .help = "Picks the noise.",
         .advanced = true},
    };
}
// clang-format on

std::vector<Option> makeTable() {
    using enum Command;
    const Commands geometric{reconstruct, info, project, backproject, matrix};
    std::vector<Option> table;
    add(table, Step::scan, {reconstruct, info, matrix}, scanOptions());
    add(table, Step::geometry, geometric, geometryOptions(geometric));
    add(table, Step::align, geometric, alignmentOptions());
    add(table, Step::correct, {reconstruct, info}, correctionOptions());
    add(table, Step::reconstruct, {reconstruct, info}, fbpOptions());
    add(table, Step::reconstruct, {reconstruct, info}, solverOptions());
    add(table, Step::reconstruct, {reconstruct, info, backproject, matrix}, gridOptions());
    add(table, Step::reconstruct, geometric, samplingOptions());
    add(table, Step::reconstruct, {reconstruct, info, project, backproject}, deviceOptions());
    add(table, Step::start, {simulate}, simulationOptions());
    return table;
}

}  // namespace

bool Option::belongsTo(Command command) const {
    return std::ranges::count(commands, command) > 0;
}

std::span<const Option> optionTable() {
    static const std::vector<Option> table = makeTable();
    return table;
}

const Option* findOption(std::string_view name) {
    const auto found = std::ranges::find(optionTable(), name, &Option::name);
    return found == optionTable().end() ? nullptr : &*found;
}

const Option& option(std::string_view name) {
    const Option* found = findOption(name);
    require(found != nullptr, "the option is in the table");
    return *found;
}

}  // namespace tomodesk
