#include <algorithm>
#include <cmath>

#include "engine/io/formats/hdf5/hdf5_layouts.hpp"
#include "engine/io/formats/scan_formats.hpp"
#include "engine/io/formats/scanners/nxtomo_entry.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

/// Which of a file's x, y and z points up, and which along the beam.
struct Axes {
    std::size_t up = 1, beam = 2;
};

/// NeXus's own, but for ESRF's layouts before 2.0.
Axes axesOf(const NxTomoEntry& entry) {
    if (!entry.file.attribute(entry.name, "NeXus_Coordinate_System").empty()) return {};
    const std::vector<double> stored = entry.file.numberAttribute(entry.name, "version");
    const auto version = stored.empty() ? parseNumber(entry.file.attribute(entry.name, "version")) : stored[0];
    return version.value_or(2) < 2 ? Axes{.up = 2, .beam = 0} : Axes{};
}

/// NeXus turns the sample right-handedly about its `vector`, which is up unless stated. Our angles turn the source.
std::vector<double> readAngles(const NxTomoEntry& entry) {
    const std::string name = entry.needed(entry.sample, "rotation_angle"), subject = entry.file.subject(name);
    const std::vector<double> stored = readDegrees(entry.file, name);
    if (std::ssize(stored) != entry.frames && stored.size() != entry.views.size())
        throw InputError("{} holds {} angles, but there are {} frames, of which {} are projections", subject,
                         stored.size(), entry.frames, entry.views.size());
    const std::vector<double> axis = entry.file.numberAttribute(name, "vector");
    const bool pointsDown = axis.size() == 3 && axis[axesOf(entry).up] < 0;
    std::vector<double> angles;
    for (const Index frame : entry.views) {
        const double angle = stored[std::ssize(stored) == entry.frames ? frame : std::ssize(angles)];
        if (!std::isfinite(angle)) throw InputError("{} holds {} for frame {}, counted from 0", subject, angle, frame);
        angles.push_back(pointsDown ? angle : 0 - angle);
    }
    return angles;
}

bool isSet(const Hdf5File& file, const std::string& name) {
    if (!file.has(name)) return false;
    const std::string word = lowerCase(file.text(name));
    return word.empty() ? file.numbers(name)[0] != 0 : word == "true" || word == "1" || word == "yes";
}

/// A half turn about the upright swaps left and right, one about the level axis top and bottom, and one about the beam
/// both.
void readHalfTurns(const NxTomoEntry& entry, StatedGeometry& geometry) {
    const Hdf5File& file = entry.file;
    const std::string group = entry.detector + "/transformations";
    if (!file.has(group)) return;
    const Axes axes = axesOf(entry);
    for (const std::string& name : file.datasets(group)) {
        if (file.attribute(name, "transformation_type") != "rotation" || !file.has(name)) continue;
        const double angle = readDegrees(file, name)[0], turn = std::abs(std::remainder(angle, 360));
        constexpr double slack = 1e-3;
        if (turn < slack) continue;
        const std::vector<double> axis = file.numberAttribute(name, "vector");
        const auto isZero = [](double part) { return std::abs(part) < slack; };
        if (turn > 180 - slack && axis.size() == 3 && std::ranges::count_if(axis, isZero) == 2) {
            geometry.columnsReversed ^= !isZero(axis[axes.up]) || !isZero(axis[axes.beam]);
            geometry.rowsReversed ^= isZero(axis[axes.up]);
        } else {
            geometry.doubts.push_back(
                {turn < 45 ? OptionId(keys::tilt) : keys::rotateImages,
                 fmt::format("{} turns the detector by {:.6g} degrees, which is not applied; check {}.",
                             file.subject(name), angle, turn < 45 ? OptionId(keys::tilt) : keys::rotateImages)});
        }
    }
}

/// A file that has both ways to state a flip means one flip.
void readFlips(const NxTomoEntry& entry, StatedGeometry& geometry) {
    readHalfTurns(entry, geometry);
    geometry.columnsReversed |= isSet(entry.file, entry.detector + "/x_flipped");
    geometry.rowsReversed |= isSet(entry.file, entry.detector + "/y_flipped");
}

struct Pixel {
    double width = 0, height = 0;
};

