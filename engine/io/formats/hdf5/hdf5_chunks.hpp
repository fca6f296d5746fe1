#pragma once

#include <H5Ipublic.h>

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/base/block.hpp"

namespace tomodesk {

/// How a dataset is cut into compressed chunks. All but `unpack` need the library's lock.
class Hdf5Chunks {
public:
    struct Stored {
        std::vector<std::byte> bytes;
        /// A bit for each filter that this chunk did not go through.
        std::uint32_t skipped = 0;
    };

    explicit Hdf5Chunks(hid_t dataset);

    /// Empty unless there are such chunks.
    Shape shape() const { return shape_; }
    /// A layer is the chunks that one frame lies in.
    Index inLayer() const { return inLayer_; }
    double layerBytes() const { return 1.0 * inLayer_ * shape_.count() * sampleBytes_; }
    /// A compressed chunk holds most rows of a frame.
    bool spanFrames() const { return spanFrames_; }
    /// Each chunk lies in one frame and is deflated, perhaps after a shuffle. Only then may it be fetched.
    bool deflatedByFrame() const { return deflatedByFrame_; }

    /// The chunk that starts at this pixel.
    Stored fetch(hid_t dataset, Index plane, Index row, Index column, const std::string& subject) const;
    std::vector<std::byte> unpack(Stored chunk, const std::string& subject) const;

private:
    Shape shape_;
    Index sampleBytes_ = 0, inLayer_ = 0;
    bool spanFrames_ = false, deflatedByFrame_ = false, shuffled_ = false;
};

}  // namespace tomodesk
