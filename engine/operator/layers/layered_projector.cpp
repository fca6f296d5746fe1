#include "engine/operator/layers/layered_projector.hpp"

#include <algorithm>

#include "engine/geometry/voxel_space.hpp"
#include "engine/operator/angles.hpp"
#include "engine/operator/sharing.hpp"
#include "kernels/shared/dual_basis.hpp"
#include "kernels/shared/tilting.hpp"

namespace tomodesk {
namespace {

constexpr double greatestTilt = 15 * degree;
/// In pixels: the reach of cubic interpolation, and of a pixel's outermost rays.
constexpr double cubicReach = 2.5;
/// Of the time, as the progress bar assumes it.
constexpr double tiltShare = 0.2;
/// A thinner grid has as many labels beside it as in it.
constexpr Index leastAutomaticPlanes = 32;

/// A TiltMap in float64.
struct Homography {
    Vec3 column, row, depth;

    Homography(const Geometry& tilted, const View& from, const Geometry& upright, const View& to) {
        const auto [a, b, c] = dualBasis(to.u, to.v, upright.pixelPosition(to, 0, 0) - to.source);
        const Vec3 first = tilted.pixelPosition(from, 0, 0) - from.source;
        const auto along = [&](Vec3 dual) { return Vec3{dot(from.u, dual), dot(from.v, dual), dot(first, dual)}; };
        column = along(a);
        row = along(b);
        depth = along(c);
    }

