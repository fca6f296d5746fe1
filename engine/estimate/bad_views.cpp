// Views that are blank, blocked or a copy of the one before.
#include <algorithm>

#include "engine/corrections/dead_pixels.hpp"
#include "engine/estimate/estimator.hpp"
#include "engine/estimate/glance.hpp"

namespace tomodesk {
namespace {

/// A sample that is thick one way darkens the frames too, but not all at once.
void markUnlit(std::vector<GlancedView>& frames, bool intensity) {
    std::vector<float> levels(frames.size());
    std::ranges::transform(frames, levels.begin(), [](const GlancedView& frame) { return meanOf(frame.glance); });
    const float usual = quantileOf(levels, 0.75);
    const Index count = std::ssize(frames);
    const auto dim = [&](Index k) { return std::isnan(levels[k]) || (intensity && levels[k] < 0.15f * usual); };
    if (intensity ? !(usual > 0) : std::isnan(usual)) return;
    for (Index begin = 0; begin < count; ++begin) {
        if (!dim(begin)) continue;
        Index end = begin;
        while (end < count && dim(end)) ++end;
        const auto sudden = [&](Index inside, Index outside) {
            return outside >= 0 && outside < count && !(4 * levels[inside] > levels[outside]);
        };
        const bool cut = sudden(begin, begin - 1) || sudden(end - 1, end);
        for (Index k = begin; k < end; ++k) frames[k].bad = cut || !(levels[k] > 0.002f * usual);
        begin = end;
    }
}

/// A simulated sample may look the same from every side, or from both sides of a plane of symmetry.
std::vector<Index> copiesAmong(const std::vector<GlancedView>& frames, const OpenedJob& job, Progress& progress) {
    const auto turnsBack = [&](std::size_t k) {
        return k >= 2 && k + 1 < frames.size() && frames[k + 1].glance == frames[k - 2].glance &&
               frames[k + 1].glance != frames[k].glance;
    };
    const auto repeats = [&](std::size_t k) {
        return k < frames.size() && !frames[k].bad && !turnsBack(k) && frames[k].view == frames[k - 1].view + 1 &&
               frames[k].glance == frames[k - 1].glance;
    };
    std::vector<float> steps(frames.size());
    for (std::size_t k = 1; k < frames.size(); ++k) steps[k] = distance(frames[k - 1].glance, frames[k].glance);
    const float usualStep = quantileOf(steps, 0.9);
    std::vector<Index> copies;
    for (std::size_t k = 1, end = 1; k < frames.size(); k = ++end) {
        while (repeats(end)) ++end;
        // After a stuck detector the scan catches up at once. A sample whose features were out of view goes on gently.
        constexpr std::size_t few = 3;
        const bool catchesUp = end < frames.size() && steps[end] > 2 * usualStep;
        for (const bool stuck = end - k <= few || catchesUp; stuck && k < end; ++k) copies.push_back(frames[k].view);
    }
    if (10 * copies.size() > frames.size()) return {};
    const Array& stored = job.source.stored;
    const std::vector<View>& views = job.resolved.scanGeometry.views;
    std::erase_if(copies, [&](Index view) {
        progress.checkpoint();
        return views[view] == views[view - 1] ||
               stored.planes({view, view + 1}).values() != stored.planes({view - 1, view}).values();
    });
    return copies;
}

std::vector<GlancedView> look(const OpenedJob& job, const std::vector<Index>& views, Index rows, Progress& progress) {
    const Preparation& preparation = job.source.preparation;
    const GlanceLayout layout{.rows = rows, .blocks = 32, .masked = alwaysMasked(preparation.fullScale)};
    // After a quarter turn, each row would take its whole frame to read.
    Framing framing = preparation.framing.rotation % 180 == 0 ? preparation.framing.ofReferences() : Framing();
    const Glance dark = preparation.dark.images
                            ? medianOf(glancesAt(framed(preparation.dark.images, framing), layout, progress))
                            : Glance();
    framing.views = views;
    std::vector<GlancedView> frames;
    for (Glance& glance : glancesAt(framed(job.source.stored, framing), layout, progress)) {
        const Index view = views[frames.size()];
        const Numbers& doses = preparation.corrections.of(correction::doses);
        const double dose = doses.empty() ? 1 : doses[view];
        for (std::size_t k = 0; k < glance.size(); ++k)
            glance[k] = (glance[k] - (dark.empty() ? preparation.dark.level.value_or(0) : dark[k])) / dose;
        frames.push_back({view, std::move(glance)});
    }
    return frames;
}

bool restsOn(const Option& option) {
    return option.is(shapesIntegrals) || option == keys::angles;
}

bool applies(const Inquiry& inquiry) {
    const ResolvedJob& job = inquiry.opened.resolved;
    // A matrix has a row for each pixel of the views that it was made for.
    return job.estimates() && !job.has(keys::matrix) && !inquiry.placedByCaller();
}

Estimation estimate(const Inquiry& inquiry, Progress& progress) {
    const OpenedJob job = inquiry.atAllTimes();
    const bool intensity = job.source.preparation.values == FrameValues::intensity;
    std::vector<GlancedView> frames = look(job, job.resolved.selection.views, 3, progress);
    markUnlit(frames, intensity);
    markInterruptions(frames, intensity, job.resolved.scanGeometry, [&](Index view) {
        constexpr Index mostRows = 255;
        return look(job, {view}, mostRows, progress).front().glance;
    });
    const std::vector<Index> copies = copiesAmong(frames, job, progress);
    std::vector<Index> bad;
    for (const GlancedView& frame : frames)
        if (frame.bad) bad.push_back(frame.view);

    Estimation made;
    const auto leaveOut = [&](const char* kind, const std::vector<Index>& views, const char* what) {
        if (views.empty()) return;
        made.findings.push_back({.kind = kind,
                                 .problem = fmt::format("{} {} {}, and left out: {}, counted from 0.", views.size(),
                                                        views.size() == 1 ? "projection is" : "projections are", what,
                                                        indexListText(views)),
                                 .option = keys::skipViews,
                                 .view = views.front(),
                                 .mended = true});
    };
    leaveOut("blank", bad, "blank or blocked");
    leaveOut("repeated", copies, "a copy of the one before");
    std::vector<Index> all;
    std::ranges::merge(bad, copies, std::back_inserter(all));
    if (all.empty()) return made;
    const std::string typed = inquiry.job.text(keys::skipViews);
    made.values.push_back({keys::skipViews,
                           typed + (typed.empty() ? "" : ",") + indexListText(all),
                           {},
                           "they are blank, blocked or repeated"});
    return made;
}

}  // namespace

const Estimator estimator::badViews{.applies = applies, .restsOn = restsOn, .estimate = estimate};

}  // namespace tomodesk
