#include "engine/io/formats/slice_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "engine/core/errors.hpp"
#include "engine/core/in_order.hpp"
#include "engine/io/bytes/output_place.hpp"
#include "engine/io/formats/tiff_writer.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

void checkReplaceable(const fs::path& path, bool overwrite) {
    const fs::path folder = resolvedOutput(path);
    std::error_code error;
    if (!exists(folder, error)) return;
    if (!is_directory(folder, error)) throw InputError("can't write slices into {}: it is a file", path.native());
    if (equivalent(folder, ".", error))
        throw InputError("can't write slices into {}: it is the working folder; name a new one", path.native());
    const auto entries = entriesOf(folder, error);
    if (error) throw InputError("can't write {}: {}", path.native(), error.message());
    for (const auto& entry : entries)
        if (!isSlice(entry))
            throw InputError(
                "can't write slices into {}: it holds {}, which is not a slice; name a new or empty folder",
                path.native(), entry.path().filename().native());
    if (!entries.empty() && !overwrite)
        throw InputError("{} holds slices; choose another name, or give --overwrite to replace them", path.native());
}

/// A hidden folder whose slices go when it does.
class HiddenFolder {
public:
    HiddenFolder(const fs::path& beside, const fs::path& shownName) : path_(temporaryNameBeside(beside)) {
        checkWritten(mkdir(path_.c_str(), 0777) == 0, shownName);
        descriptor_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        markInUse(descriptor_);
    }
    ~HiddenFolder() {
        removeUnfinished(path_);
        close(descriptor_);
    }
    HiddenFolder(const HiddenFolder&) = delete;
    HiddenFolder& operator=(const HiddenFolder&) = delete;

    const fs::path& path() const { return path_; }

private:
    fs::path path_;
    int descriptor_ = -1;
};

/// Afterwards `fresh` holds the earlier slices, if it is still there.
void moveIntoPlace(const HiddenFolder& fresh, const fs::path& target, const fs::path& shownName) {
    const char *from = fresh.path().c_str(), *to = target.c_str();
    if (std::rename(from, to) == 0) return;
    checkWritten(errno == ENOTEMPTY || errno == EEXIST, shownName);
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_EXCHANGE) == 0) return;
    // Network file systems can't exchange two names in one step. The earlier result must never look abandoned.
    const fs::path aside = temporaryNameBeside(target).replace_extension(".earlier");
    checkWritten(std::rename(to, aside.c_str()) == 0, shownName);
    const bool moved = std::rename(from, to) == 0;
    std::rename(aside.c_str(), moved ? from : to);
    checkWritten(moved, shownName);
}

}  // namespace

void checkSliceFolder(const fs::path& path, Shape size, bool overwrite) {
    constexpr double diskBlock = 4096;
    checkRoomFor(path, size.planes * (tiffStackBytes({size.columns, size.rows, 1}) + diskBlock));
    checkReplaceable(path, overwrite);
}

void writeSliceFolder(const fs::path& path, const Array& values, const Grid& grid, bool overwrite, Progress& progress) {
    const fs::path target = resolvedOutput(path);
    const HiddenFolder fresh(target, path);
    const auto digits = std::max<std::size_t>(4, std::to_string(grid.size.planes - 1).size());
    try {
        forEachInOrder(grid.size.planes, progress, [&](Index plane) {
            AtomicFile file(fresh.path() / fmt::format("{}{:0{}}{}", slicePrefix, plane, digits, sliceSuffix), false);
            const Range slice{plane, plane + 1};
            writeTiffStack(file, values.planes(slice), grid.slab(slice), [&](double) { progress.checkpoint(); });
            file.commit();
        });
    } catch (const InputError& error) {
        throw InputError("{} was not written: {}", path.native(), error.what());
    }
    checkReplaceable(path, overwrite);
    if (struct stat earlier{}; stat(target.c_str(), &earlier) == 0)
        chmod(fresh.path().c_str(), earlier.st_mode & 07777);
    moveIntoPlace(fresh, target, path);
    flushFolder(target.parent_path());
}

}  // namespace tomodesk
