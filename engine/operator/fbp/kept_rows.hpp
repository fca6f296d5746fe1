#pragma once

#include <map>

#include "engine/backend/backend.hpp"

namespace tomodesk {

/// Keeps line integrals on a card once a slab has asked for them, so that the rows that slabs share are read only once.
class KeptRows {
public:
    /// Only `rows` of `integrals` can be asked for. Throws OutOfDeviceMemory.
    KeptRows(Backend& card, const Array& integrals, Range rows);

    /// On the card. The `views` of any two calls are the same, or have none in common.
    Array load(Range views, Range rows);

private:
    Backend& card_;
    Array source_, kept_;
    Index firstRow_;
    /// By the first of the views.
    std::map<Index, Range> loadedRows_;
};

}  // namespace tomodesk
