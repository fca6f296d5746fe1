#include "engine/io/formats/scanners/scanner_scan.hpp"

#include <algorithm>

#include "engine/core/in_order.hpp"
#include "engine/io/formats/scan_formats.hpp"
#include "engine/io/tables/number_table.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

struct Frame {
    Index number = 0;
    std::string name;
    Range digits;
};

struct Frames {
    fs::path folder;
    /// In the order of their numbers.
    std::vector<Frame> files;
};

ScannerSettings readSettings(const fs::path& path) {
    ScannerSettings settings = formatNamed(path)->reader.settings(SettingsFile(path));
    const Shape shape = settings.shape;
    checkedShape(path, std::array{shape.columns, shape.rows, shape.planes});
    return settings;
}

/// The images that are named as `prefix`, perhaps a separator, and a number. Of several formats, the first in the
/// table.
std::vector<Frame> framesNamed(const std::string& prefix, const Names& names) {
    constexpr Index mostDigits = 18;
    const std::string start = lowerCase(prefix);
    std::map<const FileFormat*, std::vector<Frame>> byFormat;
    for (const std::string& name : names) {
        const std::string lower = lowerCase(name);
        if (!lower.starts_with(start)) continue;
        const auto first = std::min(lower.find_first_not_of("_- ", start.size()), lower.size());
        const auto end = std::min(lower.find_first_not_of("0123456789", first), lower.size());
        const Range digits{static_cast<Index>(first), static_cast<Index>(end)};
        if (!digits.empty() && digits.size() <= mostDigits && end == lower.rfind('.') && isImageName(name))
            byFormat[formatNamed(name)].push_back({std::stoll(lower.substr(first)), name, digits});
    }
    if (byFormat.empty()) return {};
    std::vector<Frame>& frames = byFormat.begin()->second;
    std::ranges::stable_sort(frames, {}, &Frame::number);
    return frames;
}

Names namesOf(const std::vector<Frame>& frames) {
    Names names(frames.size());
    std::ranges::transform(frames, names.begin(), &Frame::name);
    return names;
}

/// Scans are moved and renamed, so the settings file's own folder and name are tried too.
Frames findFrames(const fs::path& path, const ScannerSettings& settings) {
    std::string subfolder = settings.subfolder;
    std::ranges::replace(subfolder, '\\', '/');
    std::error_code ignored;
    for (const fs::path& folder : {folderOf(path) / subfolder, folderOf(path)}) {
        if (!is_directory(folder, ignored)) continue;
        const Names names = listFolder(folder).files;
        for (const std::string& prefix : {settings.prefix, path.stem().string()}) {
            // A volume or a picture may have been saved under a name like a frame's.
            const Names foreign = withoutOwnOutputs(folder, namesOf(framesNamed(prefix, names)), Progress());
            if (!foreign.empty()) return {folder, framesNamed(prefix, foreign)};
        }
    }
    return {folderOf(path), {}};
}

/// Takes the file that is no frame off the count.
void discountExtraFile(const fs::path& path, const std::vector<Frame>& files, ScannerSettings& settings) {
    using enum ScannerSettings::ExtraFile;
    Index& views = settings.shape.planes;
    if (settings.extraFile == never || views == 1) return;
    if (files.empty() ? settings.extraFile != usually : files.back().number != settings.firstNumber + views - 2) return;
    --views;
    if (settings.extraFile == perhaps && std::abs(views * settings.angleStep) < 360 - 1e-6)
        settings.warnings.push_back(fmt::format(
            "{} counts {} files, and there are {} frames. The other is taken to be no frame, as on a SkyScan 1172.",
            path.native(), views + 1, views));
}

/// One name for each view.
Names checkedNames(const fs::path& path, const ScannerSettings& settings, const Frames& frames) {
    const std::vector<Frame>& files = frames.files;
    const Index views = settings.shape.planes;
    const Index first = files[0].number == 0 ? 0 : files.back().number == views ? 1 : settings.firstNumber;
    if (const auto twin = std::ranges::adjacent_find(files, {}, &Frame::number); twin != files.end())
        throw InputError("{} and {} have the same number; move one of them away", (frames.folder / twin->name).native(),
                         twin[1].name);
    const std::string counts =
        fmt::format("{} calls for {} frames, and there are {}", path.native(), views, files.size());
    Names names;
    for (Index view = 0; view < views; ++view) {
        const Frame& frame = files[std::min(view, std::ssize(files) - 1)];
        if (frame.number != first + view) {
            const Frame& model = files[std::max(view - 1, Index{0})];
            const std::string digits = fmt::format("{:0{}}", first + view, model.digits.size());
            const std::string name = std::string(model.name).replace(model.digits.begin, model.digits.size(), digits);
            throw InputError("{} is missing: {}", (frames.folder / name).native(), counts);
        }
        names.push_back(frame.name);
    }
    if (files.back().number >= first + views + (settings.closingFrame ? 1 : 0))
        throw InputError("{}, up to {}", counts, files.back().name);
    return names;
}

/// Empty if the scan has no list.
std::vector<double> listedAngles(const fs::path& path, const ScannerSettings& settings, StoredScan& scan,
                                 std::string& source) {
    if (settings.angleLists.empty()) return {};
    const Names names = listFolder(folderOf(path)).files;
    for (const std::string& start : {path.stem().string(), settings.prefix, std::string()})
        for (const auto& [ending, title] : settings.angleLists) {
            const auto name = std::ranges::find(names, lowerCase(start).append(ending), lowerCase);
            if (name == names.end()) continue;
            const fs::path list = folderOf(path) / *name;
            scan.files.push_back(list);
            std::vector<double> angles = title.empty() ? readNumberList(list) : readAngleTable(list, title);
            const Index views = settings.shape.planes, extra = std::ssize(angles) - views;
            if (extra < 0 || extra > (settings.closingFrame ? 1 : 0))
                throw InputError("{} lists {} angles, but {} calls for {} views", list.native(), angles.size(),
                                 path.native(), views);
            angles.resize(views);
            source = *name;
            return angles;
        }
    return {};
}

