// Entering the HDF5 library, which one thread at a time may do.
#pragma once

#define HIGHFIVE_LOG_LEVEL 100  // above that of errors: print nothing
#include <hdf5.h>
#include <filesystem>
#include <highfive/H5DataSet.hpp>
#include <highfive/H5DataSpace.hpp>
#include <highfive/H5File.hpp>
#include <highfive/H5Utility.hpp>
#include <mutex>

#include "kernels/base/errors.hpp"

namespace tomodesk {

inline std::recursive_mutex hdf5Mutex;

/// Runs `work` alone in the library, which prints nothing meanwhile.
template <class Work>
auto inLibrary(const std::string& subject, const Work& work) {
    const std::scoped_lock lock(hdf5Mutex);
    const HighFive::SilenceHDF5 silence;
    try {
        return work();
    } catch (const HighFive::Exception& error) {
        throw InputError("can't read {}: {}", subject, error.what());
    }
}

/// Shares a HighFive object so that it is also closed under the lock.
template <class Object>
std::shared_ptr<Object> guarded(Object object) {
    return {new Object(std::move(object)), [](Object* closing) {
                const std::scoped_lock lock(hdf5Mutex);
                delete closing;
            }};
}

/// Lets the library unpack LZF. openHdf5 calls it.
void registerLzf();

/// For reading, under the lock.
HighFive::File openHdf5(const std::filesystem::path& path);

/// The dataset's own file, which a link may have led to.
std::filesystem::path homeOf(hid_t dataset);

/// Owns what a call of HDF5's C interface opened.
struct Hdf5Identifier {
    explicit Hdf5Identifier(hid_t opened) : id(opened) {}
    ~Hdf5Identifier() { H5Idec_ref(id); }
    Hdf5Identifier(const Hdf5Identifier&) = delete;
    Hdf5Identifier& operator=(const Hdf5Identifier&) = delete;

    hid_t id;
};

}  // namespace tomodesk
