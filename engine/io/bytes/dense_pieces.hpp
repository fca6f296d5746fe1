#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "engine/core/array.hpp"

namespace tomodesk {

/// Calls take(std::span<const float>) with an array's floats in order, a few MiB at a time. Floats in host memory
/// are not copied.
template <class Take>
void forEachDensePiece(const Array& array, Take take) {
    constexpr Index pieceFloats = Index{1} << 22;
    const Shape shape = array.shape();
    const bool gaps = array.inHostMemory() && array.block().planeStride != shape.planeSize();
    std::vector<float> buffer;
    for (const Range planes :
         Range{0, shape.planes}.split(gaps ? 1 : std::max(pieceFloats / shape.planeSize(), Index{1}))) {
        for (const Range rows : Range{0, shape.rows}.split(ceilDiv(pieceFloats, shape.columns))) {
            const Array piece = array.planes(planes).rows(rows);
            if (!piece.inHostMemory()) {
                buffer.resize(piece.shape().count());
                piece.read(buffer.data());
            }
            take(std::span<const float>(piece.inHostMemory() ? piece.block().data : buffer.data(),
                                        piece.shape().count()));
        }
    }
}

}  // namespace tomodesk
