#include "kernels/cuda/runtime/device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include "kernels/base/progress.hpp"
#include "kernels/base/range.hpp"

namespace tomodesk::cuda {

void FreeInOrder::operator()(void* memory) const {
    cudaSetDevice(ordinal);
    cudaFreeAsync(memory, stream);
}

Device::Device(int ordinal, std::function<void()> beforeAcquire)
    : ordinal_(ordinal), beforeAcquire_(std::move(beforeAcquire)) {
    activate();
    TOMODESK_CHECK(cudaGetDeviceProperties(&properties_, ordinal));
    cudaMemPoolProps settings{};
    settings.allocType = cudaMemAllocationTypePinned;
    settings.location.type = cudaMemLocationTypeDevice;
    settings.location.id = ordinal;
    cudaMemPool_t pool = nullptr;
    announceAcquisition();
    TOMODESK_CHECK(cudaMemPoolCreate(&pool, &settings));
    pool_.reset(pool);
    // Scratch comes and goes at every call; mapping it anew each time would cost more than some kernels.
    std::uint64_t keepAll = std::numeric_limits<std::uint64_t>::max();
    TOMODESK_CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keepAll));
    stream_ = makeStream();
    for (Event& launch : launches_) launch = makeEvent();
}

Device::~Device() {
    cudaSetDevice(ordinal_);
    cudaStreamSynchronize(stream());
}

void Device::activate() const {
    TOMODESK_CHECK(cudaSetDevice(ordinal_));
}

void Device::announceAcquisition() const {
    if (beforeAcquire_) beforeAcquire_();
}

Index Device::availableBytes() const {
    std::size_t free = 0, total = 0;
    std::uint64_t pooled = 0, used = 0;
    TOMODESK_CHECK(cudaMemGetInfo(&free, &total));
    TOMODESK_CHECK(cudaMemPoolGetAttribute(pool_.get(), cudaMemPoolAttrReservedMemCurrent, &pooled));
    TOMODESK_CHECK(cudaMemPoolGetAttribute(pool_.get(), cudaMemPoolAttrUsedMemCurrent, &used));
    return static_cast<Index>(free + pooled - used);
}

void Device::finish() const {
    TOMODESK_CHECK(cudaStreamSynchronize(stream()));
    // An idle window must not hold on to its peak.
    std::uint64_t used = 0;
    TOMODESK_CHECK(cudaMemPoolGetAttribute(pool_.get(), cudaMemPoolAttrUsedMemCurrent, &used));
    TOMODESK_CHECK(cudaMemPoolTrimTo(pool_.get(), used + properties_.totalGlobalMem / 6));
}

Stream Device::makeStream() const {
    announceAcquisition();
    cudaStream_t stream = nullptr;
    TOMODESK_CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return Stream(stream);
}

Event Device::makeEvent() const {
    announceAcquisition();
    cudaEvent_t event = nullptr;
    TOMODESK_CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    return Event(event);
}

PinnedMemory Device::pin(Index bytes) const {
    announceAcquisition();
    void* memory = nullptr;
    TOMODESK_CHECK(cudaMallocHost(&memory, bytes));
    return PinnedMemory(memory);
}

void* Device::allocateBytes(Index bytes, cudaStream_t user) const {
    announceAcquisition();
    void* memory = nullptr;
    TOMODESK_CHECK(cudaMallocFromPoolAsync(&memory, std::max<Index>(bytes, 1), pool_.get(), user ? user : stream()));
    return memory;
}

void Device::uploadBytes(void* to, std::span<const std::byte> from) {
    constexpr Index slotBytes = Index{256} << 10;
    for (const Range part : Range{0, std::ssize(from)}.split(slotBytes)) {
        TableSlot& slot = tableSlots_[tablesSent_++ % tableSlots_.size()];
        if (!slot.copied) slot = {pin(slotBytes), makeEvent()};
        TOMODESK_CHECK(cudaEventSynchronize(slot.copied.get()));
        std::memcpy(slot.memory.get(), from.data() + part.begin, part.size());
        TOMODESK_CHECK(cudaMemcpyAsync(static_cast<std::byte*>(to) + part.begin, slot.memory.get(), part.size(),
                                       cudaMemcpyHostToDevice, stream()));
        TOMODESK_CHECK(cudaEventRecord(slot.copied.get(), stream()));
    }
}

bool* Device::answer() {
    if (!answer_) answer_ = pin(sizeof(bool));
    return static_cast<bool*>(answer_.get());
}

Index Device::updatesPerLaunch(int instructions) const {
    // The slowest multiprocessor that we support has 64 lanes at about 1.3 GHz.
    constexpr Index instructionsPerMultiprocessor = 8'000'000'000;
    return properties_.multiProcessorCount * instructionsPerMultiprocessor / instructions;
}

Index Device::scratchFor(Index bytes) const {
    // The upper bound lets kernels index their scratch with an int.
    return std::min(std::clamp(bytes / 7, Index{192} << 20, Index{4} << 30), mostScratch_);
}

Index Device::takePeakBytes() const {
    std::uint64_t peak = 0, reset = 0;
    TOMODESK_CHECK(cudaMemPoolGetAttribute(pool_.get(), cudaMemPoolAttrUsedMemHigh, &peak));
    TOMODESK_CHECK(cudaMemPoolSetAttribute(pool_.get(), cudaMemPoolAttrUsedMemHigh, &reset));
    return static_cast<Index>(peak);
}

void Device::pace(Progress& progress, double fraction) {
    cudaEvent_t oldest = launches_[launchesMade_++ % launches_.size()].get();
    TOMODESK_CHECK(cudaEventSynchronize(oldest));
    TOMODESK_CHECK(cudaEventRecord(oldest, stream()));
    progress.advance(fraction);
}

int deviceCount() {
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

std::string whyUnusable(int ordinal) {
    int count = 0, major = 0, minor = 0, hasPools = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaErrorInsufficientDriver) return "there is no NVIDIA driver of version 580 or later";
    if (status != cudaSuccess) return cudaGetErrorString(status);
    if (ordinal >= count) return fmt::format("the cards are numbered 0 to {}", count - 1);
    TOMODESK_CHECK(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, ordinal));
    TOMODESK_CHECK(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, ordinal));
    TOMODESK_CHECK(cudaDeviceGetAttribute(&hasPools, cudaDevAttrMemoryPoolsSupported, ordinal));
    if (major * 10 + minor < 75)
        return fmt::format("the card has compute capability {}.{}, and 7.5 is needed", major, minor);
    return hasPools ? "" : "the card's driver has no memory pools";
}

}  // namespace tomodesk::cuda
