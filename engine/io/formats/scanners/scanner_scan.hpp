// Laboratory scanners write a settings file beside numbered frames. Each maker's reader, in a file of its own,
// turns the settings into a ScannerSettings; the rest is common.
#pragma once

#include "engine/io/formats/scanners/settings_file.hpp"
#include "engine/io/stored_scan.hpp"

namespace tomodesk {

struct ScannerSettings {
    std::string format;
    Shape shape;
    /// How the frames' names start, and their folder from that of the settings file.
    std::string prefix, subfolder;
    Index firstNumber = 1;
    /// One more frame, and one more listed angle, may follow the last view. They are left out.
    bool closingFrame = false;
    /// Whether the stated count may take in a file that is no frame, and whether that is the rule for this scanner.
    enum class ExtraFile { never, perhaps, usually } extraFile = ExtraFile::never;
    /// In degrees, as the file counts them; `turn` is -1 if that is against our direction.
    double firstAngle = 0, angleStep = 0, turn = 1;
    /// A file of measured angles, if the scanner writes one. The ending follows the scan's name, or stands alone.
    struct AngleList {
        std::string_view ending;
        /// As for readAngleTable; empty for a plain list.
        std::string_view title;
    };
    std::vector<AngleList> angleLists;
    std::optional<double> airLevel;
    /// All but the beam and the angles.
    StatedGeometry geometry;
    /// Of what no option can mend.
    std::vector<std::string> warnings;
    /// Those that were read beside the settings file.
    std::vector<std::filesystem::path> otherFiles;

    void readDistances(const SettingsFile& file, SettingsFile::Key sourceAxis, SettingsFile::Key sourceDetector);
    /// These take an offset in the stored frames whose sign is a guess, and note the doubt. `keys` names where it came
    /// from.
    void guessCenter(double columnsFromMiddle, std::string_view keys);
    void guessCenterRow(double rowsFromMiddle, std::string_view keys);
    void guessTilt(double degrees, std::string_view keys);
    /// Notes a doubt if the file has a value other than 0 for `key`, which `option` would stand for.
    void leaveOut(const SettingsFile& file, SettingsFile::Key key, OptionId option);
};

/// Of a file that may be named without one.
std::filesystem::path folderOf(const std::filesystem::path& file);

/// The names of the frames that belong to a settings file, complete or not.
std::vector<std::string> scannerFrameNames(const std::filesystem::path& path);

}  // namespace tomodesk
