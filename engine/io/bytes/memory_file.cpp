#include "engine/io/bytes/memory_file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>

#include <cstring>

#include "kernels/base/range.hpp"

namespace tomodesk {
namespace {

/// Mapped pages count as the program's memory, so each thread maps few at a time.
constexpr Index reservingStep = Index{32} << 20, mappedBytes = Index{2} << 20;

}  // namespace

bool MemoryFile::suits(const Descriptor& file, Index bytes) {
    struct statfs system{};
    return bytes > reservingStep && fstatfs(file.get(), &system) == 0 && system.f_type == TMPFS_MAGIC;
}

MemoryFile::MemoryFile(const Descriptor& file, Index bytes) : file_(file) {
    reserver_ = std::jthread([this, bytes](const std::stop_token& stop) {
        for (const Range part : Range{0, bytes}.split(reservingStep)) {
            const bool taken = !stop.stop_requested() && fallocate(file_.get(), 0, part.begin, part.size()) == 0;
            const std::scoped_lock lock(mutex_);
            reservedBytes_ = taken ? part.end : part.begin;
            reserving_ = taken && part.end < bytes;
            changed_.notify_all();
            if (!taken) return;
        }
    });
}

void MemoryFile::write(Index offset, const void* data, Index bytes) const {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return reservedBytes_ >= offset + bytes || !reserving_; });
    const bool hasRoom = reservedBytes_ >= offset + bytes;
    lock.unlock();
    for (Index start = offset / mappedBytes * mappedBytes; start < offset + bytes; start += mappedBytes) {
        const Range part = Range{start, start + mappedBytes}.within({offset, offset + bytes});
        const char* from = static_cast<const char*>(data) + (part.begin - offset);
        // With no room, a mapping would raise a signal where a plain write gives an error.
        void* mapped = hasRoom ? mmap(nullptr, mappedBytes, PROT_WRITE, MAP_SHARED, file_.get(), start) : MAP_FAILED;
        if (mapped == MAP_FAILED) {
            file_.write(part.begin, from, part.size());
        } else {
            std::memcpy(static_cast<char*>(mapped) + (part.begin - start), from, part.size());
            munmap(mapped, mappedBytes);
        }
    }
}

}  // namespace tomodesk
