#include "engine/io/formats/hdf5/hdf5_virtual.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "engine/core/host_memory.hpp"
#include "engine/io/bytes/input_file.hpp"
#include "engine/io/formats/hdf5/hdf5_library.hpp"
#include "engine/io/keys.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

using Sizes = std::array<hsize_t, H5S_MAX_RANK>;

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

fs::path locate(const fs::path& given, const fs::path& file, const std::string& subject) {
    if (const auto place = findLinked(given, file)) return *place;
    throw InputError("{} draws on {}, which is missing", subject, given.native());
}

bool isUnlimited(hid_t selection) {
    return H5Sget_select_npoints(selection) < 0;
}

/// An unlimited selection: evenly spaced blocks of layers, with no end along one axis.
class Endless {
public:
    explicit Endless(hid_t selection) : rank_(H5Sget_simple_extent_ndims(selection)) {
        H5Sget_regular_hyperslab(selection, start_.data(), stride_.data(), count_.data(), block_.data());
        for (int axis = 0; axis < rank_; ++axis) {
            if (count_[axis] != H5S_UNLIMITED && block_[axis] != H5S_UNLIMITED) {
                layerValues_ *= count_[axis] * block_[axis];
                continue;
            }
            axis_ = axis;
            if (block_[axis] == H5S_UNLIMITED) stride_[axis] = block_[axis] = 1;
        }
        for (hsize_t* divisor : {&stride_[axis_], &block_[axis_], &layerValues_})
            *divisor = std::max<hsize_t>(*divisor, 1);
    }

    hsize_t blockValues() const { return block_[axis_] * layerValues_; }

    hsize_t valuesWithin(hid_t space) const {
        Sizes sizes{};
        H5Sget_simple_extent_dims(space, sizes.data(), nullptr);
        const hsize_t reach = sizes[axis_] - std::min(sizes[axis_], start_[axis_]);
        return (reach / stride_[axis_] * block_[axis_] + std::min(reach % stride_[axis_], block_[axis_])) *
               layerValues_;
    }

    /// A new dataspace that selects `values` of it, from the start of a block on.
    hid_t limited(hsize_t firstBlock, hsize_t values) const {
        const hsize_t layers = values / layerValues_, blocks = layers / block_[axis_], rest = layers % block_[axis_];
        Sizes sizes{}, start = start_, count = count_, block = block_;
        sizes.fill(1);
        const hid_t space = H5Screate_simple(rank_, sizes.data(), nullptr);
        start[axis_] += firstBlock * stride_[axis_];
        count[axis_] = blocks;
        H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), stride_.data(), count.data(), block.data());
        if (rest == 0) return space;
        start[axis_] += blocks * stride_[axis_];
        count[axis_] = 1;
        block[axis_] = rest;
        H5Sselect_hyperslab(space, H5S_SELECT_OR, start.data(), stride_.data(), count.data(), block.data());
        return space;
    }

private:
    Sizes start_{}, stride_{}, count_{}, block_{};
    int rank_, axis_ = 0;
    hsize_t layerValues_ = 1;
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
        if (H5Sget_select_type(target) == H5S_SEL_ALL)
            H5Sselect_none(left_.id);
        else if (H5Sget_select_type(target) == H5S_SEL_HYPERSLABS)
            H5Smodify_select(left_.id, H5S_SELECT_NOTB, target);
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
    Hdf5Identifier left_;
    Sizes sizes_{};
    int rank_;
};

/// No call gives this count without decoding every source. By the HDF5 file format, the layout message of a virtual
/// dataset is version 4, class 3 and the address of a global heap. A long list has a heap to itself, and starts with
/// its version and its length. Anything else gives 0.
Index statedSourceCount(const InputFile& home, Index headerAt, Index headerBytes) {
    constexpr Index countAt = 33, sharedHeapBytes = 1 << 16, heapSizeAt = 8;
    const auto numberAt = [](const std::string& bytes, std::size_t at) {
        Index number = 0;
        if (at + sizeof number <= bytes.size()) std::memcpy(&number, &bytes[at], sizeof number);
        return number;
    };
    const std::string header = home.text(headerAt, std::min<Index>(headerBytes, 1024));
    for (auto at = header.find("\4\3"); at != std::string::npos; at = header.find("\4\3", at + 1)) {
        const Index address = numberAt(header, at + 2);
        const std::string heap = address > 0 && address < home.size() ? home.text(address, 64) : "";
        if (heap.starts_with("GCOL") && numberAt(heap, heapSizeAt) > sharedHeapBytes) return numberAt(heap, countAt);
    }
    return 0;
}

}  // namespace

/// HDF5 looks beside `file` for a relative name, and for the last part of an absolute one that is gone. Then it tries
/// the working folder, and the folder of what `file` links to.
std::optional<fs::path> findLinked(const fs::path& given, const fs::path& file) {
    if (given == ".") return file;
    std::error_code ignored;
    const fs::path relative = given.is_absolute() ? given.filename() : given;
    for (const fs::path& place : {file.parent_path() / given, file.parent_path() / relative, relative})
        if (exists(place, ignored)) return place;
    if (fs::path place = canonical(file, ignored).parent_path() / relative; exists(place, ignored)) return place;
    return std::nullopt;
}

