#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/io/bytes/samples.hpp"
#include "engine/io/keys.hpp"
#include "kernels/base/array.hpp"
#include "kernels/base/progress.hpp"
#include "kernels/shared/vec3.hpp"

namespace tomodesk {

/// What the reader of an image format gives. It may become a scan, its flats or a volume.
struct ImageStack {
    std::string format;
    SampleType type;
    Array values;
    /// One image that the file does not call a stack of one.
    bool twoDimensional = false;
    /// In mm, as in Grid, if the file states them.
    std::optional<Vec3> spacing, origin;
    std::array<Vec3, 3> axes{Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}};
    /// Every file that it is read from.
    std::vector<std::filesystem::path> files;
    /// Only its pixels show whether it is gray.
    bool savedAsColors = false;
    /// Unsigned integers that are to be shown with zero as white, and that may be stored as a negative.
    bool whiteIsZero = false;
    /// Of the values, if the format has a field for it.
    std::string unit;

    /// Throws InputError if the first image is in color. The others are checked as they are read.
    void checkGray() const;
    /// Forgets spacing and origin, which are stated in `unit`, and warns unless that means pixels.
    void dropPlacement(std::string_view unit, Progress& progress);
    /// Shows the images as TIFF's and Exif's `orientation` tag, from 1 to 8, says.
    void turnUpright(int orientation);
    /// Sets spacing and axes from the displacement to the next voxel along each index.
    void setSteps(const std::array<Vec3, 3>& steps);
};

/// Adds `path` to `files`, unless it is there.
void noteFile(std::vector<std::filesystem::path>& files, const std::filesystem::path& path);

/// The shape of an image whose header gives `sizes`, the fastest first. Throws InputError past the limits of
/// docs/reference/formats.md, within which no count of bytes overflows.
Shape checkedShape(const std::filesystem::path& path, std::span<const Index> sizes);

/// Samples that follow each other without a gap, as they are or in a zlib or gzip stream.
struct RawData {
    std::filesystem::path path;
    /// Where the stream starts in the file, if the samples are compressed.
    std::optional<Index> deflatedAt;
    /// Of the first sample, in the file or in the unpacked stream; -1 if the samples are the file's last bytes.
    Index offset = 0;
};

/// Checks the length of the data, and warns if there is more than the header calls for.
Array openRawData(const RawData& data, const SampleType& type, Shape shape, Progress& progress);

/// The same, with no check.
Array storedSamples(std::shared_ptr<ByteSource> source, Index offset, const SampleType& type, Shape shape);

using ReadRows = std::function<void(Index plane, Range rows, float* to)>;
/// An array that `read` gives on demand. The last two are as in Storage.
Array arrayOnDemand(Shape shape, ReadRows read, bool decodesWholePlanes = false, std::optional<Shape> jointBlock = {});
/// The same, for one that costs as much to read as its `source`.
Array derivedArray(const Array& source, Shape shape, ReadRows read);

using DecodeRows = std::function<void(const InputFile& file, Index plane, Range rows, float* to)>;
/// Of a file whose images can only be decoded from their start. It is opened for each read.
Array decodedPlanes(const FileVersion& version, Shape shape, const DecodeRows& decode);

/// The planes of `parts`, which are alike, one after another.
Array joinedPlanes(const std::vector<Array>& parts);

/// Each value times `slope`, plus `intercept`.
Array rescaled(const Array& stored, double slope, double intercept);

/// Fills the tile that is so many along each axis. It is dense and whole, even at the far edges.
using LoadTile = std::function<void(Vector3<Index> at, float* to)>;

/// The most that may be kept decoded for one stack, if the job sets no limit.
Index usualCacheBytes();

/// An array whose files are read best in tiles, which may span many planes. The latest ones are kept, up to about
/// `cacheBytes`.
Array tiledArray(Shape shape, Shape tile, Index cacheBytes, LoadTile load);

}  // namespace tomodesk
