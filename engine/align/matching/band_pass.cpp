#include "engine/align/matching/band_pass.hpp"

#include <algorithm>
#include <numeric>

namespace tomodesk::align {
namespace {

const float* nearestRow(const Image& image, Index row) {
    return image.row(std::clamp<Index>(row, 0, image.rows - 1));
}

/// Repeats the ends of a line that has `margin` samples to spare on both sides.
void pad(std::vector<float>& line, Index margin) {
    std::fill_n(line.begin(), margin, line[margin]);
    std::fill_n(line.rbegin(), margin, line.rbegin()[margin]);
}

float binomial(float a, float b, float c, float d, float e) {
    return (a + e + 4 * (b + d) + 6 * c) / 16;
}

}  // namespace

Image blurred(const Image& image) {
    Image result(image.columns, image.rows);
    std::vector<float> line(image.columns + 4);
    for (Index row = 0; row < image.rows; ++row) {
        const float *a = nearestRow(image, row - 2), *b = nearestRow(image, row - 1), *c = image.row(row);
        const float *d = nearestRow(image, row + 1), *e = nearestRow(image, row + 2);
        for (Index k = 0; k < image.columns; ++k) line[k + 2] = binomial(a[k], b[k], c[k], d[k], e[k]);
        pad(line, 2);
        float* to = result.row(row);
        for (Index k = 0; k < image.columns; ++k)
            to[k] = binomial(line[k], line[k + 1], line[k + 2], line[k + 3], line[k + 4]);
    }
    return result;
}

Image boxMean(const Image& image, Index columns, Index rows) {
    Image result(image.columns, image.rows);
    const double share = 1.0 / ((2 * columns + 1) * (2 * rows + 1));
    std::vector<float> line(image.columns + 2 * columns);
    std::vector<double> totals(line.size() + 1);
    float* sums = line.data() + columns;
    for (Index row = -rows - 1; row < rows; ++row)
        std::transform(sums, sums + image.columns, nearestRow(image, row), sums, std::plus());
    for (Index row = 0; row < image.rows; ++row) {
        const float *entering = nearestRow(image, row + rows), *leaving = nearestRow(image, row - rows - 1);
        for (Index k = 0; k < image.columns; ++k) sums[k] += entering[k] - leaving[k];
        pad(line, columns);
        std::inclusive_scan(line.begin(), line.end(), totals.begin() + 1, std::plus(), 0.0);
        float* to = result.row(row);
        for (Index k = 0; k < image.columns; ++k)
            to[k] = static_cast<float>(share * (totals[k + 2 * columns + 1] - totals[k]));
    }
    return result;
}

Image bandPassed(const Image& image, Index reach) {
    Image result = blurred(image);
    std::ranges::transform(result.values, boxMean(image, reach, reach).values, result.values.begin(), std::minus());
    return result;
}

}  // namespace tomodesk::align
