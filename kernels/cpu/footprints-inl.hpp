// Where the points of a tile fall on the detector.
#if defined(TOMODESK_CPU_FOOTPRINTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TOMODESK_CPU_FOOTPRINTS_INL
#undef TOMODESK_CPU_FOOTPRINTS_INL
#else
#define TOMODESK_CPU_FOOTPRINTS_INL
#endif

#include "kernels/cpu/fbp/fbp_tile.hpp"
#include "kernels/cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tomodesk::cpu::HWY_NAMESPACE {

/// An Affine within one slice.
struct SliceAffine {
    HWY_INLINE SliceAffine(const Affine& f, float z)
        : perX(splat(f.slope.x)), perY(splat(f.slope.y)), offset(splat(f.slope.z * z + f.offset)) {}
    HWY_INLINE Floats operator()(Floats x, Floats y) const { return hn::MulAdd(perX, x, hn::MulAdd(perY, y, offset)); }

    Floats perX, perY, offset;
};

/// A ViewMap within one slice.
struct SliceMap {
    struct Hit {
        /// The scale is the inverse of the depth, or 0 for a point that gets nothing.
        Floats column, row, scale;
    };

    HWY_INLINE SliceMap(const ViewMap& map, float z)
        : column(map.column, z), row(map.row, z), depth(map.depth, z), rowShift(map.rowShift, z) {}
    HWY_INLINE Hit operator()(Floats x, Floats y) const {
        const Floats distance = depth(x, y);
        const Floats scale = hn::IfThenZeroElse(distance < splat(ViewMap::minimumDepth), splat(1.f) / distance);
        return {column(x, y) * scale, hn::MulAdd(row(x, y), scale, rowShift(x, y)), scale};
    }

    SliceAffine column, row, depth, rowShift;
};

/// Where the points of a tile's first slice fall in one view.
struct Footprints {
    /// A point lies between `column`, from -1 to the number of columns, and the next.
    int column[VoxelTile::capacity];
    /// The weights of those two columns.
    float left[VoxelTile::capacity], right[VoxelTile::capacity];
    /// The row, and its change from a plane to the next.
    float row[VoxelTile::capacity], rowStep[VoxelTile::capacity];
    /// All that the points touch.
    Range columns;
};

template <bool WithRows>
HWY_NOINLINE void findFootprints(const TileWork& work, const ViewMap& map, Footprints& found) {
    const VoxelTile& tile = work.tile;
    const SliceMap inSlice(map, static_cast<float>(tile.planes.begin));
    const Floats beyond = splat(static_cast<float>(work.stack.shape().columns));
    Floats lowest = beyond, highest = splat(-1.f);
    for (int point = 0, points = tile.points; point < points; point += lanes) {
        const auto [column, row, scale] = inSlice(load(tile.x + point), load(tile.y + point));
        const Floats position = hn::Clamp(column, splat(-1.f), beyond), whole = hn::Floor(position);
        const Floats weight = scale * scale, right = weight * (position - whole);
        lowest = hn::Min(lowest, whole);
        highest = hn::Max(highest, whole);
        store(toInts(whole), found.column + point);
        store(weight - right, found.left + point);
        store(right, found.right + point);
        if constexpr (WithRows) {
            store(row, found.row + point);
            store(hn::MulAdd(splat(map.row.slope.z), scale, splat(map.rowShift.slope.z)), found.rowStep + point);
        }
    }
    found.columns = {static_cast<Index>(hn::ReduceMin(floats, lowest)),
                     static_cast<Index>(hn::ReduceMax(floats, highest)) + 2};
}

/// From a column to the second of its pair.
inline Index pairStride(const FilteredStack& stack) {
    return stack.shape().columns > 1 ? stack.pitch() : 0;
}

/// Plane k of a tile falls on row start + k * step.
struct Spacing {
    double start, step;
};

/// The rows under a tile's planes, for a view in which each slice meets one row.
inline Spacing rowsOfPlanes(const ViewMap& map, const VoxelTile& tile) {
    const auto z = static_cast<float>(tile.planes.begin);
    const float depth = map.depth({0, 0, z});
    return {footprint(map, {0, 0, z}).row,
            (depth < ViewMap::minimumDepth ? 0 : map.row.slope.z / depth) + map.rowShift.slope.z};
}

/// The columns that exist among `columns`.
inline Range measuredPart(Range columns, const FilteredStack& stack) {
    return {greater<Index>(columns.begin, 0), lesser(columns.end, stack.shape().columns)};
}

}  // namespace tomodesk::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
