#include "gui/model/display/histogram.hpp"

#include <oneapi/tbb/parallel_for.h>

#include <random>

#include "engine/core/quantile.hpp"
#include "engine/volume/segment/threshold.hpp"
#include "gui/model/display/sampling.hpp"

namespace tomodesk::gui {
namespace {

/// Some rows of some planes, in host memory.
Array someRowsOf(const Array& values) {
    const Shape shape = values.shape();
    const bool whole = values.storage().decodesWholePlanes();
    const Index planes = std::min<Index>(shape.planes, whole ? 8 : 32), rows = std::min<Index>(shape.rows, 32);
    const auto spread = [](Index at, Index count, Index all) {
        const Index index = (2 * at + 1) * all / (2 * count);
        return Range{index, index + 1};
    };
    Array some = Array::allocate({shape.columns, rows, planes});
    tbb::parallel_for(Index{0}, planes, [&](Index z) {
        Array plane = values.planes(spread(z, planes, shape.planes));
        if (whole) plane = inHostMemory(plane);
        for (Index y = 0; y < rows; ++y) plane.rows(spread(y, rows, shape.rows)).read(some.block().row(z, y));
    });
    return some;
}

std::vector<float> finiteSample(const Array& values) {
    constexpr Index wanted = 60'000;
    const Block block = values.block();
    const Shape shape = block.shape;
    const Index step = std::max(Index{1}, shape.count() / wanted);
    // Jittered, because a fixed step may fall on the same columns in every row.
    std::minstd_rand jitter;
    std::vector<float> sample;
    for (Index first = 0; first + step <= shape.count(); first += step) {
        const Index at = first + static_cast<Index>(jitter()) % step;
        const float value = block.row(at / shape.planeSize(), 0)[at % shape.planeSize()];
        if (std::isfinite(value)) sample.push_back(value);
    }
    return sample;
}

Interval between(std::vector<float>& sample, double lowShare, double highShare) {
    const auto at = [&](double share) { return ranked(sample, std::llround(share * (sample.size() - 1))); };
    return {at(lowShare), at(highShare)};
}

std::vector<float> sampleOf(const Array& values) {
    return finiteSample(values.inHostMemory() ? values : someRowsOf(values));
}

/// `main` runs from the air to the main material, if those are known.
Histogram histogramOf(std::vector<float> sample, std::optional<Interval> main) {
    constexpr int bins = 160;
    if (sample.empty()) return {};
    Interval bulk = between(sample, 0.01, 0.998);
    if (bulk.width() <= 0) bulk = between(sample, 0, 1);
    if (bulk.width() <= 0) bulk = {std::min(bulk.low, 0.0), bulk.low < 0 ? 0 : bulk.low > 0 ? 2 * bulk.low : 1};
    // What is far denser goes white, and its dark streaks go black.
    if (main && main->width() > 0 && bulk.high > main->at(3)) bulk = {std::max(bulk.low, main->at(-0.3)), main->at(2)};
    Histogram result{{bulk.at(-0.2), bulk.at(1.3)}, bulk, std::vector<int>(bins)};
    for (const float value : sample) {
        const double bin = result.range.fractionOf(value) * bins;
        if (bin >= 0 && bin < bins) ++result.counts[static_cast<int>(bin)];
    }
    return result;
}

}  // namespace

Histogram Histogram::of(const Array& values) {
    return histogramOf(sampleOf(values), {});
}

Histogram Histogram::ofSlices(const Array& values) {
    std::vector<float> sample = sampleOf(values), dense;
    if (sample.empty()) return {};
    // The noise of the air reaches as far above zero as below it.
    const Interval bulk = between(sample, 0.01, 0.998);
    const double floor = std::max(-1.5 * bulk.low, 0.02 * bulk.high);
    std::ranges::copy_if(sample, std::back_inserter(dense), [floor](float value) { return value > floor; });
    return histogramOf(sample, dense.empty() ? std::nullopt : std::optional(Interval{0, median(dense)}));
}

Histogram Histogram::ofVolume(const Array& values, const Grid& grid) {
    Progress unheard;
    const std::optional<MaterialLevels> found = findMaterialLevels(values, grid, {}, VolumeMemory(), unheard);
    if (!found) return of(values);
    Histogram result = histogramOf(sampleOf(values), Interval{found->air, found->material});
    result.levels = {found->air, found->threshold(), found->material};
    return result;
}

}  // namespace tomodesk::gui
