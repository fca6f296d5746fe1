// What the machine has, usable or not.
#pragma once

#include <string>

namespace tomodesk::cuda {

/// The latest CUDA that the driver runs, as 1000 major + 10 minor; 0 with no driver.
int driverVersion();
/// The card's name, compute capability and memory.
std::string describeCard(int ordinal);

}  // namespace tomodesk::cuda