    /// Widens the ranges to the upright pixels that those of `tilted` are made from.
    void cover(const Geometry& tilted, Extent& columns, Extent& rows) const {
        for (const Index right : {Index{0}, tilted.columns - 1})
            for (const Index down : {Index{0}, tilted.rows - 1}) {
                const Vec3 pixel = Vector3<Index>{right, down, 1}.as<double>();
                columns.add(static_cast<float>(dot(column, pixel) / dot(depth, pixel)), cubicReach);
                rows.add(static_cast<float>(dot(row, pixel) / dot(depth, pixel)), cubicReach);
            }
    }
};

/// Each detector turned upright about its middle, with as many more pixels as cover it. Nothing if it is far from that.
std::optional<Geometry> stoodUpright(const Geometry& tilted, const Grid& grid) {
    if (tilted.beam != Beam::cone || tilted.detector != DetectorShape::flat) return std::nullopt;
    const Vec3 up = grid.axes[2];
    Geometry upright = tilted;
    Extent columns, rows;
    for (std::size_t k = 0; k < tilted.views.size(); ++k) {
        const View& from = tilted.views[k];
        if (std::abs(dot(unit(from.v), up)) < std::cos(greatestTilt) ||
            std::abs(dot(unit(from.u), up)) > std::sin(greatestTilt))
            return std::nullopt;
        View& to = upright.views[k];
        to.u = unit(from.u - up * dot(from.u, up)) * length(from.u);
        to.v = up * std::copysign(length(from.v), dot(from.v, up));
        Homography(tilted, from, upright, to).cover(tilted, columns, rows);
    }
    const auto margin = [](Extent extent, Index size) {
        return std::max({-extent.low, extent.high - static_cast<float>(size - 1), 0.f});
    };
    const float moreColumns = margin(columns, tilted.columns), moreRows = margin(rows, tilted.rows);
    // Only rays that graze the upright detector reach further.
    if (!(moreColumns + moreRows < static_cast<float>(tilted.columns + tilted.rows + 8))) return std::nullopt;
    upright.columns += 2 * static_cast<Index>(moreColumns);
    upright.rows += 2 * static_cast<Index>(moreRows);
    return upright;
}

}  // namespace

std::shared_ptr<const LayeredProjector> LayeredProjector::choose(const Workspace& workspace, const Geometry& geometry,
                                                                 const Grid& grid, Supersampling supersampling) {
    if (workspace.projector() == ProjectorKind::Direct) return nullptr;
    if (workspace.projector() == ProjectorKind::Auto && grid.size.planes < leastAutomaticPlanes) return nullptr;
    auto upright = standsUpright(geometry, grid) ? std::nullopt : stoodUpright(geometry, grid);
    auto layering = chooseLayering(workspace, upright ? *upright : geometry, grid, LayeredUse::projector,
                                   supersampling.voxel > 1 ? "the voxels are supersampled" : "");
    return layering ? std::make_shared<LayeredProjector>(std::move(*layering), std::move(upright)) : nullptr;
}

std::shared_ptr<const LayeredProjector> LayeredProjector::everyNthView(const Workspace& workspace, Index first,
                                                                       Index step) const {
    Layering part = layering_.everyNthView(first, step);
    if (workspace.projector() == ProjectorKind::Auto && !part.gains()) return nullptr;
    return std::make_shared<LayeredProjector>(
        std::move(part), upright_ ? std::optional(upright_->everyNthView(first, step)) : std::nullopt);
}

/// Calls work(task, maps, upright stack, tilted stack) for batches of the piece's views; not at all if it misses.
template <class Work>
void LayeredProjector::forEachUprightBatch(Backend& backend, const Piece& piece, Progress& progress, Work work) const {
    const Geometry& tilted = piece.detector;
    const Index count = tilted.viewCount();
    Geometry upright = upright_.value().withViews(Range{0, count}.shifted(piece.firstView));
    Extent columns, covered;
    for (Index k = 0; k < count; ++k)
        Homography(tilted, tilted.views[k], upright, upright.views[k]).cover(tilted, columns, covered);
    const Range rows = covered.inside().within(rowsUnder(upright, piece.slab, Layering::reach));
    if (rows.empty()) return;
    upright = upright.withRows(rows);
    std::vector<TiltMap> maps;
    for (Index k = 0; k < count; ++k) {
        const Homography map(tilted, tilted.views[k], upright, upright.views[k]);
        maps.push_back({map.column.as<float>(), map.row.as<float>(), map.depth.as<float>()});
    }
    const Index most = std::clamp<Index>(piece.roomBytes / Shape{upright.columns, upright.rows, 1}.bytes(), 1, count);
    const Index each = ceilDiv(count, ceilDiv(count, most));
    const Array copy = backend.allocate({upright.columns, upright.rows, each});
    for (const Range views : Range{0, count}.split(each)) {
        const Progress::Part part = partFor(progress, views, count);
        work(layering_.task(upright.withViews(views), piece.firstView + views.begin, piece.slab),
             std::span<const TiltMap>(maps).subspan(views.begin, views.size()), copy.planes({0, views.size()}),
             piece.stack.planes(views));
    }
}

void LayeredProjector::project(Backend& backend, const Piece& piece, Write write, Progress& progress) const {
    if (!upright_)
        return backend.projectInLayers(layering_.task(piece.detector, piece.firstView, piece.slab), piece.volume,
                                       piece.stack, write, progress);
    if (write == Write::replace) backend.apply(Fill{}, {&piece.stack, 1}, {0, piece.stack.shape().planes});
    forEachUprightBatch(backend, piece, progress,
                        [&](const LayeredTask& task, auto maps, const Array& upright, const Array& tilted) {
                            {
                                const Progress::Part part(progress, 0, 1 - tiltShare);
                                backend.projectInLayers(task, piece.volume, upright, Write::replace, progress);
                            }
                            const Progress::Part part(progress, 1 - tiltShare, 1);
                            backend.tilt({maps}, upright, tilted, progress);
                        });
}

void LayeredProjector::backproject(Backend& backend, const Piece& piece, Write write, Progress& progress) const {
    if (!upright_)
        return backend.backprojectInLayers(layering_.task(piece.detector, piece.firstView, piece.slab), piece.stack,
                                           piece.volume, write, progress);
    if (write == Write::replace) backend.apply(Fill{}, {&piece.volume, 1}, {0, piece.volume.shape().planes});
    forEachUprightBatch(backend, piece, progress,
                        [&](const LayeredTask& task, auto maps, const Array& upright, const Array& tilted) {
                            backend.apply(Fill{}, {&upright, 1}, {0, upright.shape().planes});
                            {
                                const Progress::Part part(progress, 0, tiltShare);
                                backend.tilt({maps, true}, upright, tilted, progress);
                            }
                            const Progress::Part part(progress, tiltShare, 1);
                            backend.backprojectInLayers(task, upright, piece.volume, Write::add, progress);
                        });
}

}  // namespace tomodesk
