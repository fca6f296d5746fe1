// Adds one upright view to a patch of lines along z, in whole vectors of planes. A Resampler takes any spacing of
// rows, but leaves lanes idle and stores to overlapping places.
#if defined(TOMODESK_CPU_FBP_PATCH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TOMODESK_CPU_FBP_PATCH_INL
#undef TOMODESK_CPU_FBP_PATCH_INL
#else
#define TOMODESK_CPU_FBP_PATCH_INL
#endif

#include <vector>

#include "kernels/cpu/footprints-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tomodesk::cpu::HWY_NAMESPACE {

/// From the lanes of `low` followed by those of `high`.
HWY_INLINE Floats permute(Floats low, Floats high, Ints indices) {
    return hn::TwoTablesLookupLanes(floats, low, high, hn::IndicesFromVec(floats, indices));
}

/// The vectors of rows that a vector of planes reads, cheapest first: one, two a row apart, or two end to end.
enum class Window { single, shifted, wide };

/// The most rows from a plane to the next that a window serves, if it starts at a multiple of `alignment`.
constexpr float largestStep(Window window, int alignment = 1) {
    constexpr float forRounding = 0.01f;
    const int lastRow = window == Window::single ? lanes - 1 : window == Window::shifted ? lanes : 2 * lanes - 1;
    return (static_cast<float>(lastRow - alignment) - forRounding) / (lanes - 1);
}

/// Interpolates the two columns under a line of voxels.
template <Window Kind>
struct ColumnPair {
    /// `lowest` is the least position of the planes, counted from the row `window`.
    HWY_INLINE Floats addedTo(Floats sums, Index window, float lowest) const {
        const Floats positions = offsets + splat(lowest), rows = blended(window);
        const Ints below = toInts(positions), above = below + splat(1);
        Floats from, to;
        if constexpr (Kind == Window::single) {
            from = permute(rows, below);
            to = permute(rows, above);
        } else if constexpr (Kind == Window::shifted) {
            from = permute(rows, below);
            to = permute(blended(window + 1), below);
        } else {
            const Floats more = blended(window + lanes);
            from = permute(rows, more, below);
            to = permute(rows, more, above);
        }
        return hn::MulAdd(mix(from, to, positions - toFloats(below)), weight, sums);
    }

    HWY_INLINE Floats blended(Index row) const { return hn::MulAdd(load(far + row), ratio, load(near + row)); }

    const float *near, *far;
    /// The near column's weight, and the far one's over that. Blending them then takes one instruction.
    Floats weight, ratio;
    /// From the lowest position to each.
    Floats offsets;
};

/// A patch is a vector of consecutive points of a tile. Their lines are planned together, one in each lane.
class PatchAdder {
public:
    explicit PatchAdder(const TileWork& work) : work_(work), windows_(ceilDiv(work.tile.planes.size(), lanes)) {}

    /// Adds the patch that starts at `point`, and calls meanwhile() for each line. False if its rows lie too far apart.
    template <class Meanwhile>
    HWY_INLINE bool add(const float* image, const Footprints& found, int point, const Meanwhile& meanwhile) {
        // With AVX-512 every load that is not aligned crosses a cache line. Halves that don't are cheaper.
        constexpr int half = lanes == widestVector ? lanes / 2 : 1;
        const float step = hn::ReduceMax(floats, hn::Abs(load(found.rowStep + point)));
        if (!(step <= largestStep(Window::wide))) return false;
        const bool wide = step > largestStep(Window::shifted);
        planWindows(found, point, wide && step <= largestStep(Window::wide, half) ? half : 1);
        planEnds(found, point);
        planColumns(found, point);
        if (wide)
            addLines<Window::wide>(image, found, point, meanwhile);
        else if (step > largestStep(Window::single))
            addLines<Window::shifted>(image, found, point, meanwhile);
        else
            addLines<Window::single>(image, found, point, meanwhile);
        return true;
    }

private:
    /// Of one vector of planes in each line.
    struct alignas(sizeof(Floats)) Windows {
        int row[lanes];
        float lowest[lanes];
    };

    float rowCount() const { return static_cast<float>(work_.stack.shape().rows); }

    HWY_INLINE void planWindows(const Footprints& found, int point, int alignment) {
        const Floats start = load(found.row + point), step = load(found.rowStep + point);
        const Floats toLowest = hn::Min(step * splat(lanes - 1.f), splat(0.f));
        store(toLowest, toLowest_);
        // Counting from a row nearby keeps the fractions precise on a tall detector.
        const Floats origin = hn::Floor(start), first = start - origin + toLowest, beyond = splat(rowCount());
        Floats plane = splat(0.f);
        for (Windows& windows : windows_) {
            const Floats position = hn::MulAdd(plane, step, first), whole = hn::Floor(position);
            // Planes off the detector are masked, but must still read within the stack's margins.
            const Ints row = toInts(hn::Clamp(origin + whole, splat(-2.f * lanes), beyond));
            const Ints aligned = row & splat(-alignment);
            store(aligned, windows.row);
            store(position - whole + toFloats(row - aligned), windows.lowest);
            plane += splat(float{lanes});
        }
    }

