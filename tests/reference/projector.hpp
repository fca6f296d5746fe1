// Joseph's projector, as docs/reference/projector.md states it.
#pragma once

#include "engine/operator/operator.hpp"
#include "tests/reference/values.hpp"

namespace tomodesk::reference {

/// A matrix as the entries of each row that aren't zero.
struct Matrix {
    struct Entry {
        Index column;
        double value;
    };

    Index columns = 0;
    std::vector<std::vector<Entry>> rows;

    Values times(const Values& x) const;
    Values transposeTimes(const Values& y) const;
    /// The diagonal of A'A.
    Values squaredWeights() const;
};

Matrix josephMatrix(const Geometry& geometry, const Grid& grid, Supersampling supersampling = {});

}  // namespace tomodesk::reference
