// Uncompressed voxels at fixed places, in one file or in many.
#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <set>

#include "engine/io/bytes/memory_file.hpp"
#include "engine/io/bytes/samples.hpp"
#include "kernels/base/array.hpp"
#include "kernels/shared/vec3.hpp"

namespace tomodesk {

/// A volume cut into equal chunks, each in a file. Those at the far edges are stored in full.
struct VoxelLayout {
    Shape size, chunk;
    SampleType type;
    /// The file of the chunk that is so many along each axis.
    std::function<std::filesystem::path(Vector3<Index>)> file;
    /// Where the samples start in each file.
    Index offset = 0;

    /// Chunks are numbered as voxels are.
    Shape chunks() const;
    std::filesystem::path fileOf(Index number) const;
    Index fileBytes() const { return offset + chunk.count() * type.bytes; }
    /// Throws InputError, which names the file, if one is missing or cut off.
    void checkWhole() const;
};

/// Writes float32, uint16 and uint8, little-endian; integers are rounded and clipped, and NaN becomes 0.
class StoredVoxels final : public Storage {
public:
    /// The files exist already. Failures to write name `shownName`; with none, the voxels can only be read.
    explicit StoredVoxels(VoxelLayout layout, std::filesystem::path shownName = {});

    void readRows(Index plane, Range rows, float* to) const override;
    void writeRows(Index plane, Range rows, const float* from) override;
    /// Makes the files that were written since the last call outlast a power cut.
    void flush();
    /// How many of the values that were written to a plane lay outside the integers' range.
    Index clipped(Index plane) const { return clipped_.at(plane); }

private:
    /// Whole rows of one chunk.
    struct Piece {
        Index number, offset;
        Range rows, columns;
    };

    std::vector<Piece> piecesOf(Index plane, Range rows) const;
    void withFile(Index number, const std::function<void(const Descriptor&)>& work) const;
    /// Keeps the disk close behind the writers, so that neither a flush nor a stop has long to wait.
    void noteWritten(Index number, Index bytes);

    VoxelLayout layout_;
    std::filesystem::path shownName_;
    std::vector<std::atomic<Index>> clipped_;
    /// Kept open if there is only one: each close waits for the server of a network share.
    std::optional<Descriptor> onlyFile_;
    std::optional<MemoryFile> inMemory_;
    std::mutex mutex_;
    Index unstartedBytes_ = 0;
    std::set<Index> unstarted_, started_, unflushed_;
};

}  // namespace tomodesk
