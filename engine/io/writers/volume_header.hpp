// What each format keeps beside a volume's voxels.
#pragma once

#include "engine/io/bytes/samples.hpp"
#include "engine/io/volume_draft.hpp"

namespace tomodesk {

/// The version of the record, and the key that holds it.
constexpr int recordVersion = 1;
constexpr const char* recordVersionKey = "tomodesk-volume";

struct VolumeHeader {
    Grid grid;
    /// With the slope and the intercept of `window`.
    SampleType type;
    std::optional<ValueWindow> window;
    std::string unit;
    /// All of the above and the job, as one line of JSON in printable ASCII with no '='. So no header's syntax can
    /// mistake a user's text for its own.
    std::string record;
    /// As in VolumeOutput.
    Index times = 0;

    Index planesOfOneTime() const { return grid.size.planes / greater<Index>(times, 1); }
};

/// Without a slope.
SampleType sampleTypeOf(OutputType type);

/// An output of integers has a window.
VolumeHeader volumeHeader(const VolumeOutput& output, const Grid& grid);

/// What comes before the little-endian voxels of a file.
std::string metaImageHeader(const VolumeHeader& header);
std::string nrrdHeader(const VolumeHeader& header);
std::string niftiHeader(const VolumeHeader& header);
/// An ImageJ stack, with one directory if it passes 4 GiB. Its length depends only on the record and the number of
/// planes.
std::string tiffHeader(const VolumeHeader& header);

/// The most that a directory adds to tiffHeader, for each plane.
constexpr Index tiffDirectoryBytes = 320;

}  // namespace tomodesk
