// How the kernels that follow single rays go through a volume: axis by axis, over a few slices at a time.
#pragma once

#include "engine/core/range.hpp"
#include "kernels/cuda/projector.hpp"
#include "kernels/cuda/reorder.cuh"
#include "kernels/cuda/sheet.cuh"

namespace tomodesk::cuda {

/// The slices of one pass, which are copied to [slice][up][across], and the detector lines that cross them.
struct Pass {
    ProjectorLayout layout;
    const RayView* views;
    Block stack;
    int axis, firstSlice, slices, across, up;
    Index firstLine, lines;  ///< counted over all views' rows
};

/// The volume's slices along one axis, a few at a time, with room to copy them to.
class AxisPasses {
public:
    AxisPasses(Device& device, const ProjectorCall& call, const RayView* views, int axis, Index scratchBytes)
        : device_(device),
          volume_(SlicedVolume::of(call.volume, axis)),
          pass_{call.task.layout, views, call.stack, axis, 0, 0, volume_.across, volume_.up, 0, 0},
          slicesEach_(std::clamp<Index>(scratchBytes / Shape{volume_.across, volume_.up, 1}.bytes(), 1,
                                        std::min(volume_.slices, device.properties().maxTexture2DLayered[2]))),
          copy_(device.allocate<float>(slicesEach_ * volume_.across * volume_.up)) {}

    std::vector<Range> parts() const { return Range{0, volume_.slices}.split(slicesEach_); }
    Shape copyShape() const { return {volume_.across, volume_.up, slicesEach_}; }
    float* copy() const { return copy_.get(); }
    void read(Range part) const { reorder(device_, inVolume(part), inCopy(), sizeOf(part), Write::replace); }
    void addBack(Range part) const { reorder(device_, inCopy(), inVolume(part), sizeOf(part), Write::add); }

    Pass passOver(Range part) const {
        Pass pass = pass_;
        pass.firstSlice = static_cast<int>(part.begin), pass.slices = static_cast<int>(part.size());
        return pass;
    }
    void pace(Range part, Progress& progress) const {
        device_.pace(progress, (pass_.axis + static_cast<double>(part.begin) / volume_.slices) / 3);
    }

private:
    Vector3<int> sizeOf(Range part) const { return {volume_.across, volume_.up, static_cast<int>(part.size())}; }
    Strided inCopy() const { return {copy(), {1, volume_.across, copyShape().planeSize()}}; }
    Strided inVolume(Range part) const {
        return {volume_.data + part.begin * volume_.sliceStride,
                {volume_.acrossStride, volume_.upStride, volume_.sliceStride}};
    }

    Device& device_;
    SlicedVolume volume_;
    Pass pass_;
    Index slicesEach_;
    Buffer<float> copy_;
};

/// Calls spread(passes, part) to fill each part's copy, from zeros, and adds that to the volume.
template <class Spread>
void spreadOverAxes(Device& device, const ProjectorCall& call, Spread spread) {
    const auto views = device.upload(call.task.views);
    for (const int axis : {0, 1, 2}) {
        if (!mayAdvanceAlong(call.task, axis)) continue;
        AxisPasses passes(device, call, views.get(), axis, device.scratchFor(call.volume.shape.bytes()));
        for (const Range part : passes.parts()) {
            TOMODESK_CHECK(cudaMemsetAsync(passes.copy(), 0, passes.copyShape().bytes(), device.stream()));
            spread(passes, part);
            passes.addBack(part);
        }
    }
}

}  // namespace tomodesk::cuda
