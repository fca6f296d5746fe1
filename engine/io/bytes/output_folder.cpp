#include "engine/io/bytes/output_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "engine/core/in_order.hpp"
#include "engine/io/keys.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

/// Calls take(entry) for all that is in a folder, at any depth. Links are not followed.
template <class Take>
void forEachBelow(const fs::path& folder, const fs::path& shownName, Take take) {
    std::error_code error;
    for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error))
        take(*entry);
    if (error) throw InputError("can't write {}: {}", shownName.native(), error.message());
}

Descriptor makeFolder(const fs::path& folder, const fs::path& shownName) {
    checkWritten(mkdir(folder.c_str(), 0700) == 0, shownName);
    return {folder, O_RDONLY | O_DIRECTORY, shownName};
}

/// Afterwards `from` is what was replaced, if it is still there.
void renameOver(const fs::path& from, const fs::path& to, const fs::path& shownName) {
    if (std::rename(from.c_str(), to.c_str()) == 0) return;
    checkWritten(errno == ENOTEMPTY || errno == EEXIST, shownName);
    if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_EXCHANGE) == 0) return;
    // Network file systems can't exchange two names in one step. The earlier result must never look abandoned.
    const fs::path aside = temporaryNameBeside(to).replace_extension(".earlier");
    checkWritten(std::rename(to.c_str(), aside.c_str()) == 0, shownName);
    const bool moved = std::rename(from.c_str(), to.c_str()) == 0;
    std::rename(aside.c_str(), moved ? from.c_str() : to.c_str());
    checkWritten(moved, shownName);
}

}  // namespace

void checkReplaceableFolder(const fs::path& path, bool overwrite, bool (*belongs)(const fs::directory_entry&)) {
    const fs::path folder = resolvedOutput(path);
    std::error_code error;
    if (!exists(folder, error)) return;
    if (!is_directory(folder, error)) throw InputError("can't write the folder {}: it is a file", path.native());
    if (equivalent(folder, ".", error))
        throw InputError("can't write into {}: it is the working folder; name a new one", path.native());
    bool empty = true;
    forEachBelow(folder, path, [&](const fs::directory_entry& entry) {
        empty = false;
        if (!belongs(entry))
            throw InputError(
                "can't write into {}: it holds {}, which is not part of such a volume; name a new or empty folder",
                path.native(), entry.path().lexically_relative(folder).native());
    });
    if (!empty && !overwrite)
        throw InputError("{} holds a volume; choose another name, or give {} to replace it", path.native(),
                         keys::overwrite);
}

HiddenFolder::HiddenFolder(const fs::path& output)
    : path_(temporaryNameBeside(resolvedOutput(output))), mark_(makeFolder(path_, output)) {
    markInUse(mark_.get());
}

void flushTree(const fs::path& root, const fs::path& shownName, Progress& progress) {
    std::vector<fs::directory_entry> entries;
    std::error_code error;
    entries.emplace_back(root, error);
    if (entries[0].is_directory(error))
        forEachBelow(root, shownName, [&](const fs::directory_entry& entry) { entries.push_back(entry); });
    forEachInOrder(std::ssize(entries), progress, [&](Index index) {
        if (std::error_code ignored; entries[index].is_directory(ignored))
            flushFolder(entries[index]);
        else
            Descriptor(entries[index], O_WRONLY, shownName).flush();
    });
}

void moveIntoPlace(const fs::path& fresh, const fs::path& output) {
    const fs::path target = resolvedOutput(output);
    if (struct stat earlier{}; stat(target.c_str(), &earlier) == 0)
        chmod(fresh.c_str(), earlier.st_mode & (S_ISDIR(earlier.st_mode) ? 07777 : 0777));
    renameOver(fresh, target, output);
    flushFolder(target.parent_path());
    removeUnfinished(fresh);
}

}  // namespace tomodesk
