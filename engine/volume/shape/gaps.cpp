#include "engine/volume/shape/gaps.hpp"

#include <atomic>
#include <cmath>
#include <span>

#include "engine/core/read_only_storage.hpp"
#include "engine/io/formats/images/image_stack.hpp"

namespace tomodesk {
namespace {

using Band = std::function<Array(const Array&)>;

/// `work` gets what cuts one band of rows out of any array of this size.
void forEachBand(Shape size, const VolumeMemory& memory, Progress& progress,
                 const std::function<void(const Band&)>& work) {
    constexpr Index bandFloats = Index{1} << 15;
    const std::vector<Range> bands = Range{0, size.rows}.split(ceilDiv(bandFloats, size.columns));
    const Index count = std::ssize(bands);
    const double bytes = 3.0 * sizeof(float) * size.columns * bands[0].size();
    memory.forEach(size.planes * count, bytes, progress, [&](Index task) {
        work([&](const Array& all) { return all.planes({task / count, task / count + 1}).rows(bands[task % count]); });
    });
}

/// With 0 in the gaps, and elsewhere the values or else 1.
Array withZeroGaps(const Array& values, bool ones) {
    return derivedArray(values, values.shape(), [values, ones](Index plane, Range rows, float* to) {
        readRows(values, plane, rows, to);
        for (float& value : std::span(to, rows.size() * values.shape().columns))
            value = !std::isfinite(value) ? 0 : ones ? 1 : value;
    });
}

}  // namespace

bool hasGaps(const float* values, Index count) {
    int found = 0;
#pragma omp simd reduction(| : found)
    for (Index k = 0; k < count; ++k) found |= std::abs(values[k]) < INFINITY ? 0 : 1;
    return found != 0;
}

Array averagedAroundGaps(const Array& values, float outside, const Averaging& average, NewGaps gaps,
                         const VolumeMemory& memory, Progress& progress) {
    Progress unheard({}, &progress);
    const Array source = memory.readable(values, progress);
    // The result is searched, because a crop need not read all of the source.
    Array means = average(source, outside, progress);
    std::atomic<bool> found = false;
    forEachBand(means.shape(), memory, unheard, [&](const Band& of) {
        const std::vector<float> band = of(means).values();
        if (hasGaps(band.data(), std::ssize(band))) found = true;
    });
    if (!found) return means;

    means = {};
    means = average(withZeroGaps(source, false), outside, unheard);
    const Array weights = average(withZeroGaps(source, true), 1, unheard);
    forEachBand(means.shape(), memory, unheard, [&](const Band& of) {
        std::vector<float> band = of(means).values();
        const std::vector<float> weight = of(weights).values(),
                                 before = gaps == NewGaps::asBefore ? of(source).values() : std::vector<float>();
        for (std::size_t k = 0; k < band.size(); ++k) {
            const bool known = before.empty() ? weight[k] >= 0.5f : std::isfinite(before[k]);
            band[k] = known ? band[k] / weight[k] : NAN;
        }
        of(means).write(band.data());
    });
    return means;
}

}  // namespace tomodesk
