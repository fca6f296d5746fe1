#include <algorithm>

#include "engine/core/errors.hpp"
#include "engine/geometry/voxel_space.hpp"
#include "engine/operator/operator.hpp"
#include "engine/operator/projector_cut.hpp"
#include "engine/operator/sharing.hpp"
#include "engine/operator/staging.hpp"

namespace tomodesk {
namespace {

void fillWithZeros(Backend& backend, const Array& array) {
    backend.apply(Fill{}, {&array, 1}, {0, array.shape().planes});
}

class Projector final : public Operator {
public:
    Projector(Workspace workspace, Geometry geometry, const Grid& grid, Supersampling supersampling)
        : workspace_(std::move(workspace)),
          geometry_(std::move(geometry)),
          grid_(grid),
          supersampling_(supersampling) {}

    const Workspace& workspace() const override { return workspace_; }
    Shape volumeShape() const override { return grid_.size; }
    Shape stackShape() const override { return geometry_.stackShape(); }

    void project(const Array& volume, const Array& stack, Progress& progress) const override {
        require(volume.shape() == volumeShape() && stack.shape() == stackShape(), "the arrays suit the operator");
        retrying(workspace_, [&] { sumOverSlabs(volume, stack, progress); });
    }

    void backproject(const Array& stack, const Array& volume, Progress& progress) const override {
        require(volume.shape() == volumeShape() && stack.shape() == stackShape(), "the arrays suit the operator");
        retrying(workspace_, [&] { sumOverViews(stack, volume, progress); });
    }

    void squaredWeights(const Array& volume, Progress& progress) const override {
        require(volume.shape() == volumeShape(), "the volume suits the operator");
        retrying(workspace_, [&] { sumOverViews({}, volume, progress); });
    }

    std::unique_ptr<Operator> everyNthView(Index first, Index step) const override {
        return makeProjector(workspace_, geometry_.everyNthView(first, step), grid_, supersampling_);
    }

private:
    /// One call of the back end.
    struct Piece {
        Range planes, views, rows;
        std::vector<RayView> rays;
    };

    bool held(const Array& array) const { return workspace_.backend().holds(array); }

    /// With the rows of `band` that the planes reach.
    Piece pieceOf(Range planes, Range views, Range band) const {
        const Grid slab = grid_.slab(planes);
        const Geometry batch = geometry_.withViews(views);
        const Range rows = planes.size() == grid_.size.planes ? band : band.within(rowsReached(batch, slab));
        if (rows.empty()) return {};
        return {planes, views, rows, rayViews(rows.size() == batch.rows ? batch : batch.withRows(rows), slab)};
    }

    ProjectorTask taskOf(const Piece& piece) const {
        const Shape stack{geometry_.columns, piece.rows.size(), piece.views.size()};
        return {{grid_.slab(piece.planes).size, stack, grid_.voxel.as<float>(), supersampling_.detector,
                 supersampling_.voxel},
                piece.rays,
                workspace_.precision()};
    }

    void sumOverSlabs(const Array& volume, const Array& stack, Progress& progress) const {
        const auto cut = ProjectorCut::forward(workspace_, geometry_, grid_, held(volume), held(stack));
        const Index batches = std::ssize(cut.batches), slabs = std::ssize(cut.slabs);
        std::vector<Range> shadows;
        shadows.reserve(slabs);
        for (const Range planes : cut.slabs)
            shadows.push_back(slabs > 1 ? rowsReached(geometry_, grid_.slab(planes)) : cut.bands.front());
        sharePieces(workspace_, std::ssize(cut.bands) * batches, progress, [&](Backend& backend, const Deal& deal) {
            InputStaging input(backend, volume, grid_.slab(cut.slabs.front()).size);
            OutputStaging output(backend, stack, cut.largestPart);
            Array slab;
            Index loaded = -1;
            deal([&](Index tile, Progress& own) {
                const Range band = cut.bands[tile / batches], views = cut.batches[tile % batches];
                const Array sums = output.begin(stack.planes(views).rows(band));
                if (slabs > 1) fillWithZeros(backend, sums);
                // Going back and forth, a tile starts with the slab that the last one ended on.
                const bool backwards = tile % 2 == 1;
                for (Index step = 0; step < slabs; ++step) {
                    const Index k = backwards ? slabs - 1 - step : step;
                    const Piece piece = band.within(shadows[k]).empty() ? Piece() : pieceOf(cut.slabs[k], views, band);
                    if (piece.rows.empty()) continue;
                    const Progress::Part part = partFor(own, {step, step + 1}, slabs);
                    if (std::exchange(loaded, k) != k) slab = input.load(volume.planes(piece.planes));
                    backend.project(taskOf(piece), slab, sums.rows(piece.rows.shifted(-band.begin)),
                                    slabs > 1 ? Write::add : Write::replace, own);
                }
                output.end();
            });
            output.finish();
        });
    }

    /// With no `stack`, it sums the squared weights.
    void sumOverViews(const Array& stack, const Array& volume, Progress& progress) const {
        const auto cut = ProjectorCut::backward(workspace_, geometry_, grid_, held(volume), !stack || held(stack));
        sharePieces(workspace_, std::ssize(cut.slabs), progress, [&](Backend& backend, const Deal& deal) {
            InputStaging input(backend, stack ? stack : volume, cut.largestPart);
            OutputStaging output(backend, volume, grid_.slab(cut.slabs.front()).size);
            deal([&](Index k, Progress& own) {
                const Array slab = output.begin(volume.planes(cut.slabs[k]));
                Write write = Write::replace;
                for (const Range views : cut.batches) {
                    const Progress::Part part = partFor(own, views, geometry_.viewCount());
                    const Piece piece = pieceOf(cut.slabs[k], views, cut.bands.front());
                    if (piece.rows.empty()) continue;
                    if (stack)
                        backend.backproject(taskOf(piece), input.load(stack.planes(views).rows(piece.rows)), slab,
                                            write, own);
                    else
                        backend.squaredWeights(taskOf(piece), slab, write, own);
                    write = Write::add;
                }
                if (write == Write::replace) fillWithZeros(backend, slab);
                output.end();
            });
            output.finish();
        });
    }

    Workspace workspace_;
    Geometry geometry_;
    Grid grid_;
    Supersampling supersampling_;
};

}  // namespace

std::unique_ptr<Operator> makeProjector(Workspace workspace, Geometry geometry, const Grid& grid,
                                        Supersampling supersampling) {
    require(geometry.stackShape().count() > 0 && grid.size.count() > 0, "the scan and the grid are not empty");
    return std::make_unique<Projector>(std::move(workspace), std::move(geometry), grid, supersampling);
}

}  // namespace tomodesk
