#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "kernels/base/portable.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk {

namespace fs = std::filesystem;

/// Bytes that any thread may read at any place. A short or failed read throws InputError.
class ByteSource {
public:
    virtual ~ByteSource() = default;
    virtual void read(Index offset, Index bytes, void* to) const = 0;
    /// A read may have to unpack much that comes before it.
    virtual bool compressed() const { return false; }
};

/// A file as it was when its header was read. It holds no descriptor, since a scan may have more files than a process
/// may open.
struct FileVersion {
    std::filesystem::path path;
    Index size = 0, modified = 0;

    bool operator==(const FileVersion&) const = default;
};

/// An open regular file. Failures are InputErrors that name it.
class InputFile final : public ByteSource {
public:
    explicit InputFile(const std::filesystem::path& path);
    /// Opens a file again, and refuses it if it has changed.
    explicit InputFile(const FileVersion& version);
    ~InputFile() override;
    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;

    const FileVersion& version() const { return version_; }
    std::string name() const { return version_.path.string(); }
    Index size() const { return version_.size; }
    int descriptor() const { return descriptor_; }

    void read(Index offset, Index bytes, void* to) const override;
    /// Up to `bytes`, as far as the file goes.
    std::string text(Index offset, Index bytes) const;
    /// Throws unless the file holds `bytes` from `offset` on.
    void checkHolds(Index offset, Index bytes) const;

private:
    FileVersion version_;
    int descriptor_;
};

/// What errno says.
std::string systemError();

/// Opens its file for each read, since a scan may have more files than a process may hold open.
class ClosedFile final : public ByteSource {
public:
    explicit ClosedFile(FileVersion version) : version_(std::move(version)) {}

    void read(Index offset, Index bytes, void* to) const override { InputFile(version_).read(offset, bytes, to); }

private:
    FileVersion version_;
};

/// Random access to the zlib or gzip stream at `start` in a file, with no copy of its content. Unpacks it once, to
/// check that it is sound and holds `bytes`, and to note places from which a read can set out.
std::shared_ptr<ByteSource> inflatedFile(std::shared_ptr<InputFile> file, Index start, Index bytes, Progress& progress);

/// Throws unless the file is long enough to hold `bytes` in deflated form.
void checkCanUnpackTo(const InputFile& file, Index bytes);

}  // namespace tomodesk
