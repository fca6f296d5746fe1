#include <algorithm>

#include "engine/geometry/field.hpp"
#include "engine/geometry/voxel_space.hpp"
#include "engine/operator/layers/layered_projector.hpp"
#include "engine/operator/projector_cut.hpp"
#include "engine/operator/sharing.hpp"
#include "engine/operator/split_voxels.hpp"
#include "engine/operator/staging.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

void fillWithZeros(Backend& backend, const Array& array) {
    backend.apply(Fill{}, {&array, 1}, {0, array.shape().planes});
}

class Projector final : public Operator {
public:
    Projector(Workspace workspace, Geometry geometry, const Grid& grid, Supersampling supersampling,
              std::shared_ptr<const LayeredProjector> layers)
        : workspace_(std::move(workspace)),
          geometry_(std::move(geometry)),
          grid_(grid),
          supersampling_(supersampling),
          layers_(std::move(layers)) {}

    const Workspace& workspace() const override { return workspace_; }
    Shape volumeShape() const override { return grid_.size; }
    Shape stackShape() const override { return geometry_.stackShape(); }
    bool inLayers() const override { return layers_ != nullptr; }

    void project(const Array& volume, const Array& stack, Progress& progress) const override {
        require(volume.shape() == volumeShape() && stack.shape() == stackShape(), "the arrays suit the operator");
        retrying(workspace_, [&] {
            if (const auto split = splitFor(volume, stack))
                projectSplit(*split, volume, stack, progress);
            else
                sumOverSlabs(volume, stack, progress);
        });
    }

    void backproject(const Array& stack, const Array& volume, Progress& progress) const override {
        require(volume.shape() == volumeShape() && stack.shape() == stackShape(), "the arrays suit the operator");
        retrying(workspace_, [&] {
            if (const auto split = splitFor(volume, stack))
                backprojectSplit(*split, stack, volume, progress);
            else
                sumOverViews(stack, volume, progress);
        });
    }

    void squaredWeights(const Array& volume, Progress& progress) const override {
        require(volume.shape() == volumeShape(), "the volume suits the operator");
        retrying(workspace_, [&] { sumOverViews({}, volume, progress); });
    }

    std::unique_ptr<Operator> everyNthView(Index first, Index step) const override {
        return makeProjectorPart(workspace_, geometry_.everyNthView(first, step), grid_, supersampling_,
                                 layers_ ? layers_->everyNthView(workspace_, first, step) : nullptr);
    }

private:
    /// What the back end takes at once.
    struct Piece {
        Range planes, views, rows;
        Geometry detector;
    };

    bool held(const Array& array) const { return workspace_.backend().holds(array); }

    Piece whole() const { return {{0, grid_.size.planes}, {0, geometry_.viewCount()}, {0, geometry_.rows}, geometry_}; }

    /// With the rows of `band` that the planes reach.
    Piece pieceOf(Range planes, Range views, Range band) const {
        const Grid slab = grid_.slab(planes);
        const Geometry batch = geometry_.withViews(views);
        const Range rows =
            planes.size() == grid_.size.planes ? band : band.within(rowsReached(batch, slab, layers_.get()));
        if (rows.empty()) return {};
        return {planes, views, rows, rows.size() == batch.rows ? batch : batch.withRows(rows)};
    }

    ProjectorTask taskOf(const Piece& piece, std::span<const RayView> rays, int raysAlongPixel) const {
        return {{grid_.slab(piece.planes).size, piece.detector.stackShape(), grid_.voxel.as<float>(), raysAlongPixel,
                 supersampling_.voxel},
                rays,
                workspace_.precision()};
    }

    /// Calls work(detector, write) for each ray of a pixel, as that of a moved detector: the tuned kernels take only
    /// one.
    template <class Work>
    void forEachRay(const Piece& piece, Write write, Progress& progress, Work work) const {
        const int side = supersampling_.detector;
        const Geometry& detector = piece.detector;
        if (side == 1) return work(detector, write);
        const auto shiftOf = [&](int k) { return (k + 0.5) / side - 0.5; };
        for (int ray = 0; ray < side * side; ++ray) {
            const Progress::Part part = partFor(progress, {ray, ray + 1}, Index{side} * side);
            const Geometry moved = withRowsAt(withColumnsAt(detector, shiftOf(ray % side), 1, detector.columns),
                                              shiftOf(ray / side), 1, detector.rows);
            work(moved, ray == 0 ? write : Write::add);
        }
    }

