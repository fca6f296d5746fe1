// A card and ranks that need no hardware.
#pragma once

#include <functional>

#include "engine/backend/backend.hpp"
#include "engine/core/ranks.hpp"

namespace tomodesk::reference {

/// The CPU's kernels, on memory of their own. It claims to have much, but throws OutOfDeviceMemory past `realBytes`.
std::shared_ptr<Backend> makeSimulatedCard(Index realBytes);

/// Calls `work` on a thread for each of `count` ranks.
void onRanks(int count, const std::function<void(const std::shared_ptr<Ranks>&)>& work);

}  // namespace tomodesk::reference
