#include <algorithm>

#include "engine/job/options/table/rows.hpp"
#include "engine/job/phantom.hpp"
#include "engine/operator/fbp/fbp_plan.hpp"
#include "engine/solvers/solver.hpp"

namespace tomodesk {
namespace {

using namespace table;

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
std::vector<Option> gridOptions() {
    const Names xyz{"X", "Y", "Z"};
    return {
        {.name = "size", .label = "Size", .type = OptionType::numbers, .unit = "voxels", .limits = whole(1, 1e6),
         .parts = xyz, .separator = 'x', .defaultText = "columns x columns x rows, or all that an offset detector sees",
         .help = "The size of the volume. Alone, it keeps the default voxel size."},
        {.name = "voxel-size", .label = "Voxel size", .type = OptionType::numbers, .unit = "mm", .limits = positiveLength,
         .parts = xyz, .separator = 'x', .onePartForAll = true, .defaultText = "a pixel at the axis",
         .help = "The size of a voxel. Alone, it keeps the field of view."},
        {.name = "volume-center", .label = "Volume centre", .type = OptionType::numbers, .unit = "mm", .parts = xyz,
         .defaultText = "on the axis, level with the middle of the rows in use",
         .help = "The center of the volume. With --size, it selects a region of interest (ROI)."},
    };
}

std::vector<Option> extentOptions() {
    const Condition projector{"matrix", {}};
    return {
        {.name = "sample-width", .label = "Sample width", .unit = "mm", .limits = distance, .defaultText = "found",
         .help = "For local tomography: the diameter of the cylinder about the axis that contains the sample. Truncated projections are extrapolated at most that far, and 0 turns this off.", .advanced = true,
         .conditions = {projector}},
        {.name = "outer-attenuation", .label = "Outer attenuation", .unit = "1/mm", .limits = {0, 1e15},
         .defaultText = "found with the width; else each row is continued to the whole width",
         .help = "The attenuation of the sample outside the field of view. A higher value shortens the extrapolation.",
         .advanced = true, .conditions = {projector}},
        {.name = "sample-overhang", .label = "Sample overhang", .type = OptionType::choice,
         .choices = {"none", "top", "bottom", "both"}, .defaultText = "found",
         .help = "The ends at which the sample goes on past the rows. There fbp repeats the outermost row, and the "
                 "other algorithms model what lies beyond the grid.", .advanced = true, .conditions = {projector}},
    };
}

std::vector<Option> fbpOptions() {
    static const std::vector<std::string> windows = filterWindowNames();
    const Condition fbp{"algorithm", {"fbp", "fourier"}}, named{"filter-file", {}};
    Condition adjustable{"filter", {}};
    for (const std::string& window : windows)
        if (defaultWindowParameter(window)) adjustable.values.push_back(window);
    Names algorithms = algorithmsWith(nullptr).values;
    algorithms.insert(algorithms.begin(), fbp.values.begin(), fbp.values.end());
    return {
        {.name = "algorithm", .label = "Algorithm", .type = OptionType::choice, .choices = algorithms,
         .fallback = "fbp"s,
         .help = "fbp is filtered back-projection, which is FDK for cone beam; fdk means the same. fourier gives "
                 "nearly its result for a parallel beam, and sooner if the scan is wide. The others iterate, "
                 "and suit views that are few, noisy or oddly placed."},
        {.name = "filter", .label = "Filter", .type = OptionType::choice, .choices = {windows.begin(), windows.end()},
         .fallback = "ram-lak"s,
         .help = "The filter window that apodizes the ramp filter. ram-lak is sharpest; shepp-logan and hann give less noise.",
         .conditions = {fbp, named}},
        {.name = "filter-cutoff", .label = "Filter cut-off", .limits = {.least = 0, .most = 1, .aboveLeast = true},
         .fallback = 1.0, .help = "The filter's cutoff, as a fraction of the Nyquist frequency.", .advanced = true,
         .conditions = {fbp}},
        {.name = "filter-parameter", .label = "Filter parameter", .limits = {0, 100}, .defaultText = "the window's",
         .help = "The shape parameter of the filter window.", .advanced = true, .conditions = {fbp, adjustable}},
        {.name = "filter-file", .label = "Filter file", .type = OptionType::file, .defaultText = "none",
         .help = "A custom filter window: a text file of gains on the ramp, evenly spaced from frequency 0 to the cut-off.",
         .advanced = true, .conditions = {fbp}},
        {.name = "edge-padding", .label = "Edge padding", .limits = {0, 1}, .fallback = 0.0,
         .help = "Tapers truncated projections to zero over this fraction of their width, instead of extrapolating to --sample-width.",
         .advanced = true, .conditions = {fbp}},
        // With no fallback it stays out of a checkpoint's fingerprint, which may be older than the option.
        {.name = "outside", .label = "Outside the field", .type = OptionType::choice, .choices = {"compute", "skip"},
         .defaultText = "compute",
         .help = "skip leaves zeros outside the field of view, the cylinder that every view covers, which is faster.",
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
         .help = "Tikhonov regularization, which keeps the volume near the initial one at the cost of the fit to the data.", .advanced = true,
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
        {.name = "detector-supersampling", .label = "Detector supersampling", .limits = whole(1, 8),
         .defaultText = "in a reconstruction, the voxels along a pixel; else 1",
         .help = "Rays along each side of a pixel. Single rays miss voxels that are much smaller than pixels.",
         .advanced = true, .conditions = projector},
        {.name = "voxel-supersampling", .label = "Voxel supersampling", .limits = whole(1, 8), .fallback = 1.0,
         .help = "Samples along each side of a voxel.", .advanced = true, .conditions = projector},
    };
}

std::vector<Option> deviceOptions() {
    return {
        {.name = "device", .label = "Device", .type = OptionType::device, .fallback = "auto"s,
         .help = "auto is the first usable GPU, or else the CPU. A GPU that is named and can't be used is an error. "
                 "Several, such as cuda:0,1, share the work."},
        {.name = "precision", .label = "Precision", .type = OptionType::choice, .choices = {"fast", "exact"},
         .fallback = "fast"s, .help = "exact is float32 throughout; fast is within 0.001 of it (relative L2).",
         .advanced = true},
        {.name = "memory-limit", .label = "Memory limit", .type = OptionType::byteCount,
         .defaultText = "80% of what is free",
         .help = "The most working memory to take, such as 64M or 8G. What doesn't fit goes through scratch files, with "
                 "the same result.", .advanced = true},
        {.name = "gpu-memory-limit", .label = "GPU memory limit", .type = OptionType::byteCount,
         .defaultText = "85% of what is free",
         .help = "The most to take of each GPU's memory. Larger jobs are cut into pieces, with the same result.",
         .advanced = true},
        {.name = "scratch", .label = "Scratch folder", .type = OptionType::folder,
         .defaultText = "the output's folder; with no output, $TMPDIR or /var/tmp",
         .help = "Where arrays that don't fit in memory are kept while the job runs. A fast local disk is best.",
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
         .defaultText = "1.5 per column in a simulation; else as many as the angles or vectors in a file",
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
    add(table, Step::scan, {}, readingOptions());
    add(table, Step::geometry, geometric, geometryOptions(geometric));
    add(table, Step::geometry, geometric, angleFileOptions());
    add(table, Step::align, geometric, alignmentOptions());
    add(table, Step::correct, {reconstruct, info}, correctionOptions());
    add(table, Step::reconstruct, {reconstruct, info}, fbpOptions());
    add(table, Step::reconstruct, {reconstruct, info}, solverOptions());
    add(table, Step::reconstruct, {reconstruct, info, backproject, matrix}, gridOptions());
    add(table, Step::reconstruct, {reconstruct, info}, extentOptions());
    add(table, Step::reconstruct, geometric, samplingOptions());
    add(table, Step::reconstruct, {reconstruct, info, project, backproject}, deviceOptions());
    add(table, Step::output, {reconstruct, info}, outputOptions());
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
