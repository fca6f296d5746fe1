#include "kernels/cpu/projector/bundles.hpp"

#include <array>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/projector/bundles.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tomodesk::cpu::HWY_NAMESPACE {
namespace {

constexpr int linesMet = 3;
/// How far, in steps, a ray may lie from an even spacing.
constexpr float unevenness = 0.1f;
constexpr float leastSpacing = 0.05f;

HWY_INLINE Floats tent(Floats distance) {
    return hn::Max(splat(1.f) - hn::Abs(distance), splat(0.f));
}

/// The tents about 0, 1 and 2, for a position between 0 and 2.
HWY_INLINE std::array<Floats, linesMet> lineWeights(Floats position) {
    const Floats past = position - splat(1.f), third = hn::Max(past, splat(0.f));
    return {third - past, splat(1.f) - hn::Abs(past), third};
}

template <int Lane>
HWY_INLINE Floats laneOf(Floats values) {
    return hn::BroadcastLane<Lane % lanes>(values);
}

/// Where each ray meets a box's slices, in voxels of the box.
struct Crossing {
    Floats start, step;

    HWY_INLINE Floats at(Floats slice) const { return hn::MulAdd(slice, step, start); }
    HWY_INLINE Crossing ofLane(int lane) const { return {permute(start, splat(lane)), permute(step, splat(lane))}; }

    /// Leaves the slices in which the first ray is between `low` and `high`.
    HWY_INLINE void narrow(float& first, float& last, float low, float high) const {
        const float from = hn::GetLane(start), rate = hn::GetLane(step);
        const float inverse = 1 / (std::abs(rate) < 1e-20f ? 1e-20f : rate);
        const float atLow = (low - from) * inverse, atHigh = (high - from) * inverse;
        first = greater(first, lesser(atLow, atHigh));
        last = lesser(last, greater(atLow, atHigh));
    }
};

class Bundle {
public:
    /// Of as many of the `most` rays from `row` on as suit, and at least one.
    HWY_INLINE Bundle(const BundleWork& work, Index column, Index row, Index most) {
        const Floats across = splat(column - 0.5f * (work.layout.stack.columns - 1));
        const Floats down = hn::MulAdd(hn::Iota(floats, 0), splat(static_cast<float>(work.upwards)),
                                       splat(row - 0.5f * (work.layout.stack.rows - 1)));
        const auto of = [&](const DetectorField& field, int axis) HWY_ATTR {
            return hn::MulAdd(across, splat(field.perColumn[axis]),
                              hn::MulAdd(down, splat(field.perRow[axis]), splat(field.middle[axis])));
        };
        const RayView& view = work.view;
        alignas(sizeof(Floats)) float x[lanes], y[lanes];
        store(of(view.direction, 0), x);
        store(of(view.direction, 1), y);
        const auto axisOf = [&](int ray) HWY_ATTR { return dominantAxis({x[ray], y[ray], 0}); };
        const int axis = axisOf(0);

        const Box& box = work.voxels.box;
        const Range slices = axis == 0 ? box.columns : box.rows, lines = axis == 0 ? box.rows : box.columns;
        const Floats inverse = splat(1.f) / of(view.direction, axis);
        const Floats toBox = splat(static_cast<float>(slices.begin)) - of(view.origin, axis);
        const auto crossing = [&](int other, Index begin) HWY_ATTR {
            const Floats step = of(view.direction, other) * inverse;
            return Crossing{hn::MulAdd(step, toBox, of(view.origin, other) - splat(static_cast<float>(begin))), step};
        };
        side_ = crossing(1 - axis, lines.begin);
        height_ = crossing(2, box.planes.begin);
        const Vec3f voxel = work.layout.voxel;
        const Floats sideways = side_.step * splat(voxel[1 - axis]), up = height_.step * splat(voxel.z);
        stepLength = hn::Sqrt(hn::MulAdd(sideways, sideways, hn::MulAdd(up, up, splat(voxel[axis] * voxel[axis]))));

        // Positions are linear in the slice, so what holds in the first and the last holds in all.
        const Floats last = splat(static_cast<float>(slices.size() - 1));
        const auto suits = hn::Or(hn::And(suitsIn(splat(0.f)), suitsIn(last)), hn::FirstN(floats, 1));
        const Index unsuited = hn::FindFirstTrue(floats, hn::Not(suits));
        rays = static_cast<int>(lesser<Index>(unsuited < 0 ? lanes : unsuited, most));
        while (axisOf(rays - 1) != axis) --rays;
        planSlices(work.voxels, axis, slices.size(), lines.size());
    }

