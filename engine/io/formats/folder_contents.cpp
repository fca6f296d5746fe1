#include "engine/io/formats/folder_contents.hpp"

#include <fmt/ranges.h>

#include "engine/io/formats/hdf5/hdf5_file.hpp"
#include "engine/io/formats/scanners/scanner_scan.hpp"
#include "engine/io/own_output.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {

Names inside(const fs::path& subfolder, Names names) {
    for (std::string& name : names) name = subfolder / name;
    return names;
}

std::string brief(const Names& names) {
    constexpr std::size_t mostShown = 4;
    return names.size() <= mostShown ? fmt::format("{}", fmt::join(names, ", ")) : describeSeries({&names, 1});
}

SeveralScans severalScans(const fs::path& folder, const Names& names) {
    const Names paths = inside(folder, names);
    return {InputError("{} holds more than one scan: {}; name one of them, or all that are to be joined",
                       folder.native(), brief(names)),
            {paths.begin(), paths.end()}};
}

bool isPreview(const std::string& name) {
    const std::string lower = lowerCase(name);
    return lower.find("preview") != std::string::npos || lower.find("thumb") != std::string::npos;
}

bool isSurelyReference(const std::string& name) {
    return meaningOf(name).trust == NameMeaning::Trust::sure;
}

bool isSettingsName(const std::string& name) {
    return hasRole(name, FileFormat::Role::scan) && formatNamed(name)->reader.settings != nullptr;
}

Names framesAmong(const fs::path& folder, const Names& files, const ScanReading& reading) {
    return reading.raw ? those(files, isRawName) : imagesAmong(folder, files);
}

Names stacksAmong(const Names& files) {
    return those(files, [](const std::string& name) {
        return (hasRole(name, FileFormat::Role::stack) && formatNamed(name)->reader.images != nullptr) ||
               isHdf5Name(name);
    });
}

FolderContents::FolderContents(fs::path path, const Names& names, Progress& progress, const ScanReading& reading)
    : folder(std::move(path)), files(withoutOwnOutputs(folder, names, progress)) {
    const Names images = framesAmong(folder, files, reading);
    series = groupImages(folder, those(images, std::not_fn(isPreview)));
    previews = those(images, isPreview);
    // A sample may be a thumb.
    if (!previews.empty() && leadingSeries(series) == nullptr) {
        series = groupImages(folder, images);
        previews = {};
    }
    if (const Series* found = leadingSeries(series)) leading = *found;
}

}  // namespace tomodesk
