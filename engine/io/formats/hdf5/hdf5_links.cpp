// The files that an HDF5 file refers to, whether or not a scan needs them.
#include <set>

#include "engine/io/formats/format_table.hpp"
#include "engine/io/formats/hdf5/hdf5_library.hpp"
#include "engine/io/formats/hdf5/hdf5_virtual.hpp"

namespace tomodesk {
namespace {

constexpr std::size_t mostLinks = 1 << 20;
using Links = std::vector<std::pair<std::string, H5L_type_t>>;

/// The virtual sources and the raw files of a dataset; none for any other object.
std::vector<fs::path> filesOfObject(hid_t file, const std::string& name, const fs::path& path) {
    checkSourceCount(file, name, fmt::format("{} in {}", name, path.native()));
    const Hdf5Identifier dataset(H5Dopen2(file, name.c_str(), H5P_DEFAULT)), creation(H5Dget_create_plist(dataset.id));
    std::vector<fs::path> found = presentSources(creation.id, path);
    for (int index = 0; index < H5Pget_external_count(creation.id); ++index) {
        std::array<char, 4096> raw{};
        H5Pget_external(creation.id, index, raw.size() - 1, raw.data(), nullptr, nullptr);
        found.push_back(findLinked(raw.data(), path).value_or(""));
    }
    return found;
}

/// Adds its links to the `count`. What is not HDF5, or is damaged, refers to nothing.
std::vector<fs::path> filesNamedIn(const fs::path& path, std::size_t& count) {
    std::optional<HighFive::File> file;
    try {
        file = openHdf5(path);
    } catch (const HighFive::Exception&) {
        return {};
    }
    Links links;
    const auto note = [](hid_t, const char* name, const H5L_info2_t* link, void* all) -> herr_t {
        static_cast<Links*>(all)->emplace_back(name, link->type);
        return static_cast<Links*>(all)->size() > mostLinks ? 1 : 0;
    };
    H5Lvisit2(file->getId(), H5_INDEX_NAME, H5_ITER_NATIVE, note, &links);
    count += links.size();
    if (count > mostLinks)
        throw InputError(
            "{} and the files linked with it have over {} links, too many to rule out that one leads to "
            "the output; choose a name that is not in use",
            path.native(), mostLinks);
    std::vector<fs::path> found;
    for (const auto& [name, kind] : links) {
        if (kind == H5L_TYPE_HARD)
            std::ranges::copy(filesOfObject(file->getId(), name, path), std::back_inserter(found));
        if (kind == H5L_TYPE_EXTERNAL) found.push_back(findLinked(linkTarget(file->getId(), name), path).value_or(""));
    }
    return found;
}

}  // namespace

std::vector<fs::path> linkedFiles(const std::vector<fs::path>& files) {
    std::vector<fs::path> found;
    // Relative links are resolved from the folder in a file's name, which a symbolic link may change.
    std::set<std::pair<fs::path, fs::path>> seen;
    const auto add = [&](const fs::path& file) {
        std::error_code absent;
        if (is_regular_file(file, absent) &&
            seen.emplace(canonical(file, absent), canonical(absolute(file).parent_path(), absent)).second)
            found.push_back(file);
    };
    for (const fs::path& file : files)
        if (isHdf5Name(file)) add(file);
    for (std::size_t next = 0, links = 0; next < found.size(); ++next)
        std::ranges::for_each(inLibrary(found[next], [&] { return filesNamedIn(found[next], links); }), add);
    return found;
}

}  // namespace tomodesk
