#pragma once

#include <memory>
#include <vector>

#include <optional>
#include "kernels/base/block.hpp"
#include "kernels/base/range.hpp"

namespace tomodesk {

/// Where an Array's floats live: in memory, on a device or in a file.
/// Several threads may read and write at once, in different rows.
class Storage {
public:
    virtual ~Storage() = default;

    /// The first of the densely stored floats, in the memory of the host or of a device; null for a file.
    virtual float* address() const { return nullptr; }
    virtual bool inHostMemory() const { return false; }
    /// A few rows cost about as much as their whole plane, as in a compressed image.
    virtual bool decodesWholePlanes() const { return false; }
    /// Planes and rows that are decoded together, if reading plane after plane would decode them again and again.
    virtual std::optional<Shape> jointBlock() const { return {}; }
    virtual void readRows(Index plane, Range rows, float* to) const = 0;
    virtual void writeRows(Index plane, Range rows, const float* from) = 0;
};

/// A handle to floats with a 64-bit shape. Copies and parts of an Array share its floats, as with std::span.
class Array {
public:
    Array() = default;
    Array(std::shared_ptr<Storage> storage, Shape shape);

    /// In host memory, with undefined values. Throws std::bad_alloc.
    static Array allocate(Shape shape);
    static Array zeros(Shape shape);
    /// Over host memory that the caller keeps alive.
    static Array borrow(float* values, Shape shape);

    explicit operator bool() const { return storage_ != nullptr; }
    Shape shape() const { return shape_; }
    Storage& storage() const { return *storage_; }
    bool inHostMemory() const { return storage_->inHostMemory(); }

    /// Expires with the last Array over these floats.
    std::weak_ptr<const Storage> lifetime() const { return storage_; }
    /// Where a plane and the rows of this array lie in its storage.
    Index storedPlane(Index plane) const { return firstPlane_ + plane * planeStep_; }
    Range storedRows() const { return {firstRow_, firstRow_ + shape_.rows}; }

    Array planes(Range range) const;
    Array rows(Range range) const;
    /// Planes first, first + step, first + 2 step and so on.
    Array everyNthPlane(Index first, Index step) const;

    /// For an array in the memory of the host or of a device.
    Block block() const;

    /// Copy from and to dense host memory, wherever the array lives, on several threads.
    void read(float* to) const;
    void write(const float* from) const;
    std::vector<float> values() const;

private:
    std::shared_ptr<Storage> storage_;
    Shape shape_;
    Index storedRows_ = 0, firstRow_ = 0, firstPlane_ = 0, planeStep_ = 1;
};

/// Copies between equally shaped arrays through the host. Backend::copy is faster to and from a device.
void copyValues(const Array& from, const Array& to);

}  // namespace tomodesk
