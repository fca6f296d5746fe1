#include "engine/operator/keys.hpp"

#include "engine/geometry/keys.hpp"
#include "engine/operator/fbp/fbp_plan.hpp"

namespace tomodesk::keys {

namespace {

std::vector<std::string_view> windows(bool withParameter) {
    static const std::vector<std::string> all = filterWindowNames();
    std::vector<std::string_view> some;
    for (const std::string& window : all)
        if (!withParameter || defaultWindowParameter(window)) some.push_back(window);
    return some;
}

}  // namespace

// clang-format off
// The methods that take these list them.
const Key<std::string> filter{Step::reconstruct, {
    .name = "filter", .label = "Filter", .type = OptionType::choice, .choices = windows(false), .fallback = "ram-lak"s,
    .help = "The filter window that apodizes the ramp filter. ram-lak is sharpest; shepp-logan and hann give less"
            " noise.", .conditions = {notWith(filterFile)}}};
const Key<double> filterCutoff{Step::reconstruct, {
    .name = "filter-cutoff", .label = "Filter cutoff", .limits = {.least = 0, .most = 1, .aboveLeast = true},
    .fallback = 1.0, .help = "The filter's cutoff, as a fraction of the Nyquist frequency.", .advanced = true}};
const Key<double> filterParameter{Step::reconstruct, {
    .name = "filter-parameter", .label = "Filter parameter", .limits = {0, 100}, .defaultText = "the window's",
    .help = "The shape parameter of the filter window.", .advanced = true, .conditions = {{filter, windows(true)}}}};
const Key<std::filesystem::path> filterFile{Step::reconstruct, {
    .name = "filter-file", .label = "Filter file", .type = OptionType::file, .defaultText = "none",
    .help = "A custom filter window: a text file of gains on the ramp, evenly spaced from frequency 0 to the "
            "cutoff.", .advanced = true, .content = Content::list}};
const Key<double> edgePadding{Step::reconstruct, {
    .name = "edge-padding", .label = "Edge padding", .limits = {0, 1}, .fallback = 0.0,
    .help = "Tapers truncated projections to zero over this fraction of their width, instead of extrapolating to "
            "the sample width.", .advanced = true}};
const Key<std::string> outside{Step::reconstruct, {
    .name = "outside", .label = "Outside the field", .type = OptionType::choice, .choices = {"compute", "skip"},
    .fallback = "compute"s,
    .help = "skip leaves zeros outside the field of view, the cylinder that every view covers, which is faster.",
    .advanced = true}};
const Key<double> detectorSupersampling{Step::reconstruct, {
    .name = "detector-supersampling", .label = "Detector supersampling", .limits = whole(1, 8),
    .defaultText = "in a reconstruction, the voxels along a pixel; else 1",
    .help = "Rays along each side of a pixel. Single rays miss voxels that are much smaller than pixels.",
    .advanced = true, .commands = geometric,
    .conditions = {notWith(matrix)}}};
const Key<double> voxelSupersampling{Step::reconstruct, {
    .name = "voxel-supersampling", .label = "Voxel supersampling", .limits = whole(1, 8), .fallback = 1.0,
    .help = "Samples along each side of a voxel.", .advanced = true,
    .commands = geometric, .conditions = {notWith(matrix)}}};

Section extentSection{Step::reconstruct, ofScans};
const Key<double> sampleWidth{extentSection, {
    .name = "sample-width", .label = "Sample width", .unit = "mm", .limits = distance, .defaultText = "found",
    .help = "For local tomography: the diameter of the cylinder about the axis that contains the sample. "
            "Truncated projections are extrapolated at most that far, and 0 turns this off.", .advanced = true,
    .conditions = {notWith(matrix)}}};
const Key<double> outerAttenuation{extentSection, {
    .name = "outer-attenuation", .label = "Outer attenuation", .unit = "1/mm", .limits = {0, 1e15},
    .defaultText = "found with the width; else each row is continued to the whole width",
    .help = "The attenuation of the sample outside the field of view. A higher value shortens the extrapolation.",
    .advanced = true, .conditions = {notWith(matrix)}}};
const Key<std::string> sampleOverhang{extentSection, {
    .name = "sample-overhang", .label = "Sample overhang", .type = OptionType::choice,
    .choices = {"none", "top", "bottom", "both"}, .defaultText = "found",
    .help = "The ends at which the sample goes on past the rows. There fbp repeats the outermost row, and the "
            "other algorithms model what lies beyond the grid.", .advanced = true, .conditions = {notWith(matrix)}}};
// clang-format on

}  // namespace tomodesk::keys
