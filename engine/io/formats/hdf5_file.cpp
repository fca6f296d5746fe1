#include "engine/io/formats/hdf5_file.hpp"

#define HIGHFIVE_LOG_LEVEL 100  // above that of errors: print nothing
#include <algorithm>
#include <highfive/H5DataSet.hpp>
#include <highfive/H5DataSpace.hpp>
#include <highfive/H5File.hpp>
#include <highfive/H5Utility.hpp>
#include <map>
#include <mutex>

#include <H5PLpublic.h>
#include <dlfcn.h>
#include "engine/core/host_memory.hpp"
#include "engine/core/read_only_storage.hpp"
#include "engine/io/formats/hdf5_chunks.hpp"
#include "engine/io/formats/hdf5_virtual.hpp"

namespace tomodesk {
namespace {

std::recursive_mutex libraryMutex;

/// Runs `work` alone in the library, which prints nothing meanwhile.
template <class Work>
auto inLibrary(const std::string& subject, const Work& work) {
    const std::scoped_lock lock(libraryMutex);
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
                const std::scoped_lock lock(libraryMutex);
                delete closing;
            }};
}

class Hdf5Storage final : public ReadOnlyStorage {
public:
    Hdf5Storage(const HighFive::DataSet& dataset, std::string subject, const SampleType& type, Shape shape,
                bool wholePlanes, std::optional<Shape> joint)
        : dataset_(guarded(dataset)),
          subject_(std::move(subject)),
          type_(type),
          shape_(shape),
          chunks_(dataset.getId()),
          wholePlanes_(wholePlanes),
          joint_(joint) {}

    std::optional<Shape> jointBlock() const override { return joint_; }
    bool decodesWholePlanes() const override { return wholePlanes_; }

    void readRows(Index plane, Range rows, float* to) const override {
        if (chunks_.deflatedByFrame()) return inflateRows(plane, rows, to);
        const Index count = rows.size() * shape_.columns;
        const auto stored = std::make_unique_for_overwrite<std::byte[]>(count * type_.bytes);
        inLibrary(subject_, [&] {
            const auto skipped = 3 - dataset_->getSpace().getNumberDimensions();
            const std::array<Index, 3> first{plane, rows.begin, 0}, sizes{1, rows.size(), shape_.columns};
            dataset_
                ->select(std::vector<std::size_t>(first.begin() + skipped, first.end()),
                         std::vector<std::size_t>(sizes.begin() + skipped, sizes.end()))
                .read_raw(stored.get(), dataset_->getDataType());
        });
        convertSamples(type_, stored.get(), count, to);
    }

private:
    /// Only the fetching of a chunk waits for the library, so that many threads unpack at once.
    void inflateRows(Index plane, Range rows, float* to) const {
        const Shape chunk = chunks_.shape();
        for (Index top = rows.begin / chunk.rows * chunk.rows; top < rows.end; top += chunk.rows)
            for (Index left = 0; left < shape_.columns; left += chunk.columns) {
                const auto samples = chunks_.unpack(
                    inLibrary(subject_, [&] { return chunks_.fetch(plane, top, left, subject_); }), subject_);
                for (Index row = std::max(top, rows.begin); row < std::min(top + chunk.rows, rows.end); ++row)
                    convertSamples(type_, &samples[(row - top) * chunk.columns * type_.bytes],
                                   std::min(chunk.columns, shape_.columns - left),
                                   to + (row - rows.begin) * shape_.columns + left);
            }
    }

    std::shared_ptr<HighFive::DataSet> dataset_;
    std::string subject_;
    SampleType type_;
    Shape shape_;
    Hdf5Chunks chunks_;
    bool wholePlanes_;
    std::optional<Shape> joint_;
};

