// What an option's file holds, or the array that stands for that file. Bad input throws InputError.
#pragma once

#include "engine/io/stored_scan.hpp"
#include "engine/io/tables/number_table.hpp"
#include "engine/io/volume.hpp"
#include "engine/options/option.hpp"

namespace tomodesk {

/// `lines` count from 0.
NumberList listIn(const Value& source, Listed wanted, std::optional<Range> lines = {});
std::vector<View> vectorsIn(const Value& source);
Volume volumeIn(const Value& source, Progress& progress);
/// Any number of images that fit the stored `frames`, such as flats.
ReferenceImages imagesIn(const Option& option, const Value& source, Shape frames, Progress& progress,
                         const ScanReading& reading = {});

}  // namespace tomodesk
