// How far the scan turned: the angles if it has none, and else their unit and whether they are right.

#include <algorithm>
#include <numbers>

#include "engine/align/shadow_swing.hpp"
#include "engine/estimate/axis.hpp"
#include "engine/estimate/estimator.hpp"
#include "engine/job/resolve/given_angles.hpp"

namespace tomodesk {
namespace {

double spanOf(const ResolvedJob& job) {
    const auto [least, most] = std::ranges::minmax(job.circular->angles);
    return most - least;
}

bool isAssumed(const ResolvedJob& job) {
    return job.origin(keys::angles) == Origin::fallback;
}

Estimation findAngles(const OpenedJob& job, Progress& progress) {
    FoundArc arc = searchArc(job, true, progress);
    // The error of a step that one volume shows would turn each later volume further.
    if (const auto views = job.resolved.get(keys::viewsPerVolume); views && arc.step)
        for (const double turn : {180, 360})
            if (std::abs(*arc.step * *views / turn - 1) < 0.01 + 1.5 / *views) arc.step = turn / *views;
    if (!arc.step) {
        if (!align::isFeatureless(unbinnedIntegrals(job, progress), progress)) return {};
        return {{{keys::angles,
                  *job.resolved.find(keys::angles),
                  {},
                  "the frames show nothing that other angles would change",
                  true}}};
    }
    return {{{keys::angles,
              Numbers{0, *arc.step},
              {},
              fmt::format("projections half a turn apart mirror each other if the last is at {:.6g} degrees",
                          *arc.step * (job.resolved.frames.planes - 1))}}};
}

Estimation findRadians(const Inquiry& inquiry, Progress& progress) {
    const double span = spanOf(inquiry.opened.resolved);
    const OpenedJob other = inquiry.opener.open(Job(inquiry.job).setText(keys::angleUnit, "rad"));
    if (!other.resolved.errors.empty() || !searchAxis(other, Sought::center, progress).center) return {};
    return {
        {{keys::angleUnit, std::string("rad"), {}, "opposite projections mirror each other if the angles are radians"}},
        {{.kind = "radians",
          .problem = fmt::format(
              "The angles span only {:.4g}, and fit the projections as radians, so they are taken for those.", span),
          .option = keys::angleUnit,
          .mended = true}}};
}

Estimation checkAngles(const Inquiry& inquiry, Progress& progress) {
    const OpenedJob& job = inquiry.opened;
    const FoundArc arc = searchArc(job, false, progress);
    const double given = *evenStep(job.resolved);
    if (!arc.step || arc.asExpected) return {};
    constexpr double leastError = 0.015, grossError = 0.04;
    const double error = std::abs(*arc.step / std::abs(given) - 1);
    if (error < (arc.fits ? leastError : grossError)) return {};
    const Index views = job.resolved.frames.planes;
    const Numbers angles{job.resolved.circular->angles.front(), std::copysign(*arc.step, given)};
    const std::string problem = fmt::format("The angles cover {:.4g} degrees, but the projections show about {:.0f}",
                                            std::abs(given) * views, *arc.step * views);
    const std::initializer_list<OptionId> names{keys::angles, keys::angleUnit, keys::reverseAngles};
    if (arc.fits && error >= grossError &&
        std::ranges::all_of(names, [&](OptionId name) { return inquiry.leavesOpen(name); }))
        return {{{keys::angles,
                  angles,
                  {},
                  "projections half a turn apart mirror each other at this step, and not at the file's"}},
                {{.kind = "angles", .problem = problem + ", which is taken.", .option = keys::angles, .mended = true}}};
    const std::string better = fmt::format("{:.8g}:{:.8g}", angles[0], angles[1]);
    return {{},
            {{"angles",
              problem + ", so the volume will be wrong.",
              fmt::format("Give {} {}.", keys::angles, better),
              keys::angles,
              -1,
              {{keys::angles, better},
               {keys::angleLines, "default"},
               {keys::angleUnit, "default"},
               {keys::reverseAngles, "default"}}}}};
}

bool restsOn(const Option& option) {
    return option.is(shapesIntegrals) || option.step == Step::geometry;
}

bool applies(const Inquiry& inquiry) {
    return inquiry.opened.resolved.estimates() && isPlainTurn(inquiry.opened.resolved) &&
           (isAssumed(inquiry.opened.resolved) || !(inquiry.placedByCaller() || inquiry.liesAcross));
}

Estimation estimate(const Inquiry& inquiry, Progress& progress) {
    const ResolvedJob& job = inquiry.opened.resolved;
    if (isAssumed(job)) return findAngles(inquiry.opened, progress);
    if (const double span = spanOf(job);
        !angleUnitIsStated(job) && span > 0 && span <= 2 * std::numbers::pi * (1 + 1e-4))
        return findRadians(inquiry, progress);
    // No two views of a tilt series are opposite, and those of a needle mirror each other at any angle. Beads check
    // the angles by their tracks.
    return evenStep(job) && !isTiltSeries(job) && !job.has(keys::beadSpacing) ? checkAngles(inquiry, progress)
                                                                              : Estimation();
}

}  // namespace

bool isPlainTurn(const ResolvedJob& job) {
    return job.circular && !job.has(keys::matrix) && job.circular->helicalPitch == 0 && job.circular->axisTilt == 0 &&
           std::abs(std::remainder(job.circular->tilt, 180)) < 10;
}

std::optional<double> evenStep(const ResolvedJob& job) {
    const std::vector<double>& angles = job.circular->angles;
    const double step = (angles.back() - angles.front()) / std::max<Index>(std::ssize(angles) - 1, 1);
    for (Index view = 0; view < std::ssize(angles); ++view)
        if (!(std::abs(angles[view] - angles.front() - view * step) < std::max(0.5 * std::abs(step), 0.2))) return {};
    return step != 0 ? std::optional(step) : std::nullopt;
}

FoundArc searchArc(const OpenedJob& job, bool exactly, Progress& progress) {
    const ResolvedJob& resolved = job.resolved;
    const std::optional<double> step = evenStep(resolved);
    if (!step) return {};
    return findArc(unbinnedIntegrals(job, progress), resolved.selection.views, resolved.frames.planes,
                   selectedScan(resolved), std::abs(*step), exactly, progress);
}

const Estimator estimator::arc{.applies = applies, .restsOn = restsOn, .estimate = estimate, .stage = "align"};

}  // namespace tomodesk
