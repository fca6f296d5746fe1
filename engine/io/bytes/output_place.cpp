#include "engine/io/bytes/output_place.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ctime>
#include <random>

#include "engine/core/host_memory.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view temporaryPrefix = ".tomodesk-", temporarySuffix = ".part";

/// Names the machine, because others that share the folder may not see its locks.
std::string ownPrefix() {
    char host[256] = {};
    gethostname(host, sizeof host - 1);
    return fmt::format("{}{:08x}", temporaryPrefix, std::hash<std::string_view>()(host) & 0xffffffff);
}

bool isTemporary(const fs::path& path) {
    return path.filename().native().starts_with(temporaryPrefix) && path.extension() == temporarySuffix;
}

bool isAbandoned(const fs::path& path) {
    if (!isTemporary(path)) return false;
    const int descriptor = open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) return false;
    constexpr std::time_t day = 86400;
    struct stat found{};
    std::error_code error;
    // An empty one may be about to be marked, so it is not even tried.
    const bool abandoned = fstat(descriptor, &found) == 0 && found.st_uid == geteuid() &&
                           (std::time(nullptr) - found.st_mtime > day ||
                            (path.filename().native().starts_with(ownPrefix()) && !is_empty(path, error))) &&
                           flock(descriptor, LOCK_SH | LOCK_NB) == 0;
    close(descriptor);
    return abandoned;
}

void removeAbandoned(const fs::path& folder) {
    std::error_code error;
    for (const fs::path& path : entriesOf(folder, error)) {
        if (!isAbandoned(path)) continue;
        // Should its writer live after all, it now fails rather than finish a folder with slices missing.
        const fs::path claimed = temporaryNameBeside(path);
        fs::rename(path, claimed, error);
        if (!error) removeUnfinished(claimed);
    }
}

bool isNumbered(const fs::directory_entry& entry, std::string_view suffix) {
    const std::string name = entry.path().filename();
    std::error_code ignored;
    return name.starts_with(slicePrefix) && name.ends_with(suffix) && entry.is_regular_file(ignored) &&
           name.size() >= slicePrefix.size() + 4 + suffix.size() &&
           name.find_first_not_of("0123456789", slicePrefix.size()) == name.size() - suffix.size();
}

}  // namespace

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
    if (is_regular_file(folder, error))
        throw InputError("can't write {}: {} is a file, not a folder", path.native(), folder.native());
    if (!is_directory(folder, error))
        throw InputError("can't write {}: there is no folder {}", path.native(), folder.native());
    removeAbandoned(folder);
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
    return path.parent_path() / fmt::format("{}{:08x}{:08x}{}", ownPrefix(), random(), random(), temporarySuffix);
}

void markInUse(int descriptor) {
    // Where there are no locks, none can be taken to find it abandoned either.
    flock(descriptor, LOCK_EX | LOCK_NB);
}

std::vector<fs::directory_entry> entriesOf(const fs::path& folder, std::error_code& error) {
    std::vector<fs::directory_entry> entries;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error))
        entries.push_back(*entry);
    return entries;
}

bool isSlice(const fs::directory_entry& entry) {
    return isNumbered(entry, sliceSuffix);
}

bool isDicomSlice(const fs::directory_entry& entry) {
    return isNumbered(entry, dicomSuffix);
}

bool isPartOfZarr(const fs::directory_entry& entry) {
    const std::string name = entry.path().filename();
    return name == ".zattrs" || name == ".zgroup" || name == ".zarray" ||
           name.find_first_not_of("0123456789") == std::string::npos;
}

void removeUnfinished(const fs::path& path) {
    std::error_code ignored;
    if (is_directory(symlink_status(path, ignored)))
        for (const auto& entry : entriesOf(path, ignored))
            if (isSlice(entry) || isDicomSlice(entry) || isPartOfZarr(entry) || isTemporary(entry) ||
                entry.path().filename().native().starts_with(draftPrefix))
                removeUnfinished(entry);
    fs::remove(path, ignored);
}

void flushFolder(const std::filesystem::path& folder) {
    const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return;
    fsync(descriptor);
    close(descriptor);
}

}  // namespace tomodesk
