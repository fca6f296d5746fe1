// How the kernels that follow single rays go through a volume: axis by axis, over a few slices at a time.
#pragma once

#include "kernels/base/range.hpp"
#include "kernels/cuda/projector/projector.hpp"
#include "kernels/cuda/projector/sheet.cuh"
#include "kernels/cuda/reorder.cuh"

namespace tomodesk::cuda {

/// The slices of one pass, and the detector lines that cross them.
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
    /// The copy is [slice][up][across], or [up][across][slice] with whole cache lines of 32 slices.
    enum class Order { acrossFirst, slicesFirst };

    AxisPasses(Device& device, const ProjectorCall& call, const RayView* views, int axis, Index scratchBytes,
               Order order = Order::acrossFirst)
        : device_(device),
          order_(order),
          volume_(SlicedVolume::of(call.volume, axis)),
          pass_{call.task.layout, views, call.stack, axis, 0, 0, volume_.across, volume_.up, 0, 0},
          slicesEach_(slicesIn(scratchBytes)),
          copy_(device.allocate<float>(slicesEach_ * volume_.across * volume_.up)) {}

    std::vector<Range> parts() const { return Range{0, volume_.slices}.split(slicesEach_); }
    Shape copyShape() const { return {volume_.across, volume_.up, slicesEach_}; }
    float* copy() const { return copy_.get(); }
    void read(Range part) const { reorder(device_, inVolume(part), inCopy(), sizeOf(part), Write::replace); }
    void clear() const { TOMODESK_CHECK(cudaMemsetAsync(copy(), 0, copyShape().bytes(), device_.stream())); }
    void addBack(Range part) const { reorder(device_, inCopy(), inVolume(part), sizeOf(part), Write::add); }

    Pass passOver(Range part) const {
        Pass pass = pass_;
        pass.firstSlice = static_cast<int>(part.begin);
        pass.slices = static_cast<int>(part.size());
        return pass;
    }
    void pace(Range part, Progress& progress) const {
        device_.pace(progress, (pass_.axis + static_cast<double>(part.begin) / volume_.slices) / 3);
    }

private:
    Index slicesIn(Index bytes) const {
        const Index most = std::max<Index>(bytes / Shape{volume_.across, volume_.up, 1}.bytes(), 1);
        if (order_ == Order::acrossFirst)
            return std::min<Index>({most, volume_.slices, device_.properties().maxTexture2DLayered[2]});
        return volume_.slices < 32 ? volume_.slices
                                   : std::clamp<Index>(most / 32 * 32, 32, roundUp(volume_.slices, 32));
    }
    Vector3<int> sizeOf(Range part) const { return {volume_.across, volume_.up, static_cast<int>(part.size())}; }
    Strided inCopy() const {
        if (order_ == Order::acrossFirst) return {copy(), {1, volume_.across, copyShape().planeSize()}};
        return {copy(), {slicesEach_, volume_.across * slicesEach_, 1}};
    }
    Strided inVolume(Range part) const {
        return {volume_.data + part.begin * volume_.sliceStride,
                {volume_.acrossStride, volume_.upStride, volume_.sliceStride}};
    }

    Device& device_;
    Order order_;
    SlicedVolume volume_;
    Pass pass_;
    Index slicesEach_;
    Buffer<float> copy_;
};

}  // namespace tomodesk::cuda
