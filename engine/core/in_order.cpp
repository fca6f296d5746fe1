#include "engine/core/in_order.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>

#include "engine/core/host_memory.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {

void forEachInOrder(Index count, Progress& progress, const std::function<void(Index)>& work) {
    progress.checkpoint();
    std::atomic<Index> next = 0, done = 0;
    tbb::parallel_for(Index{0}, std::min<Index>(count, tbb::this_task_arena::max_concurrency()), [&](Index) {
        try {
            for (Index item = next++; item < count; item = next++) {
                // Isolated, or a thread that waits inside `work` could take up this loop a second time.
                tbb::this_task_arena::isolate([&] { work(item); });
                progress.advance(static_cast<double>(++done) / count);
            }
        } catch (...) {
            next = count;
            throw;
        }
    });
}

void copyInOrder(const Array& from, const Array& to, Progress& progress) {
    constexpr Index bandFloats = Index{1} << 18;
    const Shape shape = from.shape();
    const bool whole = from.storage().decodesWholePlanes() || (to.inHostMemory() && shape.planes > 1);
    const Shape block =
        from.storage().jointBlock().value_or(Shape{0, whole ? shape.rows : ceilDiv(bandFloats, shape.columns), 1});
    const std::vector<Range> bands = Range{0, shape.rows}.split(block.rows);
    const Index count = std::ssize(bands);
    forEachInOrder(roundUp(shape.planes, block.planes) * count, progress, [&](Index item) {
        const Index plane = item / block.planes / count * block.planes + item % block.planes;
        const Range rows = bands[item / block.planes % count];
        if (plane < shape.planes)
            copyValues(from.planes({plane, plane + 1}).rows(rows), to.planes({plane, plane + 1}).rows(rows));
    });
}

Array loadInOrder(const Array& array, std::string_view what, Progress& progress) {
    const Shape shape = array.shape();
    checkFitsInMemory(1.0 * sizeof(float) * shape.columns * shape.rows * shape.planes,
                      fmt::format("{} of {} x {} x {}", what, shape.columns, shape.rows, shape.planes));
    Array loaded = Array::allocate(shape);
    constexpr Index batchFloats = Index{1} << 15;
    const auto batches = Range{0, shape.planes}.split(ceilDiv(batchFloats, std::max(shape.planeSize(), Index{1})));
    forEachInOrder(std::ssize(batches), progress,
                   [&](Index batch) { array.planes(batches[batch]).read(loaded.planes(batches[batch]).block().data); });
    return loaded;
}

}  // namespace tomodesk
