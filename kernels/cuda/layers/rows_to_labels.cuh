// Resamples each column of some views at the labels of some layers, as data for the banded product.
#pragma once

#include <bit>

#include "kernels/cuda/banded_product.cuh"
#include "kernels/cuda/layers/row_tile.cuh"
#include "kernels/cuda/texels.cuh"

namespace tomodesk::cuda::layered {

/// The rows lie between rows of zeros. The pitch spreads a warp's reads, from
/// eight columns and every second row, over all banks.
struct RowTile {
    static constexpr int pitch = 36, rowBytes = 4 * pitch, mostRows = (48 << 10) / rowBytes;

    int capacity, padding;
    float mostRowsPerLabel;
};

/// Eight labels of one column of a tile, which lie at `rows` of 0, 1, 8, 9, 16, 17, 24 and 25.
class LabelPlaces {
public:
    /// Rows are kept from 0 to `lastRow`.
    __device__ LabelPlaces(unsigned column, Ladder rows, float lastRow, float perLastRow)
        : column_(column - std::bit_cast<unsigned>(wholeNumbers) * RowTile::rowBytes),
          shares_{rows.first * perLastRow, rows.step * perLastRow},
          lastRow_(lastRow) {}

    /// Returns the address of the row below label `k`, and how far the label is past the middle of that and the next.
    __device__ unsigned find(int k, float& pastMiddle) const {
        const float share = __saturatef(shares_(banded::shuffledSlice(k))),
                    whole = __fmaf_rd(share, lastRow_, wholeNumbers);
        pastMiddle = fmaf(share, lastRow_, (wholeNumbers - 0.5f) - whole);
        return column_ + __float_as_uint(whole) * RowTile::rowBytes;
    }

private:
    unsigned column_;
    Ladder shares_;
    float lastRow_;
};

/// FDK's source: linear interpolation between filtered rows.
struct FilteredRows {
    static constexpr LayeredUse use = LayeredUse::fdk;
    /// A word holds a row and the next. A label takes the rows within `reach` labels of it, besides.
    static constexpr int firstRow = -1, reach = 0;

    Texels texels;
    /// For texels that are floats.
    HalfScale scale;

    static int padding(float) { return 1; }

    __device__ void load(const LayeredView& view, const RaySheet&, int column, int first, int count,
                         unsigned* words) const {
        const unsigned* from = texels.view(view.index) + (first + 1) * texels.pitch;
        if (texels.precision == Precision::fast) {
            // Rows of texels are whole tiles long.
            const int place = threadIdx.x % 8 * 4;
#pragma unroll 4
            for (int row = threadIdx.x / 8; row < count; row += tileThreads / 8)
                copyAsync(sharedAddress(words + row * RowTile::pitch + place),
                          from + (row * texels.pitch + blockIdx.x * tileColumns + place), true);
            return;
        }
        const float gain = scale.gain();
        const auto valueAt = [&](int row) {
            return first + 1 + row < texels.rows ? gain * __uint_as_float(from[row * texels.pitch + column]) : 0;
        };
#pragma unroll 2
        for (int row = threadIdx.x / 32; row < count; row += tileWarps)
            words[row * RowTile::pitch + threadIdx.x % 32] = meanAndDifference(valueAt(row), valueAt(row + 1));
    }

    __device__ static void sample(const LabelPlaces& places, float, unsigned (&pairs)[4]) {
#pragma unroll
        for (int k = 0; k < 4; ++k) {
            float first = 0, second = 0;
            const half2 a = halvesOf(loadShared(places.find(2 * k, first)));
            const half2 b = halvesOf(loadShared(places.find(2 * k + 1, second)));
            pairs[k] = bitsOf(__hfma2(__floats2half2_rn(first, second), __highs2half2(a, b), __lows2half2(a, b)));
        }
    }
};

/// The source of the projector's transpose: each row is spread over the two labels beside it.
struct WeightedRows {
    static constexpr LayeredUse use = LayeredUse::projector;
    static constexpr int firstRow = 0, reach = 1, tapsAtOnce = 3;

    Block stack;
    Vec3f voxel;
    HalfScale scale;

    static int padding(float rowsPerLabel) {
        return static_cast<int>(roundUp(static_cast<Index>(2 * rowsPerLabel) + 1, tapsAtOnce)) + 1;
    }

    __device__ void load(const LayeredView& view, const RaySheet& sheet, int column, int first, int count,
                         unsigned* words) const {
        const int warp = threadIdx.x / 32, columns = stack.shape.columns;
        const float* from = stack.row(view.index, first) + column;
        unsigned* to = words + threadIdx.x % 32;
#pragma unroll 8
        for (int row = warp; row < count; row += tileWarps)
            copyWordAsync(sharedAddress(to + row * RowTile::pitch), from + row * columns);
        const float gain = scale.gain();
        waitForCopies();
#pragma unroll 4
        for (int row = warp; row < count; row += tileWarps)
            reinterpret_cast<float*>(to)[row * RowTile::pitch] *= gain * sheet.gain(view, voxel, first + row);
    }

