#pragma once

#include <memory>

#include "engine/backend/backend.hpp"

namespace tomodesk {

/// Works on arrays in host memory, on all cores. Its calls are done when they return.
std::shared_ptr<Backend> makeCpuBackend();

}  // namespace tomodesk
