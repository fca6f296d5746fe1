#include "engine/backend/devices.hpp"

#include "engine/backend/cpu_backend.hpp"
#include "engine/core/errors.hpp"

namespace tomodesk {

std::shared_ptr<Backend> openBackend(std::string_view device) {
    if (device == "auto" || device == "cpu") return makeCpuBackend();
    throw InputError("--device {}: this build has no CUDA back end", device);
}

std::vector<std::string> usableDevices() {
    return {"cpu"};
}

}  // namespace tomodesk
