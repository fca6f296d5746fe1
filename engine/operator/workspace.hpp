#pragma once

#include <initializer_list>
#include <memory>

#include "engine/backend/backend.hpp"

namespace tomodesk {

/// A back end and how much of its memory work may take. It does vector arithmetic on arrays wherever they live,
/// passing those that the back end doesn't hold through it block by block.
class Workspace {
public:
    /// `blockBytes` bounds the memory of the pieces that work is cut into; 0 follows the back end's free memory.
    explicit Workspace(std::shared_ptr<Backend> backend, Precision precision = Precision::fast, Index blockBytes = 0);

    Backend& backend() const { return *backend_; }
    Precision precision() const { return precision_; }
    Index blockBytes() const;

    /// With undefined values: on the back end if that leaves room to work in, else in host memory.
    Array allocate(Shape shape) const;
    /// `array` itself if the back end holds it or has no room for it and it is in memory; else a copy from `allocate`.
    Array adopt(const Array& array) const;
    void copy(const Array& from, const Array& to) const { backend_->copy(from, to); }
    /// Runs `operation` over all elements, and returns its reduction.
    double apply(const Pointwise& operation, std::initializer_list<Array> arrays) const;

private:
    bool hasRoomFor(Shape shape) const;

    std::shared_ptr<Backend> backend_;
    Precision precision_;
    Index blockBytes_;
};

}  // namespace tomodesk
