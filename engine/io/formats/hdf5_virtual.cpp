#include "engine/io/formats/hdf5_virtual.hpp"

#include <algorithm>
#include <array>

#include "engine/core/errors.hpp"
#include "engine/io/formats/hdf5_identifier.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

std::string storedName(decltype(H5Pget_virtual_filename) get, hid_t list, std::size_t source) {
    std::array<char, 4096> stored{};
    get(list, source, stored.data(), stored.size());
    return stored.data();
}

/// As stored, "%b" is the number of a block and "%%" a percent sign.
std::string nameOfBlock(std::string name, hsize_t block) {
    for (auto at = name.find('%'); at != std::string::npos; at = name.find('%', at + 1))
        name.replace(at, 2, name[at + 1] == 'b' ? std::to_string(block) : "%");
    return name;
}

/// HDF5 looks beside `file` for a relative name, and for the last part of an absolute one that is gone. Then it tries
/// the working folder, and the folder of what `file` links to.
fs::path locate(const fs::path& given, const fs::path& file, const std::string& subject) {
    if (given == ".") return file;
    std::error_code ignored;
    const fs::path relative = given.is_absolute() ? given.filename() : given;
    for (const fs::path& place : {file.parent_path() / given, file.parent_path() / relative, relative})
        if (exists(place, ignored)) return place;
    if (fs::path place = canonical(file, ignored).parent_path() / relative; exists(place, ignored)) return place;
    throw InputError("{} draws on {}, which is missing", subject, given.native());
}

bool isUnlimited(hid_t selection) {
    return H5Sget_select_npoints(selection) < 0;
}

/// The least size of each dimension that holds a limited selection, where that is known.
std::vector<std::size_t> sizesHolding(hid_t selection) {
    std::array<hsize_t, H5S_MAX_RANK> first{}, last{};
    std::vector<std::size_t> sizes;
    if (H5Sget_select_type(selection) == H5S_SEL_HYPERSLABS &&
        H5Sget_select_bounds(selection, first.data(), last.data()) >= 0)
        for (int axis = 0; axis < H5Sget_simple_extent_ndims(selection); ++axis) sizes.push_back(last[axis] + 1);
    return sizes;
}

/// An unlimited selection: evenly spaced blocks of layers, with no end along one axis.
class Endless {
public:
    explicit Endless(hid_t selection) : sizes_(H5Sget_simple_extent_ndims(selection)) {
        std::array<hsize_t, H5S_MAX_RANK> start{}, stride{}, count{}, block{};
        H5Sget_regular_hyperslab(selection, start.data(), stride.data(), count.data(), block.data());
        for (std::size_t axis = 0; axis < sizes_.size(); ++axis) {
            if (count[axis] != H5S_UNLIMITED && block[axis] != H5S_UNLIMITED) {
                layerValues_ *= count[axis] * block[axis];
                sizes_[axis] = start[axis] + (count[axis] - 1) * stride[axis] + block[axis];
                continue;
            }
            axis_ = axis, start_ = start[axis];
            if (count[axis] == H5S_UNLIMITED)
                stride_ = std::max<hsize_t>(stride[axis], 1), block_ = std::max<hsize_t>(block[axis], 1);
        }
    }

    hsize_t blockValues() const { return block_ * layerValues_; }

    hsize_t valuesWithin(hid_t space) const {
        std::array<hsize_t, H5S_MAX_RANK> sizes{};
        H5Sget_simple_extent_dims(space, sizes.data(), nullptr);
        const hsize_t reach = sizes[axis_] - std::min(sizes[axis_], start_);
        return (reach / stride_ * block_ + std::min(reach % stride_, block_)) * layerValues_;
    }

    /// The least size of each dimension that holds its first `values`, of which there are some.
    std::vector<std::size_t> sizesHolding(hsize_t values) const {
        const hsize_t last = (values - 1) / std::max<hsize_t>(layerValues_, 1);
        std::vector<std::size_t> sizes = sizes_;
        sizes[axis_] = start_ + last / block_ * stride_ + last % block_ + 1;
        return sizes;
    }

private:
    std::vector<std::size_t> sizes_;
    hsize_t axis_ = 0, start_ = 0, stride_ = 1, block_ = 1, layerValues_ = 1;
};

}  // namespace

std::vector<VirtualSource> virtualSources(hid_t dataset, const fs::path& file, const std::string& subject) {
    // An unlimited dataset ends where its longest source does.
    const Hdf5Identifier list(H5Dget_create_plist(dataset)), space(H5Dget_space(dataset));
    std::size_t count = 0;
    H5Pget_virtual_count(list.id, &count);
    std::vector<VirtualSource> sources;
    double mapped = 0;
    for (std::size_t index = 0; index < count; ++index) {
        const Hdf5Identifier target(H5Pget_virtual_vspace(list.id, index)),
            part(H5Pget_virtual_srcspace(list.id, index));
        const hsize_t values =
            isUnlimited(target.id) ? Endless(target.id).valuesWithin(space.id) : H5Sget_select_npoints(target.id);
        mapped += values;
        // A limited part of an unlimited target is repeated, from a source for each block.
        const hsize_t each =
            isUnlimited(target.id) && !isUnlimited(part.id) ? Endless(target.id).blockValues() : values;
        for (hsize_t block = 0; block * each < values; ++block)
            sources.push_back(
                {locate(nameOfBlock(storedName(H5Pget_virtual_filename, list.id, index), block), file, subject),
                 nameOfBlock(storedName(H5Pget_virtual_dsetname, list.id, index), block), static_cast<Index>(each),
                 isUnlimited(part.id) ? Endless(part.id).sizesHolding(values) : sizesHolding(part.id)});
    }
    if (const auto all = H5Sget_simple_extent_npoints(space.id); mapped < all)
        throw InputError("{} has a source for only {:.0f} of its {} values; the scan may have been cut short", subject,
                         mapped, all);
    return sources;
}

}  // namespace tomodesk
