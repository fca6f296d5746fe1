// libFuzzer's entry, for the target that TOMODESK_FUZZ_TARGET names. It works in the folder "fuzzed".
#include <cstdint>

#include "targets.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    tomodesk::fuzz::feed(TOMODESK_FUZZ_TARGET, {reinterpret_cast<const char*>(data), size}, "fuzzed");
    return 0;
}
