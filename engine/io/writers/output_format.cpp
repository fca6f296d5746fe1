#include "engine/io/writers/output_format.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "engine/core/in_order.hpp"
#include "engine/io/bytes/output_place.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {

std::vector<VoxelLayout> numberedFiles(const fs::path& root, Shape size, const SampleType& type,
                                       std::string_view suffix) {
    const auto digits = std::max<std::size_t>(4, std::to_string(size.planes - 1).size());
    return {{size, {size.columns, size.rows, 1}, type, [=](Vector3<Index> at) {
                 return root / fmt::format("{}{:0{}}{}", slicePrefix, at.z, digits, suffix);
             }}};
}

std::vector<VoxelLayout> sliceFiles(const fs::path& root, Shape size, const SampleType& type) {
    return numberedFiles(root, size, type, sliceSuffix);
}

Index layOutSlices(const fs::path& root, const VolumeHeader& header, const fs::path& shownName) {
    checkWritten(mkdir(root.c_str(), 0777) == 0, shownName);
    const VoxelLayout layout = sliceFiles(root, header.grid.size, header.type)[0];
    std::atomic<Index> offset = 0;
    Progress unheard;
    forEachInOrder(header.grid.size.planes, unheard, [&](Index plane) {
        VolumeHeader slice = header;
        slice.grid = header.grid.slab({plane, plane + 1});
        offset = layOutAfter<tiffHeader>(layout.fileOf(plane), slice, shownName);
    });
    return offset;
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
