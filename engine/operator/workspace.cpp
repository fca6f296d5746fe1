#include "engine/operator/workspace.hpp"

#include <algorithm>
#include <vector>

#include "engine/core/errors.hpp"

namespace tomodesk {
namespace {

struct Traits {
    int arrays, outputs;
    Reduction reduction;
    Index halo;
};

Traits traitsOf(const Pointwise& operation) {
    return std::visit(
        []<class Op>(const Op&) { return Traits{Op::arrays, Op::outputs, Op::reduction, Op::usesNeighbours}; },
        operation);
}

double applyInBlocks(Backend& backend, Index blockBytes, const Pointwise& operation, std::span<const Array> arrays) {
    const Traits traits = traitsOf(operation);
    const Shape shape = arrays.front().shape();
    const Index planeBytes = Shape{shape.columns, shape.rows, traits.arrays}.bytes();
    const Index step = std::clamp<Index>(blockBytes / planeBytes - 2 * traits.halo, 1, shape.planes);
    std::vector<Array> buffers, blocks(arrays.size());
    for (const Array& array : arrays)
        buffers.push_back(backend.holds(array) ? Array{}
                                               : backend.allocate({shape.columns, shape.rows, step + 2 * traits.halo}));

    double total = 0;
    for (const Range planes : Range{0, shape.planes}.split(step)) {
        const Range withHalo{std::max<Index>(planes.begin - traits.halo, 0),
                             std::min(planes.end + traits.halo, shape.planes)};
        const Range inner = planes.shifted(-withHalo.begin);
        for (int k = 0; k < traits.arrays; ++k) {
            blocks[k] = buffers[k] ? buffers[k].planes({0, withHalo.size()}) : arrays[k].planes(withHalo);
            if (buffers[k]) backend.copy(arrays[k].planes(withHalo), blocks[k]);
        }
        const double value = backend.apply(operation, blocks, inner);
        total = traits.reduction == Reduction::maximum && planes.begin > 0 ? std::max(total, value) : total + value;
        for (int k = 0; k < traits.outputs; ++k)
            if (buffers[k]) backend.copy(blocks[k].planes(inner), arrays[k].planes(planes));
    }
    return total;
}

}  // namespace

Workspace::Workspace(std::shared_ptr<Backend> backend, Precision precision, Index blockBytes)
    : backend_(std::move(backend)), precision_(precision), blockBytes_(blockBytes) {}

Index Workspace::blockBytes() const {
    // The rest is for the kernels' scratch, and for other programs.
    return blockBytes_ > 0 ? blockBytes_ : backend_->availableBytes() / 2;
}

bool Workspace::hasRoomFor(Shape shape) const {
    constexpr Index roomToWork = Index{1} << 30;
    if (blockBytes_ > 0) return shape.bytes() <= blockBytes_;
    return shape.bytes() + shape.bytes() / 2 + roomToWork <= backend_->availableBytes();
}

Array Workspace::allocate(Shape shape) const {
    return hasRoomFor(shape) ? backend_->allocate(shape) : Array::allocate(shape);
}

Array Workspace::adopt(const Array& array) const {
    if (backend_->holds(array) || (array.inHostMemory() && !hasRoomFor(array.shape()))) return array;
    Array adopted = allocate(array.shape());
    copy(array, adopted);
    return adopted;
}

double Workspace::apply(const Pointwise& operation, std::initializer_list<Array> arrays) const {
    require(std::ssize(arrays) == traitsOf(operation).arrays, "the operation gets its number of arrays");
    const Shape shape = arrays.begin()->shape();
    require(std::ranges::all_of(arrays, [&](const Array& a) { return a.shape() == shape; }),
            "the arrays have one shape");
    if (shape.count() == 0) return 0;
    if (std::ranges::all_of(arrays, [&](const Array& a) { return backend_->holds(a); }))
        return backend_->apply(operation, arrays, {0, shape.planes});
    return applyInBlocks(*backend_, blockBytes(), operation, arrays);
}

}  // namespace tomodesk
