#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "engine/core/in_order.hpp"
#include "engine/io/formats/images/file_numbers.hpp"
#include "engine/io/formats/images/image_formats.hpp"
#include "engine/io/own_output.hpp"

namespace tomodesk {
namespace {

std::string layoutOf(const ImageStack& file) {
    return fmt::format("{} x {} {}", file.values.shape().columns, file.values.shape().rows, file.type.name());
}

/// Blames the file that differs from most, which may be the first.
void checkAlike(const std::filesystem::path& folder, const Names& names, const std::vector<ImageStack>& files) {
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
    std::ranges::sort(listing.files);
    std::ranges::sort(listing.folders);
    return listing;
}

Names withoutOwnOutputs(const std::filesystem::path& folder, const Names& files, const Progress& progress) {
    Progress quiet({}, &progress);
    Names kept = files;
    forEachInOrder(std::ssize(files), quiet, [&](Index i) {
        if (isOwnOutput(folder / files[i])) kept[i].clear();
    });
    std::erase(kept, "");
    return kept;
}

Names imagesAmong(const std::filesystem::path& folder, const Names& files) {
    Names usual, all;
    std::ranges::copy_if(files, std::back_inserter(usual),
                         [](const std::string& name) { return hasRole(name, FileFormat::Role::usualFrame); });
    // Photographs and other programs' slices are often kept beside the frames.
    constexpr std::size_t fewImages = 10;
    if (usual.size() >= fewImages) return usual;
    std::ranges::copy_if(files, std::back_inserter(all),
                         [&](const std::string& name) { return isImageName(name) || isDicom(folder / name); });
    return all.size() > 2 * usual.size() ? all : usual;
}

InputError noImagesIn(const std::filesystem::path& folder) {
    return InputError(
        "the folder {} holds no TIFF or PNG images, and none of another known format; tomodesk's own results don't "
        "count as a scan",
        folder.native());
}

std::vector<Series> groupImages(const std::filesystem::path& folder, const Names& names) {
    // The "DC" or "FF" in a random identifier is no word.
    const auto marksReferences = [](const std::filesystem::path& name) {
        return meaningOf(name.native()).trust >= NameMeaning::Trust::likely &&
               name.stem().native().find_first_not_of("0123456789abcdefABCDEF-") != std::string::npos;
    };
    std::vector<Series> all;
    Series dicom;
    for (Series& series : groupIntoSeries(names))
        if (isDicom(folder / series[0]) && !marksReferences(series[0]))
            dicom.insert(dicom.end(), series.begin(), series.end());
        else
            all.push_back(std::move(series));
    if (!dicom.empty()) all.push_back(std::move(dicom));
    std::ranges::stable_sort(all, std::greater(), &Series::size);
    return all;
}

ImageStack openImageFile(const std::filesystem::path& path, Progress& progress, FileUse use) {
    const FileFormat* format = formatOf(path);
    if (format == nullptr || format->reader.images == nullptr)
        throw InputError("{} is of no known format; give a folder of images, or a file that ends in {}",
                         InputFile(path).name(), fmt::join(extensionsFor(use), ", "));
    ImageStack stack = format->reader.images(path, progress);
    noteFile(stack.files, path);
    return stack;
}

ImageStack openImages(const std::filesystem::path& path, OptionId option, FileUse use, Progress& progress,
                      std::optional<Index> cacheBytes) {
    if (std::error_code absent; !is_directory(path, absent)) {
        ImageStack stack = openImageFile(path, progress, use);
        stack.checkGray();
        return stack;
    }
    if (const FileFormat* format = formatOf(path)) return format->reader.store(path, progress, cacheBytes);
    const Names files = listFolder(path).files;
    const Names images = imagesAmong(path, !option ? files : withoutOwnOutputs(path, files, progress));
    if (images.empty()) throw noImagesIn(path);
    if (option) return openImageFiles(path, chooseReferences(path, groupImages(path, images), option), progress);
    Series slices = chooseFrames(path, groupImages(path, images), progress);
    return openFrames(path, slices, progress);
}

ImageStack openFrames(const std::filesystem::path& folder, Names& names, Progress& progress) {
    const bool byHeaders = names.size() > 1 && isDicom(folder / names[0]);
    if (!byHeaders) names = orderFrames(folder, names, progress);
    ImageStack stack = byHeaders ? openDicomSeries(folder, names, progress) : openImageFiles(folder, names, progress);
    if (const Index planes = stack.values.shape().planes; names.size() > 1 && planes != std::ssize(names))
        progress.warn(fmt::format("{} holds stacks: the {} images of its {} files were joined in order",
                                  folder.native(), planes, names.size()));
    return stack;
}

ImageStack openImageFiles(const std::filesystem::path& folder, const Names& names, Progress& progress) {
    std::vector<ImageStack> files(names.size());
    forEachInOrder(std::ssize(names), progress,
                   [&](Index i) { files[i] = openImageFile(folder / names[i], progress); });
    return joinedStacks(folder, names, files);
}

ImageStack joinedStacks(const std::filesystem::path& folder, const Names& names, const std::vector<ImageStack>& files) {
    files[0].checkGray();
    if (files.size() == 1) return files[0];
    checkAlike(folder, names, files);
    ImageStack stack = files[0];
    stack.files.clear();
    std::vector<Array> parts;
    for (const ImageStack& file : files) {
        parts.push_back(file.values);
        stack.files.insert(stack.files.end(), file.files.begin(), file.files.end());
    }
    stack.format = stack.format.substr(0, stack.format.find(' ')) + " folder";
    stack.values = joinedPlanes(parts);
    stack.twoDimensional = false;
    return stack;
}

}  // namespace tomodesk
