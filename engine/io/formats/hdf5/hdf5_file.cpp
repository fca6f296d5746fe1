#include "engine/io/formats/hdf5/hdf5_file.hpp"

#include <malloc.h>

#include <deque>

#include "engine/core/host_memory.hpp"
#include "engine/io/formats/hdf5/hdf5_checks.hpp"
#include "engine/io/formats/hdf5/hdf5_external.hpp"
#include "engine/io/formats/hdf5/hdf5_mosaic.hpp"
#include "engine/io/formats/hdf5/hdf5_storage.hpp"
#include "engine/io/formats/hdf5/hdf5_virtual.hpp"

namespace tomodesk {
namespace {

/// True and false are stored as an enumeration.
bool isNumeric(const HighFive::DataType& type) {
    using enum HighFive::DataTypeClass;
    return type.getClass() == Float || type.getClass() == Integer || type.getClass() == Enum;
}

SampleType sampleTypeOf(const HighFive::DataSet& dataset, const std::string& subject) {
    const HighFive::DataType stored = dataset.getDataType();
    const bool isFloat = stored.getClass() == HighFive::DataTypeClass::Float;
    if (isNumeric(stored)) {
        const SampleType type{SampleType::kindOf(isFloat, H5Tget_sign(stored.getId()) == H5T_SGN_2),
                              static_cast<Index>(stored.getSize()), H5Tget_order(stored.getId()) == H5T_ORDER_BE};
        const bool padded = static_cast<Index>(H5Tget_precision(stored.getId())) != 8 * type.bytes;
        if (type.supported() && !padded) return type;
    }
    throw InputError("{} does not hold plain integers or floats", subject);
}

/// Of a dataset or an attribute; nothing unless it is one short string.
template <class Holder>
std::string textOf(const Holder& holder) {
    const HighFive::DataType type = holder.getDataType();
    const bool isText = type.getClass() == HighFive::DataTypeClass::String && type.getSize() <= 4096 &&
                        holder.getSpace().getElementCount() == 1;
    const std::string text = isText ? holder.template read<std::string>() : "";
    return text.substr(0, text.find('\0'));
}

/// Samples that lie in a row are read past the library, and so by many threads at once. Else nothing.
Array plainImages(hid_t dataset, const SampleType& type, Shape shape) {
    const haddr_t offset = H5Dget_offset(dataset);
    if (offset == HADDR_UNDEF) return {};
    const auto home = std::make_shared<InputFile>(homeOf(dataset));
    home->checkHolds(offset, shape.count() * type.bytes);
    return storedSamples(home, offset, type, shape);
}

/// The library takes some 15 kB for each source while a virtual dataset is open, in small blocks that would stay with
/// the process.
struct HeapTrimmer {
    ~HeapTrimmer() {
        if (!wanted) return;
        H5garbage_collect();
        malloc_trim(0);
    }

    bool wanted = false;
};

/// The same for all names of one group or dataset.
std::pair<fs::path, std::string> identityOf(hid_t object) {
    H5O_info2_t info{};
    H5Oget_info3(object, &info, H5O_INFO_BASIC);
    std::error_code ignored;
    return {canonical(homeOf(object), ignored), {reinterpret_cast<const char*>(&info.token), sizeof info.token}};
}

}  // namespace

struct Hdf5File::State {
    std::filesystem::path path;
    /// Acts after the file is closed.
    HeapTrimmer trimmer;
    HighFive::File file;
    Index cacheBytes;
    std::set<fs::path> used;

    std::string subject(const std::string& name) const { return fmt::format("{} in {}", name, path.native()); }

    void checkSourceCount(const std::string& name) const {
        tomodesk::checkSourceCount(file.getId(), name, subject(name), cacheBytes);
    }

    void noteLinks(const std::string& name) {
        checkSourceCount(name);
        addLinkedFiles(file.getId(), name, used);
    }

    Hdf5Sources check(const HighFive::DataSet& dataset, const std::string& name) {
        Hdf5Sources sources = checkComplete(dataset.getId(), subject(name));
        used.insert(sources.files.begin(), sources.files.end());
        trimmer.wanted |= sources.mosaic != nullptr;
        return sources;
    }

    std::vector<std::string> members(const std::string& parent, H5O_type_t kind) const {
        const HighFive::Group group = file.getGroup(parent + '/');
        std::vector<std::string> names;
        for (const std::string& name : group.listObjectNames())
            if (H5O_info2_t info{};
                H5Oget_info_by_name3(group.getId(), name.c_str(), &info, H5O_INFO_BASIC, H5P_DEFAULT) >= 0 &&
                info.type == kind)
                names.push_back(fmt::format("{}/{}", parent, name));
        return names;
    }

