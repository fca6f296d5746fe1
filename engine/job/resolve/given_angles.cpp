#include "engine/job/resolve/given_angles.hpp"

#include <algorithm>
#include <numbers>

#include "engine/io/sources.hpp"
#include "engine/io/tables/table_text.hpp"
#include "engine/io/words.hpp"
#include "engine/job/resolve/resolve.hpp"

namespace tomodesk {
namespace {

using std::numbers::pi;

constexpr double radian = 180 / pi;

Numbers evenAngles(double start, double step, Index views) {
    Numbers angles(views);
    for (Index view = 0; view < views; ++view) angles[view] = start + step * view;
    return angles;
}

bool inRadians(const ResolvedJob& job) {
    return job.get(keys::angleUnit) == "rad";
}

Numbers assumedAngles(ResolvedJob& job) {
    if (inRadians(job))
        throw OptionError(keys::angleUnit, "there are no angles that it could apply to; give {}", keys::angles);
    const double step =
        (job.choice(keys::beam) == "parallel" ? 180 : 360) / job.get(keys::viewsPerVolume).value_or(job.frames.planes);
    const double arc = step * job.frames.planes;
    fill(job, keys::angles, Numbers{0, step});
    if (job.has(keys::angles) && !job.has(keys::detector))
        job.warnings.push_back(
            fmt::format("The scan gives no angles, so its {} views are spread over {:.6g} degrees; {} sets them.",
                        job.frames.planes, arc, keys::angles));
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
        throw OptionError(keys::angles, "the step between the {} views is 0; it takes START:STEP, not START:END",
                          views);
    const double degrees = std::abs(step) * (inRadians(job) ? radian : 1), turns = degrees * (views - 1) / 360;
    // Any other large step in radians is more likely one in degrees, which has a warning of its own.
    const double halfTurns = std::abs(step - start) / pi;
    const bool looksLikeEnd = inRadians(job) ? std::abs(halfTurns - 1) < 0.02 || std::abs(halfTurns - 2) < 0.02
                                             : degrees >= 90 || (start == -step && degrees >= 30);
    if (!looksLikeEnd || turns <= 2 || isGoldenAngle(degrees)) return;
    throw OptionError(
        keys::angles,
        "it takes START:STEP, not START:END, and a step of {1} takes {2} views through {3:.0f} turns. From "
        "{0} to {1}, give {0}:{4:.8g}, or {0}:{5:.8g} if the last view is at {1} itself. If the step is "
        "meant, list the angles in a file",
        start, step, views, turns, (step - start) / views, (step - start) / (views - 1));
}

NumberList readAngles(const Value& file, const std::optional<Numbers>& ends) {
    if (!ends) return listIn(file, Listed::angles);
    if ((*ends)[0] > (*ends)[1])
        throw OptionError(keys::angleLines, "the first line, {}, is after the last, {}", (*ends)[0], (*ends)[1]);
    return listIn(file, Listed::angles, Range{static_cast<Index>((*ends)[0]) - 1, static_cast<Index>((*ends)[1])});
}

/// Makes `angle-unit` follow the unit that the file states, and brings any unit but radians to degrees.
void applyUnit(ResolvedJob& job, const Value& file, NumberList& angles) {
    const auto setting = job.settings.find(keys::angleUnit);
    if (angles.unit.empty() || setting == job.settings.end()) return;
    const auto degrees = degreesPer(angles.unit);
    if (setting->second.origin == Origin::typed) {
        if (degrees && *degrees != (inRadians(job) ? radian : 1))
            job.warnings.push_back(fmt::format("{} gives its angles in {}, but {} {} overrides that.", sourceName(file),
                                               angles.unit, keys::angleUnit, job.choice(keys::angleUnit)));
        return;
    }
    if (!degrees)
        throw InputError("{} gives its angles in {}, which is no known unit of angles; {} overrides it",
                         sourceName(file), excerpt(angles.unit), keys::angleUnit);
    setting->second = {std::string(*degrees == radian ? "rad" : "deg"), Origin::file};
    if (inRadians(job)) return;
    for (double& angle : angles.values) angle *= *degrees;
}

Numbers anglesInFile(ResolvedJob& job, const Value& file) {
    NumberList angles = readAngles(file, job.get(keys::angleLines));
    const Index count = std::ssize(angles.values), views = job.frames.planes;
    if (const auto lines = job.get(keys::angleLines); lines && count != views)
        throw OptionError(keys::angleLines, "lines {} to {} of {} hold {} angles, but there are {} views", (*lines)[0],
                          (*lines)[1], sourceName(file), count, views);
    if (count != views)
        throw OptionError(keys::angles, "{} holds {} angles, but there are {} views{}", sourceName(file), count, views,
                          count > views ? fmt::format("; {} FIRST:LAST takes a part of it", keys::angleLines) : "");
    applyUnit(job, file, angles);
    return std::move(angles.values);
}

/// In the unit of `angle-unit`; empty if nothing gives any.
Numbers givenAngles(ResolvedJob& job, const StatedGeometry& stated) {
    if (const Value* file = job.source(keys::angles)) return anglesInFile(job, *file);
    if (job.has(keys::angleLines))
        throw OptionError(keys::angleLines, "there is no angle file that it could apply to; give {} FILE",
                          keys::angles);
    const Index views = job.frames.planes;
    if (const auto even = job.get(keys::angles)) {
        checkStep(job, (*even)[0], (*even)[1]);
        return evenAngles((*even)[0], (*even)[1], views);
    }
    if (!stated.angles.empty() && std::ssize(stated.angles) != views)
        throw OptionError(keys::angles, "the scan holds {} angles, but {} views", stated.angles.size(), views);
    return stated.angles;
}

/// Stages report angles within one turn, but the height of a helix follows from the whole angle.
Numbers unwrapped(const Numbers& degrees) {
    Numbers angles = degrees;
    for (std::size_t k = 1; k < angles.size(); ++k) angles[k] += 360 * std::round((angles[k - 1] - angles[k]) / 360);
    const bool oneWay = std::ranges::is_sorted(angles) || std::ranges::is_sorted(angles, std::greater());
    return oneWay ? angles : degrees;
}

}  // namespace

Numbers anglesInDegrees(ResolvedJob& job, const StatedGeometry& stated) {
    Numbers angles = givenAngles(job, stated);
    if (angles.empty()) return assumedAngles(job);
    const auto [least, most] = std::ranges::minmax(angles);
    if (inRadians(job)) {
        constexpr double mostUsualTurns = 8;
        if (const double turns = (most - least) / (2 * pi);
            turns > mostUsualTurns && job.get(keys::helicalPitch).value_or(0) == 0 && !job.has(keys::viewsPerVolume))
            job.warnings.push_back(
                fmt::format("As radians, the angles span {:.0f} turns. If they are degrees, or the scan's file names "
                            "their unit itself, give {} deg.",
                            turns, keys::angleUnit));
        for (double& angle : angles) angle *= radian;
    } else if (most > least && most - least <= 2 * pi * (1 + 1e-4)) {
        job.warnings.push_back(fmt::format("The angles span only {:.4g} degrees. If they are radians, give {} rad.",
                                           most - least, keys::angleUnit));
    }
    const bool inOneTurn = (most - least) * (inRadians(job) ? radian : 1) <= 360.01;
    return inOneTurn && job.get(keys::helicalPitch).value_or(0) != 0 ? unwrapped(angles) : angles;
}

bool angleUnitIsStated(const ResolvedJob& job) {
    return job.origin(keys::angleUnit) == Origin::typed || job.origin(keys::angleUnit) == Origin::file;
}

Index angleCount(const Value& file, const std::optional<Numbers>& lines) {
    return std::ssize(readAngles(file, lines).values);
}

}  // namespace tomodesk
