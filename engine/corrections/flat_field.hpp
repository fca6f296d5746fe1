#pragma once

#include <mutex>
#include <vector>

#include "engine/corrections/prepared_scan.hpp"

namespace tomodesk {

/// The dark, and the flat less the dark, for each pixel of a frame.
struct FlatField {
    /// One plane each, in host memory. `open` is NaN for a pixel that is dead in every frame.
    Array dark, open;
    Index deadPixels = 0;
    /// The level that stands in for a flat that the scan lacks.
    std::optional<double> estimatedAir;
};

/// The field of whole stored frames, made by whoever needs it first.
class SharedFlatField {
public:
    FlatField get(const Array& stored, const Preparation& preparation, Progress& progress);

private:
    std::mutex mutex_;
    std::optional<FlatField> field_;
};

/// Averages the references, for turned and cropped frames. Throws InputError for a flat that is nowhere above the dark.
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