    bool misses() const { return first_ > last_; }

    HWY_INLINE Floats sums() const {
        Floats total = splat(0.f);
        for (int slice = first_; slice <= last_; ++slice) {
            const auto [side, height] = positionsIn(slice);
            const auto weights = lineWeights(side);
            const Ints whole = toInts(height), below = whole & splat(lanes - 1);
            const Ints above = (whole + splat(1)) & splat(lanes - 1);
            const float* line = voxels_ + offset_[slice];
            Floats lower = splat(0.f), upper = lower;
            HWY_UNROLL(3)
            for (int k = 0; k < linesMet; ++k, line += linePitch_) {
                const Floats window = load(line);
                lower = hn::MulAdd(permute(window, below), weights[k], lower);
                upper = hn::MulAdd(permute(window, above), weights[k], upper);
            }
            total += mix(lower, upper, height - toFloats(whole));
        }
        return total;
    }

    /// Each voxel gathers from the few rays that can reach it, so no two lanes add to the same place.
    HWY_INLINE void spread(Floats values) const {
        const float densest = greater(perPlane_[first_], perPlane_[last_]);
        const int taps = rays > 1 ? lesser(rays, static_cast<int>(2 * (densest + unevenness)) + 1) : 1;
        const Floats planes = hn::Iota(floats, 0);
        for (int slice = first_; slice <= last_; ++slice) {
            const auto [side, height] = positionsIn(slice);
            const Floats perPlane = splat(perPlane_[slice]);
            const Floats nearest =
                hn::MulAdd(planes - (laneOf<0>(height) + splat(1.f)), perPlane, splat(1 - unevenness));
            Ints ray = hn::Clamp(toInts(nearest), splat(0), splat(rays - taps));
            float* line = voxels_ + offset_[slice];
            const auto weights = lineWeights(side);
            Floats shares[linesMet], sums[linesMet];
            HWY_UNROLL(3)
            for (int k = 0; k < linesMet; ++k) shares[k] = values * weights[k], sums[k] = load(line + k * linePitch_);
            for (int tap = 0; tap < taps; ++tap, ray += splat(1)) {
                const Floats weight = tent(permute(height, ray) - planes);
                HWY_UNROLL(3)
                for (int k = 0; k < linesMet; ++k) sums[k] = hn::MulAdd(permute(shares[k], ray), weight, sums[k]);
            }
            HWY_UNROLL(3)
            for (int k = 0; k < linesMet; ++k) store(sums[k], line + k * linePitch_);
        }
    }

    int rays;
    /// In mm.
    Floats stepLength;

private:
    struct Positions {
        Floats side, height;
    };

    static HWY_INLINE Crossing spacingOf(const Crossing& rays) {
        return {laneOf<1>(rays.start) - laneOf<0>(rays.start), laneOf<1>(rays.step) - laneOf<0>(rays.step)};
    }

    /// Which rays are near enough to the first, and evenly spaced above it.
    HWY_INLINE hn::Mask<decltype(floats)> suitsIn(Floats slice) const {
        const Floats side = side_.at(slice), height = height_.at(slice), spacing = spacingOf(height_).at(slice);
        const Floats rise = height - laneOf<0>(height), uneven = hn::NegMulAdd(hn::Iota(floats, 0), spacing, rise);
        return hn::And(hn::And(hn::Abs(side - laneOf<0>(side)) < splat(0.99f), rise < splat(lanes - 2.01f)),
                       hn::And(spacing > splat(leastSpacing), hn::Abs(uneven) < spacing * splat(0.9f * unevenness)));
    }

