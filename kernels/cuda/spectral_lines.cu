// The spreading of the Fourier method, as a gather: it needs no atomic additions, and its sums have a fixed order.
#include "kernels/cuda/spectral_lines.cuh"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "kernels/cuda/runtime/launch.cuh"

namespace tomodesk::cuda {
namespace {

/// A warp owns a patch of cells, and a thread one of them in a few pairs of slices, which share their weights.
constexpr int patchX = 4, patchY = 8, warps = 4, pairsAtOnce = 4;
/// Half a turn is cut into this many sectors for each line.
constexpr int sectorsPerLine = 4;

using Line = SpectralLines::Line;

struct Arguments {
    GriddingLayout layout;
    const Line* lines;
    const int* linesBefore;  ///< for each sector
    int count;
    float radius;  ///< of the disc that the lines fill
    const float2* spectra;
    float2* planes;
    int pairs;
};

struct Lines {
    int first, count;
};

/// Those that may cross a rectangle, which is given by its middle and half its sides.
__device__ Lines linesThrough(const Arguments& in, float2 middle, float2 half) {
    const float gapX = fmaxf(fabsf(middle.x) - half.x, 0), gapY = fmaxf(fabsf(middle.y) - half.y, 0);
    if (gapX * gapX + gapY * gapY > in.radius * in.radius) return {};
    if (gapX + gapY == 0) return {0, in.count};
    // A line goes both ways, so the rectangle may as well be on the side where angles don't jump.
    const bool level = gapX > 0;
    const float side = copysignf(1, level ? middle.x : middle.y);
    const float x = side * middle.x + (threadIdx.x & 1 ? half.x : -half.x);
    const float y = side * middle.y + (threadIdx.x & 2 ? half.y : -half.y);
    const int sectors = sectorsPerLine * in.count;
    float low = atan2f(y, x) * (sectors / std::numbers::pi_v<float>), high = low;
    for (int lanes = 1; lanes < 4; lanes *= 2) {
        low = fminf(low, __shfl_xor_sync(allLanes, low, lanes));
        high = fmaxf(high, __shfl_xor_sync(allLanes, high, lanes));
    }
    const float rounding = 1e-6f * sectors;
    const auto before = [&](int sector) {
        return sector < 0 ? in.linesBefore[sector + sectors] - in.count : in.linesBefore[min(sector, sectors)];
    };
    const int first = before(__float2int_rd(low - rounding)), end = before(__float2int_ru(high + rounding));
    return {first < 0 ? first + in.count : first, min(end - first, in.count)};
}

__device__ float semicircle(float share) {
    float root;
    asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(__saturatef(fmaf(-share, share, 1))));
    return root;
}

template <int Pairs>
__device__ void addLines(float2 (&sums)[Pairs], const Arguments& in, const float2* const (&spectra)[Pairs], Lines lines,
                         float x, float y) {
    const float reach = 0.5f * in.layout.spreading.width, perCell = 1 / reach, last = in.layout.lastFrequency;
    const float steepness = in.layout.spreading.steepness() * std::numbers::log2e_v<float>;
#pragma unroll 1
    for (int index = lines.first, left = lines.count; left > 0; --left, index = index + 1 == in.count ? 0 : index + 1) {
        const Line line = in.lines[index];
        const float atX = x * line.frequenciesPerX, aroundX = reach * fabsf(line.frequenciesPerX);
        const float atY = y * line.frequenciesPerY, aroundY = reach * fabsf(line.frequenciesPerY);
        const float high = fminf(fminf(atX + aroundX, atY + aroundY), last);
        float k = ceilf(fmaxf(fmaxf(atX - aroundX, atY - aroundY), -last));
        unsigned at = index * in.layout.frequencies() + __float2int_rn(k + last);
#pragma unroll 1
        for (; k <= high; ++k, ++at) {  // NOLINT(bugprone-float-loop-counter): k is whole, and so exact
            float2 values[Pairs];
#pragma unroll
            for (int pair = 0; pair < Pairs; ++pair) values[pair] = __ldg(spectra[pair] + at);
            const float height =
                semicircle(fmaf(k, line.stepX, -x) * perCell) + semicircle(fmaf(k, line.stepY, -y) * perCell);
            float weight;
            asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(weight) : "f"(fmaf(height, steepness, -2 * steepness)));
#pragma unroll
            for (int pair = 0; pair < Pairs; ++pair)
                sums[pair] = {fmaf(weight, values[pair].x, sums[pair].x), fmaf(weight, values[pair].y, sums[pair].y)};
        }
    }
}

