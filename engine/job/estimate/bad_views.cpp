// Views that are blank, blocked or a copy of the one before.
#include <algorithm>

#include "engine/core/quantile.hpp"
#include "engine/job/estimate/estimator.hpp"
#include "engine/job/estimate/glance.hpp"
#include "engine/prepare/stuck_pixels.hpp"

namespace tomodesk {
namespace {

/// A view in use.
struct Frame {
    Index view;
    /// Less the dark; once the unlit frames are gone, as attenuation.
    Glance glance;
    bool bad = false;
};

/// A sample that is thick one way darkens the frames too, but not all at once.
void markUnlit(std::vector<Frame>& frames, bool intensity) {
    std::vector<float> levels(frames.size());
    std::ranges::transform(frames, levels.begin(), [](const Frame& frame) { return meanOf(frame.glance); });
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

/// How two frames differ, in units of the least change that can mean a fault. It must show in a quarter of the blocks.
class Change {
public:
    /// A change of brightness alone must be larger, since the air mends that.
    Change(float leastOfShape, float leastOfLevel) : leastOfShape_(leastOfShape), leastOfLevel_(leastOfLevel) {}

    float between(const Frame& first, const Frame& second) const {
        std::vector<float> steps(first.glance.size());
        std::ranges::transform(second.glance, first.glance, steps.begin(), std::minus());
        const float low = quantileOf(steps, 0.2), high = quantileOf(steps, 0.8);
        const float change = std::max((high - low) / leastOfShape_, std::abs(quantileOf(steps, 0.5)) / leastOfLevel_);
        return std::isfinite(change) ? change : 0;
    }

private:
    float leastOfShape_, leastOfLevel_;
};

/// The frames that start with a change far larger than the turn makes there.
std::vector<Index> jumpsIn(const std::vector<Frame*>& frames, const Change& change, const ResolvedJob& job) {
    constexpr Index reach = 5;
    const Index count = std::ssize(frames);
    std::vector<float> steps(count);
    std::vector<double> turns(count);
    for (Index k = 1; k < count; ++k) {
        steps[k] = change.between(*frames[k - 1], *frames[k]);
        const auto placeOf = [&](Index frame) { return job.scanGeometry.views[frames[frame]->view].u; };
        turns[k] = length(unit(placeOf(k)) - unit(placeOf(k - 1)));
    }
    const double usualTurn = median(turns);
    // Views in a scattered order, or on a stage that shakes, are often far apart, and now and then close by chance.
    const float leastJump = std::max(1.f, 3 * quantile(steps, 0.8));
    const auto ordinary = [&](Range near) {
        near = near.within({1, count});
        return near.size() < 3 ? 0 : median(std::vector(steps.begin() + near.begin, steps.begin() + near.end));
    };
    std::vector<Index> jumps;
    for (Index k = 1; k < count; ++k)
        if (steps[k] > leastJump && turns[k] <= 3 * usualTurn &&
            steps[k] > 6 * std::max(ordinary({k - reach, k}), ordinary({k + 1, k + 1 + reach})))
            jumps.push_back(k);
    return jumps;
}

/// Short stretches between jumps, across which the scan goes on as it was.
void markInterruptions(const std::vector<Frame*>& frames, const Change& change, const ResolvedJob& job) {
    const Index count = std::ssize(frames);
    const std::vector<Index> jumps = jumpsIn(frames, change, job);
    const auto mark = [&](Index begin, Index end) {
        for (Index k = begin; k < end; ++k) frames[k]->bad = true;
    };
    std::vector<Index> unmatched;
    for (auto first = jumps.begin(); first != jumps.end(); ++first) {
        const Frame& before = *frames[*first - 1];
        const float jump = change.between(before, *frames[*first]);
        const auto last = std::upper_bound(first, jumps.end(), *first + count / 4);
        const auto resumed =
            std::find_if(first + 1, last, [&](Index k) { return change.between(before, *frames[k]) < 0.5f * jump; });
        if (resumed == last) {
            unmatched.push_back(*first);
            continue;
        }
        mark(*first, *resumed);
        first = resumed;
    }
    for (const Index jump : unmatched) {
        if (jump <= count / 10) mark(0, jump);
        if (count - jump <= count / 10) mark(jump, count);
    }
}

void markBlocked(std::vector<Frame>& frames, bool intensity, const ResolvedJob& job) {
    constexpr Index fewestFrames = 16;
    std::vector<Frame*> lit;
    for (Frame& frame : frames)
        if (!frame.bad) lit.push_back(&frame);
    if (std::ssize(lit) < fewestFrames) return;
    const Glance& middle = lit[lit.size() / 2]->glance;
    if (!intensity) {
        const float range = quantileOf(middle, 0.95) - std::min(quantileOf(middle, 0.05), 0.f);
        if (range > 0) markInterruptions(lit, {0.3f * range, range}, job);
        return;
    }
    const auto darkest = static_cast<float>(0.02 * meanOf(middle));
    if (!(darkest > 0)) return;
    for (Frame* frame : lit)
        for (float& value : frame->glance) value = -std::log(std::max(value, darkest));
    markInterruptions(lit, {0.1f, 0.5f}, job);
}

/// A simulated sample may look the same from every side, or from both sides of a plane of symmetry.
std::vector<Index> copiesAmong(const std::vector<Frame>& frames, const OpenedJob& job, Progress& progress) {
    const auto turnsBack = [&](std::size_t k) {
        return k >= 2 && k + 1 < frames.size() && frames[k + 1].glance == frames[k - 2].glance &&
               frames[k + 1].glance != frames[k].glance;
    };
    std::vector<Index> copies;
    for (std::size_t k = 1; k < frames.size(); ++k)
        if (!frames[k].bad && !turnsBack(k) && frames[k].view == frames[k - 1].view + 1 &&
            frames[k].glance == frames[k - 1].glance)
            copies.push_back(frames[k].view);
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

std::string framesAre(std::size_t count) {
    return fmt::format("{} {}", count, count == 1 ? "frame is" : "frames are");
}

class BadViews final : public Estimator {
public:
    std::string stage() const override { return "check"; }
    bool restsOn(const Option& option) const override { return shapesLineIntegrals(option) || option.name == "angles"; }
    bool applies(const Inquiry& inquiry) const override {
        const ResolvedJob& job = inquiry.opened.resolved;
        // A matrix has a row for each pixel of the views that it was made for.
        return job.estimates() && !job.find("matrix") && !inquiry.placedByCaller();
    }

    Estimation estimate(const Inquiry& inquiry, Progress& progress) override {
        const OpenedJob& job = inquiry.opened;
        const bool intensity = job.source.preparation.values == FrameValues::intensity;
        std::vector<Frame> frames = look(job, progress);
        markUnlit(frames, intensity);
        const std::vector<Index> copies = copiesAmong(frames, job, progress);
        markBlocked(frames, intensity, job.resolved);
        std::vector<Index> bad;
        for (const Frame& frame : frames)
            if (frame.bad) bad.push_back(frame.view);

        Estimation made;
        std::string skipped = inquiry.job.text("skip-views");
        const auto skip = [&](const std::vector<Index>& views) {
            return skipped += (skipped.empty() ? "" : ",") + indexListText(views);
        };
        if (!bad.empty()) {
            made.values.push_back({"skip-views", skip(bad), {}, "they are blank or blocked"});
            made.findings.push_back({.kind = "blank",
                                     .problem = fmt::format("{} blank or blocked, and left out: {}, counted from 0.",
                                                            framesAre(bad.size()), indexListText(bad)),
                                     .option = "skip-views",
                                     .view = bad.front(),
                                     .mended = true});
        }
        if (!copies.empty()) {
            const std::string list = skip(copies);
            made.findings.push_back(
                {"repeated",
                 framesAre(copies.size()) + " a copy of the one before.",
                 fmt::format("Leave {} out with --skip-views {}.", copies.size() == 1 ? "it" : "them", list),
                 "skip-views",
                 copies.front(),
                 {{"skip-views", list}}});
        }
        return made;
    }

private:
    static std::vector<Frame> look(const OpenedJob& job, Progress& progress) {
        const Preparation& preparation = job.source.preparation;
        const GlanceLayout layout{.masked = alwaysMasked(preparation.fullScale)};
        // After a quarter turn, each row would take its whole frame to read.
        Framing framing = preparation.framing.rotation % 180 == 0 ? preparation.framing.ofReferences() : Framing();
        const Glance dark = preparation.dark.images
                                ? medianOf(glancesAt(framed(preparation.dark.images, framing), layout, progress))
                                : Glance();
        framing.views = preparation.framing.views;
        std::vector<Frame> frames;
        for (Glance& glance : glancesAt(framed(job.source.stored, framing), layout, progress)) {
            const Index view = job.resolved.selection.views[frames.size()];
            const double dose = preparation.corrections.doses.empty() ? 1 : preparation.corrections.doses[view];
            for (std::size_t k = 0; k < glance.size(); ++k)
                glance[k] = (glance[k] - (dark.empty() ? preparation.dark.level.value_or(0) : dark[k])) / dose;
            frames.push_back({view, std::move(glance)});
        }
        return frames;
    }
};

}  // namespace

std::unique_ptr<Estimator> badViewsEstimator() {
    return std::make_unique<BadViews>();
}

}  // namespace tomodesk
