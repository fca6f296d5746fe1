#include "engine/core/reorientation.hpp"

#include <algorithm>

#include "engine/core/read_only_storage.hpp"
#include "kernels/cpu/lines.hpp"

namespace tomodesk {
namespace {

Range flipped(Range range, Index size) {
    return {size - range.end, size - range.begin};
}

/// In narrow bands, whose stored rows stay in the cache from reading to turning. Each goes to a column.
void readTransposed(const Reorientation& way, const Array& stored, Index plane, Range columns, Range rows, float* to) {
    constexpr Index bandColumns = 64;
    const Index width = stored.shape().columns, height = stored.shape().rows, pitch = columns.size();
    const std::vector<Range> bands = columns.split(stored.storage().decodesWholePlanes() ? pitch : bandColumns);
    const auto source = std::make_unique_for_overwrite<float[]>(bands.front().size() * width);
    for (const Range band : bands) {
        readRows(stored, plane, way.columnsReversed ? flipped(band, height) : band, source.get());
        const float* firstLine = &source[way.columnsReversed ? (band.size() - 1) * width : 0];
        for (const Range strip : rows.split(cpu::widestVector)) {
            const Index firstRow = (way.rowsReversed ? strip.end - 1 : strip.begin) - rows.begin;
            cpu::transpose(firstLine + (way.rowsReversed ? width - strip.end : strip.begin),
                           way.columnsReversed ? -width : width, band.size(), strip.size(),
                           to + firstRow * pitch + band.begin - columns.begin, way.rowsReversed ? -pitch : pitch,
                           Write::replace);
        }
    }
}

}  // namespace

void Reorientation::read(const Array& stored, Index plane, Range columns, Range rows, float* to) const {
    if (columns.empty() || rows.empty()) return;
    if (transposed) return readTransposed(*this, stored, plane, columns, rows, to);
    const Index width = stored.shape().columns;
    if (!rowsReversed && !columnsReversed && columns.size() == width) return readRows(stored, plane, rows, to);
    const auto source = std::make_unique_for_overwrite<float[]>(rows.size() * width);
    readRows(stored, plane, rowsReversed ? flipped(rows, stored.shape().rows) : rows, source.get());
    for (Index row = 0; row < rows.size(); ++row, to += columns.size()) {
        const float* line = &source[(rowsReversed ? rows.size() - 1 - row : row) * width];
        if (columnsReversed)
            std::reverse_copy(line + width - columns.end, line + width - columns.begin, to);
        else
            std::copy(line + columns.begin, line + columns.end, to);
    }
}

}  // namespace tomodesk
