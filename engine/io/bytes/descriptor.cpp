#include "engine/io/bytes/descriptor.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "engine/io/bytes/input_file.hpp"
#include "engine/io/bytes/memory_file.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {

Descriptor::Descriptor(const std::filesystem::path& path, int flags, std::filesystem::path shownName)
    : shownName_(std::move(shownName)), descriptor_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {
    checkWritten(descriptor_ >= 0, shownName_);
}

Descriptor::~Descriptor() {
    close(descriptor_);
}

void Descriptor::write(Index offset, const void* data, Index bytes) const {
    for (Index done = 0; done < bytes;) {
        const Index written = pwrite(descriptor_, static_cast<const char*>(data) + done, bytes - done, offset + done);
        if (written < 0 && errno == EINTR) continue;
        checkWritten(written > 0, shownName_);
        done += written;
    }
}

void Descriptor::reserve(Index bytes) const {
    checkWritten(ftruncate(descriptor_, bytes) == 0, shownName_);
    if (MemoryFile::suits(*this, bytes)) return;
    // Not posix_fallocate, which would write to every block of a file on an older network share.
    checkWritten(TEMP_FAILURE_RETRY(fallocate(descriptor_, 0, 0, bytes)) == 0 || errno == EOPNOTSUPP, shownName_);
}

void Descriptor::startWriteBack() const {
    syncRange(SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE);
}

void Descriptor::awaitWriteBack() const {
    syncRange(SYNC_FILE_RANGE_WAIT_BEFORE);
}

void Descriptor::syncRange(unsigned flags) const {
    // The kernel reports a failed write only once, maybe here.
    const bool synced = sync_file_range(descriptor_, 0, 0, flags) == 0;
    checkWritten(synced || (errno != EIO && errno != ENOSPC && errno != EDQUOT), shownName_);
}

void Descriptor::flush() const {
    checkWritten(fsync(descriptor_) == 0, shownName_);
}

void checkWritten(bool succeeded, const std::filesystem::path& path) {
    if (!succeeded) throw InputError("can't write {}: {}", path.native(), systemError());
}

}  // namespace tomodesk
