// What is done to frames beyond the flat and the dark. docs/guide/corrections.md gives the methods and their order.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "engine/core/range.hpp"

namespace tomodesk {

/// A rectangle of the turned frame.
struct Patch {
    Range columns, rows;

    bool operator==(const Patch&) const = default;
};

/// Lengths are in unbinned pixels of the turned frame, and lists have an entry for each stored view. The defaults
/// change nothing.
struct Corrections {
    /// For each flat, how many views were taken before it, in ascending order. With none, the flats are averaged.
    std::vector<double> viewsBeforeFlat;
    /// The beam times the exposure, over that of the view's flat.
    std::vector<double> doses;
    /// Shows nothing but air in every view.
    std::optional<Patch> air;
    /// As RemoveZingers::threshold.
    std::optional<double> zingers;
    /// The widest stripe to remove; 0 for none.
    Index stripeWidth = 0;
    /// The length of Paganin's filter.
    double phaseAcross = 0, phaseDown = 0;
    /// The factors of p, p^2, p^3 and p^4.
    std::array<double, 4> polynomial{1, 0, 0, 0};
    /// How far to move each frame right and down.
    std::vector<double> columnShifts, rowShifts;

    bool operator==(const Corrections&) const = default;
};

}  // namespace tomodesk
