#include "engine/io/formats/scanner_scan.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

SettingsFile::Key key(std::string_view name) {
    return {"Acquisition", name};
}

void noteUnusualScans(const SettingsFile& file, ScannerSettings& settings) {
    const auto word = [&](std::string_view name) { return lowerCase(file.text(key(name))); };
    const std::string name = file.path();
    if (const std::string trajectory = word("Scanning Trajectory"); !trajectory.empty() && trajectory != "round")
        throw file.refusal(key("Scanning Trajectory"), "only ROUND scans are read");
    if (const auto parts = file.optionalNumber(key("Number of connected scans")); parts > 1)
        settings.warnings.push_back(
            fmt::format("{} describes one of {} connected scans; the others are not joined to it.", name, *parts));
    if (word("Camera Offset") == "on" || file.optionalNumber(key("Number Of Horizontal Offset Positions")) > 1)
        settings.geometry.doubts.push_back(
            {"center", "The scanner moved its camera sideways, which is not allowed for; check --center."});
    if (word("Flat Field Correction") == "off") {
        settings.airLevel.reset();
        settings.geometry.doubts.push_back({"flat", "The scanner's flat-field correction was off; give --flat."});
    }
}

}  // namespace

bool isSkyScanLog(const std::filesystem::path& path) {
    try {
        return !SettingsFile(path).text(key("Filename Prefix")).empty();
    } catch (const InputError&) {
        return false;
    }
}

ScannerSettings readSkyScanSettings(const SettingsFile& file) {
    ScannerSettings settings{.format = "SkyScan", .prefix = file.text(key("Filename Prefix")), .firstNumber = 0};
    settings.shape = {file.count(key("Number Of Columns")), file.count(key("Number Of Rows")),
                      file.count(key("Number Of Files"))};
    settings.angleStep = file.number(key("Rotation Step (deg)"));
    if (lowerCase(file.text(key("Rotation Direction"))) == "cw") settings.turn = -1;
    if (file.optionalNumber(key("Reference Intensity")) > 0)
        settings.airLevel = file.number(key("Reference Intensity"));

    StatedGeometry& geometry = settings.geometry;
    settings.readDistances(file, key("Object to Source (mm)"), key("Camera to Source (mm)"));
    // The stated size is at the object.
    geometry.pixelWidth = geometry.pixelHeight =
        file.positive(key("Image Pixel Size (um)")) / 1000 * *geometry.sourceDetector / *geometry.sourceAxis;
    if (const auto row = file.optionalNumber(key("Optical Axis (line)")))
        settings.guessCenterRow(*row - 0.5 * (settings.shape.rows - 1), "Optical Axis");
    if (const auto shift = file.optionalNumber({"Reconstruction", "Postalignment"}))
        settings.guessCenter(*shift, "Postalignment");
    settings.leaveOut(file, key("Image Rotation"), "tilt");
    noteUnusualScans(file, settings);
    return settings;
}

}  // namespace tomodesk
