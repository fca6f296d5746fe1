#include "engine/core/file_storage.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>

#include "engine/core/host_memory.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {

FileStorage::FileStorage(int descriptor, Shape shape, std::string shownName)
    : descriptor_(descriptor), shape_(shape), shownName_(std::move(shownName)) {
    check(descriptor >= 0, "open");
}

FileStorage::~FileStorage() {
    close(descriptor_);
}

void FileStorage::check(bool succeeded, const char* verb) const {
    if (!succeeded) throw InputError("can't {} {}: {}", verb, shownName_, std::generic_category().message(errno));
}

template <class Byte, class Call>
void FileStorage::move(Index plane, Range rows, Byte* values, Call call, const char* verb) const {
    const Index offset = Shape{shape_.columns, plane * shape_.rows + rows.begin, 1}.bytes();
    const Index bytes = Shape{shape_.columns, rows.size(), 1}.bytes();
    for (Index done = 0; done < bytes;) {
        errno = EIO;  // for a file that ends early
        const Index moved = call(descriptor_, values + done, bytes - done, offset + done);
        check(moved > 0 || errno == EINTR, verb);
        done += std::max<Index>(moved, 0);
    }
}

void FileStorage::readRows(Index plane, Range rows, float* to) const {
    move(plane, rows, reinterpret_cast<char*>(to), pread, "read");
}

void FileStorage::writeRows(Index plane, Range rows, const float* from) {
    move(plane, rows, reinterpret_cast<const char*>(from), pwrite, "write");
}

void FileStorage::reserve() const {
    // Not posix_fallocate, which writes every block where the file system can't reserve.
    check(fallocate(descriptor_, 0, 0, shape_.bytes()) == 0 || errno == EOPNOTSUPP, "write");
    check(ftruncate(descriptor_, shape_.bytes()) == 0, "write");
}

void FileStorage::flush() const {
    check(fdatasync(descriptor_) == 0, "write");
}

Array scratchArray(const std::filesystem::path& folder, Shape shape) {
    std::string name = folder / ".tomodesk-scratch-XXXXXX";
    std::string shown =
        fmt::format("a scratch file of {} in the scratch folder {}", byteCountText(shape.bytes()), folder.string());
    const auto storage = std::make_shared<FileStorage>(mkostemp(name.data(), O_CLOEXEC), shape, std::move(shown));
    unlink(name.c_str());
    storage->reserve();
    return {storage, shape};
}

Array openFloats(const std::filesystem::path& file, Shape shape, bool toWrite) {
    const auto storage = std::make_shared<FileStorage>(
        open(file.c_str(), O_CLOEXEC | (toWrite ? O_RDWR | O_CREAT : O_RDONLY), 0666), shape, file.string());
    if (toWrite)
        storage->reserve();
    else if (const auto bytes = static_cast<Index>(file_size(file)); bytes != shape.bytes())
        throw InputError("{} has {} bytes, not {}", file.string(), bytes, shape.bytes());
    return {storage, shape};
}

}  // namespace tomodesk