    /// The places are those of the near ends of the labels' reach.
    __device__ static void sample(const LabelPlaces& places, float rowsPerLabel, unsigned (&pairs)[4]) {
        const float labelsPerRow = reciprocal(rowsPerLabel);
        unsigned addresses[8];
        float distances[8], sums[8] = {};
#pragma unroll
        for (int k = 0; k < 8; ++k) {
            addresses[k] = places.find(k, distances[k]);
            distances[k] = fmaf(-labelsPerRow, distances[k], 0.5f * labelsPerRow - 1);
        }
        const auto addTaps = [&](int first) {
#pragma unroll
            for (int tap = 0; tap < tapsAtOnce; ++tap)
#pragma unroll
                for (int k = 0; k < 8; ++k)
                    sums[k] += __saturatef(1 - fabsf(fmaf(first + tap, labelsPerRow, distances[k]))) *
                               __uint_as_float(loadShared(addresses[k] + (first + tap + 1) * RowTile::rowBytes));
        };
        addTaps(0);
#pragma unroll 1
        for (int first = tapsAtOnce; first < 2 * rowsPerLabel; first += tapsAtOnce) addTaps(first);
#pragma unroll
        for (int k = 0; k < 4; ++k) pairs[k] = bitsOf(__floats2half2_rn(sums[2 * k], sums[2 * k + 1]));
    }
};

/// It leaves out columns that miss a layer.
template <class Source>
__global__ __launch_bounds__(tileThreads, 4) void rowsToLabels(__grid_constant__ const Source source,
                                                               __grid_constant__ const Pass pass, RowTile tile,
                                                               banded::Packed labelled) {
    const LayeredView view = pass.views[blockIdx.z];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, firstColumn = blockIdx.x * tileColumns;
    if (firstColumn >= view.endColumn || firstColumn + tileColumns <= view.firstColumn) return;
    const auto seen = [&](int column) { return clamped(column, view.firstColumn, view.endColumn - 1); };
    const int own = warp % 4 * 8 + lane / 4, column = firstColumn + own;
    const int firstLabel = pass.firstLabel + blockIdx.y * pass.chunkLabels;
    const RaySheet laneSheet(view, seen(firstColumn + lane)), sheet(view, seen(column));
    const int2 needed = rowsUnderLabels(pass, view, laneSheet, firstLabel - Source::reach,
                                        firstLabel + pass.chunkLabels - 1 + Source::reach, Source::firstRow);
    auto* words = reinterpret_cast<unsigned*>(dynamicShared());
    // Only large voxels need more rows than a tile holds.
    for (int first = needed.x; first == needed.x || first < needed.y; first += tile.capacity) {
        const int count = min(needed.y - first, tile.capacity), zeroRow = first - tile.padding;
        if (first != needed.x) __syncthreads();
        source.load(view, laneSheet, seen(firstColumn + lane), first, count, words + tile.padding * RowTile::pitch);
#pragma unroll 1
        for (int row = warp; row < 2 * tile.padding; row += tileWarps)
            words[(row < tile.padding ? row : row + count) * RowTile::pitch + lane] = 0;
        waitForCopies();
        __syncthreads();
        if (column != seen(column)) continue;
        const auto lastRow = static_cast<float>(tile.padding + count);
        const float perLastRow = reciprocal(lastRow);
        // The block's two halves take every second layer, and share an odd one.
#pragma unroll 1
        for (int pair = 0; pair < pass.layerCount; pair += 2) {
            const bool shared = pair + 1 == pass.layerCount;
            const int layer = shared ? pair : pair + warp / 4, blocks = pass.chunkLabels / (shared ? 64 : 32);
            const int firstBlock = shared ? warp / 4 * blocks : 0;
            uint4* to = labelled.at(layer * pass.chunks + blockIdx.y, blockIdx.z, column) + 4 * firstBlock + lane % 4;
            const float middle = pass.layers.middle(pass.firstLayer + layer);
            if (!sheet.meets(pass.layers, middle)) continue;
            Ladder rows = counted(sheet.rowsOfLabels(view, pass.layers, middle),
                                  firstLabel + 32 * firstBlock + lane % 4 * 2, zeroRow);
            const float reach = Source::reach * fminf(fabsf(rows.step), tile.mostRowsPerLabel);
            rows.first -= reach;
#pragma unroll 2
            for (int block = 0; block < blocks; ++block, rows.first = rows(32)) {
                unsigned pairs[4];
                Source::sample({sharedAddress(words + own), rows, lastRow, perLastRow}, reach, pairs);
                storeHalves(to + 4 * block, pairs, first == needed.x ? Write::replace : Write::add);
            }
        }
    }
}

/// `rows` is about the most that a chunk reads of a view.
template <class Source>
void resampleRowsAtLabels(const Device& device, const Source& source, const Pass& pass, float mostRowsPerLabel,
                          Index rows, const banded::Packed& labelled) {
    const int padding = Source::padding(mostRowsPerLabel);
    const RowTile tile{static_cast<int>(std::min<Index>(rows + 2, RowTile::mostRows - 2 * padding)), padding,
                       mostRowsPerLabel};
    launch(device, rowsToLabels<Source>,
           {tilesOf(pass), tileThreads, (tile.capacity + 2 * padding) * RowTile::rowBytes}, source, pass, tile,
           labelled);
}

}  // namespace tomodesk::cuda::layered
