#pragma once

#include <memory>

#include "engine/geometry/geometry.hpp"
#include "engine/geometry/grid.hpp"
#include "engine/operator/workspace.hpp"

namespace tomodesk {

/// A linear map A from volumes to projection stacks, and its transpose. Arrays may live anywhere.
/// Each call replaces its output and reports its fraction from 0 to 1.
class Operator {
public:
    virtual ~Operator() = default;

    virtual const Workspace& workspace() const = 0;
    virtual Shape volumeShape() const = 0;
    virtual Shape stackShape() const = 0;
    /// Only a user's own matrix can.
    virtual bool hasNegativeEntries() const { return false; }

    virtual void project(const Array& volume, const Array& stack, Progress& progress) const = 0;
    virtual void backproject(const Array& stack, const Array& volume, Progress& progress) const = 0;
    /// The diagonal of A'A.
    virtual void squaredWeights(const Array& volume, Progress& progress) const = 0;

    /// The rows of A that Array::everyNthPlane picks from a stack.
    virtual std::unique_ptr<Operator> everyNthView(Index first, Index step) const = 0;
};

/// Samples along each side of a pixel and of a voxel.
struct Supersampling {
    int detector = 1, voxel = 1;
};

/// The projector of docs/projector.md.
std::unique_ptr<Operator> makeProjector(Workspace workspace, Geometry geometry, const Grid& grid,
                                        Supersampling supersampling = {});

}  // namespace tomodesk
