// Filtered back-projection on the CPU.
#pragma once

#include "engine/core/array.hpp"
#include "engine/core/progress.hpp"
#include "kernels/shared/fbp.hpp"

namespace tomodesk::cpu {

Array filterRows(const FilterTask& task, const Block& measured, Progress& progress);

/// Adds to `volume`.
void backprojectFiltered(const Block& filtered, std::span<const ViewMap> maps, const Block& volume, Progress& progress);

}  // namespace tomodesk::cpu
