#include "kernels/cuda/tiling.hpp"

#include <algorithm>

#include "kernels/base/range.hpp"

namespace tomodesk::cuda::tiles {
namespace {

/// In pixels, the most that a block covers in any view if it lies between two voxels; and the depths of those.
struct Footprints {
    float width = 0, height = 0, nearest = INFINITY, farthest = 0;
    int depth;

    Footprints(std::span<const ViewMap> maps, Vec3f first, Vec3f last, Vec3f span) : depth(static_cast<int>(span.z)) {
        for (const ViewMap& map : maps) {
            // A position n / d changes by (n' - d' n / d) / d for each voxel, and both factors peak at the corners.
            float near = INFINITY, across = 0, down = 0;
            for (int corner = 0; corner < 8; ++corner) {
                const Vec3f voxel{corner & 1 ? last.x : first.x, corner & 2 ? last.y : first.y,
                                  corner & 4 ? last.z : first.z};
                const float distance = map.depth(voxel);
                const auto change = [&](const Affine& numerator) {
                    const Vec3f each = scaled(numerator.slope - map.depth.slope * (numerator(voxel) / distance), span);
                    return std::abs(each.x) + std::abs(each.y) + std::abs(each.z);
                };
                near = std::min(near, distance);
                farthest = std::max(farthest, distance);
                across = std::max(across, change(map.column));
                down = std::max(down, change(map.row));
            }
            nearest = std::min(nearest, near);
            width = std::max(width, across / near);
            height = std::max(height, down / near + std::abs(map.rowShift.slope.z) * depth);
        }
    }

    /// Further apart, the weights would leave the range of half floats.
    float leastDepth() const { return std::max(nearest, farthest / 8); }
    bool areSmall() const { return width < 1024 && height < 1000; }
    Tiling tiling(float leastDepth, bool partial, int words = 1) const {
        // Rows that start 12 banks apart keep a warp's three or four rows out of each other's way.
        int pitch = static_cast<int>(roundUp(words * static_cast<Index>(width + 4 * slack) + 6, 4));
        while (pitch % 32 != 12 && pitch % 32 != 20) pitch += 4;
        return {
            pitch, static_cast<int>(height + 4 * slack) + 3, 1, largestWeight * leastDepth * leastDepth, partial, words,
            depth};
    }
};

}  // namespace

std::optional<Tiling> chooseTiling(const Device& device, std::span<const ViewMap> maps, Shape size, Precision precision,
                                   bool mayWiden) {
    for (const ViewMap& map : maps)
        if (!map.upright() || map.rowShift.slope.x != 0 || map.rowShift.slope.y != 0) return std::nullopt;
    const Vec3f last = Vector3<Index>{size.columns - 1, size.rows - 1, roundUp(size.planes, deep)}.as<float>();
    const Vec3f span{lesser<float>(side - 1, last.x), lesser<float>(side - 1, last.y), deep};
    const Footprints all(maps, {}, last, span);
    if (all.nearest < ViewMap::minimumDepth) return std::nullopt;

    const cudaDeviceProp& card = device.properties();
    const auto roomForOne = static_cast<Index>(card.sharedMemPerBlockOptin);
    const auto roomForTwo = static_cast<Index>(card.sharedMemPerMultiprocessor / 2 - card.reservedSharedMemPerBlock);
    if (all.areSmall() && all.nearest == all.leastDepth()) {
        if (const Tiling wide = all.tiling(all.nearest, false, wideWords);
            mayWiden && wide.rows <= mostWideRows && wide.bytes() <= roomForTwo)
            return wide;
        Tiling tiling = all.tiling(all.nearest, false);
        tiling.viewsPerStage = 2;
        if (tiling.bytes() > roomForTwo) tiling.viewsPerStage = 1;
        if (tiling.bytes() > roomForTwo && tiling.rows > mostWideRows && precision == Precision::fast) {
            const Footprints halves(maps, {}, last, {span.x, span.y, shallow});
            if (const Tiling low = halves.tiling(all.nearest, false); low.bytes() <= roomForTwo) return low;
        }
        if (tiling.bytes() <= roomForOne) return tiling;
    }
    // In a wide cone, the largest footprints are those of the few blocks that pass close to the source.
    for (const Index room : {roomForTwo, roomForOne})
        for (int fortieths = 2; fortieths <= 12; ++fortieths) {
            const float margin = fortieths / 40.f;
            const Footprints inner(maps, last * margin, last * (1 - margin), span);
            if (!inner.areSmall()) continue;
            if (const Tiling tiling = inner.tiling(all.leastDepth(), true); tiling.bytes() <= room) return tiling;
        }
    return std::nullopt;
}

}  // namespace tomodesk::cuda::tiles
