// Passes over a volume that may be on a disk. Each takes about a MiB for each thread.
#pragma once

#include <mutex>

#include "engine/io/volume_draft.hpp"
#include "kernels/shared/extent.hpp"

namespace tomodesk {

/// The next level of a pyramid, with half as many voxels along each axis that has more than one.
Grid halved(const Grid& grid);
/// Fills `coarse`, of that size, with the means of `fine`, and in the same pass any `copy` with `fine` itself. Where
/// memory allows, it takes whole chunks of those two, which have `chunkRows` rows.
void halve(const Array& fine, const Array& copy, Index chunkRows, const Array& coarse, Progress& progress);

/// From the least finite value to the greatest. The window always has a width.
ValueWindow findWindow(const Array& values, Progress& progress);

/// Passes values on to an array and notes their range, which spares reading them all again to find it.
class RangeWatcher final : public Storage {
public:
    explicit RangeWatcher(Array values) : values_(std::move(values)), rowsWritten_(values_.shape().planes) {}

    void readRows(Index plane, Range rows, float* to) const override;
    void writeRows(Index plane, Range rows, const float* from) override;
    const Array& values() const { return values_; }
    /// What `findWindow` gives. It reads the array unless every row came this way just once.
    ValueWindow window(Progress& progress) const;

private:
    Array values_;
    std::mutex mutex_;
    /// Of each plane.
    std::vector<Index> rowsWritten_;
    Extent seen_;
};

}  // namespace tomodesk
