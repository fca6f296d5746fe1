#include <cmath>

#include "engine/geometry/keys.hpp"
#include "engine/io/formats/scanners/scanner_scan.hpp"
#include "engine/io/keys.hpp"

namespace tomodesk {
namespace {

/// The detector's pixel size may be from before binning. The voxel size is that of the stored frames.
double pixelSize(const SettingsFile& file, char axis, StatedGeometry& geometry) {
    const std::string pixelKey = fmt::format("Pixelsize{}", axis), voxelKey = fmt::format("VoxelSize{}", axis);
    const double pixel = file.positive({"Detector", pixelKey});
    if (!file.optionalNumber({"Geometry", voxelKey})) return pixel;
    const double implied = file.positive({"Geometry", voxelKey}) * *geometry.sourceDetector / *geometry.sourceAxis;
    if (std::abs(implied / pixel - 1) < 1e-3) return pixel;
    geometry.doubts.push_back(
        {keys::pixelSize, fmt::format("The scanner's {} is {:.6g} mm, but its {} means {:.6g} mm at the detector. That "
                                      "is taken, as for binned frames; check {}.",
                                      pixelKey, pixel, voxelKey, implied, keys::pixelSize)});
    return implied;
}

}  // namespace

ScannerSettings readWaygateSettings(const SettingsFile& file) {
    ScannerSettings settings{.format = "Waygate", .prefix = file.path().stem(), .closingFrame = true};
    settings.shape = {file.count({"Image", "DimX"}), file.count({"Image", "DimY"}), file.count({"CT", "NumberImages"})};
    settings.angleStep = file.number({"CT", "RotationSector"}) / settings.shape.planes;
    settings.angleLists = {{".pcp", "rotpos"}};
    if (file.optionalNumber({"Image", "FreeRay"}) > 0) settings.airLevel = file.number({"Image", "FreeRay"});
    settings.readDistances(file, {"Geometry", "FOD"}, {"Geometry", "FDD"});
    settings.geometry.pixelWidth = pixelSize(file, 'X', settings.geometry);
    settings.geometry.pixelHeight = pixelSize(file, 'Y', settings.geometry);

    // cx is only the middle of the frames. CalibValue, in pixels, is what the maker's reconstruction corrects by.
    settings.guessCenter(file.optionalNumber({"Geometry", "CalibValue"}).value_or(0), "CalibValue");
    settings.leaveOut(file, {"Geometry", "DetectorRot"}, keys::tilt);
    settings.leaveOut(file, {"Geometry", "Tilt"}, keys::axisTilt);
    settings.leaveOut(file, {"Image", "Rotation"}, keys::rotateImages);
    for (const SettingsFile::Key key : {SettingsFile::Key{"CT", "Type"}, {"Trajectory", "Active"}})
        if (const double value = file.optionalNumber(key).value_or(0); value != 0)
            settings.warnings.push_back(
                fmt::format("{} has {}={} under [{}], so this may not be the plain circular scan that it is read as.",
                            file.path().native(), key.name, value, key.section));
    return settings;
}

}  // namespace tomodesk
