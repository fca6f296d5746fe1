#include "engine/prepare/prepared_scan.hpp"

#include <algorithm>
#include <numeric>

#include "engine/core/in_order.hpp"
#include "engine/prepare/correction_chain.hpp"
#include "engine/prepare/normalised_frames.hpp"
#include "engine/prepare/stripes.hpp"

namespace tomodesk {
namespace {

Index storedView(const Framing& framing, Index plane) {
    return framing.views.empty() ? plane : framing.views[plane];
}

/// Before the first flats and after the last, a view takes those as they are.
void placeBetweenFlats(const std::vector<double>& times, Index view, ViewTerms& terms) {
    const double time = view + 0.5;
    const auto later = static_cast<int>(std::ranges::upper_bound(times, time) - times.begin());
    terms.earlierFlat = std::max(later - 1, 0), terms.laterFlat = std::min<int>(later, std::ssize(times) - 1);
    const double span = times[terms.laterFlat] - times[terms.earlierFlat];
    terms.flatShare = span > 0 ? (time - times[terms.earlierFlat]) / span : 0;
}

/// The mean of the middle half of the patch in each view, which zingers don't sway.
void measureDrift(const Array& stored, const Preparation& preparation, std::vector<ViewTerms>& views,
                  Progress& progress) {
    const Patch air = *preparation.corrections.air;
    Preparation patch = preparation;
    patch.framing.columns = air.columns, patch.framing.rows = air.rows, patch.framing.bin = 1;
    patch.corrections = {.viewsBeforeFlat = preparation.corrections.viewsBeforeFlat};
    const Array integrals = [&] {
        const Progress::Part part(progress, 0, 0);
        return PreparedScan(stored, patch, progress).corrected();
    }();
    forEachInOrder(std::ssize(views), progress, [&](Index view) {
        std::vector<float> values;
        try {
            values = integrals.planes({view, view + 1}).values();
        } catch (const InputError& error) {
            throw InputError("--air-patch: within the patch, {}", error.what());
        }
        const auto first = values.begin() + std::ssize(values) / 4, last = values.end() - std::ssize(values) / 4;
        std::ranges::nth_element(values, first);
        std::nth_element(first, last, values.end());
        views[view].drift = std::accumulate(first, last, 0.0) / (last - first);
    });
}

/// Shifts and phase retrieval draw on pixels outside a crop, so the chain works on more, in whole bins.
Framing widened(Framing framing, const Corrections& wanted, Shape turned, const Binning& binning) {
    const auto widen = [](std::optional<Range>& crop, Index side, Index bin, const std::vector<double>& shifts,
                          double blur) {
        if (!crop) return;
        Index bins = blur > 0 ? RetrievePhase::reach(blur / bin) : 0;
        if (!shifts.empty())
            bins += static_cast<Index>(std::abs(std::ranges::max(shifts, {}, [](double by) { return std::abs(by); })) /
                                       bin) +
                    3;
        crop = {crop->begin - std::min(bins, crop->begin / bin) * bin, std::min(crop->end + bins * bin, side)};
    };
    widen(framing.columns, turned.columns, binning.columns, wanted.columnShifts, wanted.phaseAcross);
    widen(framing.rows, turned.rows, binning.rows, wanted.rowShifts, wanted.phaseDown);
    return framing;
}

/// The part of `wide` that the narrower framing asked for.
Array narrowed(const Array& wide, const Framing& from, const Framing& to, Shape shape, const Binning& binning) {
    const auto skipped = [](std::optional<Range> outer, std::optional<Range> inner, Index bin) {
        return inner ? (inner->begin - outer->begin) / bin : 0;
    };
    Array rows = wide.rows(Range{0, shape.rows}.shifted(skipped(from.rows, to.rows, binning.rows)));
    if (wide.shape().columns == shape.columns) return rows;
    return framed(rows,
                  {.columns = Range{0, shape.columns}.shifted(skipped(from.columns, to.columns, binning.columns))});
}

void addLateSteps(CorrectionChain& chain, const Preparation& preparation) {
    const Corrections& wanted = preparation.corrections;
    const auto across = static_cast<float>(chain.binning.columns), down = static_cast<float>(chain.binning.rows);
    if (wanted.phaseAcross > 0)
        chain.phase = {static_cast<float>(wanted.phaseAcross) / across, static_cast<float>(wanted.phaseDown) / down};
    if (wanted.polynomial != Corrections().polynomial) {
        const auto factor = [&](int k) { return static_cast<float>(wanted.polynomial[k]); };
        chain.polynomial = {{}, factor(0), factor(1), factor(2), factor(3)};
    }
    for (Index plane = 0; plane < std::ssize(chain.views); ++plane) {
        const Index view = storedView(preparation.framing, plane);
        if (!wanted.columnShifts.empty()) chain.views[plane].right = wanted.columnShifts.at(view) / across;
        if (!wanted.rowShifts.empty()) chain.views[plane].down = wanted.rowShifts.at(view) / down;
    }
}

}  // namespace

PreparedScan::PreparedScan(const Array& stored, const Preparation& asked, Progress& progress, const Card& card)
    : raw_(framed(stored, asked.framing)) {
    const Corrections& wanted = asked.corrections;
    const Shape turned = asked.framing.turned(stored.shape());
    const Binning binning(asked.framing.bin, {1, asked.framing.rows.value_or(Range{0, turned.rows}).size(), 1});
    Preparation preparation = asked;
    preparation.framing = widened(asked.framing, wanted, turned, binning);
    // Each measurement reads through the steps before it, and takes this share of the progress.
    const double flatsEnd = wanted.stripeWidth > 0 || wanted.air ? 0.05 : 1;
    const double driftEnd = wanted.stripeWidth > 0 ? 2 * flatsEnd : 1;
    {
        const Progress::Part part(progress, 0, flatsEnd);
        frames_ = std::make_shared<NormalisedFrames>(stored, preparation, progress);
    }
    const Shape fine = frames_->shape();
    const bool intensity = preparation.values == FrameValues::intensity;
    CorrectionChain chain{.normalised = {frames_, fine},
                          .views = std::vector<ViewTerms>(fine.planes),
                          .binning = binning,
                          .linearise = {.logarithm = intensity}};
    if (!wanted.viewsBeforeFlat.empty()) {
        const Progress::Part part(progress, flatsEnd, flatsEnd);
        const FlatSeries series = makeFlatSeries(stored, preparation, frames_->field().value(), progress);
        chain.gains = series.gains;
        for (Index plane = 0; plane < fine.planes; ++plane)
            placeBetweenFlats(series.times, storedView(preparation.framing, plane), chain.views[plane]);
    }
    for (Index plane = 0; plane < fine.planes && !wanted.doses.empty(); ++plane)
        chain.views[plane].drift = -std::log(wanted.doses.at(storedView(preparation.framing, plane)));
    if (wanted.zingers) chain.zingers = {{}, static_cast<float>(*wanted.zingers), !intensity};
    if (wanted.air) {
        const Progress::Part part(progress, flatsEnd, driftEnd);
        measureDrift(stored, preparation, chain.views, progress);
    }
    if (wanted.stripeWidth > 0) {
        if (fine.planes < fewestViewsForStripes)
            throw InputError("--rings: it needs {} views, and {} are in use", fewestViewsForStripes, fine.planes);
        if (8 * std::max(wanted.stripeWidth, 5 * binning.columns) > fine.columns)
            progress.warn(fmt::format(
                "--rings: with {} columns and a --ring-width of {}, details of the sample may be taken for rings.",
                fine.columns / binning.columns, wanted.stripeWidth));
        const Progress::Part part(progress, driftEnd, 1);
        const Stripes found =
            findStripes(chain.integrals(), ceilDiv(wanted.stripeWidth, chain.binning.columns), card, progress);
        chain.stripes = found.offsets, chain.bridges = found.bridges;
    }
    addLateSteps(chain, preparation);
    corrected_ = narrowed(chain.integrals(), preparation.framing, asked.framing, shape(), binning);
}

Array PreparedScan::load(Progress& progress) const {
    Array loaded = loadInOrder(corrected(), "a scan", progress);
    warnOfDeadPixels(progress);
    return loaded;
}

std::vector<bool> PreparedScan::alwaysDead() const {
    std::vector<bool> dead;
    if (const auto& field = frames_->field())
        for (const float open : field->open.values()) dead.push_back(std::isnan(open));
    return dead;
}

Index PreparedScan::deadPixels() const {
    return frames_->deadPixels();
}

void PreparedScan::warnOfDeadPixels(Progress& progress) const {
    frames_->warnOfDeadPixels(progress);
}

}  // namespace tomodesk
