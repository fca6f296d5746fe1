#include "engine/io/own_output.hpp"

#include <algorithm>

#include "engine/io/bytes/output_place.hpp"
#include "engine/io/formats/hdf5/hdf5_file.hpp"
#include "engine/io/formats/images/image_formats.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

/// Every header that we write has its mark within this many bytes.
constexpr Index headBytes = 4096;

enum class Kind { foreign, volume, other };

/// In a record the unit comes after the version and before the slope.
Kind kindOfRecord(std::string_view text) {
    const std::size_t start = text.find(fmt::format("\"{}\":", recordVersionKey));
    const bool hasUnit = start != text.npos && text.find("\"unit\":", start) < text.find("\"slope\":", start);
    return hasUnit ? Kind::volume : Kind::foreign;
}

Kind kindOfFile(const fs::path& path) {
    if (isHdf5Name(path)) {
        const Hdf5File file(path);
        return file.has(hdf5VolumeName) ? kindOfRecord(file.attribute(hdf5VolumeName, "tomodesk")) : Kind::foreign;
    }
    const FileFormat* format = formatNamed(path);
    if (format == nullptr || (format->writer.layOut == nullptr && !isImageName(path))) return Kind::foreign;
    const std::string head = InputFile(path).text(0, headBytes);
    if (kindOfRecord(head) == Kind::volume) return Kind::volume;
    return isImageName(path) && head.find(pictureMark) != head.npos ? Kind::other : Kind::foreign;
}

Kind kindOfFolder(const fs::path& folder) {
    constexpr Index attributeBytes = Index{1} << 16;
    if (isZarr(folder)) return kindOfRecord(InputFile(folder / ".zattrs").text(0, attributeBytes));
    std::error_code ignored;
    const std::vector<fs::directory_entry> entries = entriesOf(folder, ignored);
    const auto isOfCheckpoint = [](const fs::directory_entry& entry) {
        const std::string name = entry.path().filename();
        return name.starts_with("saved-") || name.starts_with(draftPrefix);
    };
    if (hasExtension(folder.has_filename() ? folder : folder.parent_path(), ".checkpoint") &&
        (entries.empty() || std::ranges::any_of(entries, isOfCheckpoint)))
        return Kind::other;

    const auto slice = std::ranges::find_if(entries, isSlice);
    if (slice == entries.end() || kindOfFile(*slice) != Kind::volume) return Kind::foreign;
    // Slices may have been moved in among a scan's files.
    const bool holdsScan = std::ranges::any_of(entries, [&](const fs::directory_entry& entry) {
        return !isSlice(entry) && !entry.path().filename().native().starts_with('.') &&
               (entry.is_directory(ignored) || (formatNamed(entry) != nullptr && !isOwnOutput(entry)));
    });
    return holdsScan ? Kind::foreign : Kind::volume;
}

Kind kindOf(const fs::path& path) {
    try {
        std::error_code absent;
        return is_directory(path, absent) ? kindOfFolder(path) : kindOfFile(path);
    } catch (const InputError&) {
        return Kind::foreign;
    }
}

}  // namespace

bool isOwnVolume(const fs::path& path) {
    return kindOf(path) == Kind::volume;
}

bool isOwnOutput(const fs::path& path) {
    return kindOf(path) != Kind::foreign;
}

}  // namespace tomodesk
