#include "engine/io/bytes/output_place.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <random>

#include "engine/core/errors.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/io/bytes/input_file.hpp"

namespace tomodesk {

std::filesystem::path resolvedOutput(const std::filesystem::path& path) {
    if (path.empty()) throw InputError("the output has no name");
    std::error_code error;
    const std::filesystem::path resolved = weakly_canonical(absolute(path, error), error);
    if (error) throw InputError("can't write {}: {}", path.native(), error.message());
    return resolved.has_filename() ? resolved : resolved.parent_path();
}

void checkRoomFor(const std::filesystem::path& path, double bytes) {
    const std::filesystem::path folder = resolvedOutput(path).parent_path();
    std::error_code error;
    if (!is_directory(folder, error))
        throw InputError("can't write {}: there is no folder {}", path.native(), folder.native());
    // Only trying tells: permissions don't show a read-only share, or what the superuser can't do.
    const std::filesystem::path trial = temporaryNameBeside(folder / "trial");
    const int descriptor = open(trial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    checkWritten(descriptor >= 0, path);
    close(descriptor);
    unlink(trial.c_str());

    const std::filesystem::space_info disk = space(folder, error);
    if (!error && disk.capacity > 0 && bytes > disk.available)
        throw InputError("can't write {}: its size is {}, and the disk has {} free", path.native(),
                         byteCountText(bytes), byteCountText(disk.available));
}

std::filesystem::path temporaryNameBeside(const std::filesystem::path& path) {
    std::random_device random;
    return path.parent_path() / fmt::format(".tomodesk-{:08x}{:08x}.part", random(), random());
}

void flushFolder(const std::filesystem::path& folder) {
    const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return;
    fsync(descriptor);
    close(descriptor);
}

void checkWritten(bool succeeded, const std::filesystem::path& path) {
    if (!succeeded) throw InputError("can't write {}: {}", path.native(), systemError());
}

}  // namespace tomodesk
