#pragma once

#include "kernels/cuda/runtime/device.hpp"
#include "kernels/shared/gridding.hpp"

namespace tomodesk::cuda {

/// The lines of a task's views in the order of their directions, so that a cell can find those that pass it.
class SpectralLines {
public:
    struct alignas(16) Line {
        float stepX, stepY, frequenciesPerX, frequenciesPerY;
    };

    SpectralLines(Device& device, const GriddingTask& task);

    /// For each line, its view.
    const int* views() const { return views_.get(); }
    /// Fills planes[pair][x][y] from spectra[pair][line][frequency].
    void spread(const Device& device, const float2* spectra, float2* planes, int pairs) const;

private:
    GriddingLayout layout_;
    int count_;
    float longestStep_ = 0;
    Buffer<Line> lines_;
    Buffer<int> views_, linesBefore_;
};

}  // namespace tomodesk::cuda
