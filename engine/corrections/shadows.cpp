#include "engine/corrections/shadows.hpp"

#include <algorithm>

#include "engine/core/range.hpp"

namespace tomodesk {
namespace {

/// A lower flat is no count, but a normalized level.
constexpr float leastCountedFlat = 10;

/// Noise alone could take such a pixel, and so its neighbor, to the dark level.
bool isDim(float transmission, float open) {
    return transmission < 0.01f || (open > leastCountedFlat && transmission * open < std::min(12.f, 0.5f * open));
}

float darkestReadable(float open) {
    return open > leastCountedFlat ? leastCounts / open : 1e-5f;
}

bool anyZero(std::span<const float> values, Range range) {
    return std::ranges::count(values.subspan(range.begin, range.size()), 0.f) > 0;
}

}  // namespace

void tellShadowsFromDropouts(std::span<float> image, Index columns, const float* open,
                             const std::function<std::vector<float>()>& nextView) {
    constexpr Index leastWide = 4;
    const Index count = std::ssize(image);
    const auto rowOf = [&](Index pixel) { return Range{0, columns}.shifted(pixel - pixel % columns); };
    std::vector<Range> runs;
    for (auto zero = image.begin(); (zero = std::find(zero, image.end(), 0.f)) != image.end();) {
        const Index first = zero - image.begin();
        zero = std::find_if(zero, image.begin() + rowOf(first).end, [](float value) { return value != 0; });
        runs.push_back({first, zero - image.begin()});
    }
    if (runs.empty()) return;

    // A shadow has a dim rim, or else is wide and is still there in the next view.
    std::vector<bool> shaded(count);
    std::vector<float> next;
    for (const Range run : runs) {
        const Range row = rowOf(run.begin);
        if (run == row) continue;
        const auto dim = [&](Index k) { return row.contains({k, k + 1}) && isDim(image[k], open[k]); };
        bool shadow = dim(run.begin - 1) || dim(run.end);
        if (!shadow && run.size() >= leastWide) {
            if (next.empty()) next = nextView();
            shadow = anyZero(next, run.grown(run.size()).within(row));
        }
        if (shadow) std::fill(shaded.begin() + run.begin, shaded.begin() + run.end, true);
    }
    for (const Range run : runs) {
        bool shadow = false;
        for (const Index step : {Index{0}, -columns, columns}) {
            const Range beside = run.shifted(step).within({0, count});
            shadow |= std::count(shaded.begin() + beside.begin, shaded.begin() + beside.end, true) > run.size() / 2;
        }
        for (Index k = run.begin; k < run.end; ++k) image[k] = shadow ? darkestReadable(open[k]) : NAN;
    }
}

}  // namespace tomodesk
