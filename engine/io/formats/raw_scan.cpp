#include <algorithm>

#include "engine/core/in_order.hpp"
#include "engine/io/bytes/closed_file.hpp"
#include "engine/io/formats/images/file_numbers.hpp"
#include "engine/io/formats/images/file_series.hpp"
#include "engine/io/formats/images/image_formats.hpp"
#include "engine/io/formats/scan_formats.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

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

StoredScan openRawScan(const fs::path& path, const RawLayout& layout, Progress& progress, const ScanReading& reading) {
    if (!isFolder(path)) return scanOfImages(inViewOrder(openRawFile(path, layout), {}, reading));
    std::vector<Series> others = groupIntoSeries(listRawFiles(path));
    if (others.empty())
        throw InputError("--raw: {} holds no files that end in .raw, .bin, .dat or .img", path.native());
    // One file may hold all the frames.
    const auto isUnnamed = [](const Series& series) { return meaningOf(series[0]).trust == NameMeaning::Trust::none; };
    const Series* leading = leadingSeries(others);
    const Series series = std::ranges::count_if(others, isUnnamed) == 1 && leading == nullptr
                              ? *std::ranges::find_if(others, isUnnamed)
                          : leading != nullptr ? *leading
                                               : chooseFrames(path, others, progress);
    std::erase(others, series);
    const Names frames = orderFrames(path, series, progress);
    const auto open = [&](const Names& names) { return openRawFiles(path, names, layout, progress); };
    StoredScan scan = scanOfImages(inViewOrder(open(frames), path, reading));
    if (meaningOf(series[0]).trust != NameMeaning::Trust::sure) addNamedReferences(scan, path, frames, others, open);
    leaveOut(path, series, others, progress);
    return scan;
}

ImageStack openRawReferences(const fs::path& path, const RawLayout& layout, std::string_view option,
                             Progress& progress) {
    if (!isFolder(path)) return openRawFile(path, layout);
    return openRawFiles(path, chooseReferences(path, groupIntoSeries(listRawFiles(path)), option), layout, progress);
}

}  // namespace tomodesk