std::optional<Pixel> readPixel(const NxTomoEntry& entry, const std::string& group, StatedGeometry& geometry) {
    const auto width = readLength(entry.file, group + "/x_pixel_size", keys::pixelSize, geometry);
    if (!width) return std::nullopt;
    return Pixel{*width, readLength(entry.file, group + "/y_pixel_size", keys::pixelSize, geometry).value_or(*width)};
}

/// Synchrotrons state their source's distance too, so the beam is a cone only where that makes a difference.
void readBeam(const NxTomoEntry& entry, Index columns, StatedGeometry& geometry) {
    const auto distance = [&](const std::string& group) {
        return readLength(entry.file, group + "/distance", keys::beam, geometry, entry.views[0]);
    };
    const auto source = distance(entry.member(entry.instrument, "NXsource", "source", "distance"));
    auto behind = source ? distance(entry.detector) : std::nullopt;
    const double magnification = behind ? 1 + *behind / *source : 1;

    // Behind a lens, only the size at the sample is of use. Some writers copy the detector's there.
    std::optional<Pixel> pixel = readPixel(entry, entry.sample, geometry);
    StatedGeometry unheard;
    const auto atDetector = readPixel(entry, entry.detector, pixel ? unheard : geometry);
    const bool isAtSample = pixel && !(atDetector && std::abs(pixel->width / atDetector->width - 1) < 1e-6);
    if (!pixel) pixel = atDetector;

    if (behind) {
        const double voxel = pixel ? pixel->width / (isAtSample ? 1 : magnification) : 0;
        // How many pixels the outermost rays stray from parallel ones, within the field of view.
        const double stray = 0.25 * columns * columns * voxel / *source;
        if (0.5 * columns * voxel >= *source) {
            geometry.doubts.push_back(
                {keys::beam, fmt::format("The source's distance in {}, {:.6g} mm, lies within the field of view. The "
                                         "scan is read as parallel beam; check {}.",
                                         entry.file.path().native(), *source, keys::beam)});
            behind.reset();
        } else if (stray > 0.25 || magnification > 1.1) {
            geometry.beam = Beam::cone;
            geometry.sourceAxis = source;
            geometry.sourceDetector = *source + *behind;
        }
    }
    if (!pixel) return;
    double scale = 1;
    if (geometry.beam && isAtSample) scale = magnification;
    if (!geometry.beam && !isAtSample && behind && magnification > 1.01) scale = 1 / magnification;
    geometry.pixelWidth = scale * pixel->width;
    geometry.pixelHeight = scale * pixel->height;
}

/// The entry is read as a turn about a fixed axis.
void noteWhatIsLeftOut(const NxTomoEntry& entry, StatedGeometry& geometry, Progress& progress) {
    const Hdf5File& file = entry.file;
    if (const std::string name = entry.detector + "/x_rotation_axis_pixel_position"; file.has(name))
        geometry.doubts.push_back(
            {keys::center, fmt::format("{} is {:.6g}. It is not applied, since writers count it differently; check {}.",
                                       file.subject(name), file.numbers(name).at(0), keys::center)});
    const double voxel =
        geometry.pixelWidth.value_or(0) * geometry.sourceAxis.value_or(1) / geometry.sourceDetector.value_or(1);
    for (const char* field : {"/x_translation", "/y_translation", "/z_translation"}) {
        const std::string name = entry.sample + field;
        const std::vector<double> places = file.has(name) ? file.numbers(name) : std::vector<double>();
        if (std::ssize(places) != entry.frames) continue;
        const auto [least, most] = std::ranges::minmax(entry.views, {}, [&](Index frame) { return places[frame]; });
        const auto unit = millimetresPer(unitOf(file, name));
        if (places[most] - places[least] > (unit ? 0.5 * voxel / *unit : 0))
            progress.warn(fmt::format("{} changes from {:.6g} to {:.6g} between projections, which is not allowed for.",
                                      file.subject(name), places[least], places[most]));
    }
}

}  // namespace

StatedGeometry readNxTomoGeometry(const NxTomoEntry& entry, Index columns, Progress& progress) {
    StatedGeometry geometry;
    readUnlessReplaced(geometry, keys::angles, [&] { geometry.angles = readAngles(entry); });
    readUnlessReplaced(geometry, keys::mirrorImages, [&] { readFlips(entry, geometry); });
    readBeam(entry, columns, geometry);
    noteWhatIsLeftOut(entry, geometry, progress);
    return geometry;
}

}  // namespace tomodesk
