#include "engine/align/mirror_pairs.hpp"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>

namespace tomodesk::align {

void forEachRow(Range rows, Index columns, const std::function<void(Index)>& work) {
    constexpr Index pixelsPerTask = Index{1} << 13;
    const std::vector<Range> bands = rows.split(ceilDiv(pixelsPerTask, std::max<Index>(columns, 1)));
    const auto each = [&](std::size_t band) {
        for (Index row = bands[band].begin; row < bands[band].end; ++row) work(row);
    };
    if (bands.size() == 1) return each(0);
    // Else a stop in a loop around this one would end it early with no error.
    tbb::task_group_context ownFate(tbb::task_group_context::isolated);
    tbb::parallel_for(std::size_t{0}, bands.size(), each, ownFate);
}

double Layout::weight(Index row) const {
    const double blurs = height(row) * parting / (2 * std::max(rowPitch(), columns.step));
    return 1 / (1 + blurs * blurs);
}

MirrorPairs MirrorPairs::halved() const {
    const Index rowBin = layout.rowPitch() < 1.5 * layout.columns.step && layout.rows.count >= 24 ? 2 : 1;
    MirrorPairs half{layout, std::vector<Pair>(pairs.size())};
    half.layout.columns = layout.columns.binned(2);
    half.layout.rows = layout.rows.binned(rowBin);
    forEachRow({0, std::ssize(pairs)}, layout.columns.count * layout.rows.count,
               [&](Index k) { half.pairs[k] = {binned(pairs[k].front, 2, rowBin), binned(pairs[k].back, 2, rowBin)}; });
    return half;
}

Image binned(const Image& image, Index columnBin, Index rowBin) {
    Image result(image.columns / columnBin, image.rows / rowBin, 0);
    const float share = 1.0F / (columnBin * rowBin);
    for (Index row = 0; row < result.rows * rowBin; ++row)
        for (Index within = 0; within < columnBin; ++within) {
            const float* from = image.row(row) + within;
            float* to = result.row(row / rowBin);
            for (Index column = 0; column < result.columns; ++column) to[column] += share * from[column * columnBin];
        }
    return result;
}

Image upright(const Image& image, const Layout& layout, Axis axis, Spacing across) {
    const double cos = std::cos(axis.tilt), sin = std::sin(axis.tilt);
    const double columnStep = across.step * cos / layout.columns.step, rowStep = across.step * sin / layout.rowPitch();
    constexpr double rounding = 1e-6;
    Image result(across.count, image.rows);
    forEachRow({0, image.rows}, across.count, [&](Index line) {
        const double x = across.first, y = layout.height(line);
        const double firstColumn = layout.columns.sampleAt(axis.column + x * cos + y * sin);
        const double firstRow = layout.rows.sampleAt(layout.centralRow + (x * sin - y * cos) / layout.pixelHeight);
        for (Index k = 0; k < across.count; ++k) {
            const double column = firstColumn + k * columnStep, row = firstRow + k * rowStep;
            if (column < 0 || column > image.columns - 1 || row < -rounding || row > image.rows - 1 + rounding)
                continue;
            const Index left = std::min(static_cast<Index>(column), image.columns - 2), top = static_cast<Index>(row);
            const float *upper = image.row(top) + left, *lower = image.row(std::min(top + 1, image.rows - 1)) + left;
            const float right = column - left, down = row - top;
            const float above = upper[0] + right * (upper[1] - upper[0]);
            result.row(line)[k] = above + down * (lower[0] + right * (lower[1] - lower[0]) - above);
        }
    });
    return result;
}

Image smoothed(const Image& image) {
    Image level(image.columns, image.rows);
    for (Index row = 0; row < image.rows; ++row) {
        const float* in = image.row(row);
        float* out = level.row(row);
        for (Index k = 3; k < image.columns - 3; ++k)
            out[k] =
                (20 * in[k] + 15 * (in[k - 1] + in[k + 1]) + 6 * (in[k - 2] + in[k + 2]) + in[k - 3] + in[k + 3]) / 64;
    }
    if (image.rows < leastRowsForTilt) return level;
    Image result(image.columns, image.rows);
    for (Index row = 1; row < image.rows - 1; ++row) {
        const float *above = level.row(row - 1), *in = level.row(row), *below = level.row(row + 1);
        float* out = result.row(row);
        for (Index k = 0; k < image.columns; ++k) out[k] = (above[k] + 2 * in[k] + below[k]) / 4;
    }
    return result;
}

}  // namespace tomodesk::align