    /// These two take `copyBytes` for the upright copy of a tilted stack.
    void projectPiece(Backend& backend, const Piece& piece, const Array& volume, const Array& stack, Index copyBytes,
                      Write write, Progress& progress) const {
        const Grid slab = grid_.slab(piece.planes);
        forEachRay(piece, write, progress, [&](const Geometry& detector, Write how) {
            if (layers_)
                layers_->project(backend, {detector, piece.views.begin, slab, volume, stack, copyBytes}, how, progress);
            else
                backend.project(taskOf(piece, rayViews(detector, slab), 1), volume, stack, how, progress);
        });
    }

    void backprojectPiece(Backend& backend, const Piece& piece, const Array& stack, const Array& volume,
                          Index copyBytes, Write write, Progress& progress) const {
        const Grid slab = grid_.slab(piece.planes);
        forEachRay(piece, write, progress, [&](const Geometry& detector, Write how) {
            if (layers_)
                layers_->backproject(backend, {detector, piece.views.begin, slab, volume, stack, copyBytes}, how,
                                     progress);
            else
                backend.backproject(taskOf(piece, rayViews(detector, slab), 1), stack, volume, how, progress);
        });
    }

    void averageRays(Backend& backend, const Array& sums) const {
        const int rays = supersampling_.detector * supersampling_.detector;
        if (rays > 1) backend.apply(Rescale{.factor = 1.f / rays}, {&sums, 1}, {0, sums.shape().planes});
    }

    /// Arrays that pass through the back end in pieces leave no room for a finer copy.
    std::optional<SplitVoxels> splitFor(const Array& volume, const Array& stack) const {
        if (supersampling_.voxel == 1 || !held(volume) || !held(stack) || workspace_.workers().size() > 1) return {};
        return SplitVoxels::within(workspace_, grid_, supersampling_.voxel);
    }

    /// The projector of one fine slab, and the rows that it reaches.
    std::pair<Projector, Range> finePart(const Grid& fine) const {
        const Range rows = rowsReached(geometry_, fine);
        return {Projector(workspace_, geometry_.withRows(rows), fine, {.detector = supersampling_.detector}, nullptr),
                rows};
    }

    void projectSplit(const SplitVoxels& split, const Array& volume, const Array& stack, Progress& progress) const {
        Backend& backend = workspace_.backend();
        fillWithZeros(backend, stack);
        split.read(backend, volume, progress, [&](const Grid& grid, const Array& fine) {
            if (const auto [part, rows] = finePart(grid); !rows.empty())
                part.projectPiece(backend, part.whole(), fine, stack.rows(rows), 0, Write::add, progress);
        });
        averageRays(backend, stack);
    }

    void backprojectSplit(const SplitVoxels& split, const Array& stack, const Array& volume, Progress& progress) const {
        Backend& backend = workspace_.backend();
        split.write(backend, volume, progress, [&](const Grid& grid, const Array& fine) {
            if (const auto [part, rows] = finePart(grid); !rows.empty())
                part.backprojectPiece(backend, part.whole(), stack.rows(rows), fine, 0, Write::replace, progress);
            else
                fillWithZeros(backend, fine);
        });
        averageRays(backend, volume);
    }

