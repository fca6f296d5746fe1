#include "engine/estimate/metal/flattening.hpp"

#include <algorithm>
#include <cmath>

namespace tomodesk {

// Chambolle and Pock's accelerated method, with the variation along rows and along columns counted apart.
align::Image flattened(const align::Image& slice, float strength) {
    constexpr int steps = 20;
    const Index width = slice.columns, count = std::ssize(slice.values);
    align::Image result = slice;
    // Each has a row of zeros before its first, or after its last.
    std::vector<float> ahead(count + width), acrossStore(count + width), alongStore(count + width);
    float *across = acrossStore.data() + width, *along = alongStore.data() + width, *now = result.row(0);
    const float* given = slice.row(0);
    std::ranges::copy(slice.values, ahead.begin());
    float primal = 2, dual = 1 / (8 * primal);
    for (int step = 0; step < steps; ++step) {
#pragma omp simd
        for (Index k = 0; k < count; ++k) {
            across[k] = std::min(std::max(across[k] + dual * (ahead[k + 1] - ahead[k]), -strength), +strength);
            along[k] = std::min(std::max(along[k] + dual * (ahead[k + width] - ahead[k]), -strength), +strength);
        }
        for (Index k = width - 1; k < count; k += width) across[k] = 0;
        std::fill_n(along + count - width, width, 0.f);
        const float momentum = 1 / std::sqrt(1 + primal), kept = 1 / (1 + primal);
#pragma omp simd
        for (Index k = 0; k < count; ++k) {
            const float pull = given[k] + across[k] - across[k - 1] + along[k] - along[k - width];
            const float next = std::max((now[k] + primal * pull) * kept, 0.f);
            ahead[k] = next + momentum * (next - now[k]);
            now[k] = next;
        }
        primal *= momentum;
        dual /= momentum;
    }
    return result;
}

}  // namespace tomodesk
