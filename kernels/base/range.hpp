#pragma once

#include <vector>

#include "kernels/base/portable.hpp"

namespace tomodesk {

/// The indices from `begin` up to, but without, `end`.
struct Range {
    Index begin = 0, end = 0;

    Index size() const { return end - begin; }
    bool empty() const { return end <= begin; }
    bool contains(Range other) const { return begin <= other.begin && other.end <= end; }
    Range shifted(Index by) const { return {begin + by, end + by}; }
    /// Empty, at 0, if they share no index.
    Range within(Range other) const {
        const Range shared{greater(begin, other.begin), lesser(end, other.end)};
        return shared.empty() ? Range{} : shared;
    }
    Range grown(Index by) const { return {begin - by, end + by}; }
    /// One of `count` consecutive parts that are as equal as can be.
    Range share(Index part, Index count) const {
        return {begin + size() * part / count, begin + size() * (part + 1) / count};
    }
    bool operator==(const Range&) const = default;

    /// Consecutive parts of `step` indices; the last may be shorter.
    std::vector<Range> split(Index step) const {
        std::vector<Range> parts;
        for (Index first = begin; first < end; first += step) parts.push_back({first, lesser(first + step, end)});
        return parts;
    }
};

}  // namespace tomodesk
