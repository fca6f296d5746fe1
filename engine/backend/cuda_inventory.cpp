#include "engine/backend/cuda_inventory.hpp"

#include "kernels/cuda/runtime/inventory.hpp"

namespace tomodesk {

std::optional<int> cudaDriverVersion() {
    return cuda::driverVersion();
}

std::string describeCudaCard(int ordinal) {
    return cuda::describeCard(ordinal);
}

}  // namespace tomodesk
