#include <fmt/ranges.h>

#include <cmath>
#include <numbers>

#include "engine/io/formats/scan_formats.hpp"
#include "engine/io/formats/scanners/scanner_scan.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

/// The keys of a circular and of a helical scan differ only in their section.
struct Keys {
    std::string_view section;

    SettingsFile::Key operator()(std::string_view name) const { return {section, name}; }
};

/// Newer files place the axis at the object; older ones give its shadow at the top and bottom of the detector.
void readAxis(const SettingsFile& file, Keys key, ScannerSettings& settings) {
    const StatedGeometry& geometry = settings.geometry;
    const auto orZero = [&](std::string_view name) { return file.optionalNumber(key(name)).value_or(0); };
    const double top = orZero("CentreOfRotationTop"), bottom = orZero("CentreOfRotationBottom");
    const double object = orZero("ObjectOffsetX"), detector = orZero("DetectorOffsetX");
    const double shadow = object != 0 ? object * *geometry.sourceDetector / *geometry.sourceAxis : 0.5 * (top + bottom);
    std::vector<std::string_view> keys;
    if (shadow != 0) keys.emplace_back(object != 0 ? "ObjectOffsetX" : "CentreOfRotationTop and Bottom");
    if (detector != 0) keys.emplace_back("DetectorOffsetX");
    if (!keys.empty())
        settings.guessCenter((shadow - detector) / *geometry.pixelWidth, fmt::format("{}", fmt::join(keys, " and ")));
    if (const double roll = orZero("ObjectRoll"); roll != 0)
        settings.guessTilt(-roll, "ObjectRoll");
    else if (top != bottom)
        settings.guessTilt(
            std::atan2(top - bottom, settings.shape.rows * *geometry.pixelHeight) * 180 / std::numbers::pi,
            "CentreOfRotationTop and Bottom");
    if (const double raised = orZero("DetectorOffsetY"); raised != 0)
        settings.guessCenterRow(raised / *geometry.pixelHeight, "DetectorOffsetY");
    if (const double lean = orZero("ObjectTilt"); lean != 0)
        settings.geometry.axisTilt = guessOffset(settings.geometry, keys::axisTilt, 0, -lean, "ObjectTilt");
}

ScannerSettings readCommonSettings(const SettingsFile& file, Keys key) {
    ScannerSettings settings{.format = "Nikon", .closingFrame = true};
    // The frames are seen from behind the detector.
    settings.geometry.columnsReversed = true;
    settings.shape = {file.count(key("DetectorPixelsX")), file.count(key("DetectorPixelsY")),
                      file.count(key("Projections"))};
    settings.prefix = file.text(key("InputName"));
    if (settings.prefix.empty()) settings.prefix = file.text(key("Name"));
    // The usual separators are found anyway, and the lists of angles are named without them.
    if (const std::string separator = file.text(key("InputSeparator")); separator != "_" && separator != "-")
        settings.prefix += separator;
    settings.subfolder = file.text(key("InputFolderName"));
    settings.firstAngle = file.optionalNumber(key("InitialAngle")).value_or(0);
    settings.angleStep = file.number(key("AngularStep"));
    settings.angleLists = {{".ang", ""}, {"_ctdata.txt", "angle"}};
    if (file.optionalNumber(key("WhiteLevel")) > 0) settings.airLevel = file.number(key("WhiteLevel"));

    if (const std::string unit = file.text(key("Units")); !unit.empty() && millimetresPer(unit) != 1)
        throw file.refusal(key("Units"), "only lengths in mm are read");
    settings.readDistances(file, key("SrcToObject"), key("SrcToDetector"));
    settings.geometry.pixelWidth = file.positive(key("DetectorPixelSizeX"));
    settings.geometry.pixelHeight = file.positive(key("DetectorPixelSizeY"));
    readAxis(file, key, settings);
    return settings;
}

}  // namespace

ScannerSettings readNikonSettings(const SettingsFile& file) {
    return readCommonSettings(file, {"XTekCT"});
}

ScannerSettings readNikonHelixSettings(const SettingsFile& file) {
    const Keys key{"XTekHelixCT"};
    ScannerSettings settings = readCommonSettings(file, key);
    StatedGeometry& geometry = settings.geometry;
    readUnlessReplaced(geometry, keys::helicalPitch, [&] {
        geometry.helicalPitch = file.number(key("Pitch"));
        geometry.doubts.push_back(
            {keys::helicalPitch,
             fmt::format("The scanner's Pitch, {:.6g}, is taken for the mm of one turn, which is a guess; check {}.",
                         *geometry.helicalPitch, keys::helicalPitch)});
    });
    return settings;
}

}  // namespace tomodesk
