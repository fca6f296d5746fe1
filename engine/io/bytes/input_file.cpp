#include "engine/io/bytes/input_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "kernels/base/errors.hpp"

namespace tomodesk {

std::string systemError() {
    return std::generic_category().message(errno);
}

// Without O_NONBLOCK, opening a pipe would wait for a writer.
InputFile::InputFile(const std::filesystem::path& path)
    : version_{path}, descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (descriptor_ < 0) throw InputError("can't open {}: {}", path.native(), systemError());
    struct stat status{};
    if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(descriptor_);
        throw InputError("{} is {}, not a file", name(), S_ISDIR(status.st_mode) ? "a folder" : "a pipe or a device");
    }
    version_.size = status.st_size;
    version_.modified = status.st_mtim.tv_sec * Index{1'000'000} + status.st_mtim.tv_nsec / 1000;
}

InputFile::InputFile(const FileVersion& version) : InputFile(version.path) {
    if (version_ != version) throw InputError("{} has changed since it was opened; open it again", name());
}

InputFile::~InputFile() {
    close(descriptor_);
}

void InputFile::read(Index offset, Index bytes, void* to) const {
    for (Index done = 0; done < bytes;) {
        const Index got = pread(descriptor_, static_cast<char*>(to) + done, bytes - done, offset + done);
        if (got < 0 && errno == EINTR) continue;
        if (got < 0) throw InputError("can't read {}: {}", version_.path.native(), systemError());
        if (got == 0) throw InputError("{} is cut off: it ends before byte {}", name(), offset + bytes);
        done += got;
    }
}

std::string InputFile::text(Index offset, Index bytes) const {
    std::string text(std::clamp(size() - offset, Index{0}, bytes), '\0');
    read(offset, std::ssize(text), text.data());
    return text;
}

void InputFile::checkHolds(Index offset, Index bytes) const {
    if (offset < 0 || bytes < 0 || offset > size() || bytes > size() - offset)
        throw InputError("{} is cut off: its header calls for {:.0f} bytes, and it has {}", name(),
                         std::max(0.0 + offset, 0.0) + bytes, size());
}

}  // namespace tomodesk
