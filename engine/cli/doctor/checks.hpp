// What `tomodesk doctor` looks at.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "kernels/base/progress.hpp"

namespace tomodesk {

struct Check {
    /// `absent` is something that tomodesk can do without, and that the machine doesn't have.
    enum class Status { ok, absent, failed };

    std::string name;
    Status status = Status::ok;
    /// What was seen, and what to do about it.
    std::string found, advice;
};

struct DriverFacts {
    /// As cudaDriverVersion gives it.
    std::optional<int> cuda;
    /// Of NVIDIA's kernel module, such as "580.65.06"; empty if none is loaded.
    std::string release;
    /// NVIDIA cards on the PCI bus, and those that CUDA offers.
    int fitted = 0, offered = 0;
    /// Why it offers none.
    std::string refusal;
    /// CUDA_VISIBLE_DEVICES, if it is set.
    std::optional<std::string> visible;
};

/// `system` is where sysfs is mounted.
DriverFacts findDriver(const std::filesystem::path& system = "/sys");
Check checkDriver(const DriverFacts& facts);

/// Reconstructs a small ball on the CPU and on each card that CUDA offers.
std::vector<Check> checkDevices(Progress& progress);

/// Asks the window's `program` for its OpenGL, which also tries its libraries and Qt's plug-ins.
Check checkWindow(const std::filesystem::path& program, Progress& progress);

}  // namespace tomodesk
