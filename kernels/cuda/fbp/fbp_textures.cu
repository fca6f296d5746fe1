// FBP's back-projection for any grid and geometry: a thread to four voxels, reading texture objects.
#include <algorithm>

#include "kernels/base/range.hpp"
#include "kernels/cuda/fbp/fbp.hpp"
#include "kernels/cuda/halves.cuh"
#include "kernels/cuda/runtime/launch.cuh"

namespace tomodesk::cuda {
namespace {

/// A thread's voxels share the loads of each view's map, which take the same path as the texels.
constexpr int side = 16, tile = 2 * side, perThread = 4;

/// Views stacked one below the other in a texture.
struct ViewRun {
    cudaTextureObject_t texture;
    const ViewMap* maps;
    int views, texelRows;
    HalfScale scale;
};

template <Precision Kind>
__device__ float sample(const ViewRun& run, int view, float column, float row) {
    const float left = floorf(column), top = floorf(row), right = column - left, down = row - top;
    const float texelRow = static_cast<float>(view * run.texelRows) + top + 1.5f;
    const auto along = [&](float at) {
        const unsigned texel = tex2D<unsigned>(run.texture, at, texelRow);
        if constexpr (Kind == Precision::fast) {
            const float2 pair = __half22float2(halvesOf(texel));
            return fmaf(down - 0.5f, pair.y, pair.x);
        } else {
            // Below a view's last row lies the next view's row of zeros, or the border.
            const float upper = __uint_as_float(texel),
                        lower = __uint_as_float(tex2D<unsigned>(run.texture, at, texelRow + 1));
            return fmaf(down, lower - upper, upper);
        }
    };
    const float first = along(left + 0.5f), second = along(left + 1.5f);
    return top >= -1 && top < run.texelRows - 1 ? fmaf(right, second - first, first) : 0;
}

template <Precision Kind>
__global__ __launch_bounds__(side* side) void backprojectVoxels(ViewRun run, Cylinder field, Block volume,
                                                                int firstPlane, Write write) {
    const Vector3<int> first{static_cast<int>(blockIdx.x * tile + threadIdx.x),
                             static_cast<int>(blockIdx.y * tile + threadIdx.y),
                             static_cast<int>(firstPlane + blockIdx.z)};
    const auto voxel = [&](int k) { return first + Vector3<int>{k % 2 * side, k / 2 * side, 0}; };
    const auto isInside = [&](Vector3<int> at) { return at.x < volume.shape.columns && at.y < volume.shape.rows; };
    if (!isInside(first) || field.misses(first.as<float>(), {side + 1, side + 1, 1})) return;
    float sums[perThread] = {};
#pragma unroll 2
    for (int view = 0; view < run.views; ++view) {
        const ViewMap map = run.maps[view];
#pragma unroll
        for (int k = 0; k < perThread; ++k) {
            const Footprint at = footprint(map, voxel(k).template as<float>());
            sums[k] += at.weight * sample<Kind>(run, view, at.column, at.row);
        }
    }
#pragma unroll
    for (int k = 0; k < perThread; ++k)
        if (const Vector3<int> at = voxel(k); isInside(at)) {
            float& result = volume.row(at.z, at.y)[at.x];
            result = sums[k] / run.scale.gain() + (write == Write::add ? result : 0);
        }
}

const Texture& textureOf(const Device& device, const FilteredImages& images, std::size_t index, Range views) {
    if (index < images.textures.size()) return images.textures[index];
    cudaResourceDesc resource{};
    resource.resType = cudaResourceTypePitch2D;
    resource.res.pitch2D = {images.view(views.begin),
                            {32, 0, 0, 0, cudaChannelFormatKindUnsigned},
                            static_cast<std::size_t>(images.shape.columns),
                            static_cast<std::size_t>(views.size() * images.texelRows()),
                            images.pitch * sizeof(unsigned)};
    return images.textures.emplace_back(device, resource);
}

}  // namespace

void backprojectFromTextures(Device& device, const FbpCall& call, Progress& progress) {
    constexpr Index mostViews = 1024;
    constexpr int instructionsPerUpdate = 60;
    const FilteredImages& images = call.images;
    const Shape size = call.volume.shape;
    const Index viewsEach =
        std::clamp<Index>(device.properties().maxTexture2DLinear[1] / images.texelRows(), 1, mostViews);
    const auto runs = Range{0, images.shape.planes}.split(viewsEach);
    const auto maps = device.upload(call.maps);
    const auto kernel =
        images.precision == Precision::fast ? backprojectVoxels<Precision::fast> : backprojectVoxels<Precision::exact>;
    for (std::size_t k = 0; k < runs.size(); ++k) {
        const Range views = runs[k];
        const ViewRun run{textureOf(device, images, k, views).handle(),
                          maps.get() + views.begin,
                          static_cast<int>(views.size()),
                          static_cast<int>(images.texelRows()),
                          {images.largest.get(), images.target}};
        const Index planesEach = device.updatesPerLaunch(instructionsPerUpdate) / (size.planeSize() * views.size());
        for (const Range planes : Range{0, size.planes}.split(std::clamp<Index>(planesEach, 1, mostBlocks))) {
            launch(device, kernel,
                   {blocksOf(ceilDiv(size.columns, tile), ceilDiv(size.rows, tile), planes.size()), {side, side}}, run,
                   call.field, call.volume, static_cast<int>(planes.begin), k == 0 ? call.write : Write::add);
            device.pace(progress, (k + static_cast<double>(planes.end) / size.planes) / runs.size());
        }
    }
}

}  // namespace tomodesk::cuda
