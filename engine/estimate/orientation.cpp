// Which way the axis lies in the frames.
#include <algorithm>

#include "engine/align/shadow_swing.hpp"
#include "engine/estimate/axis.hpp"
#include "engine/estimate/estimator.hpp"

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

Estimation estimate(const Inquiry& inquiry, Progress& progress) {
    const OpenedJob& upright = inquiry.opened;
    using align::AxisLies;
    const AxisLies bySums = align::whichWayAxisLies(unbinnedIntegrals(upright, progress), progress);
    if (bySums == AxisLies::upright) return {};
    const std::optional<FoundArc> asItIs =
        evenStep(upright.resolved) ? std::optional(searchArc(upright, false, progress)) : std::nullopt;
    if (bySums == AxisLies::eitherWay && (!asItIs || (asItIs->fits && asItIs->asExpected))) return {};
    const int now = upright.source.preparation.framing.rotation;
    const auto turned = [&](int degrees) {
        Job job = inquiry.job;
        for (const OptionId name : std::initializer_list<OptionId>{keys::cropColumns, keys::cropRows, keys::airPatch,
                                                                   keys::center, keys::centerRow, keys::tilt})
            job.unset(name);
        return inquiry.opener.open(job.set(keys::rotateImages, std::to_string((now + degrees) % 360)));
    };
    const OpenedJob across = turned(270);
    if (!across.resolved.errors.empty()) return {};
    if (asItIs) {
        const FoundArc arc = searchArc(across, false, progress);
        const bool better = bySums == AxisLies::across ? arc.mismatch < asItIs->mismatch
                                                       : arc.step && arc.mismatch < 0.5 * asItIs->mismatch;
        if (!better) return {};
    }
    // Which end is up shows only in a direction of rotation that is known.
    const bool other = across.resolved.circular->beam != Beam::parallel && !inquiry.leavesOpen(keys::angles) &&
                       searchAxis(across, Sought::center, progress).direction == Direction::reversed;
    const int degrees = (now + (other ? 90 : 270)) % 360;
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

}  // namespace

const Estimator estimator::orientation{.applies = applies, .restsOn = restsOn, .estimate = estimate, .stage = "align"};

}  // namespace tomodesk
