#include "engine/methods/method.hpp"

namespace tomodesk::keys {
namespace {

std::vector<std::string_view> methodNames() {
    std::vector<std::string_view> names;
    for (const Method& method : methods()) names.push_back(method.name);
    return names;
}

}  // namespace

// clang-format off
const Key<std::string> algorithm{Step::reconstruct, {
    .name = "algorithm", .label = "Algorithm", .type = OptionType::choice, .choices = methodNames(),
    .aliases = {{"fdk", "fbp"}}, .fallback = "fbp"s,
    .help = "fbp is filtered back-projection, which is FDK for cone beam; fdk means the same. fourier gives "
            "nearly its result for a parallel beam, and sooner if the scan is wide. The others iterate, and suit "
            "views that are few, noisy or oddly placed. Of those, try mbir first."}};
const Key<double> iterations{Step::reconstruct, {
    .name = "iterations", .label = "Iterations", .limits = whole(1, 1e7), .defaultText = "the algorithm's",
    .help = "How many passes over all views to run. Without it, mbir and tv stop when they have converged.", .traits = freeOnResume}};
const Key<double> min{Step::reconstruct, {
    .name = "min", .label = "Minimum", .unit = "1/mm", .limits = anyValue, .defaultText = "none, or 0 for mbir",
    .help = "No voxel falls below this. 0 often helps."}};
const Key<double> max{Step::reconstruct, {
    .name = "max", .label = "Maximum", .unit = "1/mm", .limits = anyValue, .defaultText = "none",
    .help = "No voxel rises above this."}};
const Key<std::filesystem::path> start{Step::reconstruct, {
    .name = "start", .label = "Start from", .type = OptionType::file, .choices = {"fbp"},
    .defaultText = "a constant volume, or fbp for mbir", .help = "Starts from fbp at its defaults, or from a volume on this grid.",
    .advanced = true, .content = Content::volume, .traits = ofOneScan}};
const Key<double> tolerance{Step::reconstruct, {
    .name = "tolerance", .label = "Tolerance", .limits = {0, 1}, .fallback = 0.0,
    .help = "Ends early once the residual is at most this share of the data's norm.", .advanced = true}};
const Key<std::filesystem::path> volumeMask{Step::reconstruct, {
    .name = "volume-mask", .label = "Volume mask", .type = OptionType::file, .defaultText = "none",
    .help = "A volume of this size. Voxels where it is 0 keep their starting values.", .advanced = true,
    .content = Content::volume}};
const Key<std::filesystem::path> projectionMask{Step::reconstruct, {
    .name = "projection-mask", .label = "Projection mask", .type = OptionType::file, .defaultText = "none",
    .help = "A stack shaped like the stored scan, or one image for all views. Pixels where it is 0 are ignored.",
    .advanced = true, .content = Content::frames, .traits = ofOneScan}};
// clang-format on

}  // namespace tomodesk::keys
