// The part of a layer that a thread works on at once, with labels in the lanes of its vectors.
#pragma once

#include <optional>

#include "kernels/cpu/lines.hpp"
#include "kernels/shared/layer_ranges.hpp"

namespace tomodesk::cpu {

/// Lines of labels lie `labelPitch` apart, which leaves a vector of zeros between them.
constexpr int chunkLabels = 128, labelPitch = chunkLabels + widestVector;

struct LayerTile {
    int axis, layer;
    Range across, along;

    /// All those of one layer. Thicker layers have narrower tiles, so that a tile's lines stay in the cache.
    static std::vector<LayerTile> of(const Layers& layers, int axis, int layer) {
        const Index most = layers.thickness <= 32 ? 64 : 32;
        std::vector<LayerTile> tiles;
        for (const Range across : Range{0, layers.across}.split(most))
            tiles.push_back({axis, layer, across, {Index{layer} * layers.thickness, layers.end(layer)}});
        return tiles;
    }

    Box box(Range planes) const { return axis == 0 ? Box{along, across, planes} : Box{across, along, planes}; }
    /// With p fastest, and `pitch` floats for each voxel.
    Lines lines(float* data, Index pitch) const {
        return axis == 0 ? Lines{data, across.size() * pitch, pitch} : Lines{data, pitch, across.size() * pitch};
    }

    /// Of those that the detector has, for some of the tile's slices.
    template <LayeredUse Use>
    Range columnsIn(const LayeredView& view, Range slices) const {
        return columnsUnder<Use>(view, static_cast<int>(across.begin), static_cast<int>(across.end) - 1,
                                 static_cast<int>(slices.begin), static_cast<int>(slices.end) - 1)
            .inside()
            .within({view.firstColumn, view.endColumn});
    }
};

/// A thread keeps these from tile to tile.
struct TileScratch {
    Scratch sums, labelled, voxels;
};

/// The columns of some views, with rows fastest.
struct RowLines {
    const float* data;
    Index pitch, columns;
    /// Views lie in the order of the stack, or else in that of the task from this one on.
    std::optional<int> firstView;

    const float* column(const LayeredTask& task, const LayeredView& view, Index column) const {
        return data + ((firstView ? &view - &task.views[*firstView] : view.index) * columns + column) * pitch;
    }
};

/// How many views to keep with their rows fastest at once, in about a quarter of the arrays' bytes.
Index viewsToCopy(const LayeredTask& task);

/// Multiplies a view's columns, which lie `pitch` apart, by the gains of the projector's rays.
void applyGains(const LayeredTask& task, const LayeredView& view, int axis, float* lines, Index pitch);

/// Parts of one size, a whole number of vectors. The last may go past the end.
inline std::vector<Range> chunksOf(Range labels) {
    if (labels.empty()) return {};
    const Index each = roundUp(ceilDiv(labels.size(), ceilDiv(labels.size(), chunkLabels)), widestVector);
    std::vector<Range> chunks = labels.split(each);
    chunks.back().end = chunks.back().begin + roundUp(chunks.back().size(), widestVector);
    return chunks;
}

/// Finite values. What it held is lost if it has to grow.
inline float* roomFor(Scratch& scratch, Index count) {
    if (scratch.size() < count) scratch = Scratch::zeros(count + count / 8);
    return scratch.data();
}

}  // namespace tomodesk::cpu
