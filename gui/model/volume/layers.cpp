#include "gui/model/volume/layers.hpp"

#include <oneapi/tbb/parallel_for.h>

#include "gui/model/display/sampling.hpp"

namespace tomodesk::gui {
namespace {

/// The largest value of `map` in each voxel of the coarser grid, so that no small pore is lost.
Array largestIn(const Grid& coarse, const Grid& grid, const Array& map, Progress& progress) {
    Vector3<Index> box;
    for (int axis = 0; axis < 3; ++axis) box[axis] = std::llround(coarse.voxel[axis] / grid.voxel[axis]);
    const Array largest = Array::zeros(coarse.size);
    tbb::parallel_for(Index{0}, coarse.size.planes, [&](Index plane) {
        progress.checkpoint();
        std::vector<float> row(grid.size.columns);
        for (Index z = plane * box.z; z < std::min((plane + 1) * box.z, grid.size.planes); ++z)
            for (Index y = 0; y < grid.size.rows; ++y) {
                map.storage().readRows(map.storedPlane(z), {y, y + 1}, row.data());
                float* to = largest.block().row(plane, y / box.y);
                for (Index x = 0; x < grid.size.columns; ++x)
                    if (row[x] > 0) to[x / box.x] = std::max(to[x / box.x], row[x]);
            }
    });
    return largest;
}

/// For each voxel of a row, the largest among it and its 26 neighbors.
void largestAround(const Block& block, Index plane, Index row, std::vector<float>& around) {
    const Shape shape = block.shape;
    std::ranges::fill(around, 0.0f);
    for (Index z = std::max<Index>(plane - 1, 0); z <= std::min(plane + 1, shape.planes - 1); ++z)
        for (Index y = std::max<Index>(row - 1, 0); y <= std::min(row + 1, shape.rows - 1); ++y)
            std::ranges::transform(around, std::span(block.row(z, y), around.size()), around.begin(),
                                   [](float a, float b) { return std::max(a, b); });
    float before = 0;
    for (Index x = 0; x < shape.columns; ++x)
        around[x] = std::max({std::exchange(before, around[x]), around[x], around[std::min(x + 1, shape.columns - 1)]});
}

/// The opacity follows the volume's own values, which gives a surface that is smoother than its voxels.
Array pairsOf(const Layer& layer, const Segmentation& segmentation, bool ofAir, Progress& progress) {
    const Grid& grid = segmentation.grid;
    const Volume reduced = reduceForRendering(grid, segmentation.values, {0, grid.size.planes}, progress);
    const Array sizes = largestIn(reduced.grid, grid, layer.values, progress);
    const Shape shape = reduced.grid.size;
    const Array pairs = Array::allocate({2 * shape.columns, shape.rows, shape.planes});
    const double threshold = segmentation.settings.threshold;
    const Interval bulk = Histogram::of(reduced.values).bulk;
    const double span = 2 * std::max(std::min(threshold - bulk.low, bulk.high - threshold), 0.02 * bulk.width());
    constexpr float veil = 0.3f, solid = 0.62f;
    tbb::parallel_for(Index{0}, shape.planes, [&](Index z) {
        progress.checkpoint();
        std::vector<float> around(shape.columns);
        for (Index y = 0; y < shape.rows; ++y) {
            largestAround(sizes.block(), z, y, around);
            const float *own = sizes.block().row(z, y), *values = reduced.values.block().row(z, y);
            float* pair = pairs.block().row(z, y);
            for (Index x = 0; x < shape.columns; ++x, pair += 2) {
                const float material = std::clamp<float>(0.5 + (values[x] - threshold) / span, 0, 1);
                const bool near = around[x] > 0;
                pair[0] = own[x] > 0 ? own[x] : near ? around[x] : -layer.range.high;
                if (ofAir)
                    pair[1] = near ? std::max(own[x] > 0 ? solid : veil, 1 - material) : veil * material;
                else
                    pair[1] = near ? material : 0;
            }
        }
    });
    return pairs;
}

Layer diametersOf(const std::vector<Feature>& features, const Segmentation& segmentation) {
    std::vector<float> byLabel(segmentation.pieces.size());
    for (const Feature& feature : features) byLabel[feature.label] = feature.diameter;
    return {.name = "Diameter",
            .unit = "mm",
            .values = segmentation.painted(byLabel),
            .range = {0, features.empty() ? 1 : features.front().diameter},
            .empty = features.empty()};
}

}  // namespace

LayerPointer makeLayer(Overlay overlay, const Analysis& analysis, Progress& progress) {
    progress.beginStage("coloring the volume");
    const auto& [segmentation, measures] = analysis;
    Layer layer;
    if (overlay == Overlay::thickness) {
        const Thickness& thickness = measures.thickness.value();
        layer = {"Thickness", "mm", thickness.map, {0, thickness.most}};
    } else if (overlay == Overlay::material) {
        std::vector<float> byLabel;
        byLabel.reserve(segmentation.pieces.size());
        for (const Segmentation::Piece& piece : segmentation.pieces) byLabel.push_back(piece.material ? 1 : 0);
        layer.values = segmentation.painted(byLabel);
    } else {
        layer = diametersOf(overlay == Overlay::pores ? measures.porosity.pores : measures.porosity.particles,
                            segmentation);
    }
    layer.pairs = pairsOf(layer, segmentation, overlay == Overlay::pores, progress);
    return std::make_shared<Layer>(layer);
}

}  // namespace tomodesk::gui
