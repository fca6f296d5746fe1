#pragma once

#include <span>

#include "kernels/base/array.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {

/// Floats that are decoded or computed as they are read.
class ReadOnlyStorage : public Storage {
public:
    void writeRows(Index /*plane*/, Range /*rows*/, const float* /*from*/) final {
        require(false, "the array can be written");
    }
};

/// Reads some rows of one plane into dense host memory.
inline void readRows(const Array& array, Index plane, Range rows, float* to) {
    array.planes({plane, plane + 1}).rows(rows).read(to);
}

/// The same rows where they lie, if that is in host memory; else in `buffer`.
inline std::span<const float> rowsAtHand(const Array& array, Index plane, Range rows, std::vector<float>& buffer) {
    const std::size_t count = rows.size() * array.shape().columns;
    if (array.inHostMemory()) return {array.block().row(plane, rows.begin), count};
    buffer.resize(count);
    readRows(array, plane, rows, buffer.data());
    return buffer;
}

}  // namespace tomodesk
