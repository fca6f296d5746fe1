// Takes the place of cuda_backend.cpp and cuda_inventory.cpp in a build without CUDA.
#include "engine/backend/cuda_backend.hpp"
#include "engine/backend/cuda_inventory.hpp"
#include "engine/backend/keys.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {

std::optional<int> cudaDriverVersion() {
    return std::nullopt;
}

std::string describeCudaCard(int ordinal) {
    throw OptionError(keys::device, "cuda: {}", whyCudaIsUnusable(ordinal));
}

int cudaDeviceCount() {
    return 0;
}

std::string whyCudaIsUnusable(int) {
    return "this program was built without CUDA";
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the other definition keeps the function.
std::shared_ptr<Backend> makeCudaBackend(int ordinal, std::function<void()>) {
    throw OptionError(keys::device, "cuda: {}", whyCudaIsUnusable(ordinal));
}

}  // namespace tomodesk
