#include <algorithm>

#include "engine/core/in_order.hpp"
#include "engine/io/formats/scan_formats.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

SampleType sampleTypeNamed(const std::string& name) {
    using enum SampleType::Kind;
    for (const auto kind : {unsignedInteger, signedInteger, floatingPoint})
        for (const Index bytes : {1, 2, 4, 8})
            if (const SampleType type{kind, bytes, name.ends_with("-be")};
                type.supported() && name == type.name() + (type.bigEndian ? "-be" : ""))
                return type;
    throw OptionError(keys::raw, "{} is not a type of sample", excerpt(name));
}

}  // namespace

ImageStack openRawFile(const fs::path& path, const RawLayout& layout) {
    const InputFile file(path);
    const SampleType type = sampleTypeNamed(layout.type);
    const Index frameBytes = checkedShape(path, std::array{layout.columns, layout.rows}).count() * type.bytes;
    const Index bytes = file.size() - layout.headerBytes;
    if (bytes < frameBytes || bytes % frameBytes != 0)
        throw InputError(
            "{} has {} bytes, which is not a header of {} and whole frames of {} x {} {}, {} bytes each; it is cut "
            "off, or {}, {} or {} is wrong",
            file.name(), file.size(), layout.headerBytes, layout.columns, layout.rows, type.name(), frameBytes,
            keys::raw, keys::rawSize, keys::rawHeader);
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

bool isRawName(const std::string& name) {
    return hasRole(name, FileFormat::Role::headerless);
}

std::optional<ImageStack> openRawReferences(const fs::path& path, const RawLayout& layout, OptionId option,
                                            Progress& progress) {
    if (std::error_code absent; !is_directory(path, absent))
        return isRawName(path) ? std::optional(openRawFile(path, layout)) : std::nullopt;
    Names names = listFolder(path).files;
    std::erase_if(names, std::not_fn(isRawName));
    if (names.empty()) return std::nullopt;
    return openRawFiles(path, chooseReferences(path, groupIntoSeries(names), option), layout, progress);
}

}  // namespace tomodesk
