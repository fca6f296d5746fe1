// Each piece has one outer surface, against the piece around it, and volumes follow from integrals over those.
#include "engine/volume/segment/porosity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>
#include <unordered_map>

#include "engine/volume/segment/threshold.hpp"
#include "engine/volume/slab_work.hpp"
#include "engine/volume/surface/surface_layer.hpp"

namespace tomodesk {
namespace {

using std::numbers::pi;

/// Blur with a variance of s^2 moves the threshold's surface inward by s^2 times its mean curvature, and so do flat
/// triangles. These are the variances that stand for the triangles alone, and that they add to a measured blur.
constexpr double sharpVariance = 0.24, facetVariance = 0.05;

/// Integrals over a surface that faces the air. They are in voxels, but for the areas.
struct Boundary {
    Label around = 0;
    /// Six times the volume, and 24 times its first moment; negative for a pore.
    double volume = 0;
    Vec3 moment;
    double area = 0, cutArea = 0;
    /// Of the mean curvature.
    double bend = 0, cutBend = 0;

    void add(const Boundary& more) {
        around = more.around;
        volume += more.volume;
        moment = moment + more.moment;
        area += more.area;
        cutArea += more.cutArea;
        bend += more.bend;
        cutBend += more.cutBend;
    }
};

/// The rises of all edges that a surface crosses add up to its area times the slope across it.
struct Sharpness {
    double rises = 0, area = 0;
};

struct SlabSums {
    std::unordered_map<Label, Boundary> boundaries;
    Sharpness sharpness;
};

SlabSums integrate(const Segmentation& segmentation, Range layers, float contrast) {
    const CubeCases& cases = cubeCases();
    const Vec3 voxel = segmentation.grid.voxel, faces{voxel.y * voxel.z, voxel.z * voxel.x, voxel.x * voxel.y};
    const bool cubic = voxel.x == voxel.y && voxel.y == voxel.z;
    SlabSums sums;
    // Most cubes belong to a piece that the row before them met too.
    std::array<std::pair<Label, Boundary*>, 1024> recent{};
    SurfaceLayer layer(segmentation);
    const auto add = [&](const SurfaceCube& cube, const CubePolygon& polygon) {
        const auto [around, piece] = std::minmax(cube.labels[polygon.material], cube.labels[polygon.air]);
        auto& [known, place] = recent[piece % recent.size()];
        if (std::exchange(known, piece) != piece) place = &sums.boundaries[piece];
        std::array<Vec3, 7> points;
        int count = 0, cuts = 0;
        float rises = 0;
        Vec3 outward, facing;
        for (const CubeEdge edge : polygon.edges) {
            const Crossing crossing = layer.crossing(cube, edge);
            points[count++] = crossing.place(cube, edge);
            if (crossing.cut) {
                ++cuts;
                outward[edge.axis] += (cube.material >> edge.from & 1) != 0 ? 1 : -1;
            }
            rises += lesser(crossing.rise, contrast);
        }
        Boundary& boundary = *place;
        double plain = 0, area = 0;
        for (int k = 2; k < count; ++k) {
            const Vec3 normal = cross(points[k - 1] - points[0], points[k] - points[0]);
            const double volume = dot(points[0], normal), size = length(normal) / 2;
            boundary.volume += volume;
            boundary.moment = boundary.moment + (points[0] + points[k - 1] + points[k]) * volume;
            plain += size;
            facing = facing + normal;
            area += cubic ? size * faces.x : length(scaled(normal, faces)) / 2;
        }
        boundary.around = around;
        if (cuts == 0) {
            boundary.area += area;
            boundary.bend += polygon.bend;
            sums.sharpness.rises += rises / 4;
            sums.sharpness.area += plain;
        } else {
            // Where a cut meets a wall, the polygon is a bevel that stands for some of each.
            const double across = std::abs(dot(scaled(facing, faces), outward)) / greater(2 * length(outward), 1.0);
            const double cutArea = cuts == count ? area : lesser(across, area);
            boundary.area += std::sqrt(area * area - cutArea * cutArea);
            boundary.cutArea += cutArea;
            boundary.cutBend += polygon.bend;
        }
    };
    for (Index z = layers.begin; z < layers.end; ++z)
        layer.forEachCube(z, [&](const SurfaceCube& cube) {
            for (const CubePolygon& polygon : cases[cube.material]) add(cube, polygon);
        });
    return sums;
}

/// In square voxels, as if the edges were steps blurred by a Gaussian.
double blurVariance(const std::optional<MaterialLevels>& levels, double threshold, Sharpness sharpness) {
    if (!levels || sharpness.rises == 0) return sharpVariance;
    const double contrast = levels->material - levels->air;
    const double level = std::clamp((threshold - levels->air) / contrast, 0.1, 0.9);
    // An edge is steepest half way up.
    const double steepest = sharpness.rises / sharpness.area / std::pow(4 * level * (1 - level), 0.8);
    const double width = contrast / steepest;
    return std::clamp(width * width / (2 * pi) + facetVariance, sharpVariance, 16.0);
}

/// What all of a piece's surfaces add up to.
struct Totals {
    double volume = 0, growth = 0, area = 0;
    Vec3 moment;
};

Feature featureOf(Label label, const Totals& totals, const Grid& grid, bool cut) {
    Feature feature{.label = label, .area = totals.area, .cut = cut};
    feature.volume =
        std::max(totals.volume + totals.growth, totals.volume / 2) * grid.voxel.x * grid.voxel.y * grid.voxel.z;
    feature.center = grid.position(totals.moment / totals.volume);
    feature.diameter = std::cbrt(6 / pi * feature.volume);
    feature.sphericity = std::min(pi * feature.diameter * feature.diameter / feature.area, 1.0);
    return feature;
}

}  // namespace

Porosity measurePorosity(const Segmentation& segmentation, const VolumeMemory& memory, Progress& progress) {
    const Grid& grid = segmentation.grid;
    const SegmentSettings& settings = segmentation.settings;
    const auto levels =
        findLevelsAround(settings.threshold, segmentation.values, grid, settings.limit, memory, progress);
    const std::vector<Range> slabs = SurfaceLayer::slabs(grid.size, 8);
    std::vector<Boundary> boundaries(segmentation.pieces.size());
    Sharpness sharpness;
    makeAndTake(
        std::ssize(slabs), SurfaceLayer::bytes(grid.size), memory, progress,
        [&](Index k) { return integrate(segmentation, slabs[k], levels ? levels->material - levels->air : 0); },
        [&](const SlabSums& sums) {
            for (const auto& [label, boundary] : sums.boundaries) boundaries[label].add(boundary);
            sharpness.rises += sums.sharpness.rises;
            sharpness.area += sums.sharpness.area;
        });
    const double variance = blurVariance(levels, settings.threshold, sharpness);

    Porosity result{.selectedVolume = segmentation.selectedVoxels * grid.voxel.x * grid.voxel.y * grid.voxel.z};
    std::vector<Totals> totals(boundaries.size());
    Index unknown = 0;
    // From the innermost pieces outward.
    for (Label label = boundaries.size() - 1; label > 0; --label) {
        const Boundary& boundary = boundaries[label];
        const bool material = segmentation.pieces[label].material;
        const double volume = boundary.volume / 6, growth = variance * boundary.bend + sharpVariance * boundary.cutBend;
        const double stretch = std::pow(std::max(1 + growth / volume, 0.5), 2.0 / 3);
        for (const Label each : {label, boundary.around}) {
            const double sign = segmentation.pieces[each].material ? 1 : -1;
            totals[each].volume += sign * volume;
            totals[each].growth += sign * growth;
            totals[each].moment = totals[each].moment + boundary.moment * (sign / 24);
            totals[each].area += stretch * (boundary.area + boundary.cutArea);
        }
        result.surfaceArea += stretch * boundary.area;
        result.cutArea += stretch * boundary.cutArea;
        // Only voxels with no value cut enclosed air. More than a few leave it unknown whether there is a pore.
        constexpr double strayShare = 0.1;
        if (!material && boundary.cutArea > strayShare * boundary.area) {
            ++unknown;
            continue;
        }
        const Feature feature = featureOf(label, totals[label], grid, material && boundary.cutArea > 0);
        (material ? result.particles : result.pores).push_back(feature);
        (material ? result.materialVolume : result.poreVolume) += feature.volume;
    }
    if (unknown > 0)
        progress.warn(
            fmt::format("Enclosed spaces that hold voxels with no value don't count as pores: {} of them.", unknown));
    for (std::vector<Feature>* features : {&result.pores, &result.particles})
        std::ranges::sort(*features, {}, [](const Feature& each) { return std::pair(-each.volume, each.label); });
    return result;
}

Array labelMap(const Segmentation& segmentation, const Porosity& porosity) {
    constexpr std::size_t mostExact = std::size_t{1} << 24;
    if (const std::size_t count = std::max(porosity.pores.size(), porosity.particles.size()); count > mostExact)
        throw InputError("a map can number {} pores or particles, and there are {}", mostExact, count);
    std::vector<float> byLabel(segmentation.pieces.size());
    for (Index k = 0; k < std::ssize(porosity.particles); ++k) byLabel[porosity.particles[k].label] = k + 1;
    for (Index k = 0; k < std::ssize(porosity.pores); ++k) byLabel[porosity.pores[k].label] = -(k + 1);
    return segmentation.painted(std::move(byLabel));
}

}  // namespace tomodesk
