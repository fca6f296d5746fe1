#include <algorithm>
#include <numbers>

#include "engine/io/rtk_geometry.hpp"
#include "engine/io/sources.hpp"
#include "engine/io/words.hpp"
#include "engine/job/resolve/given_angles.hpp"
#include "engine/job/resolve/resolve.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;
using std::numbers::pi;

Beam beamOf(const ResolvedJob& job) {
    const std::string name = job.choice(keys::beam);
    return name == "cone" ? Beam::cone : name == "fan" ? Beam::fan : Beam::parallel;
}

DetectorShape detectorOf(const ResolvedJob& job) {
    return job.get(keys::detectorShape) == "cylindrical" ? DetectorShape::cylindrical : DetectorShape::flat;
}

void chooseDirection(ResolvedJob& job, CircularScan& scan) {
    if (job.choice(keys::reverseAngles) == "on")
        for (double& angle : scan.angles) angle = 0 - angle;
    if (job.settings.at(keys::reverseAngles).origin != Origin::file) return;
    job.warnings.push_back(
        fmt::format("The direction of rotation is a guess for this scanner, which the projections have not confirmed. "
                    "The wrong one mirrors {}the volume; {} on takes the other.",
                    scan.beam == Beam::parallel ? "" : "and blurs ", keys::reverseAngles));
}

double neededDistance(const ResolvedJob& job, const Key<double>& name) {
    const double distance = job.get(name).value_or(0);
    if (distance <= 0)
        throw OptionError(name, "a {}-beam scan needs this distance, in mm and above 0", job.choice(keys::beam));
    return distance;
}

bool resolveDistances(ResolvedJob& job, CircularScan& scan) {
    const bool axis = attempt(job, keys::sourceAxis, [&] { scan.sourceAxis = neededDistance(job, keys::sourceAxis); });
    return attempt(job, keys::sourceDetector,
                   [&] {
                       scan.sourceDetector = neededDistance(job, keys::sourceDetector);
                       if (scan.sourceDetector < scan.sourceAxis)
                           throw InputError("{} mm is less than {} {} mm; both are measured from the source",
                                            scan.sourceDetector, keys::sourceAxis, scan.sourceAxis);
                   }) &&
           axis;
}

void checkCenter(ResolvedJob& job, double center) {
    const Index columns = job.frames.columns;
    if (center < -columns || center > 2 * columns)
        throw InputError("{} is far outside the detector, whose columns run from 0 to {}", center, columns - 1);
    const Range used = job.selection.columns;
    if (!used.empty() && (center < used.begin - 0.5 || center > used.end - 0.5))
        job.warnings.push_back(
            fmt::format("The center, {}, is outside the columns in use, {} to {}, so no ray passes near the axis. {} "
                        "is a column of the whole, unbinned frame, not an offset from its middle.",
                        center, used.begin, used.end - 1, keys::center));
}

void checkArc(const CircularScan& scan) {
    const double center = scan.center.value_or(0.5 * (scan.columns - 1));
    const double reach = std::max(center + 0.5, scan.columns - 0.5 - center) * scan.pixelWidth / scan.sourceDetector;
    if (scan.detector == DetectorShape::cylindrical && reach >= pi / 2)
        throw InputError(
            "{} columns of {} mm at {} mm from the source curve {:.0f} degrees away from the central ray; "
            "it must be under 90",
            scan.columns, scan.pixelWidth, scan.sourceDetector, reach * 180 / pi);
}

bool resolveCircular(ResolvedJob& job, const StatedGeometry& stated) {
    const bool lacksPixel = !job.has(keys::pixelSize) && beamOf(job) != Beam::parallel && !job.has(keys::detector);
    if (!job.has(keys::pixelSize) && !lacksPixel)
        job.warnings.emplace_back(
            fmt::format("No pixel size is known, so a pixel counts as 1 mm; {} sets it.", keys::pixelSize));
    fill(job, keys::pixelSize, 1.0);
    fill(job, keys::center, 0.5 * (job.frames.columns - 1));
    fill(job, keys::centerRow, 0.5 * (job.frames.rows - 1));
    const Numbers pixel = job.get(keys::pixelSize).value();
    CircularScan scan{.beam = beamOf(job),
                      .detector = detectorOf(job),
                      .columns = job.frames.columns,
                      .rows = job.frames.rows,
                      .pixelWidth = pixel[0],
                      .pixelHeight = pixel[1],
                      .center = job.get(keys::center),
                      .centerRow = job.get(keys::centerRow),
                      .tilt = job.get(keys::tilt).value_or(0),
                      .helicalPitch = job.get(keys::helicalPitch).value_or(0),
                      .axisTilt = job.get(keys::axisTilt).value_or(0),
                      .slant = job.get(keys::slant).value_or(0)};
    bool sound = attempt(job, keys::angles, [&] { scan.angles = anglesInDegrees(job, stated); });
    if (job.find(keys::reverseAngles)) chooseDirection(job, scan);
    if (scan.center) sound &= attempt(job, keys::center, [&] { checkCenter(job, *scan.center); });
    if (scan.beam != Beam::parallel)
        sound &= resolveDistances(job, scan) && attempt(job, keys::detectorShape, [&] { checkArc(scan); });
    if (lacksPixel) {
        addError(job,
                 OptionError(keys::pixelSize,
                             "a {}-beam scan needs the size of a pixel on the detector, in mm: with the distances, "
                             "it decides the volume's shape as well as its scale",
                             job.choice(keys::beam)));
        job.settings.erase(keys::pixelSize);
        sound = false;
    }
    if (scan.beam == Beam::fan && std::abs(std::cos(scan.tilt * pi / 180)) < 0.5) {
        addError(job, OptionError(keys::tilt, "fan-beam rows must be near level, not at {} degrees; use {}", scan.tilt,
                                  keys::rotateImages));
        sound = false;
    }
    if (!sound) return false;
    job.scanGeometry = scan.geometry();
    job.circular = std::move(scan);
    return true;
}

