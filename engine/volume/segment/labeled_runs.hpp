// A segmentation as runs along x, which take memory by the surface and not by the voxel.
#pragma once

#include <cstdint>

#include "engine/volume/segment/segmentation.hpp"
#include "engine/volume/shelf.hpp"

namespace tomodesk {

using Label = std::uint32_t;

/// It lasts until the next one begins.
struct Run {
    std::int32_t begin = 0;
    Label label = 0;
};

/// Material and air in turn. The first is material, and the last is the outside, as is all before the first.
using RunRow = std::span<const Run>;

/// Calls visit(columns, label) for each run but the last.
template <class Visit>
void forEachRun(RunRow row, Visit visit) {
    for (std::size_t k = 1; k < row.size(); ++k) visit(Range{row[k - 1].begin, row[k].begin}, row[k - 1].label);
}

/// One plane while it is being made.
struct PlaneRuns {
    /// Where each row's runs start, and where the last row's end.
    std::vector<std::uint32_t> starts{0};
    std::vector<Run> runs;

    void endRow() { starts.push_back(runs.size()); }
    RunRow row(Index y) const;
};

class LabeledRuns {
public:
    /// Some rows of one plane. All others are empty.
    class Rows {
    public:
        Rows() = default;
        Rows(Rows&&) = default;
        Rows& operator=(Rows&&) = default;

        RunRow operator[](Index y) const {
            if (y < rows_.begin || y >= rows_.end) return {};
            const std::uint32_t* start = &starts_[y - rows_.begin];
            return runs_.subspan(start[0] - starts_[0], start[1] - start[0]);
        }
        bool empty() const { return runs_.empty(); }

    private:
        friend LabeledRuns;

        Range rows_;
        std::span<const std::uint32_t> starts_;
        RunRow runs_;
        std::vector<std::uint32_t> ownStarts_;
        std::vector<Run> ownRuns_;
    };

    explicit LabeledRuns(Shape shape) : shape_(shape), planes_(shape.planes) {}

    /// Threads may set different planes at once.
    void set(Index plane, const PlaneRuns& made, Shelf& shelf);
    /// Planes beyond the volume are empty.
    Rows read(Index plane, Range rows) const;
    Rows read(Index plane) const { return read(plane, {0, shape_.rows}); }
    /// Of the runs in those planes.
    Index count(Range planes) const;

private:
    struct Plane {
        Shelved<std::uint32_t> starts;
        Shelved<Run> runs;
    };

    Shape shape_;
    std::vector<Plane> planes_;
};

}  // namespace tomodesk