void setAngles(const fs::path& path, const ScannerSettings& settings, StoredScan& scan) {
    StatedGeometry& geometry = scan.geometry;
    std::string list;
    const std::vector<double> listed = listedAngles(path, settings, scan, list);
    const double start = settings.turn * settings.firstAngle + 0.0, step = settings.turn * settings.angleStep;
    if (listed.empty() && step == 0 && settings.shape.planes > 1)
        throw InputError("{} gives no turn from one view to the next", path.native());
    double farthest = 0;
    for (Index view = 0; view < settings.shape.planes; ++view) {
        const double even = step * view, turned = listed.empty() ? even : settings.turn * (listed[view] - listed[0]);
        geometry.angles.push_back(start + turned);
        farthest = std::max(farthest, std::abs(std::remainder(turned - even, 360)));
    }
    if (farthest > std::max(1.0, std::abs(step)))
        geometry.doubts.push_back(
            {keys::angles, fmt::format("The angles are those of {}, which differ by up to {:.3g} degrees from the even "
                                       "steps of {}.",
                                       list, farthest, path.filename().native())});
    geometry.directionGuessed = true;
}

}  // namespace

fs::path folderOf(const fs::path& file) {
    return file.has_parent_path() ? file.parent_path() : ".";
}

double guessOffset(StatedGeometry& geometry, OptionId option, double middle, double offset, std::string_view keys) {
    if (offset != 0)
        geometry.doubts.push_back(
            {option, fmt::format("The sign of the scanner's {} is a guess: it gives {} {:.6g}. If edges are doubled or "
                                 "blurred, try {:.6g}.",
                                 keys, option, middle + offset, middle - offset)});
    return middle + offset;
}

void ScannerSettings::readDistances(const SettingsFile& file, SettingsFile::Key sourceAxis,
                                    SettingsFile::Key sourceDetector) {
    geometry.sourceAxis = file.positive(sourceAxis);
    geometry.sourceDetector = file.positive(sourceDetector);
}

void ScannerSettings::guessCenter(double columnsFromMiddle, std::string_view keys) {
    // The warning is about the option, which refers to the frames after any mirroring.
    const double middle = 0.5 * (shape.columns - 1);
    guessOffset(geometry, keys::center, middle, geometry.columnsReversed ? -columnsFromMiddle : columnsFromMiddle,
                keys);
    geometry.center = middle + columnsFromMiddle;
}

void ScannerSettings::guessCenterRow(double rowsFromMiddle, std::string_view keys) {
    geometry.centerRow = guessOffset(geometry, keys::centerRow, 0.5 * (shape.rows - 1), rowsFromMiddle, keys);
}

void ScannerSettings::guessTilt(double degrees, std::string_view keys) {
    guessOffset(geometry, keys::tilt, 0, geometry.columnsReversed ? -degrees : degrees, keys);
    geometry.tilt = degrees;
}

void ScannerSettings::leaveOut(const SettingsFile& file, SettingsFile::Key key, OptionId option) {
    if (const double value = file.optionalNumber(key).value_or(0); value != 0)
        geometry.doubts.push_back(
            {option,
             fmt::format("The scanner's {}, {:.6g}, is not applied, since its sign or unit is not known; check {}.",
                         key.name, value, option)});
}

Names scannerFrameNames(const fs::path& path) {
    return namesOf(findFrames(path, readSettings(path)).files);
}

StoredScan openScannerScan(const fs::path& path, Progress& progress) {
    ScannerSettings settings = readSettings(path);
    const Frames frames = findFrames(path, settings);
    discountExtraFile(path, frames.files, settings);
    const Shape shape = settings.shape;
    StoredScan scan{.format = settings.format, .geometry = settings.geometry, .airLevel = settings.airLevel};
    scan.geometry.beam = Beam::cone;
    scan.files = settings.otherFiles;
    scan.files.push_back(path);
    // A closing frame is not read, but is part of the scan.
    for (const Frame& frame : frames.files) scan.files.push_back(frames.folder / frame.name);
    readUnlessReplaced(scan.geometry, keys::angles, [&] { setAngles(path, settings, scan); });
    for (const std::string& warning : settings.warnings) progress.warn(warning);

    if (frames.files.empty()) {
        const std::string reason =
            fmt::format("{} can't be reconstructed without its {} frames: no image beside it is named {} and a number",
                        path.native(), shape.planes, excerpt(settings.prefix));
        progress.warn(reason);
        scan.sampleType = "no frames";
        scan.frames = arrayOnDemand(shape, [reason](Index, Range, float*) { throw InputError("{}", reason); });
        return scan;
    }
    const Names names = checkedNames(path, settings, frames);
    const ImageStack images = openImageFiles(frames.folder, names, progress);
    if (const Shape found = images.values.shape(); found != shape)
        throw InputError("{} calls for {} frames of {} x {}, but {} and the files after it hold {} of {} x {}",
                         path.native(), shape.planes, shape.columns, shape.rows, names[0], found.planes, found.columns,
                         found.rows);
    scan.sampleType = images.type.name();
    scan.fullScale = images.type.largest();
    scan.frames = images.values;
    return scan;
}

}  // namespace tomodesk
