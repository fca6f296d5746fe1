#include "engine/corrections/prepared_scan.hpp"

#include "engine/core/in_order.hpp"
#include "engine/corrections/correction_chain.hpp"
#include "engine/corrections/metal_patch.hpp"
#include "engine/corrections/normalised_frames.hpp"

namespace tomodesk {
namespace {

/// Some corrections draw on pixels outside a crop, so the chain works on more, in whole bins.
Framing widened(Framing framing, Halo halo, Shape turned, const Binning& binning) {
    const auto widen = [](std::optional<Range>& crop, Index side, Index bin, Index bins) {
        if (crop)
            crop = {crop->begin - std::min(bins, crop->begin / bin) * bin, std::min(crop->end + bins * bin, side)};
    };
    widen(framing.columns, turned.columns, binning.columns, halo.columns);
    widen(framing.rows, turned.rows, binning.rows, halo.rows);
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

}  // namespace

PreparedScan::PreparedScan(const Array& stored, const Preparation& asked, Progress& progress, const Card& card)
    : raw_(framed(stored, asked.framing)) {
    const Corrections& wanted = asked.corrections;
    const Shape turned = asked.framing.turned(stored.shape());
    const Binning binning(asked.framing.bin, {1, asked.framing.rows.value_or(Range{0, turned.rows}).size(), 1});
    Preparation preparation = asked;
    preparation.framing = widened(asked.framing, wanted.halo(binning), turned, binning);
    std::vector<const Correction*> used;
    double time = 1, done = 1;
    for (const Correction* each : allCorrections())
        if (each->always || !wanted.of(*each).empty()) time += used.emplace_back(each)->setUpTime;
    {
        const Progress::Part part(progress, 0, done / time);
        frames_ = std::make_shared<NormalisedFrames>(stored, preparation, progress);
    }
    const Shape fine = frames_->shape();
    CorrectionChain chain{{frames_, fine}, std::vector<ViewTerms>(fine.planes), binning};
    for (const Correction* each : used) {
        const Progress::Part part(progress, done / time, (done + each->setUpTime) / time);
        each->add(wanted.of(*each), chain, {stored, preparation, *frames_, card, progress});
        done += each->setUpTime;
    }
    corrected_ = narrowed(chain.integrals(), preparation.framing, asked.framing, shape(), binning);
    if (!wanted.of(correction::metal).empty()) corrected_ = patched(corrected_, asked.metal, asked.framing, binning);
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
