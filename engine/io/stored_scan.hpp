#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/geometry/geometry.hpp"
#include "engine/geometry/keys.hpp"
#include "engine/io/keys.hpp"
#include "kernels/base/array.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk {

/// What a scan's files say about it, in the units of CircularScan, for the frames as they are stored.
struct StatedGeometry {
    std::optional<Beam> beam;
    /// None if the file has none. Their count is not checked against the views, since an option may replace them.
    std::vector<double> angles;
    std::optional<double> pixelWidth, pixelHeight, sourceAxis, sourceDetector, center, centerRow, tilt, axisTilt;
    std::optional<double> helicalPitch;
    /// Of one of `connectedScans` of a tall sample. It is greater if the scan sees a higher part.
    std::optional<double> height;
    Index connectedScans = 1;
    /// How the stored frames differ from upright ones that are seen from the source. They set `mirror-images` and
    /// `rotate-images`; `angles` and `axisTilt` hold for the frames after that.
    bool columnsReversed = false, rowsReversed = false;

    /// For each view, or none: how far to move the stored frame right and down, in pixels, to undo the stage's wobble.
    std::vector<double> columnShifts, rowShifts;

    /// The format leaves open which way `angles` turn.
    bool directionGuessed = false;
    /// The frames are known to hold attenuation.
    bool lineIntegrals = false;

    /// A geometry file that places each view, in place of a circular scan.
    std::filesystem::path vectorFile;
    /// In the coordinates of an image file: its first pixel, if it says, and the way that its columns and rows run.
    std::optional<Vec3> firstPixel;
    Vec3 across{1, 0, 0}, down{0, 1, 0};

    /// A guess, or something that was left out. The user is warned unless they gave `option`, such as keys::center.
    struct Doubt {
        OptionId option;
        std::string warning;
        /// Without `option` the scan can't be used, so the warning is an error.
        bool fatal = false;
    };
    std::vector<Doubt> doubts;
};

/// An opened scan. Its arrays stay in their files: any thread may read any part, and bad pixel data throws
/// InputError then.
struct StoredScan {
    std::filesystem::path path;
    /// For people, such as "TIFF stack" and "uint16".
    std::string format, sampleType;
    /// (columns, rows, views).
    Array frames;
    /// Null unless the scan holds them; of the frames' columns and rows.
    Array flats, darks;
    /// For each flat, how many views were taken before it; none if the files don't say.
    std::vector<Index> viewsBeforeFlat;
    /// The largest value that the stored type can hold; absent for floats.
    std::optional<double> fullScale;
    /// The files are marked to be shown with zero as white; and each value is `fullScale` less the stored one.
    bool whiteIsZero = false, inverted = false;
    /// The file is one 2D image, whose lines are the views.
    bool sinogram = false;
    StatedGeometry geometry;
    /// What a pixel reads with nothing in the beam, if the scanner says.
    std::optional<double> airLevel;
    /// What it reads with no beam, if the file says so in place of `darks`.
    std::optional<double> darkLevel;
    /// The beam's strength times the exposure, in any one unit, for each view and each flat; none if unknown.
    std::vector<double> viewDoses, flatDoses;
    /// Every file that it is read from, `path` too unless that is a folder.
    std::vector<std::filesystem::path> files;
};

/// Of files that hold nothing but frames, after a header that is skipped.
struct RawLayout {
    /// Such as "uint16", or "uint16-be" if the high byte comes first.
    std::string type;
    Index columns = 0, rows = 0, headerBytes = 0;

    bool operator==(const RawLayout&) const = default;
};

/// What a scan's files can't say themselves.
struct ScanReading {
    std::optional<RawLayout> raw;
    /// Each image is one row's sinogram, from the top row down. Default: only in a folder that is named so.
    std::optional<bool> sinograms;
    /// The most that may be kept decoded for one stack of frames. Default: a quarter of the RAM.
    std::optional<Index> cacheBytes;
    /// The frames are to be intensities, so those that are stored as negatives are inverted.
    bool intensities = false;

    bool operator==(const ScanReading&) const = default;
};

/// Opens a folder, a stack, one image, an HDF5 file or a scanner's settings file. Reads and checks every header, but no
/// pixels; only a volume file that is compressed as a whole is unpacked once, to check it. Warnings go to `progress`.
/// A settings file with no frames at all opens with a warning, and reading its frames throws InputError.
StoredScan openScan(const std::filesystem::path& path, Progress& progress, const ScanReading& reading = {});

struct ReferenceImages {
    Array images;
    /// Every file that they are read from.
    std::vector<std::filesystem::path> files;
};

/// Opens flats or darks, from an image, a stack, an HDF5 file or a folder, and checks that they fit the stored
/// `frames`. `option`, such as keys::flat, is for messages. A raw layout applies only to raw files.
ReferenceImages openReferenceImages(const std::filesystem::path& path, Shape frames, OptionId option,
                                    Progress& progress, const ScanReading& reading = {});

/// Of a scan that is `inverted`: reference images that were stored as its frames were, inverted likewise.
Array invertedLike(const StoredScan& scan, const Array& images);

/// Every file that the HDF5 files among these link to or draw on, directly or through others, read or not.
std::vector<std::filesystem::path> linkedFiles(const std::vector<std::filesystem::path>& files);

}  // namespace tomodesk
