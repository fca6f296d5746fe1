#include "engine/job/estimate/estimator.hpp"

#include <algorithm>
#include <array>

#include "engine/align/reduced_views.hpp"

namespace tomodesk {

bool Inquiry::staysOnCard() const {
    const Storage& frames = opened.source.stored.storage();
    return frames.address() != nullptr && !frames.inHostMemory() && (!leavesOpen("center") || given.has("vectors"));
}

bool Inquiry::placedByCaller() const {
    return staysOnCard() || (opened.source.ready() && !leavesOpen("center") && !leavesOpen("tilt"));
}

bool shapesLineIntegrals(const Option& option) {
    constexpr std::array names{"values", "flat", "dark", "skip-flats", "skip-darks", "column-shifts", "row-shifts"};
    return (option.step == Step::scan && option.name != "bin") || std::ranges::count(names, option.name) > 0;
}

std::vector<Index> spreadViews(const std::vector<Index>& views, Index count) {
    std::vector<Index> some = align::evenlySpread(std::ssize(views), count);
    for (Index& view : some) view = views[view];
    return some;
}

Array unbinnedIntegrals(const OpenedJob& job, Progress& progress) {
    ScanSource source = job.source.plain();
    source.preparation.framing.bin = 1;
    return PreparedScan(source.stored, source.preparation, progress).corrected();
}

Array sampleIntegrals(const OpenedJob& job, Framing framing, Progress& progress) {
    ScanSource source = job.source.plain().withFraming(std::move(framing));
    source.preparation.corrections.air = job.source.preparation.corrections.air;
    return PreparedScan(source.stored, source.preparation, progress).corrected();
}

}  // namespace tomodesk
