#include "engine/operator/system_matrix.hpp"

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "engine/geometry/voxel_space.hpp"
#include "engine/operator/matrix_size.hpp"
#include "kernels/base/errors.hpp"
#include "kernels/base/sparse_matrix.hpp"

namespace tomodesk {
namespace {

using Entries = std::vector<std::pair<std::int32_t, float>>;

class RowMaker {
public:
    RowMaker(const Geometry& geometry, const Grid& grid, Supersampling supersampling)
        : layout_{grid.size, geometry.stackShape(), grid.voxel.as<float>(), supersampling.detector,
                  supersampling.voxel},
          rays_(rayViews(geometry, grid)) {}

    Index rows() const { return layout_.stack.count(); }

    /// By ascending column, each once, and without zeros.
    void make(Index row, Entries& entries) const {
        const Shape stack = layout_.stack, volume = layout_.volume;
        entries.clear();
        forEachWeight(layout_, rays_[row / stack.planeSize()], static_cast<int>(row % stack.columns),
                      static_cast<int>(row / stack.columns % stack.rows), [&](int x, int y, int z, float weight) {
                          if (weight != 0) entries.emplace_back((z * volume.rows + y) * volume.columns + x, weight);
                      });
        std::ranges::sort(entries);
        std::size_t kept = 0;
        for (const auto& entry : entries)
            if (kept > 0 && entries[kept - 1].first == entry.first)
                entries[kept - 1].second += entry.second;
            else
                entries[kept++] = entry;
        entries.resize(kept);
    }

    /// From a sample of the rows, so that a matrix that is far too large is refused at once.
    double estimatedEntries() const {
        constexpr int samples = 1000;
        std::mt19937_64 generator;
        Entries entries;
        double total = 0;
        for (int k = 0; k < samples; ++k) {
            make(std::uniform_int_distribution<Index>(0, rows() - 1)(generator), entries);
            total += static_cast<double>(entries.size());
        }
        return total / samples * static_cast<double>(rows());
    }

    /// Calls take(row, entries) for every row, on all threads.
    template <class Take>
    void forEachRow(Progress& progress, Take take) const {
        constexpr Index rowsPerReport = 1 << 14;
        for (const Range batch : Range{0, rows()}.split(rowsPerReport)) {
            tbb::parallel_for(tbb::blocked_range<Index>(batch.begin, batch.end), [&](const auto& part) {
                Entries entries;
                for (Index row = part.begin(); row < part.end(); ++row) {
                    make(row, entries);
                    take(row, entries);
                }
            });
            progress.advance(static_cast<double>(batch.end) / static_cast<double>(rows()));
        }
    }

private:
    ProjectorLayout layout_;
    std::vector<RayView> rays_;
};

}  // namespace

SparseMatrix buildSystemMatrix(const Geometry& geometry, const Grid& grid, Supersampling supersampling, Index byteLimit,
                               Progress& progress) {
    require(geometry.stackShape().count() > 0 && grid.size.count() > 0, "the scan and the grid are not empty");
    SparseMatrix matrix{geometry.stackShape().count(), grid.size.count()};
    checkMatrixSides(matrix);
    const auto refuseAbove = [&](double entries, double tolerance) {
        const double bytes = matrixBytes(matrix.rows, entries);
        if (bytes > tolerance * static_cast<double>(byteLimit)) refuseMatrix(matrix, entries, bytes, byteLimit);
    };
    const RowMaker maker(geometry, grid, supersampling);
    const double estimate = maker.estimatedEntries();
    refuseAbove(estimate, matrixBytes(matrix.rows, 0) > static_cast<double>(byteLimit) ? 1 : 1.5);

    matrix.rowStart.resize(matrix.rows + 1);
    {
        const Progress::Part part(progress, 0, 0.5);
        maker.forEachRow(progress,
                         [&](Index row, const Entries& entries) { matrix.rowStart[row + 1] = std::ssize(entries); });
    }
    std::partial_sum(matrix.rowStart.begin(), matrix.rowStart.end(), matrix.rowStart.begin());
    refuseAbove(static_cast<double>(matrix.rowStart.back()), 1);

    matrix.column.resize(matrix.rowStart.back());
    matrix.value.resize(matrix.rowStart.back());
    const Progress::Part part(progress, 0.5, 1);
    maker.forEachRow(progress, [&](Index row, const Entries& entries) {
        require(std::ssize(entries) == matrix.rowStart[row + 1] - matrix.rowStart[row],
                "a row is as long as it was counted");
        Index at = matrix.rowStart[row];
        for (const auto& [column, value] : entries) {
            matrix.column[at] = column;
            matrix.value[at++] = value;
        }
    });
    return matrix;
}

void scaleMatrix(SparseMatrix& matrix, double factor) {
    const auto overflows = [&](float value) { return !std::isfinite(static_cast<float>(value * factor)); };
    if (std::ranges::any_of(matrix.value, overflows))
        throw InputError("a scale of {} takes the matrix's entries out of the range of float32", factor);
    for (float& value : matrix.value) value = static_cast<float>(value * factor);
}

MatrixNorms matrixNorms(const SparseMatrix& matrix) {
    MatrixNorms norms;
    std::vector<double> columnSums(matrix.columns);
    for (Index row = 0; row < matrix.rows; ++row) {
        double rowSum = 0;
        for (Index k = matrix.rowStart[row]; k < matrix.rowStart[row + 1]; ++k) {
            const double size = std::abs(matrix.value[k]);
            rowSum += size;
            norms.frobenius += size * size;
            norms.one = std::max(norms.one, columnSums[matrix.column[k]] += size);
        }
        norms.infinity = std::max(norms.infinity, rowSum);
    }
    norms.frobenius = std::sqrt(norms.frobenius);
    return norms;
}

}  // namespace tomodesk
