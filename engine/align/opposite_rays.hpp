#pragma once

#include <map>
#include <set>

#include "engine/align/mirror_pairs.hpp"
#include "engine/align/view_circle.hpp"
#include "engine/geometry/circular_scan.hpp"
#include "kernels/base/array.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk::align {

/// Sorts a scan's rays into pairs of parallel views, half a turn apart. It reads each view that they need once.
class OppositeRays {
public:
    /// Uses `rows`, binned until at most `mostRows` are left.
    OppositeRays(const Array& integrals, const CircularScan& scan, Range rows, Index mostRows);

    /// No ray was measured from both sides.
    bool empty() const { return headings_.empty(); }
    /// Views that would have served were left out to save time.
    bool thinned() const { return thinned_; }
    /// How many pixels a point at the rim moves between the ends of a half turn that don't quite meet.
    double seamWidth() const;

    /// A wrong `center` turns both views of a pair alike, so a rough one does. `sense` -1 reverses the rotation.
    MirrorPairs pairs(double center, int sense, Progress& progress);

private:
    /// One for each column.
    using Blends = std::vector<std::optional<ViewCircle::Blend>>;

    double fanAngle(double offset) const;
    void chooseHeadings();
    /// Fronts and backs in turn.
    std::vector<Blends> plan(double center, int sense) const;
    void read(const std::set<Index>& views, Progress& progress);
    Image assemble(const Blends& blends) const;

    Array integrals_;
    const CircularScan& scan_;
    Layout layout_;
    ViewCircle circle_;
    /// The angles of the fronts.
    std::vector<double> headings_;
    double seam_ = 0;
    bool thinned_ = false;
    std::map<Index, Image> views_;
};

}  // namespace tomodesk::align
