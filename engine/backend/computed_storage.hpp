#pragma once

#include "engine/backend/backend.hpp"
#include "engine/core/read_only_storage.hpp"

namespace tomodesk {

/// Floats that are computed as they are read, and that any back end can compute straight into its own memory.
class ComputedStorage : public ReadOnlyStorage {
public:
    /// `part` is an array over this storage, and `backend` holds `to`. It takes at most the part's size again of the
    /// back end's memory, or what one plane needs if that is more. Several back ends may call it at once.
    virtual void computeInto(Backend& backend, const Array& part, const Array& to) const = 0;
};

inline bool isComputed(const Array& array) {
    return dynamic_cast<const ComputedStorage*>(&array.storage()) != nullptr;
}

/// Fills `to`, which `backend` holds.
inline void bring(Backend& backend, const Array& from, const Array& to) {
    if (isComputed(from))
        static_cast<const ComputedStorage&>(from.storage()).computeInto(backend, from, to);
    else
        backend.copy(from, to);
}

}  // namespace tomodesk
