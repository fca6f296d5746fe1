#include <algorithm>
#include <map>

#include "engine/core/errors.hpp"
#include "engine/core/in_order.hpp"
#include "engine/io/formats/file_series.hpp"
#include "engine/io/formats/image_formats.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

std::string layoutOf(const ImageStack& file) {
    return fmt::format("{} x {} {}", file.values.shape().columns, file.values.shape().rows, file.type.name());
}

/// Blames the file that differs from most, which may be the first.
void checkAlike(const std::filesystem::path& folder, const std::vector<std::string>& names,
                const std::vector<ImageStack>& files) {
    std::map<std::string, Index> counts;
    for (const ImageStack& file : files) ++counts[layoutOf(file)];
    const auto& [usual, count] = *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
    for (std::size_t i = 0; i < files.size(); ++i)
        if (layoutOf(files[i]) != usual)
            throw InputError("{} is {}, but {} of the {} images beside it are {}", (folder / names[i]).native(),
                             layoutOf(files[i]), count, files.size() - 1, usual);
}

}  // namespace

FolderListing listFolder(const std::filesystem::path& folder) {
    FolderListing listing;
    std::error_code error, ignored;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error))
        if (const std::string name = entry->path().filename(); !name.starts_with('.'))
            (entry->is_directory(ignored) ? listing.folders : listing.files).push_back(name);
    if (error) throw InputError("can't list {}: {}", folder.native(), error.message());
    std::ranges::sort(listing.files), std::ranges::sort(listing.folders);
    return listing;
}

bool isImageName(const std::string& name) {
    return hasExtension(name, ".tif") || hasExtension(name, ".tiff") || hasExtension(name, ".png");
}

std::vector<std::string> listImages(const std::filesystem::path& folder) {
    std::vector<std::string> names = listFolder(folder).files;
    std::erase_if(names, std::not_fn(isImageName));
    if (names.empty()) throw InputError("the folder {} holds no TIFF or PNG images", folder.native());
    return names;
}

ImageStack openImageFolder(const std::filesystem::path& folder, std::string_view option, Progress& progress) {
    const std::vector<std::string> all = listImages(folder);
    return openImageFiles(
        folder, option.empty() ? chooseFrames(folder, all, progress) : chooseReferences(folder, all, option), progress);
}

ImageStack openImageFiles(const std::filesystem::path& folder, const std::vector<std::string>& names,
                          Progress& progress) {
    std::vector<ImageStack> files(names.size());
    forEachInOrder(std::ssize(names), progress, [&](Index i) {
        files[i] = (hasExtension(names[i], ".png") ? openPng : openTiff)(folder / names[i], progress);
    });
    files[0].checkGrey();
    if (files.size() == 1) return files[0];
    checkAlike(folder, names, files);

    std::vector<Array> parts(files.size());
    std::ranges::transform(files, parts.begin(), &ImageStack::values);
    const Array joined = joinedPlanes(parts);
    if (joined.shape().planes != std::ssize(files))
        progress.warn(fmt::format("{} holds stacks: the {} images of its {} files were joined in order",
                                  folder.native(), joined.shape().planes, files.size()));
    ImageStack stack = files[0];
    stack.format = hasExtension(names[0], ".png") ? "PNG folder" : "TIFF folder";
    stack.values = joined;
    stack.files.clear();
    for (const std::string& name : names) stack.files.push_back(folder / name);
    stack.twoDimensional = false;
    return stack;
}

}  // namespace tomodesk
