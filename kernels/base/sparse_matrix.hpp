#pragma once

#include <cstdint>
#include <vector>

#include "kernels/base/portable.hpp"

namespace tomodesk {

/// Compressed sparse rows: row r holds the entries from rowStart[r] up to rowStart[r + 1].
struct SparseMatrix {
    Index rows = 0, columns = 0;
    std::vector<Index> rowStart;
    std::vector<std::int32_t> column;
    std::vector<float> value;

    bool operator==(const SparseMatrix&) const = default;
};

}  // namespace tomodesk
