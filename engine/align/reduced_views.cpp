#include "engine/align/reduced_views.hpp"

#include <Eigen/Core>
#include <algorithm>

#include "engine/core/in_order.hpp"

namespace tomodesk::align {

ReducedViews ReducedViews::read(const Array& integrals, std::span<const Index> planes, std::span<const Range> bands,
                                Index bin, Progress& progress) {
    const Shape shape = integrals.shape();
    const Index count = std::ssize(bands);
    ReducedViews views{{.columns = Spacing{0, 1, shape.columns}.binned(bin),
                        .rows = {0.5 * (bands[0].begin + bands[0].end - 1),
                                 count > 1 ? 1.0 * (bands[1].begin - bands[0].begin) : 1, count},
                        .centralRow = 0.5 * (shape.rows - 1)},
                       std::vector<Image>(planes.size())};
    // Bands that touch are read together, as many as stay in the cache.
    constexpr Index cachedPixels = Index{1} << 17;
    const Index height = bands[0].size();
    const bool touch = height * count == bands.back().end - bands.front().begin;
    const Index together = integrals.storage().decodesWholePlanes() ? count
                           : touch                                  ? ceilDiv(cachedPixels, height * shape.columns)
                                                                    : 1;
    forEachInOrder(std::ssize(planes), progress, [&](Index k) {
        const Array frame = integrals.planes({planes[k], planes[k] + 1});
        Image means(shape.columns, count, 0);
        std::vector<float> values;
        for (const Range some : Range{0, count}.split(together)) {
            const Range rows{bands[some.begin].begin, bands[some.end - 1].end};
            values.resize(rows.size() * shape.columns);
            frame.rows(rows).read(values.data());
            for (Index band = some.begin; band < some.end; ++band)
                for (Index row = bands[band].begin; row < bands[band].begin + height; ++row)
                    Eigen::ArrayXf::Map(means.row(band), shape.columns) +=
                        1.0F / height * Eigen::ArrayXf::Map(&values[(row - rows.begin) * shape.columns], shape.columns);
        }
        views.images[k] = bin == 1 ? std::move(means) : binned(means, bin, 1);
    });
    return views;
}

ReducedViews ReducedViews::readWhole(const Array& integrals, std::span<const Index> planes, Index mostColumns,
                                     Index mostRows, Progress& progress) {
    const Shape shape = integrals.shape();
    const Index rowBin = ceilDiv(shape.rows, mostRows), rows = shape.rows / rowBin * rowBin;
    return read(integrals, planes, Range{0, rows}.shifted((shape.rows - rows) / 2).split(rowBin),
                ceilDiv(shape.columns, mostColumns), progress);
}

ReducedViews ReducedViews::halved() const {
    ReducedViews half{layout, {}};
    half.layout.columns = layout.columns.binned(2);
    half.images.reserve(images.size());
    for (const Image& image : images) half.images.push_back(binned(image, 2, 1));
    return half;
}

Image mirrored(Image image) {
    for (Index row = 0; row < image.rows; ++row) std::reverse(image.row(row), image.row(row + 1));
    return image;
}

std::vector<Index> evenlySpread(Index size, Index count) {
    std::vector<Index> indices(std::min(size, count));
    for (Index k = 0; k < std::ssize(indices); ++k)
        indices[k] = std::llround(1.0 * k * (size - 1) / std::max<Index>(std::ssize(indices) - 1, 1));
    return indices;
}

}  // namespace tomodesk::align
