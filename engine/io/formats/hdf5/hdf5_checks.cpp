#include "engine/io/formats/hdf5/hdf5_checks.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "engine/io/formats/hdf5/hdf5_chunks.hpp"
#include "engine/io/formats/hdf5/hdf5_external.hpp"
#include "engine/io/formats/hdf5/hdf5_mosaic.hpp"
#include "engine/io/formats/hdf5/hdf5_virtual.hpp"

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
        const std::string target = linkTarget(file, part);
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

/// Whether a dataset of these `sizes` holds the `part` that a virtual one takes its `values` from.
bool holds(const std::vector<hsize_t>& sizes, hid_t part, hssize_t values) {
    if (H5Sget_select_type(part) != H5S_SEL_HYPERSLABS)
        return std::accumulate(sizes.begin(), sizes.end(), 1.0, std::multiplies()) >= values;
    std::vector<hsize_t> first(H5Sget_simple_extent_ndims(part)), last = first;
    H5Sget_select_bounds(part, first.data(), last.data());
    return std::ranges::equal(last, sizes, std::less());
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

class Checker {
public:
    /// Null unless the dataset is virtual.
    std::shared_ptr<const Hdf5Mosaic> check(hid_t dataset, const std::string& subject, int depth) {
        found_.files.insert(homeOf(dataset));
        const Hdf5Identifier creation(H5Dget_create_plist(dataset));
        if (H5Pget_layout(creation.id) == H5D_VIRTUAL) return checkSources(dataset, creation.id, subject, depth);
        if (hasExternalValues(dataset))
            checkExternalValues(dataset, subject, found_.files);
        else
            checkStored(dataset, creation.id, subject, depth);
        return nullptr;
    }

    Hdf5Sources& found() { return found_; }

private:
    void checkStored(hid_t dataset, hid_t creation, const std::string& subject, int depth) {
        H5D_space_status_t status = H5D_SPACE_STATUS_ERROR;
        H5Dget_space_status(dataset, &status);
        if (status != H5D_SPACE_STATUS_ALLOCATED)
            throw InputError("{} was not written in full; the scan may have been cut short", subject);
        checkFilters(creation, subject);
        const Hdf5Chunks chunks(dataset);
        found_.wholePlanes |= chunks.spanFrames();
        if (depth == 0 || chunks.shape().planes <= 1) return;
        ++found_.deepSources;
        found_.layerChunks = std::max(found_.layerChunks, chunks.inLayer());
        found_.layerBytes = std::max(found_.layerBytes, chunks.layerBytes());
    }

    std::shared_ptr<const Hdf5Mosaic> checkSources(hid_t dataset, hid_t creation, const std::string& subject,
                                                   int depth) {
        if (depth > mostLinksInARow)
            throw InputError("{} is one of more than {} virtual datasets in a row", subject, mostLinksInARow);
        const Hdf5Identifier space(H5Dget_space(dataset));
        const std::vector<hsize_t> sizes = sizesOf(dataset);
        std::vector<Hdf5Mosaic::Piece> pieces;
        const auto add = [&](const VirtualMapping& mapping) {
            const std::string part = fmt::format("{} in {}", mapping.dataset, mapping.file.native());
            auto source = checkSource(dataset, mapping, subject, part, depth);
            const hssize_t values = H5Sget_select_npoints(mapping.target);
            if (!holds(source->sizes, mapping.part, values))
                throw InputError("{} draws on more of {} than there is; the scan may have been cut short", subject,
                                 part);
            if (values > 0 && !sizes.empty())
                pieces.emplace_back(std::move(source), mapping.target, mapping.part, sizes);
        };
        std::optional<double> gapValue;
        if (forEachMapping(creation, space.id, homeOf(dataset), subject, add))
            H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, &gapValue.emplace(0));
        return sizes.empty() ? nullptr : std::make_shared<Hdf5Mosaic>(sizes, std::move(pieces), gapValue);
    }

    std::shared_ptr<const MosaicSource> checkSource(hid_t dataset, const VirtualMapping& mapping,
                                                    const std::string& subject, const std::string& part, int depth) {
        const std::pair key(mapping.file, mapping.dataset);
        if (const auto known = sound_.find(key); known != sound_.end()) return known->second;
        const FileVersion version = InputFile(absolute(mapping.file)).version();
        const Hdf5Identifier file(openLike(dataset, mapping.file));
        if (file.id < 0) throw InputError("can't read {}: it is damaged, in use or not HDF5", part);
        checkSourceCount(file.id, mapping.dataset, part);
        const Hdf5Identifier inner(leadsSomewhere(file.id, mapping.dataset, part)
                                       ? H5Dopen2(file.id, mapping.dataset.c_str(), H5P_DEFAULT)
                                       : H5I_INVALID_HID);
        if (inner.id < 0) throw InputError("{} draws on {}, which is missing", subject, part);
        found_.files.insert(mapping.file);
        addLinkedFiles(file.id, mapping.dataset, found_.files);
        MosaicSource source{version, mapping.dataset, sizesOf(inner.id), check(inner.id, part, depth + 1)};
        return sound_[key] = std::make_shared<MosaicSource>(std::move(source));
    }

    Hdf5Sources found_;
    /// By file and dataset.
    std::map<std::pair<std::filesystem::path, std::string>, std::shared_ptr<const MosaicSource>> sound_;
};

}  // namespace

bool leadsSomewhere(hid_t file, const std::string& name, const std::string& subject) {
    return followLinks(file, name, subject, 0);
}

void addLinkedFiles(hid_t file, const std::string& name, std::set<std::filesystem::path>& files) {
    const auto leaving = [](const char* from, const char*, const char*, const char*, unsigned*, hid_t, void* all) {
        static_cast<std::set<std::filesystem::path>*>(all)->insert(from);
        return herr_t{0};
    };
    const Hdf5Identifier access(H5Pcreate(H5P_LINK_ACCESS));
    H5Pset_elink_cb(access.id, leaving, &files);
    if (const Hdf5Identifier object(H5Oopen(file, name.c_str(), access.id)); object.id >= 0)
        files.insert(homeOf(object.id));
}

Hdf5Sources checkComplete(hid_t dataset, const std::string& subject) {
    Checker checker;
    checker.found().mosaic = checker.check(dataset, subject, 0);
    return std::move(checker.found());
}

}  // namespace tomodesk
