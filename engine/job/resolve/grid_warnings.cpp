#include "engine/job/resolve/grid_warnings.hpp"

#include <algorithm>
#include <numbers>

#include "engine/geometry/voxel_space.hpp"

namespace tomodesk {
namespace {

/// How much of the field's width a sample is taken to fill.
constexpr double usualFill = 0.8;

double usualRadius(const Grid& grid, FieldOfView field) {
    return 0.5 * usualFill * std::min({field.width, grid.size.columns * grid.voxel.x, grid.size.rows * grid.voxel.y});
}

double lowestSlice(const Grid& grid) {
    return grid.origin.z;
}

double highestSlice(const Grid& grid) {
    return grid.origin.z + (grid.size.planes - 1) * grid.voxel.z;
}

/// How the rays of a row leave its height on the axis, out to the rim of a usual sample.
struct Spread {
    /// The share by which a cone's rays are nearer to or further from z = 0, and the mm that a tilt adds.
    double divergence = 0, tilt = 0;

    /// Nothing unless the rows are near level, and stay at one height.
    static std::optional<Spread> of(const ResolvedJob& job, FieldOfView field) {
        const auto& scan = job.circular;
        if (!scan || scan->axisTilt != 0 || scan->helicalPitch != 0) return std::nullopt;
        const double slope = std::abs(std::sin(scan->tilt * std::numbers::pi / 180));
        if (slope > 0.5) return std::nullopt;
        const double radius = usualRadius(job.grid, field);
        return Spread{scan->beam == Beam::cone ? radius / scan->sourceAxis : 0,
                      radius * slope * (scan->beam == Beam::fan ? scan->magnification() : 1)};
    }

