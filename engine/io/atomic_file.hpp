#pragma once

#include <cstddef>
#include <filesystem>
#include <string_view>

#include "engine/io/bytes/descriptor.hpp"

namespace tomodesk {

/// Throws InputError unless a file of `bytes` can be made at `path`: its folder exists, is writable and has room,
/// and nothing is there yet or `overwrite` allows replacing it.
void checkOutputFile(const std::filesystem::path& path, double bytes, bool overwrite);
/// The last of those checks alone.
void checkReplaceableFile(const std::filesystem::path& path, bool overwrite);

/// A file that appears whole or not at all. It grows under a hidden name beside `path`, and is removed unless
/// committed. Failures are InputErrors that name `path`.
class AtomicFile {
public:
    AtomicFile(std::filesystem::path path, bool overwrite);
    ~AtomicFile();
    AtomicFile(const AtomicFile&) = delete;
    AtomicFile& operator=(const AtomicFile&) = delete;

    void append(const void* data, std::size_t bytes);
    void append(std::string_view text) { append(text.data(), text.size()); }
    /// All that has been appended to `part`, which is left uncommitted.
    void append(const AtomicFile& part);
    /// Replaces the first bytes, for a header whose counts are known last.
    void restart(std::string_view header) { file_.write(0, header); }
    /// Flushes to the disk and renames.
    void commit();

private:
    std::filesystem::path path_, temporary_;
    bool overwrite_;
    Descriptor file_;
    Index length_ = 0, unstartedBytes_ = 0;
};

/// Writes `content` through an AtomicFile.
void writeFile(const std::filesystem::path& path, std::string_view content, bool overwrite);

}  // namespace tomodesk
