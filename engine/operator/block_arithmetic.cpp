#include "engine/operator/block_arithmetic.hpp"

#include <algorithm>

#include "engine/backend/cpu_backend.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {

BlockArithmetic::BlockArithmetic(Backend& backend, Ranks& ranks, const Pointwise& operation)
    : backend_(backend), ranks_(ranks), operation_(operation) {
    std::visit(
        [&]<class Op>(const Op&) {
            arrayCount_ = Op::arrays;
            outputs_ = Op::outputs;
            reduction_ = Op::reduction;
            halo_ = Op::crossesPlanes ? 1 : 0;
        },
        operation);
}

void BlockArithmetic::add(double value) {
    total_ = reduction_ == Reduction::maximum ? std::max(total_, value) : total_ + value;
}

void BlockArithmetic::fetchNeighbours(std::span<const Array> arrays) {
    const auto [rank, count] = ranks_.inJob();
    const Shape shape = arrays.front().shape(), plane{shape.columns, shape.rows, 1};
    const auto bytesOf = [](const Array& array) {
        return std::as_writable_bytes(std::span(array.block().data, array.shape().count()));
    };
    const int previous = rank > 0 ? rank - 1 : Ranks::nobody, next = rank + 1 < count ? rank + 1 : Ranks::nobody;
    const Array sent = Array::allocate(plane);
    const auto pass = [&](Index own, int to, int from, std::vector<Array>& received) {
        for (int k = 0; k < arrayCount_; ++k) {
            // No operation looks at the neighbours of what it writes, so any plane will do for those.
            const Array theirs = k < outputs_ ? sent : Array::allocate(plane);
            backend_.copy(arrays[k].planes({own, own + 1}), sent);
            if (k >= outputs_) ranks_.exchange(bytesOf(sent), to, bytesOf(theirs), from);
            if (from != Ranks::nobody) received.push_back(theirs);
        }
    };
    pass(shape.planes - 1, next, previous, before_);
    pass(0, previous, next, after_);
}

void BlockArithmetic::applyOnHost(std::span<const Array> arrays, Range planes, Index room) {
    constexpr Index usefulBytes = Index{64} << 20;
    static const std::shared_ptr<Backend> host = makeCpuBackend();
    const Shape shape = arrays.front().shape();
    const Range own{0, shape.planes}, known{before_.empty() ? 0 : -1, shape.planes + (after_.empty() ? 0 : 1)};
    const Index planeBytes = Shape{shape.columns, shape.rows, arrayCount_}.bytes();
    const Index step = std::clamp<Index>(
        std::min(room, std::max(usefulBytes, 16 * halo_ * planeBytes)) / planeBytes - 2 * halo_, 1, planes.size());
    std::vector<Array> buffers(arrayCount_), blocks(arrayCount_);
    for (const Range part : planes.split(step)) {
        const Range around = part.grown(halo_).within(known), local = around.within(own);
        const auto staged = [&](int k) { return !arrays[k].inHostMemory() || around != local; };
        for (int k = 0; k < arrayCount_; ++k) {
            if (staged(k) && !buffers[k])
                buffers[k] = Array::allocate({shape.columns, shape.rows, std::min(step + 2 * halo_, known.size())});
            blocks[k] = staged(k) ? buffers[k].planes({0, around.size()}) : arrays[k].planes(around);
            if (!staged(k) || std::holds_alternative<Fill>(operation_)) continue;
            backend_.copy(arrays[k].planes(local), blocks[k].planes(local.shifted(-around.begin)));
            if (around.begin < own.begin) copyValues(before_[k], blocks[k].planes({0, 1}));
            if (around.end > own.end) copyValues(after_[k], blocks[k].planes({around.size() - 1, around.size()}));
        }
        const Range inner = part.shifted(-around.begin);
        add(host->apply(operation_, blocks, inner));
        for (int k = 0; k < outputs_; ++k)
            if (staged(k)) backend_.copy(blocks[k].planes(inner), arrays[k].planes(part));
    }
}

double BlockArithmetic::apply(std::span<const Array> arrays, const std::function<Index()>& room) {
    require(std::ssize(arrays) == arrayCount_, "the operation gets its number of arrays");
    const Shape shape = arrays.front().shape();
    require(std::ranges::all_of(arrays, [&](const Array& a) { return a.shape() == shape; }),
            "the arrays have one shape");
    if (halo_ > 0 && !ranks_.alone()) fetchNeighbours(arrays);
    const Index first = before_.empty() ? 0 : 1;
    const Range inner{first, std::max(first, shape.planes - (after_.empty() ? 0 : 1))};
    if (shape.planeSize() > 0 && !inner.empty()) {
        if (std::ranges::all_of(arrays, [&](const Array& a) { return backend_.holds(a); }))
            add(backend_.apply(operation_, arrays, inner));
        else
            applyOnHost(arrays, inner, room());
    }
    for (const Range edge : {Range{0, inner.begin}, Range{inner.end, shape.planes}})
        if (!edge.empty()) applyOnHost(arrays, edge, 0);
    if (reduction_ == Reduction::none) return 0;
    for (const double each : ranks_.gather(std::exchange(total_, 0))) add(each);
    return total_;
}

}  // namespace tomodesk
