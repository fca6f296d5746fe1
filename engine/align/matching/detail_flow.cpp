#include "engine/align/matching/detail_flow.hpp"

#include <algorithm>
#include <array>

#include "engine/align/matching/band_pass.hpp"
#include "engine/align/parabola.hpp"
#include "engine/align/reduced_views.hpp"

namespace tomodesk::align {
namespace {

constexpr Index blockSide = 8, reach = 8, shifts = 2 * reach + 1;

/// One for each shift.
using Costs = std::array<double, shifts>;

/// Between the shifts too.
double leastOf(const Costs& costs) {
    const auto* best = std::min_element(costs.begin() + 1, costs.end() - 1);
    if (best[-1] < *best || best[1] < *best) return *best;
    return std::max(dipOf(best[-1], *best, best[1]).value, 0.0);
}

double blockCost(const Image& first, const Image& later, Index left, Index top, Index right, Index down) {
    float sum = 0;
    for (Index y = top; y < top + blockSide; ++y) {
        const float* moved = later.row(std::clamp<Index>(y + down, 0, later.rows - 1));
        for (Index x = left; x < left + blockSide; ++x) {
            const float difference = first.row(y)[x] - moved[std::clamp<Index>(x + right, 0, later.columns - 1)];
            sum += difference * difference;
        }
    }
    return sum;
}

/// What is left if each block slides sideways by itself and all share one shift down, and the reverse.
std::pair<double, double> mismatches(const Image& first, const Image& later) {
    Costs sideways{}, vertical{};
    for (Index top = 0; top + blockSide <= first.rows; top += blockSide)
        for (Index left = 0; left + blockSide <= first.columns; left += blockSide) {
            std::array<Costs, shifts> byDown{}, byRight{};
            for (Index down = 0; down < shifts; ++down)
                for (Index right = 0; right < shifts; ++right)
                    byDown[down][right] = byRight[right][down] =
                        blockCost(first, later, left, top, right - reach, down - reach);
            for (Index shared = 0; shared < shifts; ++shared) {
                sideways[shared] += leastOf(byDown[shared]);
                vertical[shared] += leastOf(byRight[shared]);
            }
        }
    return {leastOf(sideways), leastOf(vertical)};
}

}  // namespace

double verticalFlow(const Array& integrals, Index lag, Progress& progress) {
    constexpr Index side = 64, pairs = 8, detail = 4;
    double sideways = 0, vertical = 0;
    for (const Index view : evenlySpread(integrals.shape().planes - lag, pairs)) {
        const ReducedViews two = ReducedViews::readWhole(integrals, std::array{view, view + lag}, side, side, progress);
        const auto [across, along] = mismatches(bandPassed(two.images[0], detail), bandPassed(two.images[1], detail));
        sideways += across;
        vertical += along;
    }
    return vertical > 0 ? sideways / vertical : 1;
}

}  // namespace tomodesk::align
