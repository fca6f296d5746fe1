#include "engine/io/atomic_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "engine/core/errors.hpp"
#include "engine/io/bytes/output_place.hpp"

namespace tomodesk {
namespace {

void checkReplaceable(const std::filesystem::path& path, bool overwrite) {
    std::error_code ignored;
    const auto found = status(path, ignored);
    if (!path.has_filename() || is_directory(found))
        throw InputError("can't write {}: it names a folder", path.native());
    if (!exists(found)) return;
    if (!is_regular_file(found)) throw InputError("can't write {}: it is a pipe or a device", path.native());
    if (!overwrite)
        throw InputError("{} exists; choose another name, or give --overwrite to replace it", path.native());
    // A rename would replace even a file that its owner has protected.
    checkWritten(access(path.c_str(), W_OK) == 0, path);
}

}  // namespace

void checkOutputFile(const std::filesystem::path& path, double bytes, bool overwrite) {
    checkRoomFor(path, bytes);
    checkReplaceable(path, overwrite);
}

AtomicFile::AtomicFile(std::filesystem::path path, bool overwrite)
    : path_(std::move(path)),
      target_(resolvedOutput(path_)),
      temporary_(temporaryNameBeside(target_)),
      overwrite_(overwrite) {
    checkReplaceable(path_, overwrite);
    descriptor_ = open(temporary_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    checkWritten(descriptor_ >= 0, path_);
    markInUse(descriptor_);
    // A private result stays private when it is replaced.
    if (struct stat earlier{}; stat(target_.c_str(), &earlier) == 0) fchmod(descriptor_, earlier.st_mode & 0777);
}

AtomicFile::~AtomicFile() {
    close(descriptor_);
    if (!temporary_.empty()) unlink(temporary_.c_str());
}

void AtomicFile::append(const void* data, std::size_t bytes) {
    for (std::size_t done = 0; done < bytes;) {
        const ssize_t written = write(descriptor_, static_cast<const char*>(data) + done, bytes - done);
        if (written < 0 && errno == EINTR) continue;
        checkWritten(written > 0, path_);
        done += written;
    }
    noteWritten(bytes);
}

void AtomicFile::noteWritten(std::size_t bytes) {
    constexpr std::size_t window = std::size_t{32} << 20;
    unflushed_ += bytes;
    if (unflushed_ < window) return;
    unflushed_ = 0;
    // Waits for the previous window and starts this one. The kernel reports a failed write only once, maybe here.
    const bool started = sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE) == 0;
    checkWritten(started || (errno != EIO && errno != ENOSPC && errno != EDQUOT), path_);
}

void AtomicFile::commit() {
    checkWritten(fsync(descriptor_) == 0, path_);
    // The name may have been taken since the start.
    checkReplaceable(path_, overwrite_);
    checkWritten(std::rename(temporary_.c_str(), target_.c_str()) == 0, path_);
    temporary_.clear();
    flushFolder(target_.parent_path());
}

void writeFile(const std::filesystem::path& path, std::string_view content, bool overwrite) {
    AtomicFile file(path, overwrite);
    file.append(content);
    file.commit();
}

}  // namespace tomodesk
