// Filtered back-projection on the CPU.
#pragma once

#include "kernels/base/progress.hpp"
#include "kernels/cpu/lines.hpp"
#include "kernels/shared/cylinder.hpp"
#include "kernels/shared/gridding.hpp"

namespace tomodesk::cpu {

/// Filtered views with rows fastest, so that a line of voxels along z reads consecutive floats.
class FilteredStack {
public:
    /// With undefined values. The filter writes the zeros between columns too.
    explicit FilteredStack(Shape shape) : shape_(shape), values_(shape.planes * shape.columns * pitch()) {}

    Shape shape() const { return shape_; }
    /// Whether a zero lies before and after each column. With few rows that would take too much room.
    bool zeroEnded() const { return shape_.rows >= 8; }
    /// Long columns take an odd number of cache lines, which spreads a row over the cache's sets.
    Index pitch() const {
        if (shape_.rows >= 256) return (ceilDiv(shape_.rows + 1, widestVector) | 1) * widestVector;
        return shape_.rows + (zeroEnded() ? 1 : 0);
    }
    float* column(Index view, Index column) const {
        return values_.data() + (view * shape_.columns + column) * pitch();
    }

private:
    Shape shape_;
    Scratch values_;
};

inline bool misses(const Cylinder& field, const Box& box) {
    return field.misses(Vector3<Index>{box.columns.begin, box.rows.begin, box.planes.begin}.as<float>(),
                        Vector3<Index>{box.columns.size(), box.rows.size(), box.planes.size()}.as<float>());
}

FilteredStack filterRows(const FilterTask& task, const Block& measured, Progress& progress);

/// Adds to `volume`, but may skip voxels outside `field`.
void backprojectFiltered(const FilteredStack& stack, std::span<const ViewMap> maps, const Block& volume,
                         Progress& progress, const Cylinder& field = {});

/// Adds to `volume`.
void backprojectByGridding(const FilteredStack& stack, const GriddingTask& task, const Block& volume,
                           Progress& progress);

}  // namespace tomodesk::cpu
