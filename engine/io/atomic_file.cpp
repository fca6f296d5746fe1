#include "engine/io/atomic_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/io/bytes/input_file.hpp"
#include "engine/io/bytes/output_folder.hpp"
#include "engine/io/keys.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

std::filesystem::path temporaryNameFor(const std::filesystem::path& path, bool overwrite) {
    const std::filesystem::path target = resolvedOutput(path);
    checkReplaceableFile(path, overwrite);
    return temporaryNameBeside(target);
}

}  // namespace

void checkReplaceableFile(const std::filesystem::path& path, bool overwrite) {
    std::error_code ignored;
    const auto found = status(path, ignored);
    if (!path.has_filename() || is_directory(found))
        throw InputError("can't write {}: it names a folder", path.native());
    if (!exists(found)) return;
    if (!is_regular_file(found)) throw InputError("can't write {}: it is a pipe or a device", path.native());
    if (!overwrite)
        throw InputError("{} exists; choose another name, or give {} to replace it", path.native(), keys::overwrite);
    // A rename would replace even a file that its owner has protected.
    checkWritten(access(path.c_str(), W_OK) == 0, path);
}

void checkOutputFile(const std::filesystem::path& path, double bytes, bool overwrite) {
    checkRoomFor(path, bytes);
    checkReplaceableFile(path, overwrite);
}

AtomicFile::AtomicFile(std::filesystem::path path, bool overwrite)
    : path_(std::move(path)),
      temporary_(temporaryNameFor(path_, overwrite)),
      overwrite_(overwrite),
      file_(temporary_, O_WRONLY | O_CREAT | O_EXCL, path_) {
    markInUse(file_.get());
    // A private result stays private while it is replaced.
    if (struct stat earlier{}; stat(path_.c_str(), &earlier) == 0) fchmod(file_.get(), earlier.st_mode & 0777);
}

AtomicFile::~AtomicFile() {
    unlink(temporary_.c_str());
}

void AtomicFile::append(const void* data, std::size_t bytes) {
    file_.write(length_, data, bytes);
    length_ += bytes;
    unstartedBytes_ += bytes;
    if (unstartedBytes_ < Descriptor::writeBehindBytes) return;
    unstartedBytes_ = 0;
    file_.startWriteBack();
}

void AtomicFile::append(const AtomicFile& part) {
    constexpr Index stepBytes = Index{1} << 20;
    const InputFile written(part.temporary_);
    for (Index done = 0; done < part.length_; done += stepBytes) append(written.text(done, stepBytes));
}

void AtomicFile::commit() {
    file_.flush();
    // The name may have been taken since the start.
    checkReplaceableFile(path_, overwrite_);
    moveIntoPlace(temporary_, path_);
}

void writeFile(const std::filesystem::path& path, std::string_view content, bool overwrite) {
    AtomicFile file(path, overwrite);
    file.append(content);
    file.commit();
}

}  // namespace tomodesk
