#pragma once

#include <string>
#include <string_view>

#include "kernels/shared/portable.hpp"

namespace tomodesk {

/// The machine's RAM, in bytes.
Index installedMemory();

/// What is free, with the file cache that the system would give up, and within the limits of the control groups that
/// a container or a batch system sets.
Index availableHostMemory();

/// Such as "1.5 GiB".
std::string byteCountText(double bytes);

/// Throws InputError, which names `what`, if `bytes` are more than the machine's RAM.
void checkFitsInMemory(double bytes, std::string_view what);

}  // namespace tomodesk
