#include "kernels/cpu/projector/tracks.hpp"

#include <climits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/projector/tracks.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tomodesk::cpu::HWY_NAMESPACE {
namespace {

/// The voxels on both sides of some positions along one axis. One outside the grid is moved into it, with no weight.
struct Neighbours {
    Ints offsets[2];
    Floats weights[2];
};

class GridAxis {
public:
    GridAxis(const TrackWork& work, int axis) : sampling_(static_cast<float>(work.voxelSampling)) {
        const Shape shape = work.volume.shape;
        const Index voxels = Vector3<Index>{shape.columns, shape.rows, shape.planes}[axis];
        last_ = static_cast<float>(voxels) * sampling_ - 1;
        stride_ = voxels == 1 ? 0 : Vector3<Index>{1, shape.columns, work.volume.planeStride}[axis];
    }

    Index stride() const { return stride_; }

    /// The voxel that holds a whole position of the supersampled grid.
    HWY_INLINE Ints voxelAt(Floats whole) const {
        return toInts(sampling_ == 1 ? whole : (whole + splat(0.5f)) / splat(sampling_));
    }

    /// Offsets count from the lowest voxel of a vector, so that they fit in 32 bits and none is negative.
    HWY_INLINE Ints offsetsOf(Ints voxels, int first) const {
        return (voxels - splat(first)) * splat(static_cast<int>(stride_));
    }

    /// Moves `base` to where the offsets count from.
    HWY_INLINE Neighbours around(Floats positions, float*& base) const {
        const Floats below = hn::Floor(positions), fraction = positions - below;
        Neighbours found;
        int first = 0;
        HWY_UNROLL(2)
        for (int side = 0; side < 2; ++side) {
            const Floats whole = side == 0 ? below : below + splat(1.f),
                         inside = hn::Clamp(whole, splat(0.f), splat(last_));
            const Ints voxels = voxelAt(inside);
            if (side == 0) first = hn::ReduceMin(ints, voxels);
            found.offsets[side] = offsetsOf(voxels, first);
            found.weights[side] = hn::IfThenElseZero(whole == inside, side == 0 ? splat(1.f) - fraction : fraction);
        }
        base += first * stride_;
        return found;
    }

private:
    float sampling_, last_;
    Index stride_;
};

template <Pass P>
void follow(const TrackWork& work) {
    const GridAxis along(work, work.axis), p(work, work.axis == 0 ? 1 : 0), q(work, work.axis == 2 ? 1 : 2);
    // Fewer than a vector only where the planes are so large that the offsets would not fit.
    const Index widest = greater(greater(along.stride(), q.stride()), Index{1});
    const int atOnce = static_cast<int>(clamped<Index>(INT_MAX / widest - 3, 1, lanes));

    for (Track& track : work.tracks) {
        const int first = greater(track.slices.first, static_cast<int>(work.slices.begin));
        const int end = lesser(track.slices.last + 1, static_cast<int>(work.slices.end));
        if (first >= end) continue;
        Floats sum = splat(0.f);
        for (int slice = first; slice < end; slice += atOnce) {
            const int count = lesser(atOnce, end - slice);
            const Floats slices = toFloats(hn::Min(hn::Iota(ints, slice), splat(slice + count - 1)));
            const Ints voxels = along.voxelAt(slices), ahead = along.offsetsOf(voxels, hn::GetLane(voxels));
            float* base = work.volume.data + hn::GetLane(voxels) * along.stride();
            const Neighbours inP = p.around(hn::MulAdd(slices, splat(track.stepP), splat(track.startP)), base);
            const Neighbours inQ = q.around(hn::MulAdd(slices, splat(track.stepQ), splat(track.startQ)), base);

            int offsets[4][lanes];
            float shares[4][lanes];
            HWY_UNROLL(4)
            for (int corner = 0; corner < 4; ++corner) {
                const Ints at = ahead + inP.offsets[corner % 2] + inQ.offsets[corner / 2];
                const Floats weights = inP.weights[corner % 2] * inQ.weights[corner / 2];
                if constexpr (P == Pass::forward) {
                    sum = hn::MulAdd(hn::GatherIndex(floats, base, at), weights * firstLanes(count), sum);
                } else {
                    store(at, offsets[corner]);
                    store((P == Pass::squared ? weights * weights : weights) * splat(track.value), shares[corner]);
                }
            }
            if constexpr (P != Pass::forward) {
                for (int lane = 0; lane < count; ++lane) {
                    HWY_UNROLL(4)
                    for (int corner = 0; corner < 4; ++corner) base[offsets[corner][lane]] += shares[corner][lane];
                }
            }
        }
        if constexpr (P == Pass::forward) track.value += hn::ReduceSum(floats, sum);
    }
}

void followTracks(Pass pass, const TrackWork& work) {
    withPass(pass, [&](auto chosen) HWY_ATTR { follow<chosen()>(work); });
}

}  // namespace
}  // namespace tomodesk::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tomodesk::cpu {

HWY_EXPORT(followTracks);

void followTracks(Pass pass, const TrackWork& work) {
    HWY_DYNAMIC_DISPATCH(followTracks)(pass, work);
}

}  // namespace tomodesk::cpu
#endif
