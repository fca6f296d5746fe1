#pragma once

#include "engine/cli/commands.hpp"
#include "engine/job/pipeline.hpp"

namespace tomodesk {

/// `tomodesk reconstruct` in two halves, for integers whose window depends on other volumes too.
class WaitingVolume {
public:
    /// Reconstructs into the file `floats`.
    WaitingVolume(const Call& call, const std::filesystem::path& floats);

    /// The window that it would have alone.
    ValueWindow range() const { return range_; }
    /// Writes the call's outputs, and removes the floats.
    void write(const Call& call, ValueWindow window);

private:
    std::filesystem::path floats_;
    ResolvedJob resolved_;
    WrittenVolume written_;
    ValueWindow range_;
};

}  // namespace tomodesk
