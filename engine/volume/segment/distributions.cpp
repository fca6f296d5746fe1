// How pores are spread over sizes and over slices.
#include <algorithm>

#include "engine/volume/segment/labeled_runs.hpp"
#include "engine/volume/segment/porosity.hpp"

namespace tomodesk {

std::vector<SizeClass> sizeDistribution(const std::vector<Feature>& features) {
    if (features.empty()) return {};
    const double largest = std::ranges::max(features, {}, &Feature::diameter).diameter;
    const double decade = std::pow(10, std::floor(std::log10(largest / 20))), rough = largest / 20 / decade;
    const double width = decade * (rough < 1.5 ? 1 : rough < 3.2 ? 2 : rough < 7 ? 5 : 10);
    std::vector<SizeClass> classes(static_cast<Index>(largest / width) + 1);
    for (Index k = 0; k < std::ssize(classes); ++k) classes[k] = {k * width, (k + 1) * width};
    for (const Feature& feature : features) {
        SizeClass& own = classes[static_cast<Index>(feature.diameter / width)];
        ++own.count;
        own.volume += feature.volume;
    }
    return classes;
}

std::vector<SlicePorosity> porosityAlong(int worldAxis, const Segmentation& segmentation, const Porosity& porosity,
                                         Progress& progress) {
    const Grid& grid = segmentation.grid;
    const int axis = std::ranges::max({0, 1, 2}, {}, [&](int own) { return std::abs(grid.axes[own][worldAxis]); });
    const double sign = std::copysign(1.0, grid.axes[axis][worldAxis]);
    // A piece's voxels share its measured volume, so that the slices add up to the totals.
    std::vector<double> areaOfVoxel(segmentation.pieces.size());
    for (const std::vector<Feature>* features : {&porosity.pores, &porosity.particles})
        for (const Feature& feature : *features)
            areaOfVoxel[feature.label] = feature.volume / segmentation.pieces[feature.label].voxels / grid.voxel[axis];

    // For pores and for material: the change from one slice to the next. The count keeps empty slices at exactly 0.
    struct Change {
        double area = 0;
        Index runs = 0;
    };
    const Index count = Vector3<Index>{grid.size.columns, grid.size.rows, grid.size.planes}[axis];
    std::vector<std::array<Change, 2>> changes(count + 1);
    for (Index z = 0; z < grid.size.planes; ++z) {
        const LabeledRuns::Rows rows = segmentation.runs->read(z);
        for (Index y = 0; y < grid.size.rows; ++y)
            forEachRun(rows[y], [&](Range run, Label label) {
                if (label == 0) return;
                const Range slices = axis == 0 ? run : Range{0, 1}.shifted(axis == 1 ? y : z);
                const double area = areaOfVoxel[label] * (axis == 0 ? 1 : run.size());
                const bool kind = segmentation.pieces[label].material;
                Change &start = changes[slices.begin][kind], &end = changes[slices.end][kind];
                start = {start.area + area, start.runs + 1};
                end = {end.area - area, end.runs - 1};
            });
        progress.advance(static_cast<double>(z + 1) / grid.size.planes);
    }
    std::vector<SlicePorosity> slices(count);
    std::array<Change, 2> sums;
    for (Index k = 0; k < count; ++k) {
        for (int kind = 0; kind < 2; ++kind) {
            sums[kind].runs += changes[k][kind].runs;
            sums[kind].area = sums[kind].runs == 0 ? 0 : sums[kind].area + changes[k][kind].area;
        }
        slices[k] = {sign * (dot(grid.origin, grid.axes[axis]) + k * grid.voxel[axis]), sums[1].area, sums[0].area};
    }
    if (sign < 0) std::ranges::reverse(slices);
    return slices;
}

}  // namespace tomodesk
