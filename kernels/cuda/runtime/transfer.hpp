#pragma once

#include <deque>
#include <mutex>

#include "kernels/base/array.hpp"
#include "kernels/cuda/runtime/device.hpp"

namespace tomodesk::cuda {

/// Queues a copy between blocks of one shape, each in device or host memory.
void copyBlock(Block from, Block to, cudaStream_t stream);

/// Moves arrays to or from the card on a stream of its own, so that kernels run meanwhile. The bus is seven times
/// faster from pinned memory, and pinning is slow, so several threads pass the floats through a few pinned slots.
class Transfer {
public:
    explicit Transfer(const Device& device) : device_(device), stream_(device.makeStream()) {}
    ~Transfer();
    Transfer(const Transfer&) = delete;
    Transfer& operator=(const Transfer&) = delete;

    cudaStream_t stream() const { return stream_.get(); }
    /// Keeps the slots within `bytes`, or to one of a row if that is more. Not during a transfer.
    void limit(Index bytes);
    /// Both are done when they return. No kernel may be using the block.
    void upload(const Array& from, Block to);
    void download(Block from, const Array& to);

private:
    struct Slot {
        PinnedMemory memory;
        Event copied;
        Index bytes = 0;
    };

    template <class Move>
    void forEachPiece(const Array& array, Block block, Move move);
    /// Frees those of other sizes.
    void keepSlotsOf(Index bytes);
    Slot takeSlot(Index bytes);

    const Device& device_;
    Stream stream_;
    /// Enough to fill the bus.
    static constexpr Index largestSlot = Index{4} << 20, mostThreads = 16;
    Index slotBytes_ = largestSlot, threads_ = mostThreads;
    std::mutex mutex_;
    std::deque<Slot> slots_;
};

}  // namespace tomodesk::cuda