    HWY_INLINE void planEnds(const Footprints& found, int point) {
        const Floats start = load(found.row + point), step = load(found.rowStep + point);
        const Floats inverse = splat(1.f) / hn::IfThenElse(hn::Abs(step) < splat(1e-20f), splat(1e-20f), step);
        const Floats planes = splat(static_cast<float>(work_.tile.planes.size()));
        const auto firstPast = [&](float row) HWY_ATTR {
            return toInts(hn::Clamp(hn::MulAdd(splat(row) - start, inverse, splat(1.f)), splat(0.f), planes));
        };
        const Ints atLow = firstPast(-1), atHigh = firstPast(rowCount());
        const Ints first = hn::Min(atLow, atHigh), end = hn::Max(atLow, atHigh);
        store(first, first_);
        store(end, end_);
        touched_ = {hn::ReduceMin(ints, first) / lanes, ceilDiv(hn::ReduceMax(ints, end), lanes)};
        whole_.begin = ceilDiv(hn::ReduceMax(ints, first), lanes);
        whole_.end = greater<Index>(hn::ReduceMin(ints, end) / lanes, whole_.begin);
    }

    HWY_INLINE void planColumns(const Footprints& found, int point) {
        const Floats left = load(found.left + point), right = load(found.right + point), weight = hn::Max(left, right);
        store(weight, weight_);
        store(hn::Min(left, right) / weight, ratio_);
        const Ints column = load(found.column + point), next = column + splat(pairStride(work_.stack) > 0 ? 1 : 0);
        const auto nearRight = hn::RebindMask(ints, right > left);
        store(hn::IfThenElse(nearRight, next, column), near_);
        store(hn::IfThenElse(nearRight, column, next), far_);
    }

    template <Window Kind, class Meanwhile>
    HWY_INLINE void addLines(const float* image, const Footprints& found, int point, const Meanwhile& meanwhile) const {
        const Index pitch = work_.stack.pitch(), lines = lesser(lanes, work_.tile.points - point);
        const Range touched = touched_, whole = whole_;
        const Windows* windows = windows_.data();
        for (Index line = 0; line < lines; ++line) {
            meanwhile();
            if (weight_[line] <= 0) continue;
            const Floats offsets =
                hn::MulSub(hn::Iota(floats, 0), splat(found.rowStep[point + line]), splat(toLowest_[line]));
            const ColumnPair<Kind> pair{image + near_[line] * pitch, image + far_[line] * pitch, splat(weight_[line]),
                                        splat(ratio_[line]), offsets};
            float* sums = work_.sums + work_.tile.place[point + line] * work_.pitch;
            addEnd(pair, {touched.begin, whole.begin}, line, sums);
            for (Index v = whole.begin; v < whole.end; ++v)
                store(pair.addedTo(load(sums + v * lanes), windows[v].row[line], windows[v].lowest[line]),
                      sums + v * lanes);
            addEnd(pair, {whole.end, touched.end}, line, sums);
        }
    }

    template <Window Kind>
    HWY_INLINE void addEnd(const ColumnPair<Kind>& pair, Range vectors, Index line, float* sums) const {
        for (Index v = vectors.begin; v < vectors.end; ++v) {
            const Ints plane = hn::Iota(ints, 0) + splat(static_cast<int>(v * lanes));
            const auto seen =
                hn::RebindMask(floats, hn::AndNot(plane < splat(first_[line]), plane < splat(end_[line])));
            const Floats before = load(sums + v * lanes);
            const Floats after = pair.addedTo(before, windows_[v].row[line], windows_[v].lowest[line]);
            store(hn::IfThenElse(seen, after, before), sums + v * lanes);
        }
    }

    const TileWork& work_;
    std::vector<Windows> windows_;
    /// The vectors of planes that some line has on the detector, and those that all lines have wholly on it.
    Range touched_, whole_;
    /// The planes of each line that fall on the detector, and its columns.
    alignas(sizeof(Floats)) int first_[lanes]{}, end_[lanes]{}, near_[lanes]{}, far_[lanes]{};
    alignas(sizeof(Floats)) float weight_[lanes]{}, ratio_[lanes]{}, toLowest_[lanes]{};
};

}  // namespace tomodesk::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
