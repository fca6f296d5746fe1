#include "engine/methods/iterative/surroundings.hpp"

#include <algorithm>

#include "engine/backend/computed_storage.hpp"
#include "engine/core/noise.hpp"
#include "engine/methods/iterative/data_term.hpp"
#include "engine/methods/iterative/ordered_subsets.hpp"
#include "engine/operator/regridding.hpp"
#include "engine/operator/sharing.hpp"
#include "engine/operator/staging.hpp"

namespace tomodesk {
namespace {

/// The reshaped frames, of which the pixels where any `mask` is 0 count as 0.
Array reshaped(const Workspace& workspace, const Reshaping& reshaping, const Array& frames, const Array& mask,
               Progress& progress) {
    constexpr Index usualBytes = Index{64} << 20, copies = 6;
    const Shape shape = reshaping.geometry().stackShape();
    const Range rows = reshaping.sourceRows({0, shape.rows});
    const Shape view{frames.shape().columns, rows.size(), 1};
    Backend& backend = workspace.backend();
    Array result = workspace.allocate(shape);
    retrying(workspace, [&] {
        const Index each = std::max<Index>(std::min(usualBytes, workspace.blockBytes() / copies) / view.bytes(), 1);
        for (const Range views : Range{0, shape.planes}.split(each)) {
            const auto brought = [&](const Array& stack) {
                Array part = backend.allocate({view.columns, view.rows, views.size()});
                bring(backend, stack.planes(views).rows(rows), part);
                return part;
            };
            const Array part = brought(frames);
            if (mask) backend.apply(ReplaceMasked{}, std::array{part, brought(mask), part}, {0, views.size()});
            backend.copy(reshaping.apply(backend, part, {0, shape.rows}), result.planes(views));
            progress.advance(static_cast<double>(views.end) / shape.planes);
        }
    });
    return result;
}

/// Each binned pixel is the mean of those of its parts that count, and the mask is the share that does.
Measurements binned(const Workspace& workspace, const Reshaping& binning, const Measurements& all, Index firstView,
                    Index viewStep, Progress& progress) {
    const Array mask = all.mask ? all.mask.everyNthPlane(firstView, viewStep) : Array();
    Measurements result{reshaped(workspace, binning, all.values.everyNthPlane(firstView, viewStep), mask, progress)};
    if (!mask) return result;
    result.mask = reshaped(workspace, binning, mask, {}, progress);
    const Vectors vectors(workspace);
    const Array factors = vectors.copyOf(result.mask);
    vectors.apply(Reciprocal{.least = 1e-9f}, {factors});
    vectors.multiply(result.values, result.values, factors);
    return result;
}

/// Whether a ray may have met something outside the grid and nothing inside it.
class OutsideTest {
public:
    /// The grid counts as `slack` mm lower at each end, so that a sample that reaches an end is taken to go on.
    OutsideTest(const Grid& grid, double slack)
        : low_(grid.corners(0.5).front()), high_(grid.corners(0.5).back()), slack_(slack) {}