    void sumOverSlabs(const Array& volume, const Array& stack, Progress& progress) const {
        const auto cut = ProjectorCut::forward(workspace_, geometry_, grid_, held(volume), held(stack), layers_.get());
        const Index copyBytes = uprightCopyBytes(workspace_, layers_.get());
        const Index batches = std::ssize(cut.batches), slabs = std::ssize(cut.slabs);
        std::vector<Range> shadows;
        shadows.reserve(slabs);
        for (const Range planes : cut.slabs)
            shadows.push_back(slabs > 1 ? rowsReached(geometry_, grid_.slab(planes), layers_.get())
                                        : cut.bands.front());
        sharePieces(workspace_, std::ssize(cut.bands) * batches, progress,
                    [&](Backend& backend, const PieceQueue& takePieces) {
                        InputStaging input(backend, volume, grid_.slab(cut.slabs.front()).size);
                        OutputStaging output(backend, stack, cut.largestPart);
                        Array slab;
                        Index loaded = -1;
                        takePieces([&](Index tile, Progress& own) {
                            const Range band = cut.bands[tile / batches], views = cut.batches[tile % batches];
                            const Array sums = output.begin(stack.planes(views).rows(band));
                            if (slabs > 1) fillWithZeros(backend, sums);
                            // Going back and forth, a tile starts with the slab that the last one ended on.
                            const bool backwards = tile % 2 == 1;
                            for (Index step = 0; step < slabs; ++step) {
                                const Index k = backwards ? slabs - 1 - step : step;
                                const Piece piece =
                                    band.within(shadows[k]).empty() ? Piece() : pieceOf(cut.slabs[k], views, band);
                                if (piece.rows.empty()) continue;
                                const Progress::Part part = partFor(own, {step, step + 1}, slabs);
                                if (std::exchange(loaded, k) != k) slab = input.load(volume.planes(piece.planes));
                                projectPiece(backend, piece, slab, sums.rows(piece.rows.shifted(-band.begin)),
                                             copyBytes, slabs > 1 ? Write::add : Write::replace, own);
                            }
                            averageRays(backend, sums);
                            output.end();
                        });
                        output.finish();
                    });
    }

    /// With no `stack`, it sums the squared weights.
    void sumOverViews(const Array& stack, const Array& volume, Progress& progress) const {
        const auto cut =
            ProjectorCut::backward(workspace_, geometry_, grid_, held(volume), !stack || held(stack), layers_.get());
        const Index copyBytes = uprightCopyBytes(workspace_, layers_.get());
        sharePieces(workspace_, std::ssize(cut.slabs), progress, [&](Backend& backend, const PieceQueue& takePieces) {
            InputStaging input(backend, stack ? stack : volume, cut.largestPart);
            OutputStaging output(backend, volume, grid_.slab(cut.slabs.front()).size);
            takePieces([&](Index k, Progress& own) {
                const Array slab = output.begin(volume.planes(cut.slabs[k]));
                Write write = Write::replace;
                for (const Range views : cut.batches) {
                    const Progress::Part part = partFor(own, views, geometry_.viewCount());
                    const Piece piece = pieceOf(cut.slabs[k], views, cut.bands.front());
                    if (piece.rows.empty()) continue;
                    if (stack) {
                        const Array values = input.load(stack.planes(views).rows(piece.rows));
                        backprojectPiece(backend, piece, values, slab, copyBytes, write, own);
                    } else {
                        const auto rays = rayViews(piece.detector, grid_.slab(piece.planes));
                        backend.squaredWeights(taskOf(piece, rays, supersampling_.detector), slab, write, own);
                    }
                    write = Write::add;
                }
                if (write == Write::replace) fillWithZeros(backend, slab);
                if (stack) averageRays(backend, slab);
                output.end();
            });
            output.finish();
        });
    }

    Workspace workspace_;
    Geometry geometry_;
    Grid grid_;
    Supersampling supersampling_;
    /// Null for the direct projector.
    std::shared_ptr<const LayeredProjector> layers_;
};

}  // namespace

std::unique_ptr<Operator> makeProjector(Workspace workspace, Geometry geometry, const Grid& grid,
                                        Supersampling supersampling) {
    require(geometry.stackShape().count() > 0 && grid.size.count() > 0, "the scan and the grid are not empty");
    auto layers = LayeredProjector::choose(workspace, geometry, grid, supersampling);
    return makeProjectorPart(std::move(workspace), std::move(geometry), grid, supersampling, std::move(layers));
}

std::unique_ptr<Operator> makeProjectorPart(Workspace workspace, Geometry geometry, const Grid& grid,
                                            Supersampling supersampling,
                                            std::shared_ptr<const LayeredProjector> layers) {
    return std::make_unique<Projector>(std::move(workspace), std::move(geometry), grid, supersampling,
                                       std::move(layers));
}

}  // namespace tomodesk
