#pragma once

#include <source_location>

#include "kernels/base/block.hpp"
#include "kernels/cuda/runtime/device.hpp"

namespace tomodesk::cuda {

constexpr unsigned allLanes = 0xffffffff;
/// The most blocks along y or z of a launch.
constexpr Index mostBlocks = 65535;

struct LaunchShape {
    dim3 blocks, threads;
    Index sharedBytes = 0;
    std::source_location place = std::source_location::current();
};

inline dim3 blocksOf(Index x, Index y = 1, Index z = 1) {
    return {static_cast<unsigned>(x), static_cast<unsigned>(y), static_cast<unsigned>(z)};
}

/// For the only writer of `place` in a launch. An atomic addition spares it the wait for the old value.
__device__ inline void store(float* place, float value, Write write) {
    if (write == Write::add)
        atomicAdd(place, value);
    else
        *place = value;
}

/// Queues a kernel on the device's stream.
template <class... Parameters, class... Arguments>
void launch(const Device& device, void (*kernel)(Parameters...), const LaunchShape& shape, Arguments... arguments) {
    const auto checked = [&](cudaError_t status) {
        check(status, "a kernel's launch", shape.place.file_name(), static_cast<int>(shape.place.line()));
    };
    if (shape.sharedBytes > 0) {
        // Always the card's maximum: the setting is the kernel's, and another job may be launching it too.
        const auto most = static_cast<int>(device.properties().sharedMemPerBlockOptin);
        checked(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most));
    }
    const cudaLaunchConfig_t config{shape.blocks,    shape.threads, static_cast<std::size_t>(shape.sharedBytes),
                                    device.stream(), nullptr,       0};
    checked(cudaLaunchKernelEx(&config, kernel, arguments...));
#ifndef NDEBUG
    checked(cudaStreamSynchronize(device.stream()));
#endif
}

}  // namespace tomodesk::cuda
