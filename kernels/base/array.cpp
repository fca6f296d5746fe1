#include "kernels/base/array.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <new>

#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

class HostStorage final : public Storage {
public:
    HostStorage(std::shared_ptr<float> values, Shape shape)
        : values_(std::move(values)), block_{values_.get(), shape, shape.planeSize()} {}

    float* address() const override { return block_.data; }
    bool inHostMemory() const override { return true; }
    void readRows(Index plane, Range rows, float* to) const override {
        std::copy_n(block_.row(plane, rows.begin), rows.size() * block_.shape.columns, to);
    }
    void writeRows(Index plane, Range rows, const float* from) override {
        std::copy_n(from, rows.size() * block_.shape.columns, block_.row(plane, rows.begin));
    }

private:
    std::shared_ptr<float> values_;
    Block block_;
};

/// Calls work(plane, rows) over an array. Planes in memory are cut further, since there may be only one.
template <class Work>
void forEachPiece(const Array& array, Work work) {
    constexpr Index pieceFloats = Index{1} << 17;
    const Shape shape = array.shape();
    if (shape.count() == 0) return;
    const Index step = array.inHostMemory() ? ceilDiv(pieceFloats, shape.columns) : shape.rows;
    const Index pieces = ceilDiv(shape.rows, step);
    const auto onePiece = [&](Index piece) {
        const Index first = piece % pieces * step;
        work(piece / pieces, Range{first, std::min(first + step, shape.rows)});
    };
    if (shape.planes * pieces == 1) return onePiece(0);
    // Else a stop in a loop around this one would end it early with no error, and the caller might keep the result.
    tbb::task_group_context ownFate(tbb::task_group_context::isolated);
    tbb::parallel_for(Index{0}, shape.planes * pieces, onePiece, ownFate);
}

}  // namespace

Array::Array(std::shared_ptr<Storage> storage, Shape shape)
    : storage_(std::move(storage)), shape_(shape), storedRows_(shape.rows) {}

Array Array::allocate(Shape shape) {
    // Huge pages spare a large array most of its page faults, and the kernels their TLB misses.
    constexpr Index hugePage = Index{2} << 20, cacheLine = 64;
    const Index alignment = shape.bytes() >= 2 * hugePage ? hugePage : cacheLine;
    const Index bytes = roundUp(std::max(shape.bytes(), Index{1}), alignment);
    auto* values = static_cast<float*>(std::aligned_alloc(alignment, bytes));
    if (values == nullptr) throw std::bad_alloc();
    if (alignment == hugePage) madvise(values, bytes, MADV_HUGEPAGE);
    return {std::make_shared<HostStorage>(std::shared_ptr<float>(values, std::free), shape), shape};
}

Array Array::zeros(Shape shape) {
    Array array = allocate(shape);
    forEachPiece(array, [block = array.block()](Index plane, Range rows) {
        std::fill_n(block.row(plane, rows.begin), rows.size() * block.shape.columns, 0.f);
    });
    return array;
}

Array Array::borrow(float* values, Shape shape) {
    return {std::make_shared<HostStorage>(std::shared_ptr<float>(values, [](float*) {}), shape), shape};
}

Array Array::planes(Range range) const {
    require(Range{0, shape_.planes}.contains(range) && range.size() >= 0, "the planes lie in the array");
    Array part = *this;
    part.firstPlane_ += range.begin * planeStep_;
    part.shape_.planes = range.size();
    return part;
}

Array Array::rows(Range range) const {
    require(Range{0, shape_.rows}.contains(range) && range.size() >= 0, "the rows lie in the array");
    Array part = *this;
    part.firstRow_ += range.begin;
    part.shape_.rows = range.size();
    return part;
}

Array Array::everyNthPlane(Index first, Index step) const {
    require(step > 0, "the step is positive");
    Array part = planes({first, shape_.planes});
    part.planeStep_ *= step;
    part.shape_.planes = ceilDiv(part.shape_.planes, step);
    return part;
}

Block Array::block() const {
    float* first = storage_->address();
    require(first != nullptr, "the array is in memory");
    const Index planeFloats = storedRows_ * shape_.columns;
    return {first + firstPlane_ * planeFloats + firstRow_ * shape_.columns, shape_, planeStep_ * planeFloats};
}

void Array::read(float* to) const {
    forEachPiece(*this, [&](Index plane, Range rows) {
        storage_->readRows(storedPlane(plane), rows.shifted(firstRow_),
                           to + (plane * shape_.rows + rows.begin) * shape_.columns);
    });
}

void Array::write(const float* from) const {
    forEachPiece(*this, [&](Index plane, Range rows) {
        storage_->writeRows(storedPlane(plane), rows.shifted(firstRow_),
                            from + (plane * shape_.rows + rows.begin) * shape_.columns);
    });
}

std::vector<float> Array::values() const {
    std::vector<float> result(shape_.count());
    read(result.data());
    return result;
}

void copyValues(const Array& from, const Array& to) {
    require(from.shape() == to.shape(), "the arrays have one shape");
    forEachPiece(to.inHostMemory() ? from : to, [&](Index plane, Range rows) {
        const Array source = from.planes({plane, plane + 1}).rows(rows),
                    target = to.planes({plane, plane + 1}).rows(rows);
        if (target.inHostMemory())
            source.read(target.block().data);
        else if (source.inHostMemory())
            target.write(source.block().data);
        else
            target.write(source.values().data());
    });
}

}  // namespace tomodesk
