#include "engine/estimate/estimator.hpp"

#include "engine/align/reduced_views.hpp"

namespace tomodesk {

bool Inquiry::staysOnCard() const {
    const Storage& frames = opened.source.stored.storage();
    return frames.address() != nullptr && !frames.inHostMemory() &&
           (!leavesOpen(keys::center) || given.has(keys::vectors));
}

bool Inquiry::placedByCaller() const {
    return staysOnCard() || (opened.source.ready() && !leavesOpen(keys::center) && !leavesOpen(keys::tilt));
}

OpenedJob Inquiry::atAllTimes() const {
    return job.has(keys::viewsPerVolume) ? opener.open(wholeSeries(job)) : opened;
}

Finding remediable(std::string kind, std::string problem, std::string advice, OptionId option, std::string value) {
    return {std::move(kind), std::move(problem), std::move(advice), option, -1, {{option, std::move(value)}}};
}

std::vector<Index> spreadViews(const std::vector<Index>& views, Index count) {
    std::vector<Index> some = align::evenlySpread(std::ssize(views), count);
    for (Index& view : some) view = views[view];
    return some;
}

std::vector<Index> viewsByAngle(const ResolvedJob& job) {
    std::vector<Index> views = job.selection.views;
    if (job.circular) std::ranges::stable_sort(views, {}, [&](Index view) { return job.circular->angles[view]; });
    return views;
}

bool isTiltSeries(const ResolvedJob& job) {
    constexpr double steepest = 85;
    if (!job.circular || job.circular->beam != Beam::parallel) return false;
    const auto [least, most] = std::ranges::minmax(job.circular->angles);
    return least < 0 && most > 0 && std::max(-least, most) < steepest;
}

bool shapesVolume(const Option& option) {
    if (option == keys::motion) return false;
    return option.is(shapesIntegrals) || option.step == Step::geometry || option.step == Step::align ||
           option == keys::bin || option == keys::airPatch || option == keys::outerAttenuation ||
           option == keys::sampleWidth || option == keys::sampleOverhang;
}

Array unbinnedIntegrals(const OpenedJob& job, Progress& progress) {
    ScanSource source = job.source.plain();
    source.preparation.framing.bin = 1;
    return PreparedScan(source.stored, source.preparation, progress).corrected();
}

Array sampleIntegrals(const OpenedJob& job, Framing framing, Progress& progress) {
    ScanSource source = job.source.plain().withFraming(std::move(framing));
    source.preparation.corrections.set(correction::air, job.source.preparation.corrections.of(correction::air));
    return PreparedScan(source.stored, source.preparation, progress).corrected();
}

}  // namespace tomodesk