    HWY_INLINE void planSlices(const BorderedBox& voxels, int axis, Index slices, Index lines) {
        const auto width = static_cast<float>(lines), depth = static_cast<float>(voxels.box.planes.size());
        float first = 0, last = static_cast<float>(slices - 1);
        side_.narrow(first, last, -2, width + 1);
        height_.narrow(first, last, -lanes, depth);
        if (!(first <= last)) return;
        first_ = static_cast<int>(first);
        last_ = static_cast<int>(last);

        const Lines place = voxels.lines();
        voxels_ = place.data;
        linePitch_ = axis == 0 ? place.rowPitch : place.pitch;
        const Ints slicePitch = splat(static_cast<int>(axis == 0 ? place.pitch : place.rowPitch));
        const Crossing firstSide = side_.ofLane(0), lastSide = side_.ofLane(rays - 1), lowest = height_.ofLane(0);
        const Crossing spacing = spacingOf(height_);
        for (int from = first_ / lanes * lanes; from <= last_; from += lanes) {
            const Ints indices = hn::Iota(ints, from);
            const Floats slice = toFloats(indices);
            // A bundle that is moved back onto the border meets only zeros there.
            const Floats line = hn::Clamp(hn::Floor(hn::Min(firstSide.at(slice), lastSide.at(slice))),
                                          splat(-1.f * BorderedBox::border), splat(width));
            const Floats plane = hn::Clamp(hn::Floor(lowest.at(slice)), splat(-1.f - lanes), splat(depth));
            store(line, line_ + from);
            store(plane, plane_ + from);
            store(splat(1.f) / hn::Max(spacing.at(slice), splat(leastSpacing)), perPlane_ + from);
            store(indices * slicePitch + toInts(line) * splat(static_cast<int>(linePitch_)) + toInts(plane),
                  offset_ + from);
        }
    }

    /// From the first of the voxels that the bundle meets there.
    HWY_INLINE Positions positionsIn(int slice) const {
        const Floats at = splat(static_cast<float>(slice));
        return {side_.at(at) - splat(line_[slice]), height_.at(at) - splat(plane_[slice])};
    }

    Crossing side_, height_;
    int first_ = 0, last_ = -1;
    float* voxels_ = nullptr;
    Index linePitch_ = 0;
    /// For each slice, the first line and plane that the bundle meets, and where they are in memory.
    float line_[BorderedBox::side], plane_[BorderedBox::side];
    int offset_[BorderedBox::side];
    /// Rays to a plane, in each slice.
    float perPlane_[BorderedBox::side];
};

/// Returns the number of its rays.
HWY_INLINE int followBundle(const BundleWork& work, bool transposed, Index column, Index rowsDone) {
    const Index row = work.upwards > 0 ? work.rows.begin + rowsDone : work.rows.end - 1 - rowsDone;
    const Bundle bundle(work, column, row, work.rows.size() - rowsDone);
    if (bundle.misses()) return bundle.rays;
    float* pixel = work.image + row * work.layout.stack.columns + column;
    const Index pitch = work.upwards * work.layout.stack.columns;
    alignas(sizeof(Floats)) float values[lanes]{};
    if (transposed) {
        for (int ray = 0; ray < bundle.rays; ++ray) values[ray] = pixel[ray * pitch];
        bundle.spread(load(values) * bundle.stepLength);
    } else {
        store(bundle.sums() * bundle.stepLength, values);
        for (int ray = 0; ray < bundle.rays; ++ray) pixel[ray * pitch] += values[ray];
    }
    return bundle.rays;
}

/// The columns take turns, since neighbours share most of their cache lines.
void followBundles(const BundleWork& work, bool transposed) {
    std::vector<Index> rowsDone(work.columns.size());
    for (Index level = 0; level < work.rows.size(); level += lanes / 2)
        for (Index column = work.columns.begin; column < work.columns.end; ++column)
            for (Index& done = rowsDone[column - work.columns.begin];
                 done < lesser(level + lanes / 2, work.rows.size());)
                done += followBundle(work, transposed, column, done);
}

}  // namespace
}  // namespace tomodesk::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tomodesk::cpu {

HWY_EXPORT(followBundles);

void followBundles(const BundleWork& work, bool transposed) {
    HWY_DYNAMIC_DISPATCH(followBundles)(work, transposed);
}

}  // namespace tomodesk::cpu
#endif