    std::optional<HighFive::Attribute> attribute(const std::string& name, const std::string& key) const {
        const auto find = [&](const auto& owner) {
            return owner.hasAttribute(key) ? std::optional(owner.getAttribute(key)) : std::nullopt;
        };
        return file.getObjectType(name) == HighFive::ObjectType::Group ? find(file.getGroup(name))
                                                                       : find(file.getDataSet(name));
    }
};

Hdf5File::Hdf5File(const std::filesystem::path& path, std::optional<Index> cacheBytes) {
    const InputFile readable(path);
    state_ = inLibrary(readable.name(), [&] {
        closeChangedImages();
        return guarded(State{path, {}, openHdf5(path), cacheBytes.value_or(installedMemory() / 4), {path}});
    });
}

bool Hdf5File::has(const std::string& name) const {
    return inLibrary(state_->subject(name), [&] {
        const HighFive::File& file = state_->file;
        if (!leadsSomewhere(file.getId(), name, state_->subject(name))) return false;
        state_->noteLinks(name);
        return file.getObjectType(name) != HighFive::ObjectType::Dataset || file.getDataSet(name).getElementCount() > 0;
    });
}

ImageStack Hdf5File::images(const std::string& name) const {
    const std::string subject = state_->subject(name);
    return inLibrary(subject, [&] {
        ImageStack stack{"HDF5"};
        Shape shape;
        Hdf5Sources sources;
        state_->noteLinks(name);
        {
            const HighFive::DataSet dataset = state_->file.getDataSet(name);
            const std::vector<std::size_t> sizes = dataset.getDimensions();
            if (sizes.size() > 3)
                throw InputError("{} has {} dimensions; only 2D and 3D images are read", subject, sizes.size());
            shape = checkedShape(subject, std::vector<Index>(sizes.rbegin(), sizes.rend()));
            stack.type = sampleTypeOf(dataset, subject);
            stack.twoDimensional = sizes.size() == 2;
            if (hasExternalValues(dataset.getId())) {
                stack.values =
                    storedSamples(externalValues(dataset.getId(), subject, state_->used), 0, stack.type, shape);
            } else {
                sources = state_->check(dataset, name);
                stack.values = plainImages(dataset.getId(), stack.type, shape);
            }
        }
        if (!stack.values)
            stack.values = decodedImages(state_->file, name, sources, subject, stack.type, shape, state_->cacheBytes);
        stack.files = files();
        return stack;
    });
}

std::vector<double> Hdf5File::numbers(const std::string& name) const {
    return inLibrary(state_->subject(name), [&] {
        const HighFive::DataSet dataset = state_->file.getDataSet(name);
        constexpr std::size_t most = std::size_t{1} << 24;
        if (dataset.getElementCount() > most)
            throw InputError("{} holds {} numbers; the limit is {}", state_->subject(name), dataset.getElementCount(),
                             most);
        state_->noteLinks(name);
        const Hdf5Sources sources = state_->check(dataset, name);
        std::vector<double> values(dataset.getElementCount());
        if (sources.mosaic) {
            const HighFive::DataSpace all = dataset.getSpace();
            OpenSources opened;
            sources.mosaic->read(H5T_NATIVE_DOUBLE, all.getId(), all.getId(), values.data(), opened);
        } else {
            dataset.read_raw(values.data());
        }
        return values;
    });
}

std::string Hdf5File::text(const std::string& name) const {
    return inLibrary(state_->subject(name), [&] { return has(name) ? textOf(state_->file.getDataSet(name)) : ""; });
}

std::vector<std::string> Hdf5File::groups(const std::string& parent) const {
    return inLibrary(subject(parent + '/'), [&] {
        const std::vector<std::string> names = state_->members(parent, H5O_TYPE_GROUP);
        for (const std::string& name : names) state_->noteLinks(name);
        return names;
    });
}

std::vector<std::string> Hdf5File::datasets(const std::string& parent) const {
    return inLibrary(subject(parent + '/'), [&] { return state_->members(parent, H5O_TYPE_DATASET); });
}

std::vector<Hdf5File::Listed> Hdf5File::imageDatasets() const {
    return inLibrary(state_->path, [&] {
        constexpr std::size_t mostObjects = 1 << 16;
        std::set<std::pair<fs::path, std::string>> seen;
        const auto isNew = [&](const HighFive::Object& object) {
            if (seen.size() >= mostObjects)
                throw InputError("{} has over {} groups and datasets to search", state_->path.native(), mostObjects);
            return seen.insert(identityOf(object.getId())).second;
        };
        std::vector<Listed> found;
        for (std::deque<std::string> left{""}; !left.empty(); left.pop_front()) {
            const std::string parent = left.front();
            if (!isNew(state_->file.getGroup(parent + '/'))) continue;
            std::ranges::copy(groups(parent), std::back_inserter(left));
            for (const std::string& name : datasets(parent)) {
                state_->checkSourceCount(name);
                const HighFive::DataSet dataset = state_->file.getDataSet(name);
                const std::vector<std::size_t> sizes = dataset.getDimensions();
                if (isNew(dataset) && (sizes.size() == 2 || sizes.size() == 3) && dataset.getElementCount() > 0 &&
                    isNumeric(dataset.getDataType()))
                    found.push_back(
                        {name, static_cast<Index>(sizes.back() * sizes[sizes.size() - 2]), sizes.size() == 3});
            }
        }
        return found;
    });
}

std::string Hdf5File::attribute(const std::string& name, const std::string& key) const {
    return inLibrary(subject(name), [&] {
        const auto found = state_->attribute(name, key);
        return found ? textOf(*found) : "";
    });
}

std::vector<double> Hdf5File::numberAttribute(const std::string& name, const std::string& key) const {
    return inLibrary(subject(name), [&] {
        constexpr std::size_t most = 16;
        const auto found = state_->attribute(name, key);
        std::vector<double> values;
        if (found && isNumeric(found->getDataType()) && found->getSpace().getElementCount() <= most)
            values.resize(found->getSpace().getElementCount());
        if (!values.empty()) found->read_raw(values.data());
        return values;
    });
}

const fs::path& Hdf5File::path() const {
    return state_->path;
}

std::string Hdf5File::subject(const std::string& name) const {
    return state_->subject(name);
}

std::vector<fs::path> Hdf5File::files() const {
    return inLibrary("", [&] { return std::vector(state_->used.begin(), state_->used.end()); });
}

}  // namespace tomodesk
