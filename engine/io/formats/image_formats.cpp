#include "engine/io/formats/image_formats.hpp"

#include <fmt/ranges.h>

#include "engine/core/errors.hpp"
#include "engine/io/formats/volume_formats.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

struct ImageFormat {
    const char* extension;
    ImageStack (*open)(const std::filesystem::path&, Progress&);
};

constexpr ImageFormat imageFormats[] = {
    {".tif", openTiff},      {".tiff", openTiff},     {".btf", openTiff},      {".png", openPng},
    {".mha", openMetaImage}, {".mhd", openMetaImage}, {".nrrd", openNrrd},     {".nhdr", openNrrd},
    {".nii", openNifti},     {".nii.gz", openNifti},  {".h5", openHdf5Volume}, {".hdf5", openHdf5Volume},
};

}  // namespace

ImageStack openImages(const std::filesystem::path& path, std::string_view option, const std::vector<std::string>& known,
                      Progress& progress) {
    std::error_code ignored;
    if (isZarr(path)) return openZarr(path, progress);
    if (std::filesystem::is_directory(path, ignored)) return openImageFolder(path, option, progress);
    for (const auto& format : imageFormats)
        if (hasExtension(path, format.extension)) {
            ImageStack stack = format.open(path, progress);
            stack.checkGrey();
            noteFile(stack.files, path);
            return stack;
        }
    const InputFile readable(path);
    throw InputError("{} is of no known format; give a folder of TIFF or PNG images, or a file that ends in {}",
                     readable.name(), fmt::join(known, ", "));
}

std::vector<std::string> imageExtensions() {
    std::vector<std::string> extensions;
    for (const auto& format : imageFormats) extensions.emplace_back(format.extension);
    return extensions;
}

}  // namespace tomodesk
