#include <Eigen/Eigenvalues>

#include "engine/volume/segment/labeled_runs.hpp"
#include "engine/volume/shape/resampling.hpp"

namespace tomodesk {

Vec3 principalTurn(const Segmentation& segmentation, Progress& progress) {
    const Grid& grid = segmentation.grid;
    const auto column = [](Vec3 v) { return Eigen::Vector3d(v.x, v.y, v.z); };
    const Eigen::Vector3d along = column(grid.axes[0] * grid.voxel.x);
    const Vec3 middle = grid.middle();
    double count = 0;
    Eigen::Vector3d first = Eigen::Vector3d::Zero();
    Eigen::Matrix3d second = Eigen::Matrix3d::Zero();
    for (Index z = 0; z < grid.size.planes; ++z) {
        const LabeledRuns::Rows rows = segmentation.runs->read(z);
        for (Index y = 0; y < grid.size.rows; ++y)
            forEachRun(rows[y], [&](Range run, Label label) {
                if (!segmentation.pieces[label].material) return;
                const double n = run.size();
                const Eigen::Vector3d at = column(grid.position({run.begin + (n - 1) / 2, 1.0 * y, 1.0 * z}) - middle);
                count += n;
                first += n * at;
                second += n * (at * at.transpose() + (n * n - 1) / 12 * along * along.transpose());
            });
        progress.advance(static_cast<double>(z + 1) / grid.size.planes);
    }
    const Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver(second - first * first.transpose() / count);
    // Of the two ways along an axis, the one that needs less of a turn.
    const auto direction = [&](int rank, int axis) {
        const Eigen::Vector3d v = solver.eigenvectors().col(rank);
        return Vec3{v.x(), v.y(), v.z()} * (v[axis] < 0 ? -1 : 1);
    };
    const Vec3 shortest = direction(0, 1), longest = direction(2, 2);
    return turnOnto({cross(shortest, longest), shortest, longest});
}

}  // namespace tomodesk
