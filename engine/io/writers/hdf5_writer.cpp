#include <fcntl.h>

#include <array>

#include "engine/io/formats/hdf5/hdf5_library.hpp"
#include "engine/io/formats/images/image_formats.hpp"

namespace tomodesk {
namespace {

/// Of a call into the library, which fails only if the disk does.
template <class Result>
Result checked(Result result, const fs::path& shownName) {
    checkWritten(result >= 0, shownName);
    return result;
}

struct Object : Hdf5Identifier {
    Object(hid_t opened, const fs::path& shownName) : Hdf5Identifier(checked(opened, shownName)) {}
    operator hid_t() const { return id; }
};

struct Attributes {
    hid_t owner;
    const fs::path& shownName;

    void set(const char* key, const std::string& text) const {
        const Object type(H5Tcopy(H5T_C_S1), shownName);
        checked(H5Tset_size(type, H5T_VARIABLE), shownName);
        const char* letters = text.c_str();
        write(key, type, H5Screate(H5S_SCALAR), static_cast<const void*>(&letters));
    }
    void set(const char* key, double number) const { write(key, H5T_NATIVE_DOUBLE, H5Screate(H5S_SCALAR), &number); }
    /// In the order of the dataset's dimensions.
    void set(const char* key, Vec3 vector) const {
        const std::array numbers{vector.z, vector.y, vector.x};
        const hsize_t count = numbers.size();
        write(key, H5T_NATIVE_DOUBLE, H5Screate_simple(1, &count, nullptr), numbers.data());
    }

    void write(const char* key, hid_t type, hid_t newSpace, const void* value) const {
        const Object space(newSpace, shownName);
        const Object attribute(H5Acreate2(owner, key, type, space, H5P_DEFAULT, H5P_DEFAULT), shownName);
        checked(H5Awrite(attribute, type, value), shownName);
    }
};

/// Returns where the voxels, for which it leaves a hole, start.
Index writeMetadata(const fs::path& path, const VolumeHeader& header, const fs::path& shownName) {
    const Object access(H5Pcreate(H5P_FILE_ACCESS), shownName), creation(H5Pcreate(H5P_DATASET_CREATE), shownName);
    checked(H5Pset_file_locking(access, false, true), shownName);
    checked(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY), shownName);
    checked(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER), shownName);
    checked(H5Pset_obj_track_times(creation, false), shownName);
    const Grid& grid = header.grid;
    const Vector3<hsize_t> size =
        Vector3<Index>{grid.size.columns, grid.size.rows, header.planesOfOneTime()}.as<hsize_t>();
    std::vector sides{size.z, size.y, size.x};
    if (header.times > 0) sides.insert(sides.begin(), header.times);
    const Object space(H5Screate_simple(static_cast<int>(sides.size()), sides.data(), nullptr), shownName);
    const hid_t type = header.type.bytes == 1 ? H5T_STD_U8LE : header.type.bytes == 2 ? H5T_STD_U16LE : H5T_IEEE_F32LE;

    const Object file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access), shownName);
    const Object dataset(H5Dcreate2(file, hdf5VolumeName, type, space, H5P_DEFAULT, creation, H5P_DEFAULT), shownName);
    const Attributes attributes{dataset, shownName};
    attributes.set("element_size_um", grid.voxel * 1e3);
    if (!header.unit.empty()) attributes.set("units", header.unit);
    if (header.window) {
        attributes.set("scale_factor", header.type.slope);
        attributes.set("add_offset", header.type.intercept);
    }
    attributes.set("tomodesk", header.record);
    checked(H5Fflush(file, H5F_SCOPE_LOCAL), shownName);
    return checked(static_cast<Index>(H5Dget_offset(dataset)), shownName);
}

}  // namespace

Index layOutHdf5(const fs::path& root, const VolumeHeader& header, const fs::path& shownName) {
    // The library can't close a file that it has failed to write, so the room is tried before it starts.
    constexpr Index metadataBytes = 16384;
    reserveFile(root, "", metadataBytes + std::ssize(header.record) + header.grid.size.count() * header.type.bytes,
                shownName);
    const Index offset = inLibrary(shownName, [&] { return writeMetadata(root, header, shownName); });
    Descriptor(root, O_WRONLY, shownName).reserve(InputFile(root).size());
    return offset;
}

}  // namespace tomodesk
