#pragma once

#include <hdf5.h>

namespace tomodesk {

/// Owns what a call of HDF5's C interface opened.
struct Hdf5Identifier {
    explicit Hdf5Identifier(hid_t opened) : id(opened) {}
    ~Hdf5Identifier() { H5Idec_ref(id); }
    Hdf5Identifier(const Hdf5Identifier&) = delete;
    Hdf5Identifier& operator=(const Hdf5Identifier&) = delete;

    hid_t id;
};

}  // namespace tomodesk
