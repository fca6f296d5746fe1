#pragma once

#include <string_view>
#include <vector>

#include "engine/io/bytes/stored_voxels.hpp"
#include "engine/io/writers/volume_header.hpp"

namespace tomodesk {

/// A draft whose voxels are all in place.
struct FilledDraft {
    std::filesystem::path root, output;
    Array values;
    VolumeHeader header;
};

/// Where a draft's voxels go, and where the file goes that is derived from them. Either may be empty.
struct OutputFiles {
    std::filesystem::path voxels, derived;
};

struct OutputFormat {
    /// Where the voxels of a volume at `root` lie, but for their offset: the whole volume, then any pyramid.
    std::vector<VoxelLayout> (*levels)(const std::filesystem::path& root, Shape size, const SampleType& type);
    /// Makes the files of `levels`, with all but the voxels in them, and reserves the disk. Returns the offset.
    Index (*layOut)(const std::filesystem::path& root, const VolumeHeader& header,
                    const std::filesystem::path& shownName);
    Index longestSide;
    /// It can record the directions of a turned grid.
    bool turns;
    /// For a folder: whether something in it is part of such a volume.
    bool (*belongs)(const std::filesystem::directory_entry&) = nullptr;
    /// If it has a time axis: as `levels`, for the planes of all the volumes of a series in turn.
    std::vector<VoxelLayout> (*series)(const std::filesystem::path& root, Shape size, Index times,
                                       const SampleType& type) = nullptr;
    /// For a format with a file that can only be made from the finished voxels.
    struct Derived {
        void (*write)(const std::filesystem::path& file, const FilledDraft&, Progress&) = nullptr;
        OutputFiles (*files)(const std::filesystem::path& output) = nullptr;
        /// The most that its size can be, over that of the voxels.
        double share = 0;
    } derived{};
    /// If it holds no other.
    std::optional<OutputType> onlyType{};
};

/// Throws InputError if the name's ending is unknown.
const OutputFormat& outputFormatOf(const std::filesystem::path& path);
/// The second file of an output that has two; else empty, as for an unknown name.
std::filesystem::path companionOf(const std::filesystem::path& output);

std::vector<VoxelLayout> oneFile(const std::filesystem::path& root, Shape size, const SampleType& type);
inline std::vector<VoxelLayout> timesInOneFile(const std::filesystem::path& root, Shape size, Index /*times*/,
                                               const SampleType& type) {
    return oneFile(root, size, type);
}
/// A new file of `bytes` that starts with `start`.
void reserveFile(const std::filesystem::path& path, std::string_view start, Index bytes,
                 const std::filesystem::path& shownName);

template <std::string (*headerOf)(const VolumeHeader&)>
Index layOutAfter(const std::filesystem::path& file, const VolumeHeader& header,
                  const std::filesystem::path& shownName) {
    const std::string start = headerOf(header);
    reserveFile(file, start, std::ssize(start) + header.grid.size.count() * header.type.bytes, shownName);
    return std::ssize(start);
}

inline std::string noHeader(const VolumeHeader& /*header*/) {
    return {};
}

/// A file for each plane.
std::vector<VoxelLayout> numberedFiles(const std::filesystem::path& root, Shape size, const SampleType& type,
                                       std::string_view suffix);
std::vector<VoxelLayout> sliceFiles(const std::filesystem::path& root, Shape size, const SampleType& type);
Index layOutSlices(const std::filesystem::path& root, const VolumeHeader& header,
                   const std::filesystem::path& shownName);
Index layOutHdf5(const std::filesystem::path& root, const VolumeHeader& header, const std::filesystem::path& shownName);
std::vector<VoxelLayout> zarrLevels(const std::filesystem::path& root, Shape size, const SampleType& type);
std::vector<VoxelLayout> timesInZarr(const std::filesystem::path& root, Shape size, Index times,
                                     const SampleType& type);
Index layOutZarr(const std::filesystem::path& root, const VolumeHeader& header, const std::filesystem::path& shownName);
std::vector<VoxelLayout> dicomFiles(const std::filesystem::path& root, Shape size, const SampleType& type);
Index layOutDicom(const std::filesystem::path& root, const VolumeHeader& header,
                  const std::filesystem::path& shownName);

void writeGzipped(const std::filesystem::path& file, const FilledDraft& volume, Progress& progress);
inline OutputFiles derivedAlone(const std::filesystem::path& output) {
    return {{}, output};
}
void writeVgi(const std::filesystem::path& file, const FilledDraft& volume, Progress& progress);
OutputFiles vgiFiles(const std::filesystem::path& output);

}  // namespace tomodesk
