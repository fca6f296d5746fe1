#include "tests/reference/projector.hpp"

#include <algorithm>

#include "tests/reference/lines.hpp"

namespace tomodesk::reference {
namespace {

using Row = std::vector<Matrix::Entry>;

/// Near a tie y is chosen over x, and both over z.
int steppingAxis(Vec3 direction) {
    const double margin = 1.0001, x = std::abs(direction.x), y = std::abs(direction.y);
    if (std::abs(direction.z) > margin * std::max(x, y)) return 2;
    return x > margin * y ? 0 : 1;
}

/// Samples the line where it crosses each plane of voxel centres, in a grid whose voxels are cut `fine` times a side.
void addLine(const Line& line, const Grid& grid, int fine, double share, Row& row) {
    const Vector3<Index> size{grid.size.columns, grid.size.rows, grid.size.planes};
    Vec3 start, direction;
    for (int a = 0; a < 3; ++a) {
        start[a] = (dot(line.point - grid.origin, grid.axes[a]) / grid.voxel[a] + 0.5) * fine - 0.5;
        direction[a] = dot(line.direction, grid.axes[a]) / grid.voxel[a] * fine;
    }
    const int axis = steppingAxis(direction), p = (axis + 1) % 3, q = (axis + 2) % 3;
    const double stepLength = length(line.direction) / std::abs(direction[axis]);
    Vector3<Index> voxel;
    for (voxel[axis] = 0; voxel[axis] < size[axis] * fine; ++voxel[axis]) {
        const double t = (voxel[axis] - start[axis]) / direction[axis];
        if ((line.from - t) * std::abs(direction[axis]) > 1.0 / 128) continue;
        const Vec3 at = start + direction * t;
        for (int corner = 0; corner < 4; ++corner) {
            voxel[p] = static_cast<Index>(std::floor(at[p])) + corner % 2;
            voxel[q] = static_cast<Index>(std::floor(at[q])) + corner / 2;
            if (voxel[p] < 0 || voxel[q] < 0 || voxel[p] >= size[p] * fine || voxel[q] >= size[q] * fine) continue;
            const double tent = (1 - std::abs(at[p] - voxel[p])) * (1 - std::abs(at[q] - voxel[q]));
            const Vector3<Index> whole = voxel / fine;
            if (tent > 0) row.push_back({(whole.z * size.y + whole.y) * size.x + whole.x, share * stepLength * tent});
        }
    }
}

Row merged(Row terms) {
    std::ranges::sort(terms, {}, &Matrix::Entry::column);
    Row row;
    for (const Matrix::Entry term : terms) {
        if (row.empty() || row.back().column != term.column) row.push_back({term.column, 0});
        row.back().value += term.value;
    }
    return row;
}

}  // namespace

Matrix josephMatrix(const Geometry& geometry, const Grid& grid, Supersampling supersampling) {
    const int n = supersampling.detector;
    Matrix matrix{grid.size.count(), {}};
    for (const View& view : geometry.views)
        for (Index row = 0; row < geometry.rows; ++row)
            for (Index column = 0; column < geometry.columns; ++column) {
                Row terms;
                for (int i = 0; i < n; ++i)
                    for (int j = 0; j < n; ++j)
                        addLine(
                            lineThroughPixel(geometry, view, column - 0.5 + (i + 0.5) / n, row - 0.5 + (j + 0.5) / n),
                            grid, supersampling.voxel, 1.0 / (n * n), terms);
                matrix.rows.push_back(n == 1 && supersampling.voxel == 1 ? std::move(terms) : merged(std::move(terms)));
            }
    return matrix;
}

Values Matrix::times(const Values& x) const {
    Values y(rows.size());
    for (std::size_t r = 0; r < rows.size(); ++r)
        for (const auto [column, value] : rows[r]) y[r] += value * x[column];
    return y;
}

Values Matrix::transposeTimes(const Values& y) const {
    Values x(columns);
    for (std::size_t r = 0; r < rows.size(); ++r)
        for (const auto [column, value] : rows[r]) x[column] += value * y[r];
    return x;
}

Values Matrix::squaredWeights() const {
    Values sums(columns);
    for (const Row& row : rows)
        for (const auto [column, value] : row) sums[column] += value * value;
    return sums;
}

}  // namespace tomodesk::reference
