#pragma once

#include <vector>

#include "engine/prepare/prepared_scan.hpp"

namespace tomodesk {

/// The dark, and the flat less the dark, for each pixel of a turned and cropped frame.
struct FlatField {
    /// `open` is NaN where the flat is dead.
    std::vector<float> dark, open;
    Index deadPixels = 0;
};

/// Averages the references. Throws InputError for a flat that is nowhere above the dark.
FlatField makeFlatField(const Array& stored, const Preparation& preparation, Progress& progress);

/// The flats that were taken at one time in the scan each, averaged.
struct FlatSeries {
    /// How many views came before each.
    std::vector<double> times;
    /// Relative to the mean of all flats; 1 where either is dead.
    Array gains;
};

FlatSeries makeFlatSeries(const Array& stored, const Preparation& preparation, const FlatField& field,
                          Progress& progress);

}  // namespace tomodesk
