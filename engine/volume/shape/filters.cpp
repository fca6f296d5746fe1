#include "engine/volume/shape/filters.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "engine/volume/shape/gaps.hpp"
#include "engine/volume/shape/neighborhoods.hpp"

namespace tomodesk {
namespace {

constexpr Index lanes = Neighborhood::lanes;

/// From -reach to reach, with a sum of 1.
std::vector<float> gaussianWeights(double sigma, Index reach) {
    std::vector<double> heights;
    for (Index k = -reach; k <= reach; ++k) heights.push_back(std::exp(-0.5 * k * k / (sigma * sigma)));
    const double sum = std::reduce(heights.begin(), heights.end());
    for (double& height : heights) height /= sum;
    return {heights.begin(), heights.end()};
}

/// `count` floats, a multiple of `lanes`, from the lines that lineAt(k) gives for each of the symmetric `weights`.
template <class LineAt>
void convolve(const std::vector<float>& weights, LineAt lineAt, Index count, float* __restrict to) {
    const Index reach = std::ssize(weights) / 2;
    for (Index first = 0; first < count; first += lanes) {
        std::array<float, lanes> sums;
        const float* middle = lineAt(reach) + first;
#pragma omp simd
        for (Index lane = 0; lane < lanes; ++lane) sums[lane] = weights[reach] * middle[lane];
        for (Index k = 0; k < reach; ++k) {
            const float *before = lineAt(k) + first, *after = lineAt(2 * reach - k) + first, weight = weights[k];
#pragma omp simd
            for (Index lane = 0; lane < lanes; ++lane) sums[lane] += weight * (before[lane] + after[lane]);
        }
        std::ranges::copy(sums, to + first);
    }
}

/// Each puts the lesser of two values first.
using Exchanges = std::vector<std::pair<int, int>>;

/// Those of Batcher's merge sort that decide which of `count` values ends in the middle.
Exchanges medianNetwork(int count) {
    Exchanges all;
    for (int run = 1; run < count; run *= 2)
        for (int gap = run; gap > 0; gap /= 2)
            for (int start = gap % run; start + gap < count; start += 2 * gap)
                for (int low = start; low < std::min(start + gap, count - gap); ++low)
                    if (low / (2 * run) == (low + gap) / (2 * run)) all.emplace_back(low, low + gap);
    std::vector<bool> matters(count);
    matters[count / 2] = true;
    Exchanges needed;
    for (auto each = all.rbegin(); each != all.rend(); ++each)
        if (matters[each->first] || matters[each->second]) {
            matters[each->first] = matters[each->second] = true;
            needed.push_back(*each);
        }
    return {needed.rbegin(), needed.rend()};
}

std::vector<Vector3<Index>> cubeOffsets(Index reach) {
    std::vector<Vector3<Index>> offsets;
    for (Index z = 0; z <= 2 * reach; ++z)
        for (Index y = 0; y <= 2 * reach; ++y)
            for (Index x = 0; x <= 2 * reach; ++x) offsets.push_back({x, y, z});
    return offsets;
}

void order(float* __restrict low, float* __restrict high) {
#pragma GCC unroll 8
    for (Index first = 0; first < lanes; first += 4) {
#pragma omp simd
        for (Index lane = first; lane < first + 4; ++lane) {
            const float a = low[lane], b = high[lane];
            low[lane] = a < b ? a : b;
            high[lane] = a > b ? a : b;
        }
    }
}

/// Gaps count in turn as the least and the greatest value, which leaves the median of the others in the middle.
void balanceGaps(std::vector<std::array<float, lanes>>& held) {
    std::array<float, lanes> next;
    next.fill(-INFINITY);
    for (auto& values : held)
        for (Index lane = 0; lane < lanes; ++lane)
            if (!std::isfinite(values[lane])) values[lane] = std::exchange(next[lane], -next[lane]);
}

}  // namespace

Array gaussianFiltered(const Array& values, double sigma, const VolumeMemory& memory, Progress& progress) {
    const Index reach = std::lround(4 * sigma);
    const std::vector<float> weights = gaussianWeights(sigma, reach);
    const auto filter = [&](const Neighborhood& around, float* plane, float* to) {
        const Index stride = around.stride, planeFloats = (around.rows + 2 * reach) * stride;
        float* line = plane + planeFloats;
        convolve(weights, [&](Index k) { return around.planes[k]; }, planeFloats, plane);
        for (Index row = 0; row < around.rows; ++row) {
            convolve(weights, [&](Index k) { return plane + (row + k) * stride; }, stride, line);
            convolve(weights, [&](Index k) { return line + k; }, around.columns, to + row * around.columns);
        }
    };
    return filteredInBands(values, reach, filter, memory, progress);
}

Array gaussianAroundGaps(const Array& values, double sigma, const VolumeMemory& memory, Progress& progress) {
    const auto blur = [&](const Array& some, float /*outside*/, Progress& heard) {
        return gaussianFiltered(some, sigma, memory, heard);
    };
    return averagedAroundGaps(values, 0, blur, NewGaps::asBefore, memory, progress);
}

Array medianFiltered(const Array& values, int radius, const VolumeMemory& memory, Progress& progress) {
    const std::vector<Vector3<Index>> offsets = cubeOffsets(radius);
    const Exchanges network = medianNetwork(static_cast<int>(offsets.size()));
    const auto filter = [&](const Neighborhood& around, float* /*spare*/, float* to) {
        std::vector<std::array<float, lanes>> held(offsets.size());
        const bool gaps = std::ranges::any_of(around.planes, [&](const float* plane) {
            return hasGaps(plane, (around.rows + 2 * around.reach) * around.stride);
        });
        for (Index row = 0; row < around.rows; ++row)
            for (Index column = 0; column < around.columns; column += lanes) {
                for (std::size_t k = 0; k < offsets.size(); ++k)
                    std::memcpy(&held[k], around.at(row, column, offsets[k]), sizeof held[k]);
                if (gaps) balanceGaps(held);
                for (const auto& [low, high] : network) order(held[low].data(), held[high].data());
                const float* own = around.at(row, column, offsets[offsets.size() / 2]);
                for (Index lane = 0; gaps && lane < lanes; ++lane)
                    if (!std::isfinite(own[lane])) held[held.size() / 2][lane] = NAN;
                to = std::ranges::copy(held[held.size() / 2], to).out;
            }
    };
    return filteredInBands(values, radius, filter, memory, progress);
}

Array bilateralFiltered(const Array& values, double sigma, double range, const VolumeMemory& memory,
                        Progress& progress) {
    // A ball holds half the voxels of its cube, and nearly all of their weight.
    const double radius = std::max(2.5 * sigma, 1.0);
    const auto reach = static_cast<Index>(radius);
    const Vector3<Index> middle{reach, reach, reach};
    std::vector<std::pair<Vector3<Index>, float>> taps;
    for (const Vector3<Index> offset : cubeOffsets(reach))
        if (const double squared = dot(offset - middle, offset - middle); squared <= radius * radius)
            taps.emplace_back(offset, std::exp(-0.5 * squared / (sigma * sigma)));
    const auto filter = [&, most = static_cast<float>(range)](const Neighborhood& around, float* /*spare*/, float* to) {
        for (Index row = 0; row < around.rows; ++row, progress.checkpoint())
            for (Index column = 0; column < around.columns; column += lanes, to += lanes) {
                const float* own = around.at(row, column, middle);
                std::array<float, lanes> sums{}, totals{};
                for (const auto& tap : taps) {
                    const float *other = around.at(row, column, tap.first), weight = tap.second;
#pragma omp simd
                    for (Index lane = 0; lane < lanes; ++lane) {
                        const float step = other[lane] - own[lane], part = weight * step;
                        const bool near = std::abs(step) <= most;
                        sums[lane] += near ? part : 0.f;
                        totals[lane] += near ? weight : 0.f;
                    }
                }
                for (Index lane = 0; lane < lanes; ++lane) to[lane] = own[lane] + sums[lane] / totals[lane];
            }
    };
    return filteredInBands(values, reach, filter, memory, progress);
}

}  // namespace tomodesk