    bool operator()(const PixelRay& ray, bool nearLevel) const {
        // The shadow of a cone reaches past an end of the grid. But anything beyond that end shows, in some view, in a
        // ray that passes the axis beyond it.
        const double height = ray.nearest().z;
        if (nearLevel && (height < low_.z + slack_ || height > high_.z - slack_)) return true;
        double enters = -INFINITY, leaves = INFINITY;
        for (int axis = 0; axis < 3; ++axis) {
            const double first = (low_[axis] - ray.point[axis]) / ray.direction[axis];
            const double second = (high_[axis] - ray.point[axis]) / ray.direction[axis];
            enters = std::max(enters, std::min(first, second));
            leaves = std::min(leaves, std::max(first, second));
        }
        return enters >= leaves;
    }

private:
    Vec3 low_, high_;
    double slack_;
};

/// `outside` are some of the frame's `values`.
bool anyIsMatter(std::vector<float> outside, std::span<const float> values) {
    constexpr double faintest = 0.01, mostAir = 0.05, deviations = 6;
    if (outside.empty()) return false;
    const double thickest = std::ranges::max(values), most = std::ranges::max(outside);
    const double air = std::min<double>(median(outside), mostAir * thickest);
    return most - air > std::max(faintest * thickest, deviations * noiseOf(values));
}

}  // namespace

bool showsMatterOutside(const Workspace& workspace, const Geometry& scan, const Measurements& measured,
                        const Grid& grid, Progress& progress) {
    constexpr Index cellsAcross = 64, viewCount = 30;
    const Index bin = ceilDiv(scan.columns, cellsAcross), rows = ceilDiv(scan.rows, bin);
    const double rowStep = 1.0 * scan.rows / rows;
    const double slack = rows > 1 ? std::max(rowStep * DetectorAtAxis(scan).height, grid.voxel.z) : 0;
    const OutsideTest isOutside(grid, slack);
    std::vector<Index> views = someViews(scan.viewCount(), viewCount);
    views.insert(views.end(), {0, scan.viewCount() - 1});
    for (const Index number : views) {
        Reshaping binning(scan.withViews({number, number + 1}));
        binning.averageRows({.first = 0.5 * (rowStep - 1), .step = rowStep, .span = rowStep}, rows);
        binning.binColumns(bin);
        const Geometry& cells = binning.geometry();
        const Progress::Part none(progress, 0, 0);
        std::vector<float> values =
            binned(workspace, binning, measured, number, scan.viewCount(), progress).values.values();
        std::ranges::replace_if(values, [](float value) { return !std::isfinite(value); }, 0.f);

        const View& view = cells.views.front();
        const bool nearLevel = PixelRay(cells, view, 0.5 * (cells.columns - 1), 0.5 * (rows - 1)).nearLevel();
        std::vector<float> outside;
        for (Index k = 0; k < std::ssize(values); ++k) {
            const Index row = k / cells.columns;
            const auto sideIsOutside = [&](double side) {
                return isOutside({cells, view, k % cells.columns + side, static_cast<double>(row)}, nearLevel);
            };
            if (sideIsOutside(-0.5) && sideIsOutside(0.5)) outside.push_back(values[k]);
        }
        if (anyIsMatter(std::move(outside), values)) return true;
    }
    return false;
}

Array solveCoarsely(const Workspace& workspace, const CoarseField& field, const Measurements& measured,
                    std::optional<double> minimum, Progress& progress) {
    constexpr Index iterations = 14, subsets = 16;
    const Geometry& geometry = field.continuing.geometry();
    Problem problem{.system = makeProjector(workspace.withProjector(ProjectorKind::Direct), geometry, field.grid)};
    within(progress, 0, 0.3, [&] {
        const Measurements data = binned(workspace, field.binning, measured, 0, field.viewStep, progress);
        problem.data = reshaped(workspace, field.continuing, data.values, {}, progress);
        for (const auto& [row, factor] : field.repeatedRows)
            Vectors(workspace).scale(problem.data.rows({row, row + 1}), static_cast<float>(factor));
        if (data.mask) problem.projectionMask = reshaped(workspace, field.continuing, data.mask, {}, progress);
    });
    const Subsets some{std::min(subsets, geometry.viewCount())};
    const Bounds bounds{static_cast<float>(minimum.value_or(-INFINITY)), INFINITY};
    const auto solver = within(progress, 0.3, 0.4, [&] { return makeSart(problem, some, 0.8, bounds, progress); });
    const Progress::Part rest(progress, 0.4, 1);
    for (Index k = 0; k < iterations; ++k) {
        const Progress::Part part = partFor(progress, {k, k + 1}, iterations);
        solver->iterate(progress);
    }
    Array volume = Array::allocate(field.grid.size);
    workspace.copy(solver->volume(), volume);
    return volume;
}

Array subtractSurroundings(const Workspace& workspace, const Region& region, const Array& coarse, Problem& problem,
                           Progress& progress) {
    const Grid& coarseGrid = region.surroundings->grid;
    const Operator& system = *problem.system;
    const Share share = system.share();
    const Vectors vectors(workspace);
    Array inside = within(progress, 0, 0.2, [&] {
        return vectors.adopt(regridded(coarse, coarseGrid, region.solved.slab(share.planes)), progress);
    });
    const Array data = vectors.allocate(system.stackShape());
    within(progress, 0.2, 0.7, [&] { system.project(inside, data, progress); });
    vectors.add(data, problem.data);
    problem.measured = std::exchange(problem.data, data);

    const Array all = vectors.allocate(system.stackShape());
    const Progress::Part rest(progress, 0.7, 1);
    makeProjector(workspace.withProjector(ProjectorKind::Direct), region.geometry.withRows(share.rows), coarseGrid)
        ->project(coarse, all, progress);
    vectors.axpby(1, data, -1, all);
    return inside;
}

}  // namespace tomodesk
