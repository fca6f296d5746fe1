#include "engine/volume/shape/neighborhoods.hpp"

#include <algorithm>

#include "engine/core/read_only_storage.hpp"

namespace tomodesk {
namespace {

/// `rows` may reach beyond the plane. Each is put `reach` columns into its `stride`.
void readPadded(const Array& values, Index plane, Range rows, Index reach, Index stride, float* spare, float* to) {
    const Shape size = values.shape();
    const Range present = rows.within({0, size.rows});
    readRows(values, std::clamp<Index>(plane, 0, size.planes - 1), present, spare);
    for (Index row = rows.begin; row < rows.end; ++row, to += stride) {
        const float* from = spare + (std::clamp(row, present.begin, present.end - 1) - present.begin) * size.columns;
        std::fill_n(to, reach, from[0]);
        std::fill(std::copy_n(from, size.columns, to + reach), to + stride, from[size.columns - 1]);
    }
}

}  // namespace

Array filteredInBands(const Array& values, Index reach, const BandFilter& filter, const VolumeMemory& memory,
                      Progress& progress) {
    constexpr Index cacheFloats = Index{1} << 19, leastRows = 8, mostRows = 64;
    const Shape size = values.shape();
    const Index side = 2 * reach + 1, columns = roundUp(size.columns, Neighborhood::lanes);
    const Index stride = columns + roundUp(2 * reach, Neighborhood::lanes);
    const Index bandRows = std::clamp(cacheFloats / (side * stride) - 2 * reach, std::max(leastRows, reach), mostRows);
    const Index planeFloats = (bandRows + 2 * reach) * stride;
    const std::vector<Range> bands = Range{0, size.rows}.split(bandRows);
    const std::vector<Range> slabs = Range{0, size.planes}.split(8 * side);

    const Array source = memory.readable(values, progress), result = memory.allocate(size);
    const auto sweep = [&](Index task) {
        const Range rows = bands[task % std::ssize(bands)], planes = slabs[task / std::ssize(bands)];
        std::vector<float> ring(side * planeFloats), spare(planeFloats + stride), made(rows.size() * columns);
        const auto slot = [&](Index plane) { return &ring[(plane + reach) % side * planeFloats]; };
        Neighborhood around{reach, rows.size(), columns, stride, std::vector<const float*>(side)};
        for (Index next = planes.begin - reach; next < planes.end + reach; ++next) {
            readPadded(source, next, rows.grown(reach), reach, stride, spare.data(), slot(next));
            const Index plane = next - reach;
            if (plane < planes.begin) continue;
            for (Index k = 0; k < side; ++k) around.planes[k] = slot(plane - reach + k);
            filter(around, spare.data(), made.data());
            for (Index row = 1; columns != size.columns && row < rows.size(); ++row)
                std::copy_n(&made[row * columns], size.columns, &made[row * size.columns]);
            result.planes({plane, plane + 1}).rows(rows).write(made.data());
            progress.checkpoint();
        }
    };
    memory.forEach(std::ssize(bands) * std::ssize(slabs), 1.0 * sizeof(float) * (side + 2) * planeFloats, progress,
                   sweep);
    return result;
}

}  // namespace tomodesk
