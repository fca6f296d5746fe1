#pragma once

#include <H5Ipublic.h>

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/shared/block.hpp"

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

    Shape shape() const { return shape_; }
    /// A compressed chunk holds most rows of a frame.
    bool spanFrames() const { return spanFrames_; }
    /// Each chunk lies in one frame and is deflated, perhaps after a shuffle. Only then may it be fetched.
    bool deflatedByFrame() const { return deflatedByFrame_; }

    /// The chunk that starts at this pixel.
    Stored fetch(Index plane, Index row, Index column, const std::string& subject) const;
    std::vector<std::byte> unpack(Stored chunk, const std::string& subject) const;

private:
    hid_t dataset_;
    Shape shape_;
    Index sampleBytes_ = 0;
    bool spanFrames_ = false, deflatedByFrame_ = false, shuffled_ = false;
};

}  // namespace tomodesk
