#include "engine/io/formats/hdf5_virtual.hpp"

#include <algorithm>
#include <array>
#include <optional>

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
std::optional<fs::path> find(const fs::path& given, const fs::path& file) {
    if (given == ".") return file;
    std::error_code ignored;
    const fs::path relative = given.is_absolute() ? given.filename() : given;
    for (const fs::path& place : {file.parent_path() / given, file.parent_path() / relative, relative})
        if (exists(place, ignored)) return place;
    if (fs::path place = canonical(file, ignored).parent_path() / relative; exists(place, ignored)) return place;
    return std::nullopt;
}

fs::path locate(const fs::path& given, const fs::path& file, const std::string& subject) {
    if (const auto place = find(given, file)) return *place;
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

/// The values of a dataset that no source has filled yet.
class Gaps {
public:
    explicit Gaps(hid_t space)
        : left_(H5Scopy(space)), rank_(H5Sget_simple_extent_dims(space, sizes_.data(), nullptr)) {
        if (rank_ > 0) H5Sselect_hyperslab(left_.id, H5S_SELECT_SET, Sizes{}.data(), nullptr, sizes_.data(), nullptr);
    }

    void fill(hid_t target) const {
        if (count() == 0) return;
        if (H5Sget_select_type(target) == H5S_SEL_ALL) {
            H5Sselect_none(left_.id);
        } else if (isUnlimited(target)) {
            Sizes start{}, stride{}, count{}, block{};
            H5Sget_regular_hyperslab(target, start.data(), stride.data(), count.data(), block.data());
            for (int axis = 0; axis < rank_; ++axis) {
                if (count[axis] == H5S_UNLIMITED) count[axis] = sizes_[axis] / std::max<hsize_t>(stride[axis], 1) + 1;
                if (block[axis] == H5S_UNLIMITED) block[axis] = sizes_[axis];
            }
            H5Sselect_hyperslab(left_.id, H5S_SELECT_NOTB, start.data(), stride.data(), count.data(), block.data());
        } else {
            H5Smodify_select(left_.id, H5S_SELECT_NOTB, target);
        }
    }

    Index count() const { return H5Sget_select_npoints(left_.id); }

    /// As between a detector's modules.
    bool areInEveryFrame() const {
        Sizes frame = sizes_;
        frame[0] = 1;
        const Hdf5Identifier first(H5Scopy(left_.id));
        H5Sselect_hyperslab(first.id, H5S_SELECT_AND, Sizes{}.data(), nullptr, frame.data(), nullptr);
        return H5Sget_select_npoints(first.id) * static_cast<Index>(sizes_[0]) == count();
    }

private:
    using Sizes = std::array<hsize_t, H5S_MAX_RANK>;

    Hdf5Identifier left_;
    Sizes sizes_{};
    int rank_;
};

}  // namespace

std::vector<VirtualSource> virtualSources(hid_t dataset, const fs::path& file, const std::string& subject) {
    // An unlimited dataset ends where its longest source does.
    const Hdf5Identifier list(H5Dget_create_plist(dataset)), space(H5Dget_space(dataset));
    std::size_t count = 0;
    H5Pget_virtual_count(list.id, &count);
    std::vector<VirtualSource> sources;
    const Gaps gaps(space.id);
    bool grows = false;
    for (std::size_t index = 0; index < count; ++index) {
        const Hdf5Identifier target(H5Pget_virtual_vspace(list.id, index)),
            part(H5Pget_virtual_srcspace(list.id, index));
        const std::string names = storedName(H5Pget_virtual_filename, list.id, index);
        const auto add = [&](hsize_t block, hsize_t values, std::vector<std::size_t> sizes) {
            sources.push_back({locate(nameOfBlock(names, block), file, subject),
                               nameOfBlock(storedName(H5Pget_virtual_dsetname, list.id, index), block),
                               static_cast<Index>(values), std::move(sizes)});
        };
        gaps.fill(target.id);
        if (!isUnlimited(target.id)) {
            add(0, H5Sget_select_npoints(target.id), sizesHolding(part.id));
            continue;
        }
        grows = true;
        const Endless blocks(target.id);
        const hsize_t values = blocks.valuesWithin(space.id);
        if (isUnlimited(part.id)) {
            add(0, values, values > 0 ? Endless(part.id).sizesHolding(values) : std::vector<std::size_t>());
            continue;
        }
        // Each block has a numbered source of its own, and HDF5 stops at the first that is missing.
        hsize_t block = 0;
        for (; block * blocks.blockValues() < values; ++block) add(block, blocks.blockValues(), sizesHolding(part.id));
        if (find(nameOfBlock(names, block + 1), file)) locate(nameOfBlock(names, block), file, subject);
    }
    if (const auto all = H5Sget_simple_extent_npoints(space.id); gaps.count() > 0 && !(grows && gaps.areInEveryFrame()))
        throw InputError("{} has a source for only {} of its {} values; the scan may have been cut short", subject,
                         all - gaps.count(), all);
    return sources;
}

}  // namespace tomodesk
