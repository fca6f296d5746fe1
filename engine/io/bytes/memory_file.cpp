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
constexpr Index hugePage = Index{2} << 20, stretchBytes = 8 * hugePage;
constexpr int reserverCount = 4;
/// MADV_COLLAPSE, which older headers lack.
constexpr int collapseAdvice = 25;

/// Whole huge pages of a file, at an address that suits them.
class Mapping {
public:
    Mapping(const Descriptor& file, Range bytes)
        : spanBytes_(bytes.size() + hugePage),
          span_(mmap(nullptr, spanBytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
        if (span_ == MAP_FAILED) return;
        void* start = span_;
        std::size_t room = spanBytes_;
        std::align(hugePage, bytes.size(), start, room);
        if (mmap(start, bytes.size(), PROT_WRITE | PROT_READ, MAP_SHARED | MAP_FIXED, file.get(), bytes.begin) == start)
            data_ = static_cast<char*>(start);
    }
    ~Mapping() {
        if (span_ != MAP_FAILED) munmap(span_, spanBytes_);
    }
    Mapping(const Mapping&) = delete;
    Mapping& operator=(const Mapping&) = delete;

    /// Null if it failed.
    char* data() const { return data_; }

private:
    Index spanBytes_;
    void* span_;
    char* data_ = nullptr;
};

/// Small pages are taken one by one under a lock that every page fault needs too. Linux has made huge ones on request
/// since 6.1, around a page that is there already.
bool takeRoom(const Descriptor& file, Range bytes) {
    const Range whole{bytes.begin, bytes.end / hugePage * hugePage};
    for (const Range page : whole.split(hugePage)) fallocate(file.get(), 0, page.begin, 1);
    if (const Mapping mapping(file, whole); mapping.data() != nullptr)
        madvise(mapping.data(), whole.size(), collapseAdvice);
    return fallocate(file.get(), 0, bytes.begin, bytes.size()) == 0;
}

}  // namespace

bool MemoryFile::suits(const Descriptor& file, Index bytes) {
    struct statfs system{};
    return bytes > 2 * stretchBytes && fstatfs(file.get(), &system) == 0 && system.f_type == TMPFS_MAGIC;
}

MemoryFile::MemoryFile(const Descriptor& file, Index bytes)
    : file_(file), rooms_(ceilDiv(bytes, stretchBytes), Room::awaited) {
    const auto reserve = [this, bytes](const std::stop_token& stop) {
        for (Index k = nextStretch_++; k < std::ssize(rooms_) && !stop.stop_requested(); k = nextStretch_++) {
            const bool taken = takeRoom(file_, Range{0, stretchBytes}.shifted(k * stretchBytes).within({0, bytes}));
            const std::scoped_lock lock(mutex_);
            rooms_[k] = taken ? Room::taken : Room::refused;
            changed_.notify_all();
        }
    };
    for (int k = 0; k < reserverCount; ++k) reservers_.emplace_back(reserve);
}

bool MemoryFile::hasRoomAt(Index offset) const {
    const Room& room = rooms_.at(offset / stretchBytes);
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return room != Room::awaited; });
    return room == Room::taken;
}

void MemoryFile::write(Index offset, const void* data, Index bytes) const {
    for (const Range page : Range{offset / hugePage * hugePage, roundUp(offset + bytes, hugePage)}.split(hugePage)) {
        const Range part = page.within({offset, offset + bytes});
        const char* from = static_cast<const char*>(data) + (part.begin - offset);
        // With no room, a mapping would raise a signal where a plain write gives an error.
        if (const Mapping mapping(file_, page); mapping.data() != nullptr && hasRoomAt(page.begin))
            std::memcpy(mapping.data() + (part.begin - page.begin), from, part.size());
        else
            file_.write(part.begin, from, part.size());
    }
}

}  // namespace tomodesk