/// Why no ray could be traced in this view; empty if it is sound.
std::string_view faultOf(const View& view, Beam beam) {
    constexpr double tiny = 1e-6;
    for (const Vec3 vector : {view.source, view.middle, view.u, view.v})
        if (!(length(vector) < 1e12)) return "a vector is longer than 1e12 mm";
    const Vec3 normal = cross(view.u, view.v);
    if (!(length(normal) > tiny * length(view.u) * length(view.v))) return "the two pixel steps are zero or parallel";
    Vec3 ray = beam == Beam::parallel ? view.source : view.middle - view.source;
    if (beam == Beam::fan) ray.z = 0;
    if (!(std::abs(dot(ray, normal)) > tiny * length(ray) * length(normal))) return "the rays don't cross the detector";
    if (beam == Beam::fan && std::abs(view.v.z) < 0.5 * length(view.v)) return "fan-beam rows must be stacked along z";
    return {};
}

std::vector<View> rtkViews(const ResolvedJob& job, const fs::path& file, const StatedGeometry& stated) {
    const RtkGeometry rtk(file);
    if (rtk.beam() != beamOf(job))
        throw OptionError(keys::beam, "{} describes a {}-beam scan", file.string(), beamName(rtk.beam()));
    if (rtk.detector() != detectorOf(job))
        throw OptionError(keys::detectorShape, "{} describes the other shape", file.string());
    if (job.get(keys::rotateImages).value_or("0") != "0")
        throw OptionError(keys::rotateImages, "{} places the frames as they are stored", file.string());
    if (job.get(keys::mirrorImages) == "on")
        throw OptionError(keys::mirrorImages, "{} places the frames as they are stored", file.string());
    return rtk.views(job.frames, stated);
}

void resolveVectors(ResolvedJob& job, const Value& source, const StatedGeometry& stated) {
    const fs::path file = sourceName(source);
    Geometry geometry{beamOf(job), detectorOf(job), job.frames.columns, job.frames.rows,
                      hasExtension(file, ".xml") ? rtkViews(job, file, stated) : vectorsIn(source)};
    if (geometry.viewCount() != job.frames.planes)
        throw InputError("{} holds vectors for {} views, but there are {}", file.string(), geometry.viewCount(),
                         job.frames.planes);
    for (Index view = 0; view < geometry.viewCount(); ++view)
        if (const std::string_view fault = faultOf(geometry.views[view], geometry.beam); !fault.empty())
            throw InputError("{}: in view {}, counted from 0, {}", file.string(), view, fault);
    const double first = length(geometry.views[0].source);
    if (geometry.beam == Beam::parallel && job.settings.at(keys::beam).origin != Origin::typed &&
        std::abs(first - 1) > 0.01)
        job.warnings.push_back(
            fmt::format("The vectors are read as parallel beam, but the first is {:.4g} long, like the position of a "
                        "source. If it is one, give {} cone or fan.",
                        first, keys::beam));
    job.scanGeometry = std::move(geometry);
}

}  // namespace

std::string beamName(Beam beam) {
    return beam == Beam::cone ? "cone" : beam == Beam::fan ? "fan" : "parallel";
}

void resolveKindOfScan(ResolvedJob& job, const StatedGeometry& stated) {
    if (!stated.vectorFile.empty()) fill(job, keys::vectors, stated.vectorFile, Origin::file);
    if (stated.lineIntegrals) fill(job, keys::values, std::string("attenuation"), Origin::file);
    const auto file = job.get(keys::vectors);
    if (!file || !hasExtension(*file, ".xml")) return;
    attempt(job, keys::vectors, [&] {
        const RtkGeometry rtk(*file);
        fill(job, keys::beam, beamName(rtk.beam()), Origin::file);
        if (rtk.detector() == DetectorShape::cylindrical)
            fill(job, keys::detectorShape, std::string("cylindrical"), Origin::file);
        if (stated.pixelWidth && !stated.firstPixel)
            job.warnings.emplace_back(
                "The frames' file gives no origin, so they are centered on that of RTK's detector.");
    });
}

bool resolveGeometry(ResolvedJob& job, const StatedGeometry& stated) {
    const Value* file = job.source(keys::vectors);
    return file ? attempt(job, keys::vectors, [&] { resolveVectors(job, *file, stated); })
                : resolveCircular(job, stated);
}

}  // namespace tomodesk