SampleType sampleTypeOf(const HighFive::DataSet& dataset, const std::string& subject) {
    using enum SampleType::Kind;
    const HighFive::DataType stored = dataset.getDataType();
    const bool isFloat = stored.getClass() == HighFive::DataTypeClass::Float;
    if (isFloat || stored.getClass() == HighFive::DataTypeClass::Integer) {
        const SampleType type{isFloat                                    ? floatingPoint
                              : H5Tget_sign(stored.getId()) == H5T_SGN_2 ? signedInteger
                                                                         : unsignedInteger,
                              static_cast<Index>(stored.getSize()), H5Tget_order(stored.getId()) == H5T_ORDER_BE};
        const bool padded = static_cast<Index>(H5Tget_precision(stored.getId())) != 8 * type.bytes;
        if (type.supported() && !padded) return type;
    }
    throw InputError("{} does not hold plain integers or floats", subject);
}

/// A scan that another program holds open, or on a disk without locks, can still be read.
struct NoFileLocking {
    void apply(hid_t list) const { H5Pset_file_locking(list, false, true); }
};

std::filesystem::path folderOfCodeAt(const void* address) {
    Dl_info module{};
    return dladdr(address, &module) == 0 ? "" : std::filesystem::path(module.dli_fname).parent_path();
}

/// A wheel brings its own, beside the module that holds this code. Other installations have them near HDF5.
std::string pluginFolder() {
    const auto beside = folderOfCodeAt(&libraryMutex) / "hdf5-plugins";
    if (std::error_code absent; beside.is_absolute() && is_directory(beside, absent)) return beside;
    return folderOfCodeAt(reinterpret_cast<const void*>(&H5PLappend)) / TOMODESK_HDF5_PLUGINS;
}

HighFive::File openFile(const std::filesystem::path& path) {
    // After HDF5_PLUGIN_PATH, and HDF5's own folder.
    [[maybe_unused]] static const herr_t appended = H5PLappend(pluginFolder().c_str());
    HighFive::FileAccessProps access;
    access.add(NoFileLocking());
    return HighFive::File(path.string(), HighFive::File::ReadOnly, access);
}

/// The dataset's own file, which a link may have led to.
std::filesystem::path homeOf(const HighFive::DataSet& dataset) {
    std::array<char, 4096> name{};
    H5Fget_name(dataset.getId(), name.data(), name.size());
    return name.data();
}

constexpr int mostLinksInARow = 8;

/// Follows `name` link by link, to say which file is missing if it leads nowhere.
bool leadsSomewhere(hid_t file, const std::string& name, const std::string& subject, int links = 0) {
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
            leadsSomewhere(file, target.starts_with('/') ? target : name.substr(0, begin) + '/' + target, subject,
                           links + 1);
        throw InputError("{} links to {}, which is missing or lacks it", subject, target);
    }
    return true;
}

struct CheckedSources {
    /// Of the sources that were found sound, by file and dataset.
    std::map<std::pair<std::filesystem::path, std::string>, HighFive::DataSpace> sizes;
    /// Whether the dataset or a source has compressed chunks that span most of a frame's rows.
    bool wholePlanes = false;
};

void checkComplete(const HighFive::DataSet& dataset, const std::string& subject, CheckedSources& checked, int depth);

void checkSources(const HighFive::DataSet& dataset, const std::string& subject, CheckedSources& checked, int depth) {
    if (depth > mostLinksInARow)
        throw InputError("{} is one of more than {} virtual datasets in a row", subject, mostLinksInARow);
    for (const VirtualSource& source : virtualSources(dataset.getId(), homeOf(dataset), subject)) {
        const std::string part = fmt::format("{} in {}", source.dataset, source.file.native());
        const std::pair key(source.file, source.dataset);
        if (!checked.sizes.contains(key))
            inLibrary(part, [&] {
                const HighFive::File file = openFile(source.file);
                if (!leadsSomewhere(file.getId(), source.dataset, part))
                    throw InputError("{} draws on {}, which is missing", subject, part);
                const HighFive::DataSet inner = file.getDataSet(source.dataset);
                checkComplete(inner, part, checked, depth + 1);
                checked.sizes.emplace(key, inner.getSpace());
            });
        const HighFive::DataSpace& space = checked.sizes.at(key);
        if (static_cast<Index>(space.getElementCount()) < source.values ||
            (!source.sizes.empty() && !std::ranges::equal(source.sizes, space.getDimensions(), std::less_equal())))
            throw InputError("{} draws on more of {} than there is; the scan may have been cut short", subject, part);
    }
}

