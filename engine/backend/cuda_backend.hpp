#pragma once

#include <functional>
#include <memory>
#include <string>

#include "engine/backend/backend.hpp"

namespace tomodesk {

int cudaDeviceCount();
/// Why the card can't be used, or nothing if it can.
std::string whyCudaIsUnusable(int ordinal);
/// `beforeAcquire` runs before every resource is taken on the card; tests throw from it.
std::shared_ptr<Backend> makeCudaBackend(int ordinal, std::function<void()> beforeAcquire = {});

}  // namespace tomodesk
