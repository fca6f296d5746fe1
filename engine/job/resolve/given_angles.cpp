#include "engine/job/resolve/given_angles.hpp"

#include <algorithm>
#include <numbers>

#include "engine/io/tables/number_table.hpp"
#include "engine/io/tables/table_text.hpp"
#include "engine/io/words.hpp"
#include "engine/job/resolve/resolve.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;
using std::numbers::pi;

constexpr double radian = 180 / pi;

Numbers evenAngles(double start, double step, Index views) {
    Numbers angles(views);
    for (Index view = 0; view < views; ++view) angles[view] = start + step * view;
    return angles;
}

bool inRadians(const ResolvedJob& job) {
    return job.get<std::string>("angle-unit") == "rad";
}

Numbers assumedAngles(ResolvedJob& job) {
    if (inRadians(job)) throw OptionError("angle-unit", "there are no angles that it could apply to; give --angles");
    const double arc = job.choice("beam") == "parallel" ? 180 : 360, step = arc / job.frames.planes;
    fill(job, "angles", Numbers{0, step});
    if (job.find("angles") && !job.find("detector"))
        job.warnings.push_back(
            fmt::format("The scan gives no angles, so its {} views are spread over {} degrees; --angles sets them.",
                        job.frames.planes, arc));
    return evenAngles(0, step, job.frames.planes);
}

/// The only large steps that scans really take.
bool isGoldenAngle(double degrees) {
    constexpr double half = 180 / std::numbers::phi;
    return std::ranges::any_of(std::array{half, 180 - half, 2 * half, 360 - 2 * half},
                               [&](double golden) { return std::abs(degrees - golden) < 0.06; });
}

void checkStep(const ResolvedJob& job, double start, double step) {
    const Index views = job.frames.planes;
    if (step == 0 && views > 1)
        throw OptionError("angles", "the step between the {} views is 0; it takes START:STEP, not START:END", views);
    const double degrees = std::abs(step) * (inRadians(job) ? radian : 1), turns = degrees * (views - 1) / 360;
    // Any other large step in radians is more likely one in degrees, which has a warning of its own.
    const double halfTurns = std::abs(step - start) / pi;
    const bool looksLikeEnd = inRadians(job) ? std::abs(halfTurns - 1) < 0.02 || std::abs(halfTurns - 2) < 0.02
                                             : degrees >= 90 || (start == -step && degrees >= 30);
    if (!looksLikeEnd || turns <= 2 || isGoldenAngle(degrees)) return;
    throw OptionError(
        "angles",
        "it takes START:STEP, not START:END, and a step of {1} takes {2} views through {3:.0f} turns. From "
        "{0} to {1}, give {0}:{4:.8g}, or {0}:{5:.8g} if the last view is at {1} itself. If the step is "
        "meant, list the angles in a file",
        start, step, views, turns, (step - start) / views, (step - start) / (views - 1));
}

NumberList readAngles(const fs::path& file, const Value* lines) {
    const auto* ends = std::get_if<Numbers>(lines);
    if (ends == nullptr) return readNumberList(file, Listed::angles);
    if ((*ends)[0] > (*ends)[1])
        throw OptionError("angle-lines", "the first line, {}, is after the last, {}", (*ends)[0], (*ends)[1]);
    return readNumberList(file, Listed::angles,
                          Range{static_cast<Index>((*ends)[0]) - 1, static_cast<Index>((*ends)[1])});
}

/// Makes `angle-unit` follow the unit that the file states, and brings any unit but radians to degrees.
void applyUnit(ResolvedJob& job, const fs::path& file, NumberList& angles) {
    const auto setting = job.settings.find("angle-unit");
    if (angles.unit.empty() || setting == job.settings.end()) return;
    const auto degrees = degreesPer(angles.unit);
    if (setting->second.origin == Origin::typed) {
        if (degrees && *degrees != (inRadians(job) ? radian : 1))
            job.warnings.push_back(fmt::format("{} gives its angles in {}, but --angle-unit {} overrides that.",
                                               file.string(), angles.unit, job.choice("angle-unit")));
        return;
    }
    if (!degrees)
        throw InputError("{} gives its angles in {}, which is no known unit of angles; --angle-unit overrides it",
                         file.string(), excerpt(angles.unit));
    setting->second = {std::string(*degrees == radian ? "rad" : "deg"), Origin::file};
    if (inRadians(job)) return;
    for (double& angle : angles.values) angle *= *degrees;
}

Numbers anglesInFile(ResolvedJob& job, const fs::path& file) {
    NumberList angles = readAngles(file, job.find("angle-lines"));
    const Index count = std::ssize(angles.values), views = job.frames.planes;
    if (const auto lines = job.get<Numbers>("angle-lines"); lines && count != views)
        throw OptionError("angle-lines", "lines {} to {} of {} hold {} angles, but there are {} views", (*lines)[0],
                          (*lines)[1], file.string(), count, views);
    if (count != views)
        throw OptionError("angles", "{} holds {} angles, but there are {} views{}", file.string(), count, views,
                          count > views ? "; --angle-lines FIRST:LAST takes a part of it" : "");
    applyUnit(job, file, angles);
    return std::move(angles.values);
}

/// In the unit of `angle-unit`; empty if nothing gives any.
Numbers givenAngles(ResolvedJob& job, const StatedGeometry& stated) {
    if (const auto file = job.get<fs::path>("angles")) return anglesInFile(job, *file);
    if (job.find("angle-lines"))
        throw OptionError("angle-lines", "there is no angle file that it could apply to; give --angles FILE");
    const Index views = job.frames.planes;
    if (const auto even = job.get<Numbers>("angles")) {
        checkStep(job, (*even)[0], (*even)[1]);
        return evenAngles((*even)[0], (*even)[1], views);
    }
    if (!stated.angles.empty() && std::ssize(stated.angles) != views)
        throw OptionError("angles", "the scan holds {} angles, but {} views", stated.angles.size(), views);
    return stated.angles;
}

}  // namespace

Numbers anglesInDegrees(ResolvedJob& job, const StatedGeometry& stated) {
    Numbers angles = givenAngles(job, stated);
    if (angles.empty()) return assumedAngles(job);
    const auto [least, most] = std::ranges::minmax(angles);
    if (inRadians(job)) {
        constexpr double mostUsualTurns = 8;
        if (const double turns = (most - least) / (2 * pi);
            turns > mostUsualTurns && job.get<double>("helical-pitch").value_or(0) == 0)
            job.warnings.push_back(fmt::format(
                "As radians, the angles span {:.0f} turns. If they are degrees, or the scan's file names their unit "
                "itself, give --angle-unit deg.",
                turns));
        for (double& angle : angles) angle *= radian;
    } else if (most > least && most - least <= 2 * pi * (1 + 1e-4)) {
        job.warnings.push_back(fmt::format(
            "The angles span only {:.4g} degrees. If they are radians, give --angle-unit rad.", most - least));
    }
    return angles;
}

bool angleUnitIsStated(const ResolvedJob& job) {
    const auto setting = job.settings.find("angle-unit");
    return setting != job.settings.end() &&
           (setting->second.origin == Origin::typed || setting->second.origin == Origin::file);
}

Index angleCount(const fs::path& file, const Value* lines) {
    return std::ssize(readAngles(file, lines).values);
}

}  // namespace tomodesk
