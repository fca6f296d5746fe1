#include "engine/volume/keys.hpp"

namespace tomodesk::keys {

namespace {

constexpr std::initializer_list<Command> onVolumes{Command::reconstruct, Command::info, Command::measure,
                                                   Command::convert};
const std::vector<std::string_view> boxEnds{"X0", "X1", "Y0", "Y1", "Z0", "Z1"};

}  // namespace

// clang-format off
Section shapeSection{Step::shape, onVolumes};
const Key<double> lengthScale{shapeSection, {
    .name = "length-scale", .label = "Scale lengths by", .limits = positiveLength, .fallback = 1.0,
    .help = "Multiplies the volume's voxel size and position: give a known length over its measured length. For a "
            "volume that states no voxel size, give that size in mm.", .traits = freeOnResume}};
const Key<std::string> principalAxes{shapeSection, {
    .name = "principal-axes", .label = "Turn to principal axes", .type = OptionType::choice, .choices = {"off", "on"},
    .fallback = "off"s, .help = "Turns the volume so that the largest part is longest along z and thinnest along y.",
    .traits = freeOnResume}};
const Key<Numbers> turn{shapeSection, {
    .name = "turn", .label = "Turn", .type = OptionType::numbers, .unit = "degrees", .limits = {-360, 360},
    .parts = {"X", "Y", "Z"}, .defaultText = "none",
    .help = "Turns the volume about x, then y, then z, right-handed and through the origin. It follows the turn to "
            "principal axes.", .traits = freeOnResume}};
const Key<Numbers> crop{shapeSection, {
    .name = "crop", .label = "Crop", .type = OptionType::numbers, .unit = "mm", .parts = boxEnds,
    .defaultText = "none", .help = "Keeps the voxels whose centers lie in this box, after any turn.",
    .traits = freeOnResume}};
const Key<double> resample{shapeSection, {
    .name = "resample", .label = "Resample to", .unit = "mm", .limits = positiveLength, .defaultText = "none",
    .help = "The side of the cubic voxels to resample the volume to.", .traits = freeOnResume}};
const Key<std::string> denoise{shapeSection, {
    .name = "denoise", .label = "Denoise", .type = OptionType::choice,
    .choices = {"off", "gaussian", "median", "bilateral"},
    .defaultText = "off, but a noisy volume is smoothed for the automatic threshold",
    .help = "Filters the volume. The median and the bilateral filter preserve edges.", .traits = freeOnResume}};
const Key<double> denoiseSize{shapeSection, {
    .name = "denoise-size", .label = "Filter size", .unit = "voxels", .limits = {0.3, 8}, .fallback = 1.0,
    .help = "The standard deviation of the Gaussian, or of the bilateral filter, which takes up to 3. Or the radius "
            "of the median's cube: 1, 2 or 3.", .conditions = {{denoise, {"gaussian", "median", "bilateral"}}},
    .traits = freeOnResume}};
const Key<double> denoiseRange{shapeSection, {
    .name = "denoise-range", .label = "Edge height", .limits = {1e-15, 1e15}, .defaultText = "six times the noise",
    .help = "The bilateral filter doesn't mix values that differ by more than this, before calibration.",
    .advanced = true, .conditions = {{denoise, {"bilateral"}}}, .traits = freeOnResume}};
const Key<std::string> calibrateTo{shapeSection, {
    .name = "calibrate-to", .label = "Calibrate to", .type = OptionType::choice,
    .choices = {"off", "hounsfield", "density"}, .aliases = {{"hu", "hounsfield"}}, .fallback = "off"s,
    .help = "Converts the values to Hounsfield units (HU) or to g/cm3, on the straight line through two references.",
    .traits = freeOnResume}};
const Key<Numbers> references{shapeSection, {
    .name = "references", .label = "References", .type = OptionType::numbers, .limits = anyValue,
    .parts = {"FIRST", "SECOND"}, .defaultText = "the means of the reference regions",
    .help = "The values that the two reference materials have in the volume.",
    .conditions = {{calibrateTo, {"hounsfield", "density"}}}, .traits = freeOnResume}};
const Key<Numbers> referenceRegions{shapeSection, {
    .name = "reference-regions", .label = "Reference regions", .type = OptionType::numbers, .unit = "mm",
    .parts = {"X1", "Y1", "Z1", "X2", "Y2", "Z2", "RADIUS"}, .defaultText = "none",
    .help = "The centers and the radius of two balls that lie in the reference materials, after any turn.",
    .conditions = {{calibrateTo, {"hounsfield", "density"}}, notWith(references)}, .traits = freeOnResume}};
const Key<Numbers> referenceValues{shapeSection, {
    .name = "reference-values", .label = "Known values", .type = OptionType::numbers, .parts = {"FIRST", "SECOND"},
    .defaultText = "those of air and water: -1000,0 HU or 0,1 g/cm3",
    .help = "The known values of the two reference materials.",
    .conditions = {{calibrateTo, {"hounsfield", "density"}}}, .traits = freeOnResume}};

Section segmentSection{Step::segment, onVolumes};
const Key<double> threshold{segmentSection, {
    .name = "threshold", .label = "Threshold", .limits = anyValue,
    .defaultText = "half way between the two sides of the main surface",
    .help = "Voxels of this value and above are material. It is in the volume's unit, after any calibration.",
    .traits = freeOnResume}};
const Key<std::string> keep{segmentSection, {
    .name = "keep", .label = "Keep", .type = OptionType::choice, .choices = {"all", "largest"}, .fallback = "all"s,
    .help = "Which connected parts of the material to measure and to make a surface of.", .traits = freeOnResume}};
const Key<Numbers> limitBox{segmentSection, {
    .name = "limit-box", .label = "Limit to a box", .type = OptionType::numbers, .unit = "mm", .parts = boxEnds,
    .defaultText = "none", .help = "Takes only what lies in this box, after any turn.", .traits = freeOnResume}};
const Key<Numbers> limitCylinder{segmentSection, {
    .name = "limit-cylinder", .label = "Limit to a cylinder", .type = OptionType::numbers, .unit = "mm",
    .parts = {"X", "Y", "RADIUS", "Z0", "Z1"}, .defaultText = "none",
    .help = "Takes only what lies in this cylinder along z, after any turn.", .traits = freeOnResume}};
const Key<double> smallest{segmentSection, {
    .name = "smallest", .label = "Smallest feature", .unit = "voxels", .limits = whole(1, 1e9), .fallback = 8.0,
    .help = "Pores and particles of fewer voxels count as what surrounds them.", .traits = freeOnResume}};
const Key<std::string> profileAxis{segmentSection, {
    .name = "profile-axis", .label = "Porosity along", .type = OptionType::choice, .choices = {"x", "y", "z"},
    .fallback = "z"s, .help = "The axis of the table and the chart of porosity by slice.",
    .commands = {Command::reconstruct, Command::info, Command::measure}, .traits = freeOnResume}};
const Key<double> simplify{segmentSection, {
    .name = "simplify", .label = "Simplify surfaces", .unit = "mm", .limits = distance, .fallback = 0.0,
    .help = "Merges a surface's triangles while it stays about this near to the full surface.",
    .traits = freeOnResume}};
// clang-format on

}  // namespace tomodesk::keys
