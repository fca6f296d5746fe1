#pragma once

#include <functional>
#include <span>

#include "engine/backend/backend.hpp"
#include "engine/core/ranks.hpp"

namespace tomodesk {

/// One operation over arrays that live anywhere. A card runs it if it holds them all. Else the CPU does, block by
/// block, since memory bounds this work and a card would only add two transfers.
class BlockArithmetic {
public:
    BlockArithmetic(Backend& backend, Ranks& ranks, const Pointwise& operation);

    /// `room` gives the bytes that blocks may take in host memory.
    double apply(std::span<const Array> arrays, const std::function<Index()>& room);

private:
    /// The plane of each array that the rank before or after holds; none at the ends of the whole.
    void fetchNeighbours(std::span<const Array> arrays);
    void applyOnHost(std::span<const Array> arrays, Range planes, Index room);
    void add(double value);

    Backend& backend_;
    Ranks& ranks_;
    const Pointwise& operation_;
    int arrayCount_, outputs_;
    Reduction reduction_;
    Index halo_;
    std::vector<Array> before_, after_;
    double total_ = 0;
};

}  // namespace tomodesk
