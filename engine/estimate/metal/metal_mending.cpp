#include "engine/estimate/metal/metal_mending.hpp"

#include <algorithm>
#include <numeric>

#include "engine/align/matching/band_pass.hpp"
#include "engine/core/in_order.hpp"
#include "engine/estimate/metal/flattening.hpp"
#include "engine/geometry/voxel_space.hpp"
#include "engine/operator/regridding.hpp"

namespace tomodesk {
namespace {

using align::Image;
using align::imageOf;

/// As a share of the threshold: voxels at the metal's edge count in part from here on.
constexpr float faintestMetal = 0.8f;

/// Rises from 0 at `from` to 1 at `to`.
Rescale ramp(float from, float to) {
    return {.factor = 1 / (to - from), .offset = -from / (to - from), .bounds = {0, 1}};
}

/// These planes and their neighbors, into which a cone spreads the streaks.
std::vector<Index> planesNear(const std::vector<Index>& planes, Index count) {
    const Index margin = 4 + count / 16;
    std::vector<Index> near;
    for (Index plane = 0; plane < count; ++plane)
        if (std::ranges::any_of(planes, [&](Index other) { return std::abs(other - plane) <= margin; }))
            near.push_back(plane);
    return near;
}

/// The part of a grid that holds the voxels above 0, with a margin.
Grid boxAround(const Array& volume, const Grid& grid) {
    constexpr Index margin = 2;
    const Vector3<Index> size{grid.size.columns, grid.size.rows, grid.size.planes};
    Vector3<Index> low = size, high;
    for (Index z = 0; z < size.z; ++z) {
        const Image slice = imageOf(volume, z);
        for (Index k = 0; k < std::ssize(slice.values); ++k)
            for (int axis = 0; slice.values[k] > 0 && axis < 3; ++axis) {
                const Index place = Vector3<Index>{k % size.x, k / size.x, z}[axis];
                low[axis] = std::min(low[axis], std::max<Index>(place - margin, 0));
                high[axis] = std::max(high[axis], std::min(place + margin + 1, size[axis]));
            }
    }
    if (high.x == 0) return grid;
    return {{high.x - low.x, high.y - low.y, high.z - low.z}, grid.voxel, grid.position(low.as<double>())};
}

/// The same box with so many voxels for each one across the axis, and along it.
Grid finer(const Grid& box, double across, double along) {
    return Grid::centred({std::llround(box.size.columns * across), std::llround(box.size.rows * across),
                          std::max<Index>(std::llround(box.size.planes * along), 1)},
                         {box.voxel.x / across, box.voxel.y / across, box.voxel.z / along}, box.middle());
}

}  // namespace

bool Streaks::areMended() const {
    const double leastSize = ofWideSample ? 0.03 : 0.02, mostLeft = ofWideSample ? 0.92 : 0.8;
    return size > leastSize && contradictionLeft < mostLeft;
}

MetalMending::MetalMending(const Workspace& workspace, Array measured, Geometry geometry, const SampleExtent& extent,
                           Progress& progress)
    : measured_(std::move(measured)),
      geometry_(std::move(geometry)),
      reprojector_(workspace, geometry_, extent),
      step_(std::max<Index>(geometry_.viewCount() / (2 * geometry_.columns), 1)),
      wide_(extent.wide.width > 0),
      original_(reprojector_.newVolume()) {
    reprojector_.reconstruct(geometry_, measured_, original_, progress);
    levels_ = findMetalLevels(workspace, original_);
}

Bridging MetalMending::bridging(const Grid& grid) const {
    constexpr double grazedVoxels = 0.5, liftShare = 0.25;
    const double width = reprojector_.grid().voxel.x * reprojector_.grid().size.columns;
    return {static_cast<float>(grazedVoxels * grid.voxel.x * levels_->threshold),
            static_cast<float>(liftShare * width * levels_->scale())};
}

void MetalMending::interpolate(const Array& shadow, bool byModel, const Array& to, Progress& progress) const {
    const Bridging bridge = bridging(reprojector_.grid());
    if (byModel) reprojector_.project(geometry_.everyNthView(0, step_), model_, to, progress);
    Progress unheard({}, &progress);
    forEachInOrder(to.shape().planes, unheard, [&](Index view) {
        Image image = imageOf(measured_, view * step_);
        const Image metal = imageOf(shadow, view);
        const Image guide = byModel ? imageOf(to, view) : Image(image.columns, image.rows, 0);
        for (Index row = 0; row < image.rows; ++row)
            bridge({image.row(row), image.row(row + 1)}, metal.row(row), guide.row(row));
        align::store(image, to, view);
    });
}

void MetalMending::keepMetal(const Array& volume, const Array& rest) const {
    const Workspace& workspace = reprojector_.workspace();
    const Array share = workspace.allocate(volume.shape());
    workspace.copy(volume, share);
    workspace.apply(ramp(faintestMetal * levels_->threshold, levels_->threshold), {share});
    if (rest) workspace.apply(Axpby{.b = -1}, {volume, rest});
    workspace.apply(Multiply{}, {volume, volume, share});
}

void MetalMending::findMetal(const Array& rest, const std::vector<Index>& planes, Progress& progress) const {
    // Blurring leaves more than the second of the thinnest wire.
    const float leastAround = std::min(0.9f * levels_->threshold, 0.12f * levels_->peak);
    reprojector_.workspace().copy(original_, metal_);
    keepMetal(metal_, rest);
    Progress unheard({}, &progress);
    forEachInOrder(std::ssize(planes), unheard, [&](Index k) {
        Image metal = imageOf(metal_, planes[k]);
        const Image around = align::blurred(align::blurred(imageOf(original_, planes[k])));
        std::ranges::transform(metal.values, around.values, metal.values.begin(),
                               [&](float value, float mean) { return mean > leastAround ? value : 0; });
        align::store(metal, metal_, planes[k]);
    });
}

void MetalMending::setModel(const Array& volume, const std::vector<Index>& planes, Progress& progress) const {
    const float strength = 0.25f * levels_->scale();
    reprojector_.workspace().copy(volume, model_);
    Progress unheard({}, &progress);
    forEachInOrder(std::ssize(planes), unheard,
                   [&](Index k) { align::store(flattened(imageOf(volume, planes[k]), strength), model_, planes[k]); });
    reprojector_.workspace().apply(Rescale{.bounds = {0, levels_->threshold}}, {model_});
}

double MetalMending::contradictionOf(const Array& stack, const Array& volume, const Array& shadow,
                                     Progress& progress) const {
    const Index reach = std::max<Index>(geometry_.columns / 32, 2);
    const Array computed = reprojector_.workspace().offCard().allocate(stack.shape());
    reprojector_.project(geometry_.everyNthView(0, step_), volume, computed, progress);
    std::vector<double> squares(stack.shape().planes);
    Progress unheard({}, &progress);
    forEachInOrder(std::ssize(squares), unheard, [&](Index view) {
        Image lack = imageOf(stack, view);
        std::ranges::transform(lack.values, imageOf(computed, view).values, lack.values.begin(), std::minus());
        lack = align::boxMean(align::boxMean(lack, reach, 1), reach, 1);
        // What lies outside the field is lacking too, but changes slowly along a row.
        if (wide_)
            std::ranges::transform(lack.values, align::boxMean(lack, 4 * reach, 0).values, lack.values.begin(),
                                   std::minus());
        const Image hidden = imageOf(shadow, view);
        for (std::size_t k = 0; k < lack.values.size(); ++k)
            squares[view] += hidden.values[k] > 0 ? lack.values[k] * lack.values[k] : 0;
    });
    return std::sqrt(std::reduce(squares.begin(), squares.end()));
}

Streaks MetalMending::refine(int rounds, Progress& progress) {
    const Workspace& workspace = reprojector_.workspace();
    model_ = reprojector_.newVolume();
    metal_ = reprojector_.newVolume();
    const std::vector<Index> planes = planesNear(planesWithMetal(original_, *levels_), original_.shape().planes);
    findMetal({}, planes, progress);
    const Geometry geometry = geometry_.everyNthView(0, step_);
    const Array shadow = workspace.offCard().allocate(geometry.stackShape());
    const Array stack = workspace.offCard().allocate(geometry.stackShape());
    reprojector_.project(geometry, metal_, shadow, progress);
    const Array mended = reprojector_.newVolume();
    for (int round = 0; round < rounds; ++round) {
        interpolate(shadow, round > 0, stack, progress);
        reprojector_.reconstruct(geometry, stack, mended, progress);
        setModel(mended, planes, progress);
        progress.advance((round + 1.0) / rounds);
    }
    findMetal(mended, planes, progress);

    const double size = changeAroundMetal(original_, mended, *levels_);

    // The metal is put back for the comparison, since FBP has errors of its own that grow with it.
    reprojector_.project(geometry, metal_, shadow, progress);
    workspace.offCard().apply(Axpby{}, {stack, shadow});
    reprojector_.reconstruct(geometry, stack, mended, progress);
    const double before = contradictionOf(measured_.everyNthPlane(0, step_), original_, shadow, progress);
    return {size, before > 0 ? contradictionOf(stack, mended, shadow, progress) / before : 1, wide_};
}

Array MetalMending::sharpMetal(const align::Reprojector& fine, const Array& integrals, const Geometry& geometry,
                               Progress& progress) const {
    const Workspace& workspace = fine.workspace();
    const Array volume = fine.newVolume(), enlarged = fine.newVolume();
    const auto enlarge = [&](const Array& coarse) -> const Array& {
        const Array onHost = workspace.offCard().allocate(coarse.shape());
        workspace.copy(coarse, onHost);
        workspace.copy(regridded(onHost, reprojector_.grid(), fine.grid()), enlarged);
        return enlarged;
    };
    fine.reconstruct(geometry, integrals, volume, progress);
    keepMetal(volume, enlarge(model_));
    // Away from the metal, only streaks and noise are that bright.
    workspace.apply(ReplaceMasked{}, {volume, enlarge(metal_), volume});
    return volume;
}

MetalPatch MetalMending::patch(const Array& integrals, const Geometry& geometry, align::Reduction reduction,
                               const std::function<Array(Shape)>& allocate, Progress& progress) const {
    // The metal's own grid has up to an eighth of the voxels of the whole, and then costs less than the run does.
    constexpr Index alwaysAffordable = Index{1} << 24, blurMargin = 3;
    const Grid box = boxAround(metal_, reprojector_.grid());
    const Index voxels = finer(box, reduction.columns, reduction.rows).size.count();
    const Index whole = finer(reprojector_.grid(), reduction.columns, reduction.rows).size.count();
    const Framing framing{.bin =
                              voxels > std::max<Index>(alwaysAffordable, whole / 8) && reduction.columns > 1 ? 2 : 1};
    const Binning binning(framing.bin, integrals.shape());
    const align::Reprojector fine =
        reprojector_.on(finer(box, 1.0 * reduction.columns / binning.columns, 1.0 * reduction.rows / binning.rows));
    const Geometry binned = framed(geometry, framing);
    const Range rows = rowsUnder(binned, fine.grid(), 1).grown(blurMargin).within({0, binned.rows});

    const Bridging bridge = bridging(fine.grid());
    MetalPatch made{.guide = {{0, reduction.columns}, {0, reduction.rows}, allocate(measured_.shape())},
                    .metal = {{0, binning.columns},
                              {rows.begin * binning.rows, binning.rows},
                              allocate(binned.withRows(rows).stackShape())},
                    .grazing = bridge.grazing,
                    .lift = bridge.lift};
    reprojector_.project(geometry_, model_, made.guide.values, progress);
    const Array& metal = made.metal.values;
    const Array volume = sharpMetal(fine, framing.bin > 1 ? framed(integrals, framing) : integrals, binned, progress);
    fine.project(binned.withRows(rows), volume, metal, progress);
    // Sharp edges of such contrast would bring streaks of their own, between the views.
    forEachInOrder(binned.viewCount(), progress,
                   [&](Index view) { align::store(align::blurred(imageOf(metal, view)), metal, view); });
    return made;
}

}  // namespace tomodesk
