#include <algorithm>

#include "engine/io/formats/images/image_formats.hpp"
#include "engine/io/formats/scanners/scanner_scan.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {

/// Other programs' logs have the same extension.
bool isSkyScanLog(const std::filesystem::path& path) {
    try {
        return !SettingsFile(path).text({"Acquisition", "Filename Prefix"}).empty();
    } catch (const InputError&) {
        return false;
    }
}

namespace {

SettingsFile::Key key(std::string_view name) {
    return {"Acquisition", name};
}

/// A 1172 counts its _arc.tif among the files. Other models write that file too, and don't.
ScannerSettings::ExtraFile extraFileOf(const SettingsFile& file, const ScannerSettings& settings) {
    using enum ScannerSettings::ExtraFile;
    if (const std::string model = file.text({"System", "Scanner"}); !model.empty())
        return model.find("1172") != std::string::npos ? usually : never;
    const auto isArchive = [start = lowerCase(settings.prefix)](const std::string& name) {
        return lowerCase(name).starts_with(start) && hasExtension(name, "arc.tif");
    };
    const bool turnIsWhole = std::abs((settings.shape.planes - 1) * settings.angleStep) > 360 - 1e-6;
    return turnIsWhole || std::ranges::any_of(listFolder(folderOf(file.path())).files, isArchive) ? perhaps : never;
}

/// The parts of a connected scan have prefixes such as "fish~00" and "fish~01". All their centers are in one log, which
/// is "fish.log" or that of a part.
void readSubScanCenter(const SettingsFile& file, ScannerSettings& settings) {
    const auto tilde = settings.prefix.rfind('~');
    std::optional<double> part;
    if (tilde != std::string::npos) part = parseNumber(std::string_view(settings.prefix).substr(tilde + 1));
    if (const auto counted = file.optionalNumber(key("Current scan number"))) part = *counted - 1;
    if (!part) return;
    const std::string name = fmt::format("Sub-scan post alignment [{}]", *part);
    const auto takeFrom = [&](const SettingsFile& log) {
        const auto shift = log.optionalNumber({"Reconstruction", name});
        if (shift) settings.guessCenter(*shift, name);
        return shift.has_value();
    };
    if (takeFrom(file) || tilde == std::string::npos) return;

    const std::filesystem::path folder = folderOf(file.path());
    const std::string whole = settings.prefix.substr(0, tilde);
    std::vector<std::string> logs = listFolder(folder).files;
    // The logs may have been renamed together.
    const std::string stem = file.path().stem(), renamed = stem.substr(0, stem.rfind('~'));
    std::erase_if(logs, [&](const std::string& log) {
        return !hasExtension(log, ".log") || !(log.starts_with(whole) || log.starts_with(renamed));
    });
    std::ranges::stable_sort(logs, {}, [](const std::string& log) { return log.size(); });
    for (const std::string& log : logs) {
        if (!isSkyScanLog(folder / log)) continue;
        const SettingsFile other(folder / log);
        const std::string prefix = other.text(key("Filename Prefix"));
        if (prefix.substr(0, prefix.rfind('~')) != whole || !takeFrom(other)) continue;
        settings.otherFiles.push_back(folder / log);
        return;
    }
}

void noteUnusualScans(const SettingsFile& file, ScannerSettings& settings) {
    const auto word = [&](std::string_view name) { return lowerCase(file.text(key(name))); };
    if (const std::string trajectory = word("Scanning Trajectory"); trajectory == "spiral" || trajectory == "helical")
        settings.geometry.doubts.push_back(
            {keys::helicalPitch,
             file.refusal(key("Scanning Trajectory"), "the pitch of such a scan is not read").what(), true});
    else if (!trajectory.empty() && trajectory != "round")
        throw file.refusal(key("Scanning Trajectory"), "only ROUND and SPIRAL scans are read");
    if (file.optionalNumber(key("Number of connected scans")) > 1) {
        settings.geometry.connectedScans = file.count(key("Number of connected scans"));
        const std::string position = word("Scanning position");
        if (position.ends_with("mm"))
            settings.geometry.height = parseNumber(position.substr(0, position.find_first_of(" m")));
    }
    if (word("Camera Offset") == "on" || file.optionalNumber(key("Number Of Horizontal Offset Positions")) > 1)
        settings.geometry.doubts.push_back(
            {keys::center,
             fmt::format("The scanner moved its camera sideways, which is not allowed for; check {}.", keys::center)});
    if (word("Flat Field Correction") == "off") {
        settings.airLevel.reset();
        settings.geometry.doubts.push_back(
            {keys::flat, fmt::format("The scanner's flat-field correction was off; give {}.", keys::flat)});
    }
}

}  // namespace

ScannerSettings readSkyScanSettings(const SettingsFile& file) {
    ScannerSettings settings{.format = "SkyScan", .prefix = file.text(key("Filename Prefix")), .firstNumber = 0};
    settings.shape = {file.count(key("Number Of Columns")), file.count(key("Number Of Rows")),
                      file.count(key("Number Of Files"))};
    settings.angleStep = file.number(key("Rotation Step (deg)"));
    settings.extraFile = extraFileOf(file, settings);
    if (lowerCase(file.text(key("Rotation Direction"))) == "cw") settings.turn = -1;
    if (file.optionalNumber(key("Reference Intensity")) > 0)
        settings.airLevel = file.number(key("Reference Intensity"));

    StatedGeometry& geometry = settings.geometry;
    settings.readDistances(file, key("Object to Source (mm)"), key("Camera to Source (mm)"));
    // The stated size is at the object.
    geometry.pixelWidth = geometry.pixelHeight =
        file.positive(key("Image Pixel Size (um)")) / 1000 * *geometry.sourceDetector / *geometry.sourceAxis;
    // Lines count from the bottom.
    if (const auto row = file.optionalNumber(key("Optical Axis (line)")))
        settings.guessCenterRow(0.5 * (settings.shape.rows - 1) - *row, "Optical Axis");
    readSubScanCenter(file, settings);
    if (const auto shift = file.optionalNumber({"Reconstruction", "Postalignment"}); shift && !geometry.center)
        settings.guessCenter(*shift, "Postalignment");
    settings.leaveOut(file, key("Image Rotation"), keys::tilt);
    noteUnusualScans(file, settings);
    return settings;
}

}  // namespace tomodesk
