#include "engine/io/formats/tilt_angles.hpp"

#include <algorithm>

#include "engine/geometry/keys.hpp"
#include "engine/io/tables/number_table.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

/// The stack's name, with or without its own extension, and then this one in either case.
std::optional<fs::path> fileBeside(const fs::path& stack, std::string_view extension) {
    std::error_code unlisted;
    std::vector<fs::path> files;
    for (const auto& entry : fs::directory_iterator(stack.has_parent_path() ? stack.parent_path() : ".", unlisted))
        if (const fs::path stem = entry.path().stem();
            (stem == stack.stem() || stem == stack.filename()) && hasExtension(entry.path(), extension))
            files.push_back(stack.parent_path() / entry.path().filename());
    return files.empty() ? std::nullopt : std::optional(std::ranges::max(files));
}

}  // namespace

void addTiltAngles(StoredScan& scan) {
    if (scan.format != "MRC" || scan.sinogram) return;
    std::optional<fs::path> file = fileBeside(scan.path, ".tlt");
    if (!file) file = fileBeside(scan.path, ".rawtlt");
    if (!file) return;
    scan.files.push_back(*file);
    try {
        scan.geometry.angles = readNumberList(*file);
        if (const Index views = scan.frames.shape().planes; std::ssize(scan.geometry.angles) != views)
            throw InputError("{} holds {} angles, and the stack has {} views", file->string(),
                             scan.geometry.angles.size(), views);
    } catch (const InputError& error) {
        scan.geometry.angles.clear();
        scan.geometry.doubts.push_back({keys::angles, error.what(), true});
    }
}

}  // namespace tomodesk
