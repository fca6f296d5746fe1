#include <fmt/format.h>

#include <fstream>

#include "engine/backend/cuda_backend.hpp"
#include "engine/backend/cuda_inventory.hpp"
#include "engine/cli/doctor/checks.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

constexpr int leastCuda = 13000;

std::string firstWord(const fs::path& file) {
    std::string word;
    std::ifstream(file) >> word;
    return word;
}

}  // namespace

DriverFacts findDriver(const fs::path& system) {
    DriverFacts facts{.cuda = cudaDriverVersion(), .release = firstWord(system / "module/nvidia/version")};
    std::error_code absent;
    // Class 03 is a display controller; a card's sound device has the same vendor.
    for (const fs::path& device : fs::directory_iterator(system / "bus/pci/devices", absent))
        if (firstWord(device / "vendor") == "0x10de" && firstWord(device / "class").starts_with("0x03")) ++facts.fitted;
    facts.offered = cudaDeviceCount();
    if (facts.offered == 0) facts.refusal = whyCudaIsUnusable(0);
    if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES")) facts.visible = visible;
    return facts;
}

Check checkDriver(const DriverFacts& facts) {
    using enum Check::Status;
    const auto verdict = [](Check::Status status, std::string found, std::string advice = {}) {
        return Check{"driver", status, std::move(found), std::move(advice)};
    };
    if (!facts.cuda)
        return verdict(absent, "This tomodesk was built without CUDA.", "For a GPU, build with -DTOMODESK_CUDA=ON.");
    const int cuda = *facts.cuda;
    const std::string name = facts.release.empty() ? "NVIDIA's driver" : "NVIDIA's driver " + facts.release;
    if (cuda == 0 && !facts.release.empty())
        return verdict(failed, name + " is loaded, but its library libcuda.so.1 is not found.",
                       "Install the driver's CUDA library. Start a container with docker's --gpus all or apptainer's "
                       "--nv.");
    if (cuda == 0 && facts.fitted > 0)
        return verdict(failed, "An NVIDIA card is fitted, but NVIDIA's driver is not loaded.",
                       "Install NVIDIA's driver 580 or later and restart. The nouveau driver has no CUDA.");
    if (cuda == 0) return verdict(absent, "There is no NVIDIA card or driver, so the CPU does the work.");

    const std::string driver = fmt::format("{}, for CUDA {}.{}", name, cuda / 1000, cuda % 1000 / 10);
    if (facts.offered > 0)
        return verdict(ok, fmt::format("{}, offers {} card{}.", driver, facts.offered, facts.offered == 1 ? "" : "s"));
    if (facts.fitted == 0 && facts.release.empty())
        return verdict(absent, driver + ", is installed, but finds no card.", "On a cluster, run this on a GPU node.");
    if (cuda < leastCuda) return verdict(failed, driver + ", is too old.", "Install driver 580 or later and restart.");
    const std::string found = fmt::format("{}, offers no card: {}.", driver, facts.refusal);
    if (facts.visible)
        return verdict(
            absent, found,
            fmt::format("CUDA_VISIBLE_DEVICES is '{}'; unset it, or ask the scheduler for a GPU.", *facts.visible));
    return verdict(failed, found,
                   "See what nvidia-smi says. Restart if the driver was updated, and check that you may write to "
                   "/dev/nvidia*.");
}

}  // namespace tomodesk
