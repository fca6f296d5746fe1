#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "engine/io/bytes/descriptor.hpp"

namespace tomodesk {

/// Writes a large file on a file system in memory, such as /dev/shm. There, taking the room and writing each cost about
/// as much as a reconstruction, and the kernel lets only one thread write. So the room is taken in the background, in
/// huge pages, and threads write side by side through mappings.
class MemoryFile {
public:
    static bool suits(const Descriptor& file, Index bytes);

    /// The file is `bytes` long, open for reading too, and outlives this.
    MemoryFile(const Descriptor& file, Index bytes);

    void write(Index offset, const void* data, Index bytes) const;

private:
    enum class Room : std::uint8_t { awaited, taken, refused };

    /// Waits until that is known.
    bool hasRoomAt(Index offset) const;

    const Descriptor& file_;
    mutable std::mutex mutex_;
    mutable std::condition_variable changed_;
    /// For each stretch of the file.
    std::vector<Room> rooms_;
    std::atomic<Index> nextStretch_ = 0;
    std::vector<std::jthread> reservers_;
};

}  // namespace tomodesk
