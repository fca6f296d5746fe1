#include "kernels/cuda/runtime/transfer.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>

namespace tomodesk::cuda {

void copyBlock(Block from, Block to, cudaStream_t stream) {
    constexpr Index bytes = sizeof(float), largestPitch = Index{1} << 30;
    const Index plane = from.shape.planeSize(), stride = std::max(from.planeStride, to.planeStride);
    if (stride == plane) {
        TOMODESK_CHECK(cudaMemcpyAsync(to.data, from.data, from.shape.bytes(), cudaMemcpyDefault, stream));
    } else if (stride * bytes <= largestPitch) {
        TOMODESK_CHECK(cudaMemcpy2DAsync(to.data, to.planeStride * bytes, from.data, from.planeStride * bytes,
                                         plane * bytes, from.shape.planes, cudaMemcpyDefault, stream));
    } else {
        for (Index k = 0; k < from.shape.planes; ++k)
            TOMODESK_CHECK(cudaMemcpyAsync(to.row(k, 0), from.row(k, 0), plane * bytes, cudaMemcpyDefault, stream));
    }
}

Transfer::~Transfer() {
    cudaStreamSynchronize(stream());
}

void Transfer::limit(Index bytes) {
    constexpr Index smallestSlot = Index{256} << 10;
    const Index slotBytes = std::clamp(bytes / mostThreads, smallestSlot, largestSlot);
    const Index threads = std::clamp<Index>(bytes / slotBytes, 1, mostThreads);
    if (slotBytes != slotBytes_ || threads != threads_) slots_.clear();
    slotBytes_ = slotBytes;
    threads_ = threads;
}

void Transfer::keepSlotsOf(Index bytes) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(slots_, [&](const Slot& slot) { return slot.bytes != bytes; });
}

Transfer::Slot Transfer::takeSlot(Index bytes) {
    {
        const std::scoped_lock lock(mutex_);
        if (!slots_.empty()) {
            Slot slot = std::move(slots_.front());
            slots_.pop_front();
            if (slot.bytes >= bytes) return slot;
        }
    }
    return {device_.pin(bytes), device_.makeEvent(), bytes};
}

/// Calls move(part of the array, its place on the card, pinned memory of its shape, an event) on several threads.
template <class Move>
void Transfer::forEachPiece(const Array& array, Block block, Move move) {
    const Shape shape = array.shape();
    if (shape.count() == 0) return;
    // Rather than decode a plane for each of its pieces, fewer threads take larger slots.
    const Index planeBytes = Shape{shape.columns, shape.rows, 1}.bytes(), allBytes = threads_ * slotBytes_;
    const bool whole = array.storage().decodesWholePlanes() && planeBytes <= allBytes;
    const Index slotBytes = whole ? std::max(slotBytes_, planeBytes) : slotBytes_;
    const Index rows = std::clamp<Index>(slotBytes / Shape{shape.columns, 1, 1}.bytes(), 1, shape.rows);
    const Index planes = std::max<Index>(slotBytes / planeBytes, 1);
    keepSlotsOf(slotBytes);
    const auto rowParts = Range{0, shape.rows}.split(rows), planeParts = Range{0, shape.planes}.split(planes);
    const Index pieces = std::ssize(rowParts) * std::ssize(planeParts);
    std::atomic<Index> next = 0;
    const auto work = [&](Index) {
        device_.activate();
        for (Index piece = next++; piece < pieces; piece = next++) {
            const Range partRows = rowParts[piece % rowParts.size()], partPlanes = planeParts[piece / rowParts.size()];
            const Array part = array.planes(partPlanes).rows(partRows);
            Slot slot = takeSlot(std::max(slotBytes, part.shape().bytes()));
            const Block onCard{block.row(partPlanes.begin, partRows.begin), part.shape(), block.planeStride};
            const Block pinned{static_cast<float*>(slot.memory.get()), part.shape(), part.shape().planeSize()};
            // Isolated, or a thread that waits for its piece would start another and need a second slot.
            tbb::this_task_arena::isolate([&] { move(part, onCard, pinned, slot.copied.get()); });
            const std::scoped_lock lock(mutex_);
            slots_.push_back(std::move(slot));
        }
    };
    tbb::parallel_for(Index{0}, std::min(pieces, allBytes / slotBytes), work);
}

void Transfer::upload(const Array& from, Block to) {
    forEachPiece(from, to, [&](const Array& part, Block onCard, Block pinned, cudaEvent_t copied) {
        part.read(pinned.data);
        copyBlock(pinned, onCard, stream());
        TOMODESK_CHECK(cudaEventRecord(copied, stream()));
        TOMODESK_CHECK(cudaEventSynchronize(copied));
    });
}

void Transfer::download(Block from, const Array& to) {
    forEachPiece(to, from, [&](const Array& part, Block onCard, Block pinned, cudaEvent_t copied) {
        copyBlock(onCard, pinned, stream());
        TOMODESK_CHECK(cudaEventRecord(copied, stream()));
        TOMODESK_CHECK(cudaEventSynchronize(copied));
        part.write(pinned.data);
    });
}

}  // namespace tomodesk::cuda
