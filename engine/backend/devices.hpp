#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/backend/backend.hpp"

namespace tomodesk {

/// Opens "auto", "cpu", "cuda" or "cuda:N". "auto" is the first usable GPU, or else the CPU.
/// Throws InputError, with the reason, if a GPU that was asked for can't be used.
std::shared_ptr<Backend> openBackend(std::string_view device);

/// The same, with a back end for each number in "cuda:N,M". Processes that share a machine pass their own `turn`, and
/// then take different cards for "auto" and "cuda".
std::vector<std::shared_ptr<Backend>> openBackends(std::string_view device, int turn = 0);

/// The usable devices, as `openBackend` names them; "cpu" is first.
std::vector<std::string> usableDevices();

}  // namespace tomodesk
