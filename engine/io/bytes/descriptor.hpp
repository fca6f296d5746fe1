#pragma once

#include <cstddef>
#include <filesystem>
#include <string_view>

#include "kernels/base/portable.hpp"

namespace tomodesk {

/// A file that is open for writing. Failures are InputErrors that name `shownName`, the output that it is for.
class Descriptor {
public:
    /// How much a writer leaves to the kernel before it has the disk catch up.
    static constexpr Index writeBehindBytes = Index{32} << 20;

    Descriptor(const std::filesystem::path& path, int flags, std::filesystem::path shownName);
    ~Descriptor();
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;

    int get() const { return descriptor_; }
    void write(Index offset, const void* data, Index bytes) const;
    void write(Index offset, std::string_view text) const { write(offset, text.data(), std::ssize(text)); }
    /// Makes the file this long, and takes the room for it where the file system can, unless a MemoryFile will.
    void reserve(Index bytes) const;
    /// Starts writing to the disk, and waits for what was started before.
    void startWriteBack() const;
    void awaitWriteBack() const;
    void flush() const;

private:
    void syncRange(unsigned flags) const;

    std::filesystem::path shownName_;
    int descriptor_;
};

/// Throws InputError with what errno says, unless `succeeded`.
void checkWritten(bool succeeded, const std::filesystem::path& path);

}  // namespace tomodesk