/// The blocks nearest to frequency 0, which all lines pass, start first.
__device__ int fromBothEnds(unsigned index, unsigned count) {
    return index % 2 == 0 ? index / 2 : count - 1 - index / 2;
}

template <int Pairs>
__global__ __launch_bounds__(32 * warps) void spreadLines(__grid_constant__ const Arguments in) {
    const int cellsX = in.layout.cellsX, cellsY = in.layout.cellsY, lane = threadIdx.x % 32;
    const int firstX = fromBothEnds(blockIdx.z, gridDim.z) * patchX;
    const int firstY = (fromBothEnds(blockIdx.y, gridDim.y) * warps + threadIdx.x / 32) * patchY;
    if (firstY >= cellsY) return;
    const int firstPair = blockIdx.x * Pairs, ownX = lane / patchY, ownY = lane % patchY;
    const float2* spectra[Pairs];
#pragma unroll
    for (int pair = 0; pair < Pairs; ++pair)
        spectra[pair] = in.spectra + Index{min(firstPair + pair, in.pairs - 1)} * in.count * in.layout.frequencies();

    const float reach = 0.5f * in.layout.spreading.width + 0.01f;
    const float2 toMiddle{0.5f * (patchX - 1), 0.5f * (patchY - 1)}, half{toMiddle.x + reach, toMiddle.y + reach};
    const int farthest = __float2int_ru(in.radius + reach) + patchY;
    float2 sums[Pairs] = {};
    // Every repeat of the patch that may lie in the disc.
    for (int x = (firstX + farthest) % cellsX - farthest; x < farthest; x += cellsX)
        for (int y = (firstY + farthest) % cellsY - farthest; y < farthest; y += cellsY)
            addLines(sums, in, spectra, linesThrough(in, {x + toMiddle.x, y + toMiddle.y}, half), x + ownX, y + ownY);

    if (firstX + ownX >= cellsX || firstY + ownY >= cellsY) return;
#pragma unroll
    for (int pair = 0; pair < Pairs; ++pair)
        if (firstPair + pair < in.pairs)
            in.planes[(Index{firstPair + pair} * cellsX + firstX + ownX) * cellsY + firstY + ownY] = sums[pair];
}

/// Large but finite for a step of 0, so that a line along an axis needs no case of its own.
float frequenciesPerCell(float step) {
    return 1 / (std::abs(step) < 1e-20f ? 1e-20f : step);
}

}  // namespace

SpectralLines::SpectralLines(Device& device, const GriddingTask& task)
    : layout_(task.layout), count_(static_cast<int>(task.views.size())) {
    const int sectors = sectorsPerLine * count_;
    std::vector<int> sectorOf, views(count_), linesBefore(sectors + 1);
    for (const GriddedView& view : task.views) {
        const double turns = std::atan2(double{view.stepY}, double{view.stepX}) / std::numbers::pi;
        sectorOf.push_back(static_cast<int>((turns + 1) * sectors) % sectors);
        ++linesBefore[sectorOf.back() + 1];
        longestStep_ = std::max(longestStep_, std::hypot(view.stepX, view.stepY));
    }
    std::partial_sum(linesBefore.begin(), linesBefore.end(), linesBefore.begin());
    std::iota(views.begin(), views.end(), 0);
    std::ranges::stable_sort(views, {}, [&](int view) { return sectorOf[view]; });
    std::vector<Line> lines;
    for (const int index : views) {
        const GriddedView& view = task.views[index];
        lines.push_back({view.stepX, view.stepY, frequenciesPerCell(view.stepX), frequenciesPerCell(view.stepY)});
    }
    lines_ = device.upload<Line>(lines);
    views_ = device.upload<int>(views);
    linesBefore_ = device.upload<int>(linesBefore);
}

void SpectralLines::spread(const Device& device, const float2* spectra, float2* planes, int pairs) const {
    const dim3 blocks =
        blocksOf(ceilDiv(pairs, pairsAtOnce), ceilDiv(layout_.cellsY, warps * patchY), ceilDiv(layout_.cellsX, patchX));
    launch(device, pairs == 1 ? spreadLines<1> : spreadLines<pairsAtOnce>, {blocks, 32 * warps},
           Arguments{layout_, lines_.get(), linesBefore_.get(), count_, longestStep_ * layout_.lastFrequency + 1,
                     spectra, planes, pairs});
}

}  // namespace tomodesk::cuda
