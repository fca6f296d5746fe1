// Images that only the HDF5 library can decode. These functions need its lock.
#pragma once

#include "engine/io/bytes/samples.hpp"
#include "engine/io/formats/hdf5/hdf5_checks.hpp"
#include "engine/io/formats/hdf5/hdf5_library.hpp"
#include "kernels/base/array.hpp"

namespace tomodesk {

/// Of a dataset with these `sources`, which must not be open. Its decoded chunks take up to about `cacheBytes`.
Array decodedImages(const HighFive::File& file, const std::string& name, const Hdf5Sources& sources,
                    const std::string& subject, const SampleType& type, Shape shape, double cacheBytes);

/// While anything in a file is open, HDF5 answers from what it has cached, even if the file has been written anew.
/// This closes all such images, whose reads then fail.
void closeChangedImages();

}  // namespace tomodesk
