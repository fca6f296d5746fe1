#include <algorithm>

#include "engine/core/in_order.hpp"
#include "engine/io/formats/file_series.hpp"
#include "engine/io/formats/image_formats.hpp"
#include "engine/io/formats/scan_formats.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

/// Opens its file for each read, since a scan may have more files than a process may hold open.
class ClosedFile final : public ByteSource {
public:
    explicit ClosedFile(FileVersion version) : version_(std::move(version)) {}

    void read(Index offset, Index bytes, void* to) const override { InputFile(version_).read(offset, bytes, to); }

private:
    FileVersion version_;
};

SampleType sampleTypeNamed(const std::string& name) {
    using enum SampleType::Kind;
    for (const auto kind : {unsignedInteger, signedInteger, floatingPoint})
        for (const Index bytes : {1, 2, 4, 8})
            if (const SampleType type{kind, bytes, name.ends_with("-be")};
                type.supported() && name == type.name() + (type.bigEndian ? "-be" : ""))
                return type;
    throw InputError("--raw: {} is not a type of sample", excerpt(name));
}

ImageStack openRawFile(const fs::path& path, const RawLayout& layout) {
    const InputFile file(path);
    const SampleType type = sampleTypeNamed(layout.type);
    const Index frameBytes = checkedShape(path, std::array{layout.columns, layout.rows}).count() * type.bytes;
    const Index bytes = file.size() - layout.headerBytes;
    if (bytes < frameBytes || bytes % frameBytes != 0)
        throw InputError(
            "{} has {} bytes, which is not a header of {} and whole frames of {} x {} {}, {} bytes each; it is cut "
            "off, or --raw, --raw-size or --raw-header is wrong",
            file.name(), file.size(), layout.headerBytes, layout.columns, layout.rows, type.name(), frameBytes);
    const Shape shape = checkedShape(path, std::array{layout.columns, layout.rows, bytes / frameBytes});
    return {.format = "raw",
            .type = type,
            .values = storedSamples(std::make_shared<ClosedFile>(file.version()), layout.headerBytes, type, shape),
            .files = {path}};
}

ImageStack openRawFiles(const fs::path& folder, const Names& names, const RawLayout& layout, Progress& progress) {
    std::vector<Array> parts(names.size());
    forEachInOrder(std::ssize(names), progress,
                   [&](Index i) { parts[i] = openRawFile(folder / names[i], layout).values; });
    for (std::size_t i = 1; i < parts.size(); ++i)
        if (parts[i].shape() != parts[0].shape())
            throw InputError("{} holds {} frames, but {} holds {}", (folder / names[i]).native(),
                             parts[i].shape().planes, names[0], parts[0].shape().planes);
    ImageStack stack{"raw folder", sampleTypeNamed(layout.type), joinedPlanes(parts)};
    for (const std::string& name : names) stack.files.push_back(folder / name);
    return stack;
}

Names listRawFiles(const fs::path& folder) {
    Names names = listFolder(folder).files;
    std::erase_if(names, std::not_fn(isRawName));
    return names;
}

bool isFolder(const fs::path& path) {
    std::error_code ignored;
    return is_directory(path, ignored);
}

}  // namespace

bool isRawName(const std::string& name) {
    return std::ranges::any_of(rawExtensions, [&](const char* extension) { return hasExtension(name, extension); });
}

bool holdsRawFiles(const fs::path& path) {
    return isFolder(path) ? !listRawFiles(path).empty() : isRawName(path);
}

Scan openRawScan(const fs::path& path, const RawLayout& layout, Progress& progress) {
    if (!isFolder(path)) return scanOfImages(openRawFile(path, layout));
    const Names all = listRawFiles(path);
    if (all.empty()) throw InputError("--raw: {} holds no files that end in .raw, .bin, .dat or .img", path.native());
    Names frames = all;
    std::erase_if(frames,
                  [](const std::string& name) { return isNamedFor("--flat", name) || isNamedFor("--dark", name); });
    // A sample may have "white" in its name.
    const bool hasReferences = !frames.empty();
    frames = chooseFrames(path, hasReferences ? frames : all, progress);
    const auto open = [&](const Names& names) { return openRawFiles(path, names, layout, progress); };
    Scan scan = scanOfImages(open(frames));
    if (hasReferences) addNamedReferences(scan, path, all, {}, frames, open);
    return scan;
}

ImageStack openRawReferences(const fs::path& path, const RawLayout& layout, std::string_view option,
                             Progress& progress) {
    if (!isFolder(path)) return openRawFile(path, layout);
    return openRawFiles(path, chooseReferences(path, listRawFiles(path), option), layout, progress);
}

}  // namespace tomodesk
