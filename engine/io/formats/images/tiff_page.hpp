// One image of a TIFF file.
#pragma once

#include <optional>
#include <vector>

#include "engine/io/bytes/samples.hpp"
#include "engine/io/formats/images/image_color.hpp"
#include "engine/io/formats/images/tiff_handle.hpp"
#include "kernels/base/block.hpp"
#include "kernels/base/range.hpp"

namespace tomodesk {

struct TiffPage {
    Shape shape;
    SampleType type;
    Channels channels;
    /// Empty unless the samples are indices.
    std::vector<float> palette;
    Index directory = 0;
    /// The first sample, if they all follow each other uncompressed. Then no decoder is needed.
    std::optional<Index> plainAt;
    /// A strip or tile that has to be decoded spans most of the rows.
    bool inOnePiece = false;

    /// Describes the current directory, and checks that every strip or tile lies in the file.
    static TiffPage locate(const TiffHandle& tiff, const InputFile& file);

    Index bytes() const { return shape.count() * channels.count * type.bytes; }
    /// Reads gray values, from this image or from the one that lies `later` images after it with no directory.
    void read(const InputFile& file, Index later, Range rows, float* to) const;
};

}  // namespace tomodesk
