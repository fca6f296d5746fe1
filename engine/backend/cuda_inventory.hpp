// The machine's driver and cards, usable or not.
#pragma once

#include <optional>
#include <string>

namespace tomodesk {

/// The latest CUDA that the driver runs, as 1000 major + 10 minor; 0 with no driver; absent in a build without CUDA.
std::optional<int> cudaDriverVersion();
/// Its name, compute capability and memory.
std::string describeCudaCard(int ordinal);

}  // namespace tomodesk
