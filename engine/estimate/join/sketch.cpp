#include "engine/estimate/join/sketch.hpp"

#include <algorithm>
#include <numbers>

#include "engine/io/formats/images/image_stack.hpp"
#include "engine/job/resolve/engine_settings.hpp"

namespace tomodesk {
namespace {

Framing framingFor(const OpenedJob& scan, const Grid& grid) {
    const ResolvedJob& job = scan.resolved;
    const DetectorAtAxis pixel(job.geometry);
    Framing framing = scan.source.preparation.framing;
    framing.bin *= std::max<Index>(std::min(grid.voxel.x / pixel.width, grid.voxel.z / pixel.height) + 0.01, 1);
    const std::vector<Index>& views = job.selection.views;
    const Index step = std::max<Index>(std::ssize(views) / std::max<Index>(3 * grid.size.columns / 2, 96), 1);
    framing.views.clear();
    for (Index view = 0; view < std::ssize(views); view += step) framing.views.push_back(views[view]);
    return framing;
}

/// Hann's window without the lowest frequencies. Those hold the shading of FDK far from the middle plane, which differs
/// between two scans and would pass for a shift.
std::vector<double> detailGains() {
    constexpr int count = 65;
    constexpr double lowest = 0.2;
    std::vector<double> gains(count);
    for (int k = 0; k < count; ++k) {
        const double share = k / (count - 1.0);
        gains[k] = squared(std::cos(std::numbers::pi / 2 * share)) * -std::expm1(-squared(share / lowest));
    }
    return gains;
}

}  // namespace

double Sketch::soundRadius(double z) const {
    constexpr double rim = 0.95;
    const double margin = 1.5 * grid.voxel.z;
    if (z < grid.origin.z + 0.99 * grid.voxel.z || z > grid.origin.z + (grid.size.planes - 1.99) * grid.voxel.z)
        return -1;
    const auto share = [&](double room, double lostAtRim) { return room < 0 ? -1 : room / std::max(lostAtRim, 1e-30); };
    return fieldRadius * std::min({rim, share(seen.onAxis.high - margin - z, seen.onAxis.high - seen.everywhere.high),
                                   share(z - margin - seen.onAxis.low, seen.everywhere.low - seen.onAxis.low)});
}

Sketch Sketch::of(const OpenedJob& scan, const Grid& grid, bool wide, bool withNoise, const Workspace& workspace,
                  Progress& progress) {
    const ResolvedJob& job = scan.resolved;
    const Framing framing = framingFor(scan, grid);
    const Geometry geometry = framed(job.scanGeometry, framing);
    const FilterSettings filter{.window = "hann",
                                .gains = withNoise ? std::vector<double>() : detailGains(),
                                .edgePadding = job.get(keys::edgePadding).value_or(0),
                                .extent = {wide ? sampleExtent(job).wide : SampleExtent().wide, true, true},
                                .voxels = {grid.voxel.x, grid.voxel.z, grid.origin.z}};
    const Workspace direct = workspace.withProjector(ProjectorKind::Direct);
    const auto reconstructed = [&](const Geometry& views, const Array& integrals, const Grid& place) {
        Array volume = Array::allocate(place.size);
        filteredBackprojection(direct, planFbp(views, filter, progress), integrals, place, volume, progress);
        return volume;
    };
    Backend& backend = workspace.backend();
    const ScanSource source = scan.source.withFraming(framing);
    Array integrals = PreparedScan(source.stored, source.preparation, progress,
                                   backend.isCard() ? Card{&backend, workspace.blockBytes()} : Card{})
                          .corrected();
    if (withNoise) integrals = workspace.adopt(integrals, progress);
    Sketch made{.grid = grid,
                .values = reconstructed(geometry, integrals, grid),
                .seen = SeenHeights::ofScan(job.geometry),
                .fieldRadius = tomodesk::fieldRadius(DetectorAtAxis(job.geometry))};
    if (!withNoise) return made;
    made.noise = reconstructed(geometry.everyNthView(0, 2), integrals.everyNthPlane(0, 2), grid);
    workspace.apply(Axpby{.a = 1, .b = -1}, {made.noise, made.values});
    // A wide sample has no air that would tell an offset from a gain.
    if (filter.extent.wide.width > 0 || filter.edgePadding > 0) return made;
    const Array ones = arrayOnDemand(geometry.stackShape(), [&](Index, Range rows, float* to) {
        std::fill_n(to, rows.size() * geometry.columns, 1.f);
    });
    made.ofOffset = reconstructed(geometry, ones, grid.slab(Range{0, 1}.shifted(grid.size.planes / 2)));
    return made;
}

Grid sketchGrid(const ResolvedJob& scan, Index across, double sliceHeight, Heights heights) {
    const DetectorAtAxis pixel(scan.geometry);
    const double width = 2 * fieldRadius(pixel), voxel = std::max(width / across, pixel.width);
    const Index columns = std::llround(width / voxel);
    return Grid::centred({columns, columns, std::max<Index>(std::llround(heights.length() / sliceHeight), 1)},
                         {voxel, voxel, sliceHeight}, {0, 0, heights.middle()});
}

}  // namespace tomodesk
