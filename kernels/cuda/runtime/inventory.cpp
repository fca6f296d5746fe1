#include "kernels/cuda/runtime/inventory.hpp"

#include <fmt/format.h>

#include "kernels/cuda/runtime/check.hpp"

namespace tomodesk::cuda {

int driverVersion() {
    int version = 0;
    return cudaDriverGetVersion(&version) == cudaSuccess ? version : 0;
}

std::string describeCard(int ordinal) {
    cudaDeviceProp card{};
    TOMODESK_CHECK(cudaGetDeviceProperties(&card, ordinal));
    return fmt::format("{}, compute capability {}.{}, {:.1f} GiB", card.name, card.major, card.minor,
                       static_cast<double>(card.totalGlobalMem) / (1 << 30));
}

}  // namespace tomodesk::cuda
