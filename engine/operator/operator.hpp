#pragma once

#include <memory>

#include "engine/geometry/geometry.hpp"
#include "engine/geometry/grid.hpp"
#include "engine/operator/workspace.hpp"

namespace tomodesk {

/// The part of a problem that one rank holds.
struct Share {
    Shape wholeVolume, wholeStack;
    /// Of the volume, and of the stack.
    Range planes, rows;
};

/// A linear map A from volumes to projection stacks, and its transpose. Arrays may live anywhere.
/// Each call replaces its output and reports its fraction from 0 to 1.
class Operator {
public:
    virtual ~Operator() = default;

    virtual const Workspace& workspace() const = 0;
    virtual Shape volumeShape() const = 0;
    virtual Shape stackShape() const = 0;
    /// The two shapes above are of this rank's part.
    virtual Share share() const {
        return {volumeShape(), stackShape(), {0, volumeShape().planes}, {0, stackShape().rows}};
    }
    /// Only a user's own matrix can.
    virtual bool hasNegativeEntries() const { return false; }
    /// Layers interpolate with small negative weights, so at an edge the entries of a row or a column may cancel.
    /// A method that divides by their sums must then keep those above a tenth of the largest, and MLEM can't be used.
    virtual bool inLayers() const { return false; }

    virtual void project(const Array& volume, const Array& stack, Progress& progress) const = 0;
    virtual void backproject(const Array& stack, const Array& volume, Progress& progress) const = 0;
    /// The diagonal of A'A. In layers it is that of the direct projector.
    virtual void squaredWeights(const Array& volume, Progress& progress) const = 0;

    /// The rows of A that Array::everyNthPlane picks from a stack.
    virtual std::unique_ptr<Operator> everyNthView(Index first, Index step) const = 0;
};

/// Samples along each side of a pixel and of a voxel.
struct Supersampling {
    int detector = 1, voxel = 1;
};

/// The projector of docs/reference/projector.md, of the workspace's kind. Throws InputError if that doesn't suit.
std::unique_ptr<Operator> makeProjector(Workspace workspace, Geometry geometry, const Grid& grid,
                                        Supersampling supersampling = {});

/// The same projector, of which each rank holds a slab of the volume and a band of the detector's rows. All ranks make
/// the same calls. Throws InputError if there are fewer planes or rows than ranks.
std::unique_ptr<Operator> makeSharedProjector(const Workspace& workspace, std::shared_ptr<Ranks> ranks,
                                              Geometry geometry, const Grid& grid, Supersampling supersampling = {});

}  // namespace tomodesk
