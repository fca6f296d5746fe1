// The search for `motion`. docs/guide/motion.md describes it.
#include <algorithm>

#include "engine/align/matching/motion_search.hpp"
#include "engine/estimate/estimator.hpp"
#include "engine/estimate/movement.hpp"
#include "engine/job/resolve/engine_settings.hpp"

namespace tomodesk {
namespace {

/// The same movement of the pixels in use, but with the turn about the middle of the whole frame.
ViewMotion ofWholeFrame(ViewMotion motion, const ResolvedJob& job) {
    const Selection& used = job.selection;
    const View& view = job.scanGeometry.views.front();
    const double x = 0.5 * (used.columns.begin + used.columns.end - job.frames.columns);
    const double y = 0.5 * (used.rows.begin + used.rows.end - job.frames.rows);
    const double aspect = length(view.v) / length(view.u), turn = motion.turn * align::degree;
    return {motion.right + x - x * std::cos(turn) - y * aspect * std::sin(turn),
            motion.down + y - y * std::cos(turn) + x / aspect * std::sin(turn), motion.turn};
}

bool viewsTurn(const ResolvedJob& job) {
    constexpr Index leastRows = 32;
    return isTiltSeries(job) && job.selection.rows.size() >= leastRows;
}

/// A tilt series has no opposite views that would show the tilt of its axis. If it moves, its shifts include that.
void findTiltOfSteadySeries(const Inquiry& inquiry, Estimation& made, Progress& progress) {
    constexpr Index mostViews = 64;
    const ResolvedJob& job = inquiry.opened.resolved;
    if (!job.estimates() || !viewsTurn(job) || job.geometry.detector != DetectorShape::flat ||
        !inquiry.leavesOpen(keys::tilt))
        return;
    Framing framing = inquiry.opened.source.preparation.framing;
    framing.bin = 1;
    framing.views = spreadViews(viewsByAngle(job), mostViews);
    if (const auto turn = align::findAxisTurn(inquiry.workspaceFor(inquiry.opened),
                                              sampleIntegrals(inquiry.opened, framing, progress),
                                              framed(job.scanGeometry, framing), sampleExtent(job), progress))
        made.values.push_back({keys::tilt,
                               std::round(100 * (job.circular->tilt + *turn)) / 100,
                               {},
                               "the projections have the same sums across an axis of this tilt"});
}

/// With an entry for each stored view. Throws InputError if the scan can't be searched.
align::MotionFit search(const Inquiry& inquiry, Progress& progress) {
    const ResolvedJob& job = inquiry.opened.resolved;
    Framing framing = inquiry.opened.source.preparation.framing;
    framing.bin = 1;
    framing.views = viewsByAngle(job);
    if (job.geometry.detector != DetectorShape::flat) throw InputError("it needs a flat detector");
    if (std::ssize(framing.views) < align::leastViewsForMotion ||
        job.selection.columns.size() < align::leastColumnsForMotion)
        throw InputError("it needs {} views of {} columns, and the scan has {} of {}", align::leastViewsForMotion,
                         align::leastColumnsForMotion, framing.views.size(), job.selection.columns.size());
    const Array integrals = sampleIntegrals(inquiry.opened, framing, progress);
    progress.beginStage("find motion");
    align::MotionFit fit =
        align::findMotion(inquiry.workspaceFor(inquiry.opened), integrals, framed(job.scanGeometry, framing),
                          sampleExtent(job), viewsTurn(job), progress);
    std::vector<ViewMotion> stored(job.frames.planes);
    for (std::size_t k = 0; k < framing.views.size(); ++k) stored[framing.views[k]] = ofWholeFrame(fit.motion[k], job);
    fit.motion = std::move(stored);
    return fit;
}

/// Unasked, it must be plain to see. Even a sound scan matches a little better with shifts that follow its noise.
bool isWorthApplying(const align::MotionFit& fit, bool asked) {
    const double leastPixels = asked ? 0.1 : 0.3, mostLeft = asked ? 0.98 : 0.95, leastDeviations = asked ? 2 : 3;
    return fit.size > std::max(leastPixels, leastDeviations * fit.uncertainty) && fit.after < mostLeft * fit.before;
}

Estimation applied(align::MotionFit fit) {
    const std::string evidence = fmt::format(
        "moving the projections by {:.2f} pixels (rms) takes their mismatch with the volume from {:.1f}% to {:.1f}%",
        fit.size, 100 * std::sqrt(fit.before), 100 * std::sqrt(fit.after));
    std::vector<Finding> findings;
    if (fit.heldBack > 0)
        findings.push_back({"movement",
                            fmt::format("{} projections have moved along the axis by over an eighth of the rows in "
                                        "use, and are only partly corrected.",
                                        fit.heldBack),
                            fmt::format("Use more rows, or leave those projections out with {}.", keys::skipViews),
                            keys::skipViews});
    // Shifts make up for a center that was not found, unless it is too far off for them to settle.
    std::vector<std::string> resolved;
    if (fit.after < 0.5 * fit.before) resolved.emplace_back("axis");
    return {.values = {{keys::motion, std::string("auto"), {}, evidence}},
            .findings = std::move(findings),
            .learned = {.motion = std::make_shared<std::vector<ViewMotion>>(std::move(fit.motion))},
            .resolves = std::move(resolved)};
}

Finding afterSearch(Finding sign, bool mended) {
    sign.mended = mended;
    sign.remedy.clear();
    sign.advice = mended ? fmt::format("A shift for each projection has undone it; {} off leaves it.", keys::motion)
                         : "No shifts undo it. Fix the sample more firmly, let it settle, and scan again.";
    return sign;
}

bool applies(const Inquiry& inquiry) {
    const ResolvedJob& job = inquiry.opened.resolved;
    if (job.learned.motion) return false;
    return job.get(keys::motion) == "auto" || (job.estimates() && !inquiry.placedByCaller() && movementShows(job));
}

bool restsOn(const Option& option) {
    return shapesVolume(option) || option == keys::motion;
}

class Motion {
public:
    Estimation operator()(const Inquiry& inquiry, Progress& progress) {
        const ResolvedJob& job = inquiry.opened.resolved;
        const std::optional<Finding> sign = signIn(inquiry.opened, progress);
        Estimation made;
        if (job.get(keys::motion) == "auto")
            made = mendAsked(inquiry, sign, progress);
        else if (sign && inquiry.leavesOpen(keys::motion) && job.has(keys::motion))
            made = mendUnasked(inquiry, *sign, progress);
        else if (sign)
            made.findings = {*sign};
        if (!sign && !made.learned.motion) findTiltOfSteadySeries(inquiry, made, progress);
        return made;
    }

private:
    std::optional<Finding> signIn(const OpenedJob& job, Progress& progress) {
        if (!job.resolved.estimates() || !movementShows(job.resolved)) return {};
        CircularScan centered = *job.resolved.circular;
        centered.center.reset();
        return signs_.get({job.source.plain().key(), centered.geometry()}, progress,
                          [&] { return findMovement(job, progress); });
    }

    static Estimation mendAsked(const Inquiry& inquiry, const std::optional<Finding>& sign, Progress& progress) {
        const align::MotionFit fit = blaming(keys::motion, [&] { return search(inquiry, progress); });
        if (isWorthApplying(fit, true)) return applied(fit);
        Estimation made{
            {{keys::motion, std::string("off"), {}, "no shifts make the projections match the volume clearly better"}}};
        if (sign) made.findings.push_back(afterSearch(*sign, false));
        return made;
    }

    static Estimation mendUnasked(const Inquiry& inquiry, Finding sign, Progress& progress) {
        Estimation made;
        try {
            if (const align::MotionFit fit = search(inquiry, progress); isWorthApplying(fit, false))
                made = applied(fit);
        } catch (const InputError&) {
            return {.findings = {std::move(sign)}};
        }
        made.findings.push_back(afterSearch(std::move(sign), made.learned.motion != nullptr));
        return made;
    }

    /// So that dragging the center of a sound scan reads nothing.
    StageCache<std::pair<ScanSource::Key, Geometry>, std::optional<Finding>> signs_;
};

}  // namespace

const Estimator estimator::motion{.applies = applies, .restsOn = restsOn, .estimate = Motion()};

}  // namespace tomodesk