    double at(double z) const { return std::abs(z) * divergence + tilt; }
};

/// Slices that the rows in use never saw come out faint or empty.
std::string unseenSlices(const ResolvedJob& job, FieldOfView field) {
    const double low = lowestSlice(job.grid), high = highestSlice(job.grid), reach = 0.5 * field.height;
    if (!job.circular || job.circular->axisTilt != 0)
        return rowsUnder(job.geometry, job.grid, 0.5).empty()
                   ? fmt::format("No ray meets the volume, so it is empty; see {}.", keys::volumeCenter)
                   : "";
    if (std::max(field.level - low, high - field.level) > reach * (1 - 1e-6))
        return fmt::format(
            "The slices lie from z = {:.6g} to {:.6g} mm, but on the axis the rows in use see only {:.6g} to {:.6g} "
            "mm. Slices at or beyond those ends were not measured, and are mostly faint or empty; see {} and {}.",
            low, high, field.level - reach, field.level + reach, keys::size, keys::volumeCenter);
    const auto spread = Spread::of(job, field);
    const double middle = job.grid.middle().z;
    if (!spread || !job.has(keys::algorithm) || std::abs(middle - field.level) + spread->at(middle) <= reach) return {};
    return fmt::format(
        "Away from the axis, even the middle slice, at z = {:.6g} mm, leaves the rows in use in some views, because of "
        "{}. Its values there are a guess at best; see {} and {}.",
        middle, spread->tilt > spread->at(middle) / 2 ? "the tilt" : "the cone angle", keys::cropRows,
        keys::volumeCenter);
}

/// The same for FBP from vectors, whose rows have no one height: it follows the rim of a usual sample in every view.
std::string unseenRim(const ResolvedJob& job, FieldOfView field) {
    if (!job.has(keys::vectors) || !job.has(keys::algorithm) || job.iterative()) return {};
    const Grid& grid = job.grid;
    const double radius = usualRadius(grid, field);
    // Two spare rows on each side: only a point that no real row reaches needs the outer ones.
    const Geometry taller = job.geometry.withRows({-2, job.geometry.rows + 2});
    for (const Vec3 side : {Vec3{1, 0, 0}, Vec3{-1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, -1, 0}}) {
        const Range rows = rowsUnder(taller, {{1, 1, 1}, grid.voxel, side * radius + Vec3{0, 0, grid.middle().z}}, 0);
        if (rows.begin == 0 || rows.end == taller.rows)
            return fmt::format(
                "With these {} even the middle slice, at z = {:.6g} mm, leaves the rows in use in some views. Its "
                "values there are a guess at best; see {} and {}.",
                keys::vectors, grid.middle().z, keys::cropRows, keys::volumeCenter);
    }
    return {};
}

/// Twice the distance from the axis to the further side, which is wider than an offset detector itself.
double widestView(const ResolvedJob& job, FieldOfView field) {
    if (!job.circular || !job.circular->center) return field.width;
    const Range used = job.selection.columns;
    return field.width * (1 + std::abs(2 * *job.circular->center + 1 - used.begin - used.end) / used.size());
}

/// Whether a row's rays pass where the projector fades from the outermost slices to nothing.
bool rowsGrazeEnds(const ResolvedJob& job, FieldOfView field, Spread spread) {
    const Index rows = job.selection.shape().rows;
    const double voxel = job.grid.voxel.z;
    for (Index row = 0; row < rows; ++row) {
        const double z = field.level + field.height * ((row + 0.5) / rows - 0.5);
        for (const double end : {lowestSlice(job.grid) - voxel / 2, highestSlice(job.grid) + voxel / 2})
            if (std::abs(z - end) < 0.4 * voxel + spread.at(z)) return true;
    }
    return false;
}

bool isTooLow(const ResolvedJob& job, FieldOfView field) {
    // Every grid's outermost slices are a little off. That is worth a word only if they are most of it.
    constexpr Index fewSlices = 4;
    const Grid& grid = job.grid;
    const bool lower = (grid.size.planes + 0.99) * grid.voxel.z < field.height;
    const auto spread = Spread::of(job, field);
    return spread ? (lower || grid.size.planes <= fewSlices) && rowsGrazeEnds(job, field, *spread) : lower;
}

std::string misplacedGrid(const ResolvedJob& job, FieldOfView field) {
    const Grid& grid = job.grid;
    const Vec3 middle = grid.middle();
    const double across = grid.size.columns * grid.voxel.x, deep = grid.size.rows * grid.voxel.y;
    // Even an offset detector reaches no further than a whole width from the axis.
    if (job.circular && std::max(std::abs(middle.x) - 0.5 * across, std::abs(middle.y) - 0.5 * deep) > field.width)
        return fmt::format("The volume lies outside the {:.6g} mm field of view; {} is in mm from the axis.",
                           field.width, keys::volumeCenter);
    if (!job.iterative() || job.estimates()) return {};

    // Taken literally, iterations explain every ray by the grid alone, so matter outside it piles up inside.
    const double covered = std::min(across - 2 * std::abs(middle.x), deep - 2 * std::abs(middle.y));
    if (covered < usualFill * widestView(job, field))
        return fmt::format(
            "The grid covers only a part of the {:.6g} mm field of view. With {} off, {} gives wrong values unless the "
            "sample's whole width lies inside the grid; {} on lifts that limit.",
            widestView(job, field), keys::estimate, job.choice(keys::algorithm), keys::estimate);
    if (!isTooLow(job, field)) return {};
    return fmt::format(
        "Rays pass through the top or bottom of the grid. If the sample goes on beyond it, {} gives wrong values in "
        "the slices near there; give {} more slices than you need, or leave {} on.",
        job.choice(keys::algorithm), keys::size, keys::estimate);
}

std::string implausibleFan(const ResolvedJob& job, FieldOfView field) {
    const auto& scan = job.circular;
    if (!scan || scan->beam == Beam::parallel || scan->detector != DetectorShape::flat ||
        field.width <= 2 * scan->sourceAxis)
        return {};
    return fmt::format(
        "The field of view is {:.6g} mm wide, but the source is only {:.6g} mm from the axis. Check that {} is in mm, "
        "like the distances.",
        field.width, scan->sourceAxis, keys::pixelSize);
}

}  // namespace

void warnOfGrid(ResolvedJob& job, FieldOfView field) {
    for (const std::string& warning :
         {implausibleFan(job, field), unseenSlices(job, field), unseenRim(job, field), misplacedGrid(job, field)})
        if (!warning.empty()) job.warnings.push_back(warning);
}

}  // namespace tomodesk
