#include <algorithm>

#include "engine/core/errors.hpp"
#include "engine/geometry/voxel_space.hpp"
#include "engine/operator/operator.hpp"
#include "engine/operator/staging.hpp"

namespace tomodesk {
namespace {

/// Joseph's interpolation reaches one voxel past the centres of the outermost voxels.
constexpr double reach = 1;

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
        const auto slabs = partsOf(volume), batches = partsOf(stack);
        InputStaging input(backend(), volume, volume.planes(slabs.front()).shape());
        OutputStaging output(backend(), stack, stack.planes(batches.front()).shape());
        Steps steps{progress, slabs.size() * batches.size()};
        Array slab;
        for (const Range views : batches) {
            const Array batch = output.begin(stack.planes(views));
            const Write write = slabs.size() == 1 ? Write::replace : Write::add;
            if (write == Write::add) workspace_.apply(Fill{}, {batch});
            for (const Range planes : slabs) {
                const Progress::Part part = steps.next();
                const Piece piece = pieceOf(planes, views, slabs.size() > 1);
                if (piece.rows.empty()) continue;
                if (!slab || slabs.size() > 1) slab = input.load(volume.planes(planes));
                backend().project(taskOf(piece), slab, batch.rows(piece.rows), write, progress);
            }
            output.end();
        }
        output.finish();
    }

    void backproject(const Array& stack, const Array& volume, Progress& progress) const override {
        require(stack.shape() == stackShape(), "the stack suits the operator");
        const auto batches = partsOf(stack);
        InputStaging input(backend(), stack, stack.planes(batches.front()).shape());
        sumOverViews(batches, volume, progress, [&](const Piece& piece, const Array& slab, Write write) {
            backend().backproject(taskOf(piece), input.load(stack.planes(piece.views).rows(piece.rows)), slab, write,
                                  progress);
        });
    }

    void squaredWeights(const Array& volume, Progress& progress) const override {
        sumOverViews({{0, geometry_.viewCount()}}, volume, progress,
                     [&](const Piece& piece, const Array& slab, Write write) {
                         backend().squaredWeights(taskOf(piece), slab, write, progress);
                     });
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

    /// Equal shares of the progress.
    struct Steps {
        Progress& progress;
        std::size_t count, done = 0;

        Progress::Part next() {
            const auto from = static_cast<double>(done++);
            return {progress, from / count, (from + 1) / count};
        }
    };

    Backend& backend() const { return workspace_.backend(); }

    /// The planes of an array in as few parts as fit: the volume and the stack have two staging buffers each.
    std::vector<Range> partsOf(const Array& array) const {
        const Shape shape = array.shape();
        if (backend().holds(array)) return {{0, shape.planes}};
        const Index planes = workspace_.blockBytes() / Shape{shape.columns, shape.rows, 4}.bytes();
        return Range{0, shape.planes}.split(std::max<Index>(planes, 1));
    }

    Piece pieceOf(Range planes, Range views, bool cutRows) const {
        const Grid slab = grid_.slab(planes);
        const Geometry batch = geometry_.withViews(views);
        if (!cutRows) return {planes, views, {0, batch.rows}, rayViews(batch, slab)};
        const Range rows = rowsUnder(batch, slab, reach);
        return {planes, views, rows, rayViews(batch.withRows(rows), slab)};
    }

    ProjectorTask taskOf(const Piece& piece) const {
        const Shape stack{geometry_.columns, piece.rows.size(), piece.views.size()};
        return {{grid_.slab(piece.planes).size, stack, grid_.voxel.as<float>(), supersampling_.detector,
                 supersampling_.voxel},
                piece.rays,
                workspace_.precision()};
    }

    template <class Add>
    void sumOverViews(const std::vector<Range>& batches, const Array& volume, Progress& progress, Add add) const {
        require(volume.shape() == volumeShape(), "the volume suits the operator");
        const auto slabs = partsOf(volume);
        OutputStaging output(backend(), volume, volume.planes(slabs.front()).shape());
        Steps steps{progress, slabs.size() * batches.size()};
        for (const Range planes : slabs) {
            const Array slab = output.begin(volume.planes(planes));
            Write write = Write::replace;
            for (const Range views : batches) {
                const Progress::Part part = steps.next();
                const Piece piece = pieceOf(planes, views, slabs.size() > 1);
                if (piece.rows.empty()) continue;
                add(piece, slab, write);
                write = Write::add;
            }
            if (write == Write::replace) workspace_.apply(Fill{}, {slab});
            output.end();
        }
        output.finish();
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
