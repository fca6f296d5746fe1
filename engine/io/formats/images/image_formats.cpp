#include "engine/io/formats/images/image_formats.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "engine/io/formats/volume_formats.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

struct ImageFormat {
    const char* extension;
    ImageStack (*open)(const fs::path&, Progress&);
    /// A folder of such files may be a scan.
    bool inSeries = false;
};

constexpr ImageFormat imageFormats[] = {
    {".tif", openTiff, true},  {".tiff", openTiff, true},   {".btf", openTiff},
    {".png", openPng, true},   {".jpg", openJpeg, true},    {".jpeg", openJpeg, true},
    {".bmp", openBmp, true},   {".mrc", openMrc, true},     {".mrcs", openMrc},
    {".st", openMrc},          {".ali", openMrc},           {".rec", openMrc},
    {".dcm", openDicom, true}, {".dicom", openDicom, true}, {".ima", openDicom, true},
    {".mha", openMetaImage},   {".mhd", openMetaImage},     {".nrrd", openNrrd},
    {".nhdr", openNrrd},       {".nii", openNifti},         {".nii.gz", openNifti},
    {".h5", openHdf5Volume},   {".hdf5", openHdf5Volume},
};

/// Null for an unknown extension.
const ImageFormat* formatOf(const fs::path& path) {
    const std::string name = lowerCase(path.filename().native());
    const auto found =
        std::ranges::find_if(imageFormats, [&](const ImageFormat& each) { return name.ends_with(each.extension); });
    return found != std::end(imageFormats) ? found : nullptr;
}

}  // namespace

bool isDicom(const fs::path& path) {
    if (const ImageFormat* format = formatOf(path)) return format->open == openDicom;
    try {
        constexpr Index preambleBytes = 128;
        return !hasExtension(path, "dicomdir") && InputFile(path).text(preambleBytes, 4) == "DICM";
    } catch (const InputError&) {
        return false;
    }
}

bool isImageName(const std::string& name) {
    const ImageFormat* format = formatOf(name);
    return format != nullptr && format->inSeries;
}

bool isTiffOrPngName(const std::string& name) {
    const ImageFormat* format = formatOf(name);
    return format != nullptr && format->inSeries && (format->open == openTiff || format->open == openPng);
}

ImageStack openImageFile(const fs::path& path, Progress& progress, const std::vector<std::string>& known) {
    const ImageFormat* format = formatOf(path);
    if (format == nullptr && !isDicom(path)) {
        const InputFile readable(path);
        throw InputError("{} is of no known format; give a folder of images, or a file that ends in {}",
                         readable.name(), fmt::join(known.empty() ? imageExtensions() : known, ", "));
    }
    ImageStack stack = (format != nullptr ? format->open : openDicom)(path, progress);
    noteFile(stack.files, path);
    return stack;
}

ImageStack openImages(const fs::path& path, std::string_view option, const std::vector<std::string>& known,
                      Progress& progress, std::optional<Index> cacheBytes) {
    if (isZarr(path)) return openZarr(path, progress, cacheBytes);
    if (std::error_code ignored; is_directory(path, ignored)) return openImageFolder(path, option, progress);
    ImageStack stack = openImageFile(path, progress, known);
    stack.checkGrey();
    return stack;
}

std::vector<std::string> imageExtensions() {
    std::vector<std::string> extensions;
    for (const auto& format : imageFormats) extensions.emplace_back(format.extension);
    return extensions;
}

}  // namespace tomodesk
