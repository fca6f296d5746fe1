#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <type_traits>

#include "kernels/base/portable.hpp"
#include "kernels/cuda/runtime/check.hpp"

namespace tomodesk {
class Progress;
}

namespace tomodesk::cuda {

template <auto Destroy>
struct Destroyer {
    template <class T>
    void operator()(T* handle) const {
        Destroy(handle);
    }
};

template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;
using PinnedMemory = Owned<void*, cudaFreeHost>;

/// Returns memory to the pool once the work queued so far is done.
struct FreeInOrder {
    int ordinal = 0;
    cudaStream_t stream = nullptr;

    void operator()(void* memory) const;
};

/// Device memory, which must not outlive its Device.
template <class T>
using Buffer = std::unique_ptr<T, FreeInOrder>;

/// One card, as one job uses it: the stream that all kernels run on, and a pool of memory.
class Device {
public:
    /// `beforeAcquire` runs before every buffer, stream, event, texture and plan is made; tests throw from it.
    explicit Device(int ordinal, std::function<void()> beforeAcquire = {});
    ~Device();
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;

    /// Makes this the calling thread's card.
    void activate() const;
    void announceAcquisition() const;

    int ordinal() const { return ordinal_; }
    const cudaDeviceProp& properties() const { return properties_; }
    cudaStream_t stream() const { return stream_.get(); }
    Index availableBytes() const;
    /// Waits for the queued work, and gives most unused memory back to the system.
    void finish() const;

    Stream makeStream() const;
    Event makeEvent() const;
    PinnedMemory pin(Index bytes) const;

    /// For work queued from now on, on `user` or else on `stream()`.
    template <class T>
    Buffer<T> allocate(Index count, cudaStream_t user = nullptr) const {
        return {static_cast<T*>(allocateBytes(count * Index{sizeof(T)}, user)), {ordinal_, stream()}};
    }
    template <class T>
    Buffer<T> zeros(Index count) const {
        Buffer<T> buffer = allocate<T>(count);
        TOMODESK_CHECK(cudaMemsetAsync(buffer.get(), 0, count * sizeof(T), stream()));
        return buffer;
    }
    /// A copy of a table, made without waiting for the work queued so far.
    template <class T>
    Buffer<T> upload(std::span<const T> values) {
        Buffer<T> buffer = allocate<T>(std::ssize(values));
        uploadBytes(buffer.get(), std::as_bytes(values));
        return buffer;
    }

    /// Host memory in which a kernel can leave an answer. A copy would wait until any download is over.
    bool* answer();

    /// How many updates of `instructions` each make a launch of at most about 100 ms.
    Index updatesPerLaunch(int instructions) const;
    /// How much scratch a kernel may take to work on an array of `bytes`.
    Index scratchFor(Index bytes) const;
    void limitScratch(Index bytes) { mostScratch_ = bytes; }
    /// The most of the pool that was in use at once since the last call.
    Index takePeakBytes() const;
    /// Follows a long launch: keeps few of them queued, so that a stop is prompt, and reports the fraction done.
    void pace(Progress& progress, double fraction);

private:
    struct TableSlot {
        PinnedMemory memory;
        Event copied;
    };

    void* allocateBytes(Index bytes, cudaStream_t user) const;
    void uploadBytes(void* to, std::span<const std::byte> from);

    int ordinal_;
    std::function<void()> beforeAcquire_;
    cudaDeviceProp properties_{};
    Owned<cudaMemPool_t, cudaMemPoolDestroy> pool_;
    Stream stream_;
    std::array<TableSlot, 16> tableSlots_;
    PinnedMemory answer_;
    std::array<Event, 4> launches_;
    std::size_t tablesSent_ = 0, launchesMade_ = 0;
    Index mostScratch_ = Index{4} << 30;
};

/// Why the card can't be used, or nothing if it can.
std::string whyUnusable(int ordinal);
/// 0 if there is no driver.
int deviceCount();

}  // namespace tomodesk::cuda
