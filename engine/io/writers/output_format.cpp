#include "engine/io/writers/output_format.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include "engine/core/errors.hpp"
#include "engine/core/in_order.hpp"
#include "engine/io/bytes/output_place.hpp"
#include "engine/io/volume.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

template <std::string (*headerOf)(const VolumeHeader&)>
Index layOutAfter(const fs::path& file, const VolumeHeader& header, const fs::path& shownName) {
    const std::string start = headerOf(header);
    reserveFile(file, start, std::ssize(start) + header.grid.size.count() * header.type.bytes, shownName);
    return std::ssize(start);
}

std::vector<VoxelLayout> slices(const fs::path& root, Shape size, const SampleType& type) {
    const auto digits = std::max<std::size_t>(4, std::to_string(size.planes - 1).size());
    return {{size, {size.columns, size.rows, 1}, type, [=](Vector3<Index> at) {
                 return root / fmt::format("{}{:0{}}{}", slicePrefix, at.z, digits, sliceSuffix);
             }}};
}

Index layOutSlices(const fs::path& root, const VolumeHeader& header, const fs::path& shownName) {
    checkWritten(mkdir(root.c_str(), 0777) == 0, shownName);
    const VoxelLayout layout = slices(root, header.grid.size, header.type)[0];
    std::atomic<Index> offset = 0;
    Progress unheard;
    forEachInOrder(header.grid.size.planes, unheard, [&](Index plane) {
        VolumeHeader slice = header;
        slice.grid = header.grid.slab({plane, plane + 1});
        offset = layOutAfter<tiffHeader>(layout.fileOf(plane), slice, shownName);
    });
    return offset;
}

constexpr Index anySide = Index{1} << 24, mostTiffDirectories = Index{1} << 20;
constexpr OutputFormat formats[] = {{".mha", oneFile, layOutAfter<metaImageHeader>, anySide, true},
                                    {".nrrd", oneFile, layOutAfter<nrrdHeader>, anySide, true},
                                    {".nii", oneFile, layOutAfter<niftiHeader>, 32767, true},
                                    {".tif", oneFile, layOutAfter<tiffHeader>, mostTiffDirectories, false},
                                    {".tiff", oneFile, layOutAfter<tiffHeader>, mostTiffDirectories, false},
                                    {".h5", oneFile, layOutHdf5, anySide, true},
                                    {".hdf5", oneFile, layOutHdf5, anySide, true},
                                    {".zarr", zarrLevels, layOutZarr, anySide, false, isPartOfZarr},
                                    {"", slices, layOutSlices, anySide, false, isSlice}};

}  // namespace

std::span<const OutputFormat> outputFormats() {
    return formats;
}

const OutputFormat& outputFormatOf(const fs::path& path) {
    for (const OutputFormat& format : formats) {
        // A shell completes the name of a folder with a slash.
        const fs::path name = format.belongs != nullptr && !path.has_filename() ? path.parent_path() : path;
        if (format.extension.empty() ? !path.has_extension() : hasExtension(name, format.extension)) return format;
    }
    throw InputError("can't write {}: the name must end in {}, or in a slash for a folder of TIFF slices",
                     path.native(), fmt::join(volumeOutputExtensions(), ", "));
}

std::vector<VoxelLayout> oneFile(const fs::path& root, Shape size, const SampleType& type) {
    return {{size, size, type, [root](Vector3<Index>) { return root; }}};
}

void reserveFile(const fs::path& path, std::string_view start, Index bytes, const fs::path& shownName) {
    const Descriptor file(path, O_WRONLY | O_CREAT | O_EXCL, shownName);
    file.reserve(bytes);
    file.write(0, start);
}

}  // namespace tomodesk
