#include "engine/backend/devices.hpp"

#include <charconv>

#include <ranges>
#include "engine/backend/cpu_backend.hpp"
#include "engine/backend/cuda_backend.hpp"
#include "engine/backend/keys.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

std::vector<int> usableCards() {
    std::vector<int> cards;
    for (int ordinal = 0; ordinal < cudaDeviceCount(); ++ordinal)
        if (whyCudaIsUnusable(ordinal).empty()) cards.push_back(ordinal);
    return cards;
}

int ordinalIn(std::string_view device) {
    constexpr std::string_view prefix = "cuda:";
    int ordinal = -1;
    const char* end = device.data() + device.size();
    if (!device.starts_with(prefix) || std::from_chars(device.data() + prefix.size(), end, ordinal).ptr != end ||
        ordinal < 0)
        throw OptionError(keys::device, "{}: expected auto, cpu, cuda or cuda:N, where N numbers one card", device);
    return ordinal;
}

}  // namespace

std::shared_ptr<Backend> openBackend(std::string_view device) {
    if (device == "cpu") return makeCpuBackend();
    const bool anyCard = device == "auto" || device == "cuda";
    if (const auto cards = anyCard ? usableCards() : std::vector<int>{}; !cards.empty())
        return makeCudaBackend(cards.front());
    if (device == "auto") return makeCpuBackend();
    const int ordinal = anyCard ? 0 : ordinalIn(device);
    if (const std::string reason = whyCudaIsUnusable(ordinal); !reason.empty())
        throw OptionError(keys::device, "{}: no usable GPU: {}. Use {} cpu", device, reason, keys::device);
    return makeCudaBackend(ordinal);
}

std::vector<std::shared_ptr<Backend>> openBackends(std::string_view device, int turn) {
    if (const auto cards = device == "auto" || device == "cuda" ? usableCards() : std::vector<int>{}; !cards.empty())
        return {makeCudaBackend(cards[turn % cards.size()])};
    if (!device.starts_with("cuda:")) return {openBackend(device)};
    std::vector<std::shared_ptr<Backend>> backends;
    for (const auto number : std::views::split(device.substr(device.find(':') + 1), ','))
        backends.push_back(openBackend("cuda:" + std::string(number.begin(), number.end())));
    return backends;
}

std::vector<std::string> usableDevices() {
    std::vector<std::string> devices{"cpu"};
    for (const int ordinal : usableCards()) devices.push_back(fmt::format("cuda:{}", ordinal));
    return devices;
}

}  // namespace tomodesk
