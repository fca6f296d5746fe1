#include "engine/io/formats/hdf5_checks.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <map>

#include "engine/io/formats/hdf5_chunks.hpp"
#include "engine/io/formats/hdf5_external.hpp"
#include "engine/io/formats/hdf5_library.hpp"
#include "engine/io/formats/hdf5_virtual.hpp"

namespace tomodesk {
namespace {

constexpr int mostLinksInARow = 8;

bool followLinks(hid_t file, const std::string& name, const std::string& subject, int links) {
    for (std::size_t end = 0; end != std::string::npos;) {
        const std::size_t begin = end;
        end = name.find('/', end + 1);
        const std::string part = name.substr(0, end);
        if (H5Lexists(file, part.c_str(), H5P_DEFAULT) <= 0) return false;
        if (H5Oexists_by_name(file, part.c_str(), H5P_DEFAULT) > 0) continue;
        H5L_info2_t info{};
        H5Lget_info2(file, part.c_str(), &info, H5P_DEFAULT);
        std::array<char, 4096> link{};
        H5Lget_val(file, part.c_str(), link.data(), link.size() - 1, H5P_DEFAULT);
        // An external link's value is a byte of flags, and then the name of the file.
        const std::string target = &link[info.type == H5L_TYPE_EXTERNAL ? 1 : 0];
        if (info.type == H5L_TYPE_SOFT && links < mostLinksInARow)
            followLinks(file, target.starts_with('/') ? target : name.substr(0, begin) + '/' + target, subject,
                        links + 1);
        throw InputError("{} links to {}, which is missing or lacks it", subject, target);
    }
    return true;
}

std::vector<hsize_t> sizesOf(hid_t dataset) {
    const Hdf5Identifier space(H5Dget_space(dataset));
    std::vector<hsize_t> sizes(std::max(H5Sget_simple_extent_ndims(space.id), 0));
    H5Sget_simple_extent_dims(space.id, sizes.data(), nullptr);
    return sizes;
}

bool canGrow(hid_t dataset) {
    std::array<hsize_t, H5S_MAX_RANK> largest{};
    H5Sget_simple_extent_dims(Hdf5Identifier(H5Dget_space(dataset)).id, nullptr, largest.data());
    return std::ranges::count(largest, H5S_UNLIMITED) > 0;
}

/// Opens a source as HDF5 will, which is the way of the virtual dataset's own file.
hid_t openLike(hid_t dataset, const std::filesystem::path& source) {
    const Hdf5Identifier file(H5Iget_file_id(dataset)), access(H5Fget_access_plist(file.id));
    unsigned intent = 0;
    H5Fget_intent(file.id, &intent);
    return H5Fopen(source.c_str(), intent, access.id);
}

void checkFilters(hid_t creation, const std::string& subject) {
    for (int index = 0; index < H5Pget_nfilters(creation); ++index) {
        std::array<char, 32> name{};
        const H5Z_filter_t filter =
            H5Pget_filter2(creation, index, nullptr, nullptr, nullptr, name.size(), name.data(), nullptr);
        if (H5Zfilter_avail(filter) <= 0)
            throw InputError("{} needs the HDF5 filter {} ({}); set HDF5_PLUGIN_PATH to a folder that holds it",
                             subject, filter, name.data());
    }
}

/// HDF5 keeps every source open, and takes one that it can't open for zeros.
void allowOpenFiles(rlim_t sources, const std::string& subject) {
    constexpr rlim_t forOthers = 64;
    rlimit limit{};
    if (sources < 2 || getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    if (sources + forOthers > limit.rlim_max)
        throw InputError("{} draws on {} files, but only {} may be open at once; raise `ulimit -Hn` to {}", subject,
                         sources, limit.rlim_max, sources + forOthers);
    // Flats, darks and other scans have sources too.
    if (4 * sources + forOthers < limit.rlim_cur) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

class Checker {
public:
    void check(hid_t dataset, const std::string& subject, int depth) {
        found_.files.insert(homeOf(dataset));
        const Hdf5Identifier creation(H5Dget_create_plist(dataset));
        if (H5Pget_layout(creation.id) == H5D_VIRTUAL) {
            if (depth > 0 && canGrow(dataset) && H5Iinc_ref(dataset) > 0)
                found_.heldOpen.push_back(std::make_shared<Hdf5Identifier>(dataset));
            return checkSources(dataset, subject, depth);
        }
        if (hasExternalValues(dataset)) return checkExternalValues(dataset, subject);
        H5D_space_status_t status = H5D_SPACE_STATUS_ERROR;
        H5Dget_space_status(dataset, &status);
        if (status != H5D_SPACE_STATUS_ALLOCATED)
            throw InputError("{} was not written in full; the scan may have been cut short", subject);
        checkFilters(creation.id, subject);
        const Hdf5Chunks chunks(dataset);
        found_.wholePlanes |= chunks.spanFrames();
        if (depth == 0 || chunks.shape().planes <= 1) return;
        ++found_.deepSources;
        found_.layerChunks = std::max(found_.layerChunks, chunks.inLayer());
        found_.layerBytes = std::max(found_.layerBytes, chunks.layerBytes());
    }

    const Hdf5Sources& found() const { return found_; }

private:
    void checkSources(hid_t dataset, const std::string& subject, int depth) {
        if (depth > mostLinksInARow)
            throw InputError("{} is one of more than {} virtual datasets in a row", subject, mostLinksInARow);
        for (const VirtualSource& source : virtualSources(dataset, homeOf(dataset), subject)) {
            const std::string part = fmt::format("{} in {}", source.dataset, source.file.native());
            const std::pair key(source.file, source.dataset);
            if (!sizes_.contains(key)) {
                const Hdf5Identifier file(openLike(dataset, source.file));
                if (file.id < 0) throw InputError("can't read {}: it is damaged, in use or not HDF5", part);
                const Hdf5Identifier inner(leadsSomewhere(file.id, source.dataset, part)
                                               ? H5Dopen2(file.id, source.dataset.c_str(), H5P_DEFAULT)
                                               : H5I_INVALID_HID);
                if (inner.id < 0) throw InputError("{} draws on {}, which is missing", subject, part);
                check(inner.id, part, depth + 1);
                sizes_.emplace(key, sizesOf(inner.id));
            }
            const std::vector<hsize_t>& sizes = sizes_.at(key);
            if (std::accumulate(sizes.begin(), sizes.end(), 1.0, std::multiplies()) < source.values ||
                (!source.sizes.empty() && !std::ranges::equal(source.sizes, sizes, std::less_equal())))
                throw InputError("{} draws on more of {} than there is; the scan may have been cut short", subject,
                                 part);
        }
    }

    Hdf5Sources found_;
    /// Of the sources that were found sound, by file and dataset.
    std::map<std::pair<std::filesystem::path, std::string>, std::vector<hsize_t>> sizes_;
};

}  // namespace

bool leadsSomewhere(hid_t file, const std::string& name, const std::string& subject) {
    return followLinks(file, name, subject, 0);
}

Hdf5Sources checkComplete(hid_t dataset, const std::string& subject) {
    Checker checker;
    checker.check(dataset, subject, 0);
    allowOpenFiles(checker.found().files.size(), subject);
    return checker.found();
}

}  // namespace tomodesk
