#include "engine/job/resolve/resolve_corrections.hpp"

#include <algorithm>
#include <numbers>

#include "engine/job/resolve/engine_settings.hpp"
#include "engine/job/resolve/given_tables.hpp"
#include "engine/job/resolve/resolve.hpp"
#include "engine/prepare/stripes.hpp"

namespace tomodesk {
namespace {

std::vector<double> flatTimes(const ResolvedJob& job, const StoredScan& scan, const Reference& flat) {
    const std::string when = job.get<std::string>("interpolate-flats").value_or("off");
    if (when == "off") return {};
    const Index flats = flat.images ? flat.images.shape().planes : 0, views = job.frames.planes;
    if (flats < 2) throw InputError("it needs two images of the flat or more, and there are {}", flats);
    if (when == "recorded") {
        const std::vector<Index>& times = scan.viewsBeforeFlat;
        if (job.find("flat") || times.empty())
            throw InputError("the files don't say when the flats were taken; choose ends or even");
        if (times.front() == times.back()) throw InputError("all {} flats were taken at one time", flats);
        return {times.begin(), times.end()};
    }
    if (when == "ends" && flats % 2 != 0) throw InputError("{} flats can't be half at each end of the scan", flats);
    std::vector<double> times(flats);
    for (Index k = 0; k < flats; ++k)
        times[k] = when == "even" ? 1.0 * views * k / (flats - 1) : k < flats / 2 ? 0.0 : 1.0 * views;
    return times;
}

std::optional<Patch> airPatch(const ResolvedJob& job) {
    const auto sides = job.get<Numbers>("air-patch");
    if (!sides) return {};
    const auto span = [&](int first) {
        return Range{static_cast<Index>((*sides)[first]), static_cast<Index>((*sides)[first + 2]) + 1};
    };
    const Patch patch{span(0), span(1)};
    if (patch.columns.empty() || patch.rows.empty() || patch.columns.end > job.frames.columns ||
        patch.rows.end > job.frames.rows)
        throw InputError("columns {} to {} and rows {} to {} are no patch of frames with {} columns and {} rows",
                         (*sides)[0], (*sides)[2], (*sides)[1], (*sides)[3], job.frames.columns, job.frames.rows);
    return patch;
}

/// By Fresnel's scaling, a divergent beam is a parallel one with the pixels and the distance over the magnification.
void setPhaseFilter(ResolvedJob& job, Corrections& corrections) {
    constexpr double millimetreKeV = 1.23984198e-6, longest = 256;
    if (job.get<std::string>("phase") != "paganin" || job.scanGeometry.views.empty()) return;
    const View& view = job.scanGeometry.views.front();
    const Beam beam = job.scanGeometry.beam;
    double magnification = 1;
    if (beam != Beam::parallel) {
        const Vec3 normal = unit(cross(view.u, view.v));
        const double toAxis = std::abs(dot(view.source, normal)),
                     toDetector = std::abs(dot(view.source - view.middle, normal));
        magnification = toDetector / toAxis;
        if (toDetector > 1.000001 * toAxis) fill(job, "propagation", toDetector - toAxis);
    }
    for (const char* name : {"energy", "propagation"})
        if (!job.find(name)) throw OptionError(name, "phase retrieval needs it");
    const double wavelength = millimetreKeV / job.number("energy");
    const double onDetector = std::sqrt(job.number("delta-beta") * wavelength * job.number("propagation") *
                                        magnification / (4 * std::numbers::pi));
    const double across = onDetector / length(view.u);
    const double down = onDetector / length(view.v) / (beam == Beam::fan ? magnification : 1);
    if (!(std::max(across, down) <= longest))
        throw OptionError(
            "delta-beta",
            "with this energy, propagation and pixel size, {} blurs over {:.0f} pixels, and {} is the most",
            job.number("delta-beta"), std::max(across, down), longest);
    corrections.phaseAcross = across, corrections.phaseDown = down;
}

/// What the scan's file says, for the frames once they are turned.
std::vector<double> statedShifts(const ResolvedJob& job, const StatedGeometry& stated, bool down) {
    const int rotation = wholeFrames(job).rotation;
    std::vector<double> shifts = down == (rotation % 180 == 0) ? stated.rowShifts : stated.columnShifts;
    const bool turnedOver = rotation == 180 || rotation == (down ? 90 : 270);
    if (turnedOver != (!down && wholeFrames(job).mirrored))
        std::ranges::transform(shifts, shifts.begin(), std::negate());
    return shifts;
}

std::vector<double> shiftsOf(const ResolvedJob& job, const StoredScan& scan, std::string_view name, bool down) {
    if (job.get<std::string>(name)) return {};
    const auto file = job.get<std::filesystem::path>(name);
    std::vector<double> shifts = file ? readShifts(job, *file, down) : statedShifts(job, scan.geometry, down);
    const std::string source = file.value_or(scan.path).string();
    if (!shifts.empty() && std::ssize(shifts) != job.frames.planes)
        throw InputError("{} holds {} shifts, and the scan has {} views", source, shifts.size(), job.frames.planes);
    const Index side = down ? job.frames.rows : job.frames.columns;
    for (const double shift : shifts)
        if (!(std::abs(shift) <= side))
            throw InputError("{} moves a frame by {} pixels, and the frames have {}; off leaves them unmoved", source,
                             shift, side);
    return shifts;
}

}  // namespace

Corrections resolveCorrections(ResolvedJob& job, const StoredScan& scan, const Reference& flat) {
    Corrections corrections;
    if (!option("rings").belongsTo(job.command)) return corrections;
    attempt(job, "interpolate-flats", [&] { corrections.viewsBeforeFlat = flatTimes(job, scan, flat); });
    attempt(job, "air-patch", [&] { corrections.air = airPatch(job); });
    if (const auto percent = job.get<double>("zinger-threshold")) corrections.zingers = *percent / 100;
    corrections.stripeWidth = static_cast<Index>(job.get<double>("ring-width").value_or(0));
    if (const Index views = std::ssize(job.selection.views);
        corrections.stripeWidth > 0 && views > 0 && views < fewestViewsForStripes)
        addError(job, OptionError("rings", "it needs {} views, and {} are in use", fewestViewsForStripes, views));
    attempt(job, "phase", [&] { setPhaseFilter(job, corrections); });
    corrections.polynomial[1] = job.get<double>("cupping").value_or(0);
    if (const auto factors = job.get<Numbers>("polynomial"))
        std::ranges::copy(*factors, corrections.polynomial.begin());
    attempt(job, "column-shifts", [&] { corrections.columnShifts = shiftsOf(job, scan, "column-shifts", false); });
    attempt(job, "row-shifts", [&] { corrections.rowShifts = shiftsOf(job, scan, "row-shifts", true); });
    return corrections;
}

}  // namespace tomodesk