/// HDF5 would give zeros for parts that were never written, or whose sources are gone.
void checkComplete(const HighFive::DataSet& dataset, const std::string& subject, CheckedSources& checked, int depth) {
    const auto creation = dataset.getCreatePropertyList();
    const hid_t list = creation.getId();
    if (H5Pget_layout(list) == H5D_VIRTUAL) return checkSources(dataset, subject, checked, depth);
    H5D_space_status_t status = H5D_SPACE_STATUS_ERROR;
    H5Dget_space_status(dataset.getId(), &status);
    if (status != H5D_SPACE_STATUS_ALLOCATED && H5Pget_external_count(list) <= 0)
        throw InputError("{} was not written in full; the scan may have been cut short", subject);
    checked.wholePlanes |= Hdf5Chunks(dataset.getId()).spanFrames();
    for (int index = 0; index < H5Pget_nfilters(list); ++index) {
        std::array<char, 32> name{};
        const H5Z_filter_t filter =
            H5Pget_filter2(list, index, nullptr, nullptr, nullptr, name.size(), name.data(), nullptr);
        if (H5Zfilter_avail(filter) <= 0)
            throw InputError("{} needs the HDF5 filter {} ({}); set HDF5_PLUGIN_PATH to a folder that holds it",
                             subject, filter, name.data());
    }
}

CheckedSources checkComplete(const HighFive::DataSet& dataset, const std::string& subject) {
    CheckedSources checked;
    checkComplete(dataset, subject, checked, 0);
    return checked;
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

/// Frames are read one by one, so a compressed chunk that spans several has to stay decoded between them.
/// If a layer of chunks passes `mostBytes`, only a row of them stays, and `joint` is set.
HighFive::DataSetAccessProps accessFor(const HighFive::DataSet& dataset, Shape shape, Index sampleBytes,
                                       double mostBytes, std::optional<Shape>& joint) {
    const auto creation = dataset.getCreatePropertyList();
    std::array<hsize_t, 3> chunk{};
    HighFive::DataSetAccessProps access;
    if (H5Pget_nfilters(creation.getId()) <= 0 || H5Pget_chunk(creation.getId(), 3, chunk.data()) != 3 ||
        Hdf5Chunks(dataset.getId()).deflatedByFrame())
        return access;
    const Index layers = shape.planes > static_cast<Index>(chunk[0]) ? 2 : 1;
    const Index chunks = layers * ceilDiv(shape.rows, chunk[1]) * ceilDiv(shape.columns, chunk[2]);
    const double bytes = 1.0 * chunks * chunk[0] * chunk[1] * chunk[2] * sampleBytes;
    const double rowBytes = bytes / layers / ceilDiv(shape.rows, chunk[1]);
    if (chunk[0] > 1 && bytes / layers > mostBytes)
        joint = {shape.columns, static_cast<Index>(chunk[1]), std::min<Index>(chunk[0], shape.planes)};
    access.add(HighFive::Caching(std::min(16 * chunks, Index{1} << 22) + 1,
                                 std::min(bytes, joint ? std::max(mostBytes, rowBytes) : mostBytes), 0));
    return access;
}

}  // namespace

struct Hdf5File::State {
    std::filesystem::path path;
    HighFive::File file;
    Index cacheBytes;

    std::string subject(const std::string& name) const { return fmt::format("{} in {}", name, path.native()); }
};

