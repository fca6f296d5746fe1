#include "kernels/cuda/wide_texels.cuh"

#include "kernels/cuda/runtime/launch.cuh"

namespace tomodesk::cuda {
namespace {

constexpr int threads = 128;

/// A block to a row.
__global__ __launch_bounds__(threads) void widen(Texels texels, uint2* __restrict__ wide, int pitch) {
    const unsigned* __restrict__ row = texels.data + Index{blockIdx.x} * texels.pitch;
    const auto valueAndStep = [&](int column) {
        const float2 pair = __half22float2(halvesOf(column >= 0 && column < texels.columns ? row[column] : 0));
        return float2{WideTexels::gain * fmaf(-0.5f, pair.y, pair.x), WideTexels::gain * 8192 * pair.y};
    };
#pragma unroll 4
    for (int place = threadIdx.x; place < pitch; place += threads) {
        const float2 left = valueAndStep(place - WideTexels::columnsBefore),
                     right = valueAndStep(place - WideTexels::columnsBefore + 1);
        wide[Index{blockIdx.x} * pitch + place] = {bitsOf(__floats2half2_rn(left.x, right.x)),
                                                   bitsOf(__floats2half2_rn(left.y, right.y))};
    }
}

}  // namespace

WideTexels::WideTexels(const Device& device, const FilteredImages& images, Range views)
    : memory_(device.allocate<uint2>(views.size() * images.texelRows() * pitchOf(images))),
      words_(Texels::of(images, views.begin)) {
    const auto pitch = static_cast<int>(pitchOf(images));
    launch(device, widen, {blocksOf(views.size() * images.texelRows()), threads}, words_, memory_.get(), pitch);
    words_.data = reinterpret_cast<const unsigned*>(memory_.get());
    words_.pitch = 2 * pitch;
}

}  // namespace tomodesk::cuda
