#include "engine/io/formats/hdf5_file.hpp"

#include "engine/core/host_memory.hpp"
#include "engine/io/formats/hdf5_checks.hpp"
#include "engine/io/formats/hdf5_external.hpp"
#include "engine/io/formats/hdf5_storage.hpp"

namespace tomodesk {
namespace {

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
Array plainImages(hid_t dataset, const std::string& subject, const SampleType& type, Shape shape) {
    if (hasExternalValues(dataset)) return storedSamples(externalValues(dataset, subject), 0, type, shape);
    const haddr_t offset = H5Dget_offset(dataset);
    if (offset == HADDR_UNDEF) return {};
    checkComplete(dataset, subject);
    const auto home = std::make_shared<InputFile>(homeOf(dataset));
    home->checkHolds(offset, shape.count() * type.bytes);
    return storedSamples(home, offset, type, shape);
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
        closeChangedImages();
        return guarded(State{path, openHdf5(path), cacheBytes.value_or(installedMemory() / 4)});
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
        {
            const HighFive::DataSet dataset = state_->file.getDataSet(name);
            const std::vector<std::size_t> sizes = dataset.getDimensions();
            if (sizes.size() > 3)
                throw InputError("{} has {} dimensions; only 2D and 3D images are read", subject, sizes.size());
            shape = checkedShape(subject, std::vector<Index>(sizes.rbegin(), sizes.rend()));
            stack.type = sampleTypeOf(dataset, subject);
            stack.twoDimensional = sizes.size() == 2;
            stack.values = plainImages(dataset.getId(), subject, stack.type, shape);
        }
        if (!stack.values)
            stack.values = decodedImages(state_->file, name, subject, stack.type, shape, state_->cacheBytes);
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
        const Hdf5Sources held = checkComplete(dataset.getId(), state_->subject(name));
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
