// Which way the axis lies in the frames.
#include <algorithm>

#include "engine/align/matching/detail_flow.hpp"
#include "engine/align/shadow_swing.hpp"
#include "engine/estimate/axis.hpp"
#include "engine/estimate/estimator.hpp"
#include "engine/estimate/movement.hpp"

namespace tomodesk {
namespace {

/// The user has counted pixels in the frames as they are, or has said how they stand.
bool isFixed(const Inquiry& inquiry) {
    const std::initializer_list<OptionId> names{keys::rotateImages, keys::center,   keys::centerRow,
                                                keys::cropColumns,  keys::cropRows, keys::airPatch,
                                                keys::columnShifts, keys::rowShifts};
    return !std::ranges::all_of(names, [&](OptionId name) { return inquiry.leavesOpen(name); });
}

bool restsOn(const Option& option) {
    return option.is(shapesIntegrals) || option.step == Step::geometry || option.step == Step::align ||
           option == keys::airPatch;
}

bool applies(const Inquiry& inquiry) {
    return inquiry.opened.resolved.estimates() && isPlainTurn(inquiry.opened.resolved) && !inquiry.placedByCaller();
}

/// As align::verticalFlow gives it, from views that are up to 25 degrees apart.
double verticalFlowOf(const OpenedJob& job, Progress& progress) {
    Framing framing = job.source.preparation.framing;
    framing.bin = 1;
    framing.views = viewsByAngle(job.resolved);
    const std::vector<double>& angles = job.resolved.circular->angles;
    const double parts = std::max(14.0, (angles[framing.views.back()] - angles[framing.views.front()]) / 25);
    return align::verticalFlow(sampleIntegrals(job, framing, progress),
                               std::max(std::llround(framing.views.size() / parts), 1LL), progress);
}

OpenedJob rotatedTo(int degrees, const Inquiry& inquiry) {
    Job job = inquiry.job;
    for (const OptionId name : std::initializer_list<OptionId>{keys::cropColumns, keys::cropRows, keys::airPatch,
                                                               keys::center, keys::centerRow, keys::tilt})
        job.unset(name);
    return inquiry.opener.open(job.set(keys::rotateImages, std::to_string(degrees)));
}

/// The sums of the frames, the flow of their details and the mirroring of opposite views each fail on some scans.
/// `sure` is that the sums point to it clearly.
bool liesAcross(const OpenedJob& upright, const OpenedJob& across, bool sure, Progress& progress) {
    constexpr double clearFlow = 1.35;
    const double flow = verticalFlowOf(upright, progress);
    if (flow < (sure ? 0.92 : 1.05)) return false;
    // A tilt series has no opposite views.
    if (isTiltSeries(upright.resolved)) return flow > (sure ? 1.08 : clearFlow);
    if (!evenStep(upright.resolved)) return sure || flow > clearFlow;
    // Views that shake differ so much from their neighbors that any mirroring fits.
    if (flow > clearFlow && shakes(upright, progress)) return true;
    // A slanted plate seems to rock about a level axis, but its opposite views still match.
    const FoundArc asItIs = searchArc(upright, false, progress);
    if (asItIs.asExpected && (flow < 1.5 || (asItIs.fits && !sure))) return false;
    const FoundArc arc = searchArc(across, false, progress);
    return arc.step && arc.mismatch < (!arc.fits ? 0.25 : sure && !asItIs.fits ? 1 : 0.5) * asItIs.mismatch;
}

/// The rotation that sets the axis upright; nothing if it is so already.
std::optional<int> searchRotation(const Inquiry& inquiry, Progress& progress) {
    const OpenedJob& upright = inquiry.opened;
    const align::AxisLies bySums = align::whichWayAxisLies(unbinnedIntegrals(upright, progress), progress);
    if (bySums == align::AxisLies::upright) return {};
    const int now = upright.source.preparation.framing.rotation;
    const OpenedJob across = rotatedTo((now + 270) % 360, inquiry);
    if (!across.resolved.errors.empty() || !liesAcross(upright, across, bySums == align::AxisLies::across, progress))
        return {};
    // Which end is up shows only in a direction of rotation that is known.
    const bool other = across.resolved.circular->beam != Beam::parallel && !inquiry.leavesOpen(keys::angles) &&
                       searchAxis(across, Sought::center, progress).direction == Direction::reversed;
    return (now + (other ? 90 : 270)) % 360;
}

Estimation conclude(const Inquiry& inquiry, int degrees) {
    const std::string rotation = std::to_string(degrees), opposite = std::to_string((degrees + 180) % 360);
    if (isFixed(inquiry))
        return {
            {},
            {remediable("orientation", "The rotation axis is horizontal in the frames, so the volume will be wrong.",
                        fmt::format("Give {} {} or {}.", keys::rotateImages, rotation, opposite), keys::rotateImages,
                        rotation)}};
    return {{{keys::rotateImages, rotation, {}, "the sample turns about an axis that lies across the stored frames"}},
            {{.kind = "orientation",
              .problem = fmt::format("The rotation axis is horizontal in the frames, so they are rotated, as by {} {}.",
                                     keys::rotateImages, rotation),
              .advice = fmt::format("No data show which end is up; {} gives the other.", opposite),
              .option = keys::rotateImages,
              .mended = true}}};
}

class Orientation {
public:
    Estimation operator()(const Inquiry& inquiry, Progress& progress) {
        const OpenedJob& job = inquiry.opened;
        const std::optional<int> degrees =
            found_.get({job.source.key(), selectedScan(job.resolved).geometry(), inquiry.leavesOpen(keys::angles)},
                       progress, [&] { return searchRotation(inquiry, progress); });
        return degrees ? conclude(inquiry, *degrees) : Estimation();
    }

private:
    /// Its key has no center, so that dragging one reads nothing.
    StageCache<std::tuple<ScanSource::Key, Geometry, bool>, std::optional<int>> found_;
};

}  // namespace

const Estimator estimator::orientation{
    .applies = applies, .restsOn = restsOn, .estimate = Orientation(), .stage = "align"};

}  // namespace tomodesk
