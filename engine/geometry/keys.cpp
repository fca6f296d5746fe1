#include "engine/geometry/keys.hpp"

namespace tomodesk::keys {

// clang-format off
Section geometrySection{Step::geometry, geometric};
const Key<std::string> beam{geometrySection, {
    .name = "beam", .label = "Beam", .type = OptionType::choice, .choices = {"parallel", "fan", "cone"},
    .defaultText = "the file's; cone with distances, and in a simulation; else parallel",
    .help = "The shape of the beam. In a fan-beam scan each row is a slice of its own.",
    .commands = {Command::reconstruct, Command::info, Command::project, Command::backproject, Command::matrix,
                 Command::simulate}}};
const Key<Numbers> angles{geometrySection, {
    .name = "angles", .label = "Angles", .type = OptionType::anglesOrFile, .parts = {"START", "STEP"}, .separator = ':',
    .defaultText = "the file's; else found",
    .help = "The first angle and the step, which may be negative, or a text file with one angle for each view.",
    .conditions = {notWith(vectors), notWith(matrix)}, .content = Content::list,
    .traits = ofOneScan | followsViewCount}};
const Key<std::string> angleUnit{geometrySection, {
    .name = "angle-unit", .label = "Angle unit", .type = OptionType::choice, .choices = {"deg", "rad"}, .fallback = "deg"s,
    .defaultText = "the file's; else deg, unless the projections show radians",
    .help = "The unit of the views' angles.", .advanced = true, .conditions = {notWith(vectors), notWith(matrix)}}};
const Key<std::string> reverseAngles{geometrySection, {
    .name = "reverse-angles", .label = "Reverse angles", .type = OptionType::choice, .choices = {"off", "on"},
    .fallback = "off"s, .defaultText = "off, unless the projections show otherwise and no angles are typed",
    .help = "Changes the sign of every angle, for a stage that turns the other way.",
    .conditions = {notWith(vectors), notWith(matrix)}}};
const Key<Numbers> pixelSize{geometrySection, {
    .name = "pixel-size", .label = "Pixel size", .type = OptionType::numbers, .unit = "mm", .limits = positiveLength,
    .parts = {"WIDTH", "HEIGHT"}, .separator = 'x', .onePartForAll = true,
    .defaultText = "the file's; else 1, for parallel beam only",
    .help = "The size of an unbinned pixel on the detector.", .conditions = {notWith(vectors)},
    .traits = ofOneScan | followsFrameSize}};
const Key<double> sourceAxis{geometrySection, {
    .name = "source-axis", .label = "Source to axis", .unit = "mm", .limits = distance, .defaultText = "the file's",
    .help = "The source-to-object distance (SOD), measured to the rotation axis.",
    .conditions = {notWith(vectors), {beam, {"fan", "cone"}}}, .traits = ofOneScan | zeroIsAbsent}};
const Key<double> sourceDetector{geometrySection, {
    .name = "source-detector", .label = "Source to detector", .unit = "mm", .limits = distance,
    .choices = {"auto"}, .defaultText = "the file's",
    .help = "The source-to-detector distance (SDD). auto finds it in a scan with a wide fan.",
    .conditions = {notWith(vectors), {beam, {"fan", "cone"}}}, .traits = ofOneScan | zeroIsAbsent}};
const Key<std::string> detectorShape{geometrySection, {
    .name = "detector-shape", .label = "Detector shape", .type = OptionType::choice, .choices = {"flat", "cylindrical"},
    .fallback = "flat"s,
    .help = "A cylindrical detector curves about the source; its pixel width is measured along the arc.",
    .advanced = true, .conditions = {{beam, {"fan", "cone"}}, notWith(matrix)}}};
const Key<double> helicalPitch{geometrySection, {
    .name = "helical-pitch", .label = "Helical pitch", .unit = "mm", .fallback = 0.0,
    .help = "How far source and detector rise along the axis while the angle grows by a turn.", .advanced = true,
    .conditions = {notWith(vectors), notWith(matrix)}, .traits = ofOneScan}};
const Key<double> axisTilt{geometrySection, {
    .name = "axis-tilt", .label = "Axis tilt", .unit = "degrees", .limits = {-89, 89}, .fallback = 0.0,
    .help = "For laminography: how far the source is raised above the plane of rotation.", .advanced = true,
    .conditions = {notWith(vectors), notWith(matrix), {beam, {"parallel", "cone"}}}, .traits = ofOneScan}};
const Key<std::filesystem::path> vectors{geometrySection, {
    .name = "vectors", .label = "Vectors", .type = OptionType::file, .defaultText = "none",
    .help = "A text file with twelve numbers for each view, in place of a circular scan: the source or ray "
            "direction, the detector's middle, and the steps to the next column and row, in mm. Or an RTK "
            "geometry, named .xml.", .advanced = true, .conditions = {notWith(matrix)}, .content = Content::vectors,
    .traits = ofOneScan}};
const Key<Numbers> angleLines{geometrySection, {
    .name = "angle-lines", .label = "Lines of angles", .type = OptionType::numbers, .limits = whole(1, 1e9),
    .parts = {"FIRST", "LAST"}, .separator = ':', .defaultText = "all",
    .help = "The first and last line of the angle file to use, counted from 1 as in an editor, for a file that "
            "lists the flats and darks too.", .advanced = true, .conditions = {notWith(vectors), notWith(matrix)}}};

Section alignmentSection{Step::align, geometric};
const Key<double> center{alignmentSection, {
    .name = "center", .label = "Center of rotation", .unit = "pixels", .limits = position, .choices = {"auto"},
    .defaultText = "found",
    .help = "The center of rotation (COR): the column, counted from 0, at which the axis crosses the central row."
            " auto insists on finding it in the scan.", .conditions = {notWith(vectors), notWith(matrix)},
    .traits = ofOneScan | followsFrameSize}};
const Key<double> tilt{alignmentSection, {
    .name = "tilt", .label = "Tilt", .unit = "degrees", .limits = {-180, 180}, .choices = {"auto"}, .fallback = 0.0,
    .defaultText = "found",
    .help = "How far the detector is turned in its own plane. It is positive if the top of the axis leans to the "
            "right in the frames. auto insists on finding it in the scan.",
    .conditions = {notWith(vectors), notWith(matrix)}, .traits = ofOneScan}};
const Key<double> centerRow{alignmentSection, {
    .name = "center-row", .label = "Central row", .unit = "pixels", .limits = position, .choices = {"auto"},
    .defaultText = "the file's; else the middle",
    .help = "The row, counted from 0 at the top, that the central ray meets. It lies at height 0. auto finds it in a "
            "cone-beam scan.", .advanced = true,
    .conditions = {notWith(vectors), notWith(matrix)}, .traits = ofOneScan | followsFrameSize}};
const Key<double> slant{alignmentSection, {
    .name = "slant", .label = "Slant", .unit = "degrees", .limits = {-45, 45}, .choices = {"auto"},
    .fallback = 0.0,
    .help = "How far the detector is turned about the upright line through the central ray's point. It is positive if "
            "the right side is farther from the source. auto finds it in the scan.", .advanced = true,
    .conditions = {notWith(vectors), notWith(matrix), {detectorShape, {"flat"}}}, .traits = ofOneScan | zeroIsAbsent}};
const Key<double> beadSpacing{alignmentSection, {
    .name = "bead-spacing", .label = "Bead spacing", .unit = "mm", .limits = positiveLength, .defaultText = "none",
    .help = "Says that the scan is of a column of beads whose centers are this far apart. Both distances, the center, "
            "the central row, the tilt and the slant are then found from the beads, unless you give them.",
    .advanced = true, .commands = ofScans,
    .conditions = {notWith(vectors), notWith(matrix), {beam, {"cone"}}, {detectorShape, {"flat"}}},
    .traits = ofOneScan | neverShared}};
const Key<std::string> motion{alignmentSection, {
    .name = "motion", .label = "Correct motion", .type = OptionType::choice, .choices = {"off", "auto"},
    .fallback = "off"s, .formerly = "off"s, .defaultText = "auto where the projections clearly show movement; else off",
    .help = "Finds a shift for each projection, and in a tilt series a turn, to undo drift and jitter.",
    .commands = ofScans, .conditions = {notWith(matrix)}}};

Section gridSection{Step::reconstruct,
                    {Command::reconstruct, Command::info, Command::backproject, Command::matrix, Command::convert}};
const Key<Numbers> size{gridSection, {
    .name = "size", .label = "Size", .type = OptionType::numbers, .unit = "voxels", .limits = whole(1, 1e6),
    .parts = {"X", "Y", "Z"}, .separator = 'x',
    .defaultText = "columns x columns x rows, or all that an offset detector sees",
    .help = "The size of the volume. Alone, it keeps the default voxel size."}};
const Key<Numbers> voxelSize{gridSection, {
    .name = "voxel-size", .label = "Voxel size", .type = OptionType::numbers, .unit = "mm", .limits = positiveLength,
    .parts = {"X", "Y", "Z"}, .separator = 'x', .onePartForAll = true, .defaultText = "a pixel at the axis",
    .help = "The size of a voxel. Alone, it keeps the field of view."}};
const Key<Numbers> volumeCenter{gridSection, {
    .name = "volume-center", .label = "Volume center", .type = OptionType::numbers, .unit = "mm", .parts = {"X", "Y", "Z"},
    .defaultText = "on the axis, level with the middle of the rows in use",
    .help = "The center of the volume. With a size, it selects a region of interest (ROI)."}};

// The methods that take these list them.
const Key<std::filesystem::path> matrix{Step::reconstruct, {
    .name = "matrix", .label = "Matrix", .type = OptionType::file, .defaultText = "none",
    .help = "A Matrix Market file to use in place of the projector, with a row for each pixel in use and a column"
            " for each voxel.", .advanced = true}};
// clang-format on

}  // namespace tomodesk::keys