std::string linkTarget(hid_t file, const std::string& name) {
    std::array<char, 4096> link{};
    H5Lget_val(file, name.c_str(), link.data(), link.size() - 1, H5P_DEFAULT);
    // An external link's value is a zero byte of flags, and then the name of the file.
    return &link[link[0] == 0 ? 1 : 0];
}

void checkSourceCount(hid_t file, const std::string& name, const std::string& subject,
                      std::optional<Index> cacheBytes) {
    fs::path home = homeOf(file);
    const auto leaving = [](const char* from, const char*, const char* to, const char*, unsigned*, hid_t, void* last) {
        *static_cast<fs::path*>(last) = findLinked(to, from).value_or("");
        return herr_t{0};
    };
    const Hdf5Identifier access(H5Pcreate(H5P_LINK_ACCESS));
    H5Pset_elink_cb(access.id, leaving, &home);
    H5O_info2_t info{};
    H5O_native_info_t stored{};
    haddr_t address = 0;
    if (H5Oget_info_by_name3(file, name.c_str(), &info, H5O_INFO_BASIC, access.id) < 0 ||
        info.type != H5O_TYPE_DATASET || home.empty() ||
        H5Oget_native_info_by_name(file, name.c_str(), &stored, H5O_NATIVE_INFO_HDR, H5P_DEFAULT) < 0 ||
        H5VLnative_token_to_addr(file, info.token, &address) < 0)
        return;
    constexpr Index alwaysAllowed = 8192, sourceBytes = 16 << 10;
    const Index count = statedSourceCount(InputFile(home), address, stored.hdr.space.total);
    if (count <= alwaysAllowed) return;
    if (cacheBytes && count > 16 * *cacheBytes / sourceBytes)
        throw InputError(
            "{} is a virtual dataset of {} sources, which take {} to open; past {} sources, {} must "
            "allow for that",
            subject, count, byteCountText(1.0 * count * sourceBytes), alwaysAllowed, keys::memoryLimit);
    checkFitsInMemory(1.0 * count * sourceBytes, fmt::format("opening the {} sources of {}", count, subject));
}

std::vector<fs::path> presentSources(hid_t creation, const fs::path& file) {
    std::vector<fs::path> found;
    std::size_t count = 0;
    if (H5Pget_layout(creation) == H5D_VIRTUAL) H5Pget_virtual_count(creation, &count);
    for (std::size_t index = 0; index < count; ++index) {
        const std::string names = storedName(H5Pget_virtual_filename, creation, index);
        for (hsize_t block = 0; const auto place = findLinked(nameOfBlock(names, block), file); ++block) {
            found.push_back(*place);
            if (nameOfBlock(names, 0) == nameOfBlock(names, 1)) break;
        }
    }
    return found;
}

bool forEachMapping(hid_t creation, hid_t space, const fs::path& file, const std::string& subject,
                    const std::function<void(const VirtualMapping&)>& visit) {
    std::size_t count = 0;
    H5Pget_virtual_count(creation, &count);
    const Gaps gaps(space);
    bool grows = false;
    for (std::size_t index = 0; index < count; ++index) {
        const Hdf5Identifier target(H5Pget_virtual_vspace(creation, index)),
            part(H5Pget_virtual_srcspace(creation, index));
        const std::string names = storedName(H5Pget_virtual_filename, creation, index);
        const auto add = [&](hsize_t block, hid_t limitedTarget, hid_t limitedPart) {
            visit({locate(nameOfBlock(names, block), file, subject),
                   nameOfBlock(storedName(H5Pget_virtual_dsetname, creation, index), block), limitedTarget,
                   limitedPart});
            gaps.fill(limitedTarget);
        };
        if (!isUnlimited(target.id)) {
            add(0, target.id, part.id);
            continue;
        }
        // An unlimited dataset ends where its longest source does.
        grows = true;
        const Endless blocks(target.id);
        const hsize_t values = blocks.valuesWithin(space);
        if (isUnlimited(part.id)) {
            add(0, Hdf5Identifier(blocks.limited(0, values)).id,
                Hdf5Identifier(Endless(part.id).limited(0, values)).id);
            continue;
        }
        // Each block has a numbered source of its own, and HDF5 stops at the first that is missing.
        hsize_t block = 0;
        for (; block * blocks.blockValues() < values; ++block)
            add(block, Hdf5Identifier(blocks.limited(block, blocks.blockValues())).id, part.id);
        if (findLinked(nameOfBlock(names, block + 1), file)) locate(nameOfBlock(names, block), file, subject);
    }
    if (const auto all = H5Sget_simple_extent_npoints(space); gaps.count() > 0 && !(grows && gaps.areInEveryFrame()))
        throw InputError("{} has a source for only {} of its {} values; the scan may have been cut short", subject,
                         all - gaps.count(), all);
    return gaps.count() > 0;
}

}  // namespace tomodesk
