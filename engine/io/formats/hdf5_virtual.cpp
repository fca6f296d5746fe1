#include "engine/io/formats/hdf5_virtual.hpp"

#include <array>

#include "engine/core/errors.hpp"
#include "engine/io/formats/hdf5_identifier.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

/// As stored, "%%" is a percent sign.
std::string nameFrom(decltype(H5Pget_virtual_filename) get, hid_t list, std::size_t source) {
    std::array<char, 4096> stored{};
    get(list, source, stored.data(), stored.size());
    std::string name = stored.data();
    for (auto at = name.find("%%"); at != std::string::npos; at = name.find("%%", at + 1)) name.erase(at, 1);
    return name;
}

/// HDF5 looks beside `file` for a relative name, and for the last part of an absolute one that is gone.
fs::path locate(const fs::path& given, const fs::path& file, const std::string& subject) {
    if (given == ".") return file;
    std::error_code ignored;
    for (const fs::path& place :
         {file.parent_path() / given, given.is_absolute() ? file.parent_path() / given.filename() : given})
        if (exists(place, ignored)) return place;
    throw InputError("{} draws on {}, which is missing", subject, given.native());
}

bool isUnlimited(hid_t selection) {
    return H5Sget_select_npoints(selection) < 0;
}

}  // namespace

std::vector<VirtualSource> virtualSources(hid_t dataset, const fs::path& file, const std::string& subject) {
    const Hdf5Identifier list(H5Dget_create_plist(dataset));
    std::size_t count = 0;
    H5Pget_virtual_count(list.id, &count);
    std::vector<VirtualSource> sources;
    double mapped = 0;
    bool grows = false;
    for (std::size_t index = 0; index < count; ++index) {
        const Hdf5Identifier target(H5Pget_virtual_vspace(list.id, index)),
            part(H5Pget_virtual_srcspace(list.id, index));
        const std::string name = nameFrom(H5Pget_virtual_filename, list.id, index);
        VirtualSource source{.dataset = nameFrom(H5Pget_virtual_dsetname, list.id, index)};
        if (isUnlimited(target.id)) {
            // It ends where its sources do. Names with a counter stand for as many sources as there are.
            grows = true;
            if ((name + source.dataset).find("%b") != std::string::npos) continue;
        } else {
            source.values = H5Sget_select_npoints(target.id);
            mapped += source.values;
            std::array<hsize_t, H5S_MAX_RANK> first{}, last{};
            if (H5Sget_select_type(part.id) == H5S_SEL_HYPERSLABS &&
                H5Sget_select_bounds(part.id, first.data(), last.data()) >= 0)
                for (int axis = 0; axis < H5Sget_simple_extent_ndims(part.id); ++axis)
                    source.sizes.push_back(last[axis] + 1);
        }
        source.file = locate(name, file, subject);
        sources.push_back(std::move(source));
    }
    if (grows) return sources;
    const Hdf5Identifier space(H5Dget_space(dataset));
    if (const auto all = H5Sget_simple_extent_npoints(space.id); mapped < all)
        throw InputError("{} has a source for only {:.0f} of its {} values; the scan may have been cut short", subject,
                         mapped, all);
    return sources;
}

}  // namespace tomodesk
