// A slab's shadow overlaps the bands of other ranks. Only those rows travel.
#include <algorithm>

#include "engine/operator/layers/layered_projector.hpp"
#include "engine/operator/projector_cut.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

class SharedProjector final : public Operator {
public:
    SharedProjector(const Workspace& workspace, std::shared_ptr<Ranks> ranks, Geometry geometry, const Grid& grid,
                    Supersampling supersampling, std::shared_ptr<const LayeredProjector> layers)
        : own_(workspace),
          shared_(workspace.across(ranks)),
          ranks_(std::move(ranks)),
          place_(ranks_->inJob()),
          geometry_(std::move(geometry)),
          grid_(grid),
          supersampling_(supersampling),
          layers_(std::move(layers)) {
        for (int rank = 0; rank < place_.count; ++rank) {
            const Range rows = rowsReached(geometry_, grid_.slab(planesOf(rank)), layers_.get());
            shadows_.push_back(rows.empty() ? Range{0, 1} : rows);
        }
        slab_ = makeProjectorPart(own_, geometry_.withRows(shadow()), grid_.slab(planesOf(place_.rank)), supersampling,
                                  layers_);
    }

    const Workspace& workspace() const override { return shared_; }
    Shape volumeShape() const override { return slab_->volumeShape(); }
    Shape stackShape() const override { return {geometry_.columns, band().size(), geometry_.viewCount()}; }
    Share share() const override { return {grid_.size, geometry_.stackShape(), planesOf(place_.rank), band()}; }
    bool inLayers() const override { return layers_ != nullptr; }

    void project(const Array& volume, const Array& stack, Progress& progress) const override {
        const Array cast = own_.allocate(slab_->stackShape());
        slab_->project(volume, cast, progress);
        own_.apply(Fill{}, {stack});
        pass(cast, stack, true, progress);
    }

    void backproject(const Array& stack, const Array& volume, Progress& progress) const override {
        const Array cast = own_.allocate(slab_->stackShape());
        pass(stack, cast, false, progress);
        slab_->backproject(cast, volume, progress);
    }

    void squaredWeights(const Array& volume, Progress& progress) const override {
        slab_->squaredWeights(volume, progress);
    }

    std::unique_ptr<Operator> everyNthView(Index first, Index step) const override {
        return std::make_unique<SharedProjector>(own_, ranks_, geometry_.everyNthView(first, step), grid_,
                                                 supersampling_,
                                                 layers_ ? layers_->everyNthView(own_, first, step) : nullptr);
    }

private:
    Range planesOf(int rank) const { return Range{0, grid_.size.planes}.share(rank, place_.count); }
    /// Planes count upwards, and rows downwards.
    Range bandOf(int rank) const { return Range{0, geometry_.rows}.share(place_.count - 1 - rank, place_.count); }
    Range band() const { return bandOf(place_.rank); }
    Range shadow() const { return shadows_[place_.rank]; }

    /// Adds the shadows to the bands, or copies the bands into the shadows.
    void pass(const Array& from, const Array& to, bool toBands, Progress& progress) const {
        const auto rowsBetween = [&](int sender, int receiver) {
            return toBands ? shadows_[sender].within(bandOf(receiver)) : bandOf(sender).within(shadows_[receiver]);
        };
        const auto partOf = [](const Array& array, Range rows, Range held) {
            return array.rows(rows.empty() ? rows : rows.shifted(-held.begin));
        };
        for (int step = 0; step < place_.count; ++step) {
            const int receiver = (place_.rank + step) % place_.count,
                      sender = (place_.rank + place_.count - step) % place_.count;
            const Array sent = partOf(from, rowsBetween(place_.rank, receiver), toBands ? shadow() : band());
            const Array received = partOf(to, rowsBetween(sender, place_.rank), toBands ? band() : shadow());
            if (step > 0)
                trade(sent, receiver, received, sender, toBands, progress);
            else if (sent.shape().count() > 0)
                store(sent, received, toBands);
        }
    }

    void store(const Array& from, const Array& to, bool add) const {
        if (add)
            own_.apply(Axpby{}, {to, from});
        else
            own_.copy(from, to);
    }

    void trade(const Array& sent, int receiver, const Array& received, int sender, bool add, Progress& progress) const {
        // Every rank must cut the views alike.
        constexpr Index messageBytes = Index{4} << 20;
        const Index views = geometry_.viewCount(), columns = geometry_.columns;
        const Index each = std::clamp<Index>(
            messageBytes / Shape{columns, ceilDiv(geometry_.rows, place_.count), 1}.bytes(), 1, views);
        const bool sends = sent.shape().rows > 0, receives = received.shape().rows > 0;
        if (!sends && !receives) return;
        const Array outgoing = Array::allocate(sent.planes({0, each}).shape()),
                    incoming = Array::allocate(received.planes({0, each}).shape());
        const auto bytesOf = [](const Array& array) {
            return std::as_writable_bytes(std::span(array.block().data, array.shape().count()));
        };
        for (const Range batch : Range{0, views}.split(each)) {
            const Array out = outgoing.planes({0, batch.size()}), in = incoming.planes({0, batch.size()});
            if (sends) own_.copy(sent.planes(batch), out);
            ranks_->exchange(bytesOf(out), sends ? receiver : Ranks::nobody, bytesOf(in),
                             receives ? sender : Ranks::nobody);
            if (receives) store(in, received.planes(batch), add);
            progress.checkpoint();
        }
    }

    Workspace own_, shared_;
    std::shared_ptr<Ranks> ranks_;
    Ranks::Place place_;
    Geometry geometry_;
    Grid grid_;
    Supersampling supersampling_;
    std::shared_ptr<const LayeredProjector> layers_;
    /// The rows that each rank's slab reaches.
    std::vector<Range> shadows_;
    std::unique_ptr<Operator> slab_;
};

}  // namespace

std::unique_ptr<Operator> makeSharedProjector(const Workspace& workspace, std::shared_ptr<Ranks> ranks,
                                              Geometry geometry, const Grid& grid, Supersampling supersampling) {
    if (ranks->alone()) return makeProjector(workspace, std::move(geometry), grid, supersampling);
    if (const Index most = std::min(grid.size.planes, geometry.rows); ranks->inJob().count > most)
        throw InputError(
            "{} ranks can't share {} planes and {} detector rows, since each needs one of both; start at most {}",
            ranks->inJob().count, grid.size.planes, geometry.rows, most);
    auto layers = LayeredProjector::choose(workspace, geometry, grid, supersampling);
    return std::make_unique<SharedProjector>(workspace, std::move(ranks), std::move(geometry), grid, supersampling,
                                             std::move(layers));
}

}  // namespace tomodesk
