// Weights, filters and packs rows in one pass over the card's memory, where cuFFT takes five. A block takes the same
// row of two views as one complex row, since the response is real, and keeps it in registers and shared memory.
#include "kernels/cuda/fbp/fused_filter.cuh"

#include <algorithm>
#include <bit>
#include <utility>

#include "kernels/base/range.hpp"
#include "kernels/cuda/fbp/filter_tables.hpp"
#include "kernels/cuda/runtime/launch.cuh"

namespace tomodesk::cuda {
namespace {

constexpr int radix = valuesPerThread, shortest = 512, longest = 8192;

struct Arguments {
    FilterLayout layout;
    Weights weights;
    Block measured;
    const float2* twiddles;
    const float* gains;
    unsigned* texels;
    int pitch, rowsPerBlock, blocksPerView;
};

using Values = float2[radix];

/// The gaps keep threads that are 16 values apart in different banks.
__host__ __device__ constexpr int spread(int place) {
    return place + place / radix;
}

template <bool Inverse>
__device__ float2 turned(float2 value, float2 by) {
    if (Inverse) by.y = -by.y;
    return {value.x * by.x - value.y * by.y, value.x * by.y + value.y * by.x};
}

/// By `sixteenths` of a turn, under half of one.
template <bool Inverse>
__device__ float2 turned(float2 value, int sixteenths) {
    constexpr float cosines[] = {1, 0.92387953f, 0.70710678f, 0.38268343f, 0, -0.38268343f, -0.70710678f, -0.92387953f};
    if (sixteenths == 0) return value;
    if (sixteenths == 4) return Inverse ? float2{-value.y, value.x} : float2{value.y, -value.x};
    return turned<Inverse>(value, {cosines[sixteenths], -cosines[abs(sixteenths - 4)]});
}

/// Transforms each run of `Size` values into bit-reversed order, or back.
template <int Size, bool Inverse>
__device__ void butterflies(Values& values) {
    if constexpr (Inverse && Size > 2) butterflies<Size / 2, true>(values);
#pragma unroll
    for (int k = 0; k < radix / 2; ++k) {
        const int place = k % (Size / 2), first = 2 * (k - place) + place, turn = place * (radix / Size);
        const float2 a = values[first],
                     b = Inverse ? turned<true>(values[first + Size / 2], turn) : values[first + Size / 2];
        const float2 difference{a.x - b.x, a.y - b.y};
        values[first] = {a.x + b.x, a.y + b.y};
        values[first + Size / 2] = Inverse ? difference : turned<false>(difference, turn);
    }
    if constexpr (!Inverse && Size > 2) butterflies<Size / 2, false>(values);
}

/// A thread's places in shared memory while it works on blocks of `Span` values.
template <int Span>
struct Places {
    static constexpr int stride = std::max(Span / radix, 1);

    float2* first = reinterpret_cast<float2*>(dynamicShared()) +
                    spread(threadIdx.x / stride * stride * radix + threadIdx.x % stride);

