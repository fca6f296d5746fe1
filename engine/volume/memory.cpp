#include "engine/volume/memory.hpp"

#include <atomic>

#include "engine/core/file_storage.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/in_order.hpp"
#include "engine/io/keys.hpp"
#include "kernels/cpu/tasks.hpp"

namespace tomodesk {

VolumeMemory::VolumeMemory(std::optional<double> limit, std::filesystem::path scratch) {
    budget_.hostBytes = static_cast<Index>(limit ? *limit : Budget::usualHostShare * availableHostMemory());
    budget_.scratch = std::move(scratch);
}

Array VolumeMemory::allocate(Shape shape) const {
    const Array onHost = allocateOnHost(shape);
    return onHost ? onHost : scratchArray(budget_.scratch, shape);
}

Array VolumeMemory::allocateOnHost(Shape shape) const {
    // The last quarter is always left to work in.
    const Index room = std::min(budget_.hostArrayBytes(), budget_.hostBytes / 4 * 3);
    if (budget_.onHost->liveBytes() + shape.bytes() > room) return {};
    return budget_.onHost->noted(Array::allocate(shape));
}

Array VolumeMemory::readable(const Array& values, Progress& progress) const {
    if (!values.storage().decodesWholePlanes() && !values.storage().jointBlock()) return values;
    const Array copy = allocate(values.shape());
    copyInOrder(values, copy, progress);
    return copy;
}

int VolumeMemory::threadsFor(double bytesEach) const {
    const double room = static_cast<double>(budget_.hostBytes - budget_.onHost->liveBytes());
    // Arrays may have taken room that they would have left with a lower limit, so that alone refuses nothing.
    if (bytesEach > static_cast<double>(budget_.hostBytes))
        throw OptionError(keys::memoryLimit, "the least piece of work, a few slices, needs {}, and the limit is {}",
                          byteCountText(bytesEach), byteCountText(budget_.hostBytes));
    return static_cast<int>(std::clamp<double>(room / std::max(bytesEach, 1.0), 1, cpu::threadCount()));
}

void VolumeMemory::forEach(Index count, double bytesEach, Progress& progress,
                           const std::function<void(Index)>& work) const {
    std::atomic<Index> next = 0, done = 0;
    Progress unheard({}, &progress);
    forEachInOrder(std::min<Index>(count, threadsFor(bytesEach)), unheard, [&](Index) {
        try {
            for (Index item = next++; item < count; item = next++) {
                work(item);
                progress.advance(static_cast<double>(++done) / static_cast<double>(count));
            }
        } catch (...) {
            next = count;
            throw;
        }
    });
}

}  // namespace tomodesk