Hdf5File::Hdf5File(const std::filesystem::path& path, std::optional<Index> cacheBytes) {
    const InputFile readable(path);
    state_ = inLibrary(readable.name(), [&] {
        return guarded(State{path, openFile(path), cacheBytes.value_or(installedMemory() / 4)});
    });
}

void Hdf5File::alone(const std::function<void()>& work) {
    inLibrary("", work);
}

bool Hdf5File::has(const std::string& name) const {
    return inLibrary(state_->subject(name), [&] {
        const HighFive::File& file = state_->file;
        if (!leadsSomewhere(file.getId(), name, state_->subject(name))) return false;
        return file.getObjectType(name) != HighFive::ObjectType::Dataset || file.getDataSet(name).getElementCount() > 0;
    });
}

ImageStack Hdf5File::images(const std::string& name) const {
    const std::string subject = state_->subject(name);
    return inLibrary(subject, [&] {
        ImageStack stack{"HDF5"};
        Shape shape;
        bool wholePlanes = false;
        std::optional<Shape> joint;
        HighFive::DataSetAccessProps access;
        // Closed before it is opened again, or its first cache would stay.
        {
            const HighFive::DataSet dataset = state_->file.getDataSet(name);
            const std::vector<std::size_t> sizes = dataset.getDimensions();
            if (sizes.size() > 3)
                throw InputError("{} has {} dimensions; only 2D and 3D images are read", subject, sizes.size());
            shape = checkedShape(subject, std::vector<Index>(sizes.rbegin(), sizes.rend()));
            stack.type = sampleTypeOf(dataset, subject);
            stack.twoDimensional = sizes.size() == 2;
            wholePlanes = checkComplete(dataset, subject).wholePlanes;
            // Samples that lie in one block are read past the library, and so by many threads at once.
            if (const haddr_t offset = H5Dget_offset(dataset.getId()); offset != HADDR_UNDEF) {
                const auto home = std::make_shared<InputFile>(homeOf(dataset));
                home->checkHolds(offset, shape.count() * stack.type.bytes);
                stack.values = storedSamples(home, offset, stack.type, shape);
                return stack;
            }
            access = accessFor(dataset, shape, stack.type.bytes, state_->cacheBytes, joint);
        }
        stack.values = Array(std::make_shared<Hdf5Storage>(state_->file.getDataSet(name, access), subject, stack.type,
                                                           shape, wholePlanes, joint),
                             shape);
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
        checkComplete(dataset, state_->subject(name));
        std::vector<double> values(dataset.getElementCount());
        dataset.read_raw(values.data());
        return values;
    });
}

std::string Hdf5File::text(const std::string& name) const {
    return inLibrary(state_->subject(name), [&] { return has(name) ? textOf(state_->file.getDataSet(name)) : ""; });
}

std::vector<std::string> Hdf5File::groups(const std::string& parent) const {
    return inLibrary(state_->subject(parent + '/'), [&] {
        const HighFive::Group group = state_->file.getGroup(parent + '/');
        std::vector<std::string> names;
        for (const std::string& name : group.listObjectNames())
            if (H5Oexists_by_name(group.getId(), name.c_str(), H5P_DEFAULT) > 0 &&
                group.getObjectType(name) == HighFive::ObjectType::Group)
                names.push_back(fmt::format("{}/{}", parent, name));
        return names;
    });
}

std::string Hdf5File::attribute(const std::string& name, const std::string& key) const {
    return inLibrary(state_->subject(name), [&] {
        const HighFive::File& file = state_->file;
        const auto read = [&](const auto& owner) {
            return owner.hasAttribute(key) ? textOf(owner.getAttribute(key)) : "";
        };
        return file.getObjectType(name) == HighFive::ObjectType::Group ? read(file.getGroup(name))
                                                                       : read(file.getDataSet(name));
    });
}

}  // namespace tomodesk
