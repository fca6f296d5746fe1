// The layered projector on pieces that a back end holds. A tilted detector is resampled from an upright one.
#pragma once

#include <memory>

#include "engine/operator/layers/layering.hpp"
#include "engine/operator/operator.hpp"

namespace tomodesk {

class LayeredProjector {
public:
    /// Any rows of the views from `firstView` on, a slab of the grid, and their arrays.
    struct Piece {
        const Geometry& detector;
        Index firstView;
        Grid slab;
        Array volume, stack;
        /// The most that the upright copy of a tilted stack may take.
        Index roomBytes;
    };

    /// Null where the direct projector is to be used. It throws as `chooseLayering` does.
    static std::shared_ptr<const LayeredProjector> choose(const Workspace& workspace, const Geometry& geometry,
                                                          const Grid& grid, Supersampling supersampling);

    LayeredProjector(Layering layering, std::optional<Geometry> upright)
        : layering_(std::move(layering)), upright_(std::move(upright)) {}

    const Layering& layering() const { return layering_; }
    /// The detector that a tilted one is resampled from; nothing if it isn't tilted.
    const std::optional<Geometry>& upright() const { return upright_; }
    /// Null if the workspace leaves the choice open, and so few views wouldn't gain.
    std::shared_ptr<const LayeredProjector> everyNthView(const Workspace& workspace, Index first, Index step) const;

    void project(Backend& backend, const Piece& piece, Write write, Progress& progress) const;
    void backproject(Backend& backend, const Piece& piece, Write write, Progress& progress) const;

private:
    template <class Work>
    void forEachUprightBatch(Backend& backend, const Piece& piece, Progress& progress, Work work) const;

    Layering layering_;
    std::optional<Geometry> upright_;
};

/// `makeProjector` for some rows and planes of a problem whose method is already chosen. `layers` may be null.
std::unique_ptr<Operator> makeProjectorPart(Workspace workspace, Geometry geometry, const Grid& grid,
                                            Supersampling supersampling,
                                            std::shared_ptr<const LayeredProjector> layers);

}  // namespace tomodesk