    __device__ void write(const Values& values) const {
#pragma unroll
        for (int k = 0; k < radix; ++k) first[spread(k * stride)] = values[k];
    }
    __device__ void read(Values& values) const {
#pragma unroll
        for (int k = 0; k < radix; ++k) values[k] = first[spread(k * stride)];
    }
};

/// A thread only writes where it read last, so one barrier serves each exchange.
template <int From, int To>
__device__ void exchange(Values& values) {
    Places<From>().write(values);
    __syncthreads();
    Places<To>().read(values);
}

template <int Length, int Span>
__device__ void convolve(Values& values, const float2* twiddles, const float* gains) {
    butterflies<std::min(Span, radix), false>(values);
    if constexpr (Span > radix) {
        constexpr int stride = Span / radix;
        const float2* own = twiddles + threadIdx.x % stride;
#pragma unroll
        for (int k = 1; k < radix; ++k) values[k] = turned<false>(values[k], own[k * stride]);
        exchange<Span, stride>(values);
        convolve<Length, stride>(values, twiddles + Span, gains);
        exchange<stride, Span>(values);
#pragma unroll
        for (int k = 1; k < radix; ++k) values[k] = turned<true>(values[k], own[k * stride]);
    } else {
#pragma unroll
        for (int k = 0; k < radix; ++k) {
            const float gain = gains[k * (Length / radix) + threadIdx.x];
            values[k] = {values[k].x * gain, values[k].y * gain};
        }
    }
    butterflies<std::min(Span, radix), true>(values);
}

/// Puts the weighted rows of two views at the thread's first places.
template <Resampling Kind>
__device__ __noinline__ void weighRows(const Arguments& in, int2 views, int row, float gain) {
    FilterLayout layout = in.layout;
    layout.resampling = Kind;
    const int threads = blockDim.x, columns = layout.upright.columns;
    float* places = reinterpret_cast<float*>(dynamicShared()) + 2 * spread(threadIdx.x);
#pragma unroll 1
    for (int part = 0; part < 2; ++part) {
        const int index = part == 0 ? views.x : views.y;
        FilterView view = in.weights.views[index];
        view.weight *= gain;
        const float* columnWeights = in.weights.columns + index * in.weights.columnStride;
        const float* image = in.measured.row(index, 0);
        const auto valueAt = [&](int position) {
            return paddedValue(layout, view, columnWeights, image, in.measured.shape, position, row);
        };
        // With no branch between them, the loads of a plain copy are all in flight at once.
        constexpr int atOnce = Kind == Resampling::shift ? radix / 2 : 2;
#pragma unroll 1
        for (int first = 0; first < radix / 2; first += atOnce) {
            float values[atOnce];
#pragma unroll
            for (int k = 0; k < atOnce; ++k) {
                const int column = min((first + k) * threads + static_cast<int>(threadIdx.x), columns - 1);
                values[k] = weightedValue(layout, view, columnWeights, image, in.measured.shape, column, row);
            }
#pragma unroll
            for (int k = 0; k < atOnce; ++k)
                places[2 * (first + k) * spread(threads) + part] =
                    (first + k) * threads + static_cast<int>(threadIdx.x) < columns ? values[k] : 0;
        }
#pragma unroll 1
        for (int k = 0; k < (layout.edgePadding > 0 ? radix : 0); ++k)
            if (const int position = k * threads + threadIdx.x; position >= columns)
                places[2 * k * spread(threads) + part] = valueAt(position);
    }
}

template <int Length>
__global__ __launch_bounds__(Length / radix, longest / Length) void filterRuns(__grid_constant__ const Arguments in) {
    const Shape shape = in.layout.upright;
    const int firstView = 2 * (blockIdx.x / in.blocksPerView), rows = shape.rows;
    const int2 views{firstView, min(firstView + 1, static_cast<int>(shape.planes) - 1)};
    const int first = blockIdx.x % in.blocksPerView * in.rowsPerBlock, end = min(first + in.rowsPerBlock, rows + 1);
    const float gain = in.weights.scale.gain();
    float2 above[radix / 2] = {};
    // Texel row r holds the detector's rows r - 1 and r.
    for (int row = max(first - 1, 0); row < end; ++row) {
        Values values = {};
        if (row < rows) {
            if (in.layout.resampling == Resampling::shift)
                weighRows<Resampling::shift>(in, views, row, gain);
            else if (in.layout.resampling == Resampling::flat)
                weighRows<Resampling::flat>(in, views, row, gain);
            else
                weighRows<Resampling::cylindrical>(in, views, row, gain);
            const Places<Length> places;
#pragma unroll
            for (int k = 0; k < radix; ++k)
                if (k < radix / 2 || in.layout.edgePadding > 0) values[k] = places.first[spread(k * places.stride)];
            convolve<Length, Length>(values, in.twiddles, in.gains);
        }
        const auto lineOf = [&](int view) {
            return in.texels + (Index{view} * (rows + 1) + row) * in.pitch + threadIdx.x;
        };
        unsigned *one = lineOf(views.x), *other = lineOf(views.y);
#pragma unroll
        for (int k = 0; k < radix / 2; ++k) {
            const int skipped = k * (Length / radix), column = skipped + threadIdx.x;
            const float2 here = column < shape.columns ? values[k] : float2{};
            if (row >= first && column < in.pitch)
                other[skipped] = meanAndDifference(above[k].y, here.y),
                one[skipped] = meanAndDifference(above[k].x, here.x);
            above[k] = here;
        }
    }
}

template <int Length = shortest>
auto kernelFor(int length) {
    if constexpr (Length < longest)
        if (length > Length) return kernelFor<2 * Length>(length);
    return &filterRuns<Length>;
}

}  // namespace

bool filterInOnePass(Device& device, const FilterTask& task, const Weights& weights, Block measured,
                     const FilteredImages& images) {
    const auto length = static_cast<int>(
        std::bit_ceil(static_cast<unsigned>(std::max<Index>({task.layout.fftLength, 2 * images.pitch, shortest}))));
    const Index sharedBytes = spread(length) * Index{sizeof(float2)};
    if (length > longest || std::cmp_greater(sharedBytes, device.properties().sharedMemPerBlockOptin)) return false;

    const auto twiddles = device.upload<std::complex<float>>(twiddlesFor(length));
    const auto gains = device.upload<float>(gainsFor(length, task.response));
    // A block filters one row more than it writes, so its run is long unless that leaves the card short of blocks.
    const Index pairs = ceilDiv(images.shape.planes, 2), enoughBlocks = 32 * device.properties().multiProcessorCount;
    const Index rowsPerBlock = std::clamp<Index>(pairs * images.texelRows() / enoughBlocks, 8, 32);
    const Index blocksPerView = ceilDiv(images.texelRows(), rowsPerBlock);
    Arguments arguments{task.layout,
                        weights,
                        measured,
                        reinterpret_cast<const float2*>(twiddles.get()),
                        gains.get(),
                        images.texels.get(),
                        static_cast<int>(images.pitch),
                        static_cast<int>(rowsPerBlock),
                        static_cast<int>(blocksPerView)};
    arguments.layout.fftLength = length;
    launch(device, kernelFor(length), {blocksOf(pairs * blocksPerView), blocksOf(length / radix), sharedBytes},
           arguments);
    return true;
}

}  // namespace tomodesk::cuda
