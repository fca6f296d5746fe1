#include "engine/io/own_output.hpp"

#include <zlib.h>

#include <algorithm>

#include "engine/io/bytes/output_place.hpp"
#include "engine/io/formats/hdf5/hdf5_file.hpp"
#include "engine/io/formats/images/image_formats.hpp"
#include "engine/io/plain_text.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

/// Every header that we write has its mark within this many bytes.
constexpr Index headBytes = 4096;

enum class Kind { foreign, volume, other };

/// In a record the unit comes after the version and before the slope.
std::string unitIn(std::string_view head) {
    constexpr std::string_view key = "\"unit\":";
    head.remove_prefix(std::min(head.find(fmt::format("\"{}\":", recordVersionKey)), head.size()));
    const std::size_t at = head.find(key);
    if (at >= head.find("\"slope\":")) return {};
    const std::vector<std::string_view> words = splitWords(head.substr(at + key.size(), 32), " \"");
    return words.empty() ? "" : oneLine(words[0]);
}

std::string inflatedHead(const fs::path& path) {
    const InputFile readable(path);
    const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rbe"), gzclose);
    std::string head(headBytes, '\0');
    head.resize(std::max(file ? gzread(file.get(), head.data(), headBytes) : 0, 0));
    return head;
}

/// Where a file of ours would have its mark.
std::string headOf(const fs::path& path) {
    if (isHdf5Name(path)) {
        const Hdf5File file(path);
        return file.has(hdf5VolumeName) ? file.attribute(hdf5VolumeName, "tomodesk") : "";
    }
    if (const fs::path header = vgiBeside(path); !header.empty()) return headOf(header);
    const FileFormat* format = formatNamed(path);
    if (format == nullptr || (format->writer.layOut == nullptr && !isImageName(path))) return {};
    return hasExtension(path, ".gz") ? inflatedHead(path) : InputFile(path).text(0, headBytes);
}

std::string zarrHead(const fs::path& folder) {
    constexpr Index attributeBytes = Index{1} << 16;
    return InputFile(folder / ".zattrs").text(0, attributeBytes);
}

bool isAnySlice(const fs::directory_entry& entry) {
    return isSlice(entry) || isDicomSlice(entry);
}

Kind kindOfFile(const fs::path& path) {
    const std::string head = headOf(path);
    if (!unitIn(head).empty()) return Kind::volume;
    return isImageName(path) && head.find(pictureMark) != head.npos ? Kind::other : Kind::foreign;
}

Kind kindOfFolder(const fs::path& folder) {
    if (isZarr(folder)) return unitIn(zarrHead(folder)).empty() ? Kind::foreign : Kind::volume;
    std::error_code ignored;
    const std::vector<fs::directory_entry> entries = entriesOf(folder, ignored);
    const auto isOfCheckpoint = [](const fs::directory_entry& entry) {
        const std::string name = entry.path().filename();
        return name.starts_with("saved-") || name.starts_with(draftPrefix);
    };
    if (hasExtension(folder.has_filename() ? folder : folder.parent_path(), ".checkpoint") &&
        (entries.empty() || std::ranges::any_of(entries, isOfCheckpoint)))
        return Kind::other;

    const auto slice = std::ranges::find_if(entries, isAnySlice);
    if (slice == entries.end() || kindOfFile(*slice) != Kind::volume) return Kind::foreign;
    // Slices may have been moved in among a scan's files.
    const bool holdsScan = std::ranges::any_of(entries, [&](const fs::directory_entry& entry) {
        return !isAnySlice(entry) && !entry.path().filename().native().starts_with('.') &&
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

std::string recordedUnit(const fs::path& path) {
    try {
        std::error_code absent;
        if (!is_directory(path, absent)) return unitIn(headOf(path));
        if (isZarr(path)) return unitIn(zarrHead(path));
        const std::vector<fs::directory_entry> entries = entriesOf(path, absent);
        const auto slice = std::ranges::find_if(entries, isAnySlice);
        return slice == entries.end() ? "" : unitIn(headOf(*slice));
    } catch (const InputError&) {
        return {};
    }
}

bool isOwnOutput(const fs::path& path) {
    return kindOf(path) != Kind::foreign;
}

}  // namespace tomodesk
