#include "engine/io/formats/hdf5/hdf5_storage.hpp"

#include <algorithm>

#include "engine/core/read_only_storage.hpp"
#include "engine/io/formats/hdf5/hdf5_chunks.hpp"
#include "engine/io/formats/hdf5/hdf5_mosaic.hpp"

namespace tomodesk {
namespace {

class OpenDataset {
public:
    /// A virtual one is closed, and its sources are opened as they are read.
    OpenDataset(const HighFive::DataSet& dataset, const Hdf5Sources& sources, OpenSources opened)
        : type_(H5Tcopy(dataset.getDataType().getId())), mosaic_(sources.mosaic), opened_(std::move(opened)) {
        for (const std::size_t size : dataset.getDimensions()) sizes_.push_back(size);
        if (!mosaic_) dataset_ = dataset;
        for (const fs::path& file : sources.files) stamps_.push_back(stampOf(absolute(file)));
    }

    /// Of one that is not virtual.
    hid_t id(const std::string& subject) const {
        refuseIfChanged(subject);
        return dataset_.value().getId();
    }

    /// The samples as they are stored.
    void read(Index plane, Range rows, void* to, const std::string& subject) {
        refuseIfChanged(subject);
        const auto rank = static_cast<int>(sizes_.size());
        const std::array<hsize_t, 3> first{static_cast<hsize_t>(plane), static_cast<hsize_t>(rows.begin), 0},
            count{1, static_cast<hsize_t>(rows.size()), sizes_.back()};
        const Hdf5Identifier selection(H5Screate_simple(rank, sizes_.data(), nullptr)),
            memory(H5Screate_simple(rank, &count[3 - rank], nullptr));
        H5Sselect_hyperslab(selection.id, H5S_SELECT_SET, &first[3 - rank], nullptr, &count[3 - rank], nullptr);
        if (mosaic_)
            mosaic_->read(type_.id, memory.id, selection.id, to, opened_);
        else if (H5Dread(id(subject), type_.id, memory.id, selection.id, H5P_DEFAULT, to) < 0)
            throw InputError("{} is damaged: frame {}, counted from 0, can't be read", subject, plane);
    }

    void closeIfChanged() {
        const auto stands = [](const Stamp& stamp) { return stamp == stampOf(std::get<fs::path>(stamp)); };
        if (changed_ || std::ranges::all_of(stamps_, stands)) return;
        changed_ = true;
        dataset_.reset();
        opened_.closeAll();
    }

private:
    using Stamp = std::tuple<fs::path, std::uintmax_t, fs::file_time_type>;

    static Stamp stampOf(const fs::path& file) {
        std::error_code gone;
        return {file, file_size(file, gone), last_write_time(file, gone)};
    }

    void refuseIfChanged(const std::string& subject) const {
        if (changed_) throw InputError("{} has changed since it was opened; open it again", subject);
    }

    Hdf5Identifier type_;
    std::vector<hsize_t> sizes_;
    std::optional<HighFive::DataSet> dataset_;
    std::shared_ptr<const Hdf5Mosaic> mosaic_;
    OpenSources opened_;
    std::vector<Stamp> stamps_;
    bool changed_ = false;
};

/// Of the whole process, as the library's own table of open files is.
std::vector<std::weak_ptr<OpenDataset>> openDatasets;

class Hdf5Storage final : public ReadOnlyStorage {
public:
    Hdf5Storage(const HighFive::DataSet& dataset, const Hdf5Sources& sources, OpenSources opened, std::string subject,
                const SampleType& type, Shape shape, std::optional<Shape> joint)
        : dataset_(new OpenDataset(dataset, sources, std::move(opened)),
                   [](OpenDataset* closing) { inLibrary("", [&] { delete closing; }); }),
          subject_(std::move(subject)),
          type_(type),
          shape_(shape),
          chunks_(dataset.getId()),
          wholePlanes_(sources.wholePlanes),
          joint_(joint) {
        openDatasets.push_back(dataset_);
    }

    std::optional<Shape> jointBlock() const override { return joint_; }
    bool decodesWholePlanes() const override { return wholePlanes_; }

    void readRows(Index plane, Range rows, float* to) const override {
        if (chunks_.deflatedByFrame()) return inflateRows(plane, rows, to);
        const Index count = rows.size() * shape_.columns;
        const auto stored = std::make_unique_for_overwrite<std::byte[]>(count * type_.bytes);
        inLibrary(subject_, [&] { dataset_->read(plane, rows, stored.get(), subject_); });
        convertSamples(type_, stored.get(), count, to);
    }

private:
    /// Only the fetching of a chunk waits for the library, so that many threads unpack at once.
    void inflateRows(Index plane, Range rows, float* to) const {
        const Shape chunk = chunks_.shape();
        for (Index top = rows.begin / chunk.rows * chunk.rows; top < rows.end; top += chunk.rows)
            for (Index left = 0; left < shape_.columns; left += chunk.columns) {
                const auto fetch = [&] { return chunks_.fetch(dataset_->id(subject_), plane, top, left, subject_); };
                const auto samples = chunks_.unpack(inLibrary(subject_, fetch), subject_);
                for (Index row = std::max(top, rows.begin); row < std::min(top + chunk.rows, rows.end); ++row)
                    convertSamples(type_, &samples[(row - top) * chunk.columns * type_.bytes],
                                   std::min(chunk.columns, shape_.columns - left),
                                   to + (row - rows.begin) * shape_.columns + left);
            }
    }

    std::shared_ptr<OpenDataset> dataset_;
    std::string subject_;
    SampleType type_;
    Shape shape_;
    Hdf5Chunks chunks_;
    bool wholePlanes_;
    std::optional<Shape> joint_;
};

HighFive::Caching cacheOf(Index chunks, double bytes) {
    return {static_cast<std::size_t>(std::min(16 * chunks, Index{1} << 22) + 1), static_cast<std::size_t>(bytes), 0};
}

/// Each open source takes about half a megabyte, and has a cache of chunks.
OpenSources roomForSources(const Hdf5Sources& sources, double mostBytes) {
    constexpr double megabyte = 1 << 20;
    const auto count =
        static_cast<Index>(std::clamp<double>(mostBytes / megabyte, OpenSources::fewest, OpenSources::most));
    HighFive::DataSetAccessProps access;
    if (sources.deepSources > 0)
        access.add(cacheOf(2 * sources.layerChunks,
                           std::min(2 * sources.layerBytes, mostBytes / std::min(sources.deepSources, count))));
    else
        access.add(cacheOf(32, std::min(megabyte, mostBytes / count)));
    return OpenSources(count, access);
}

/// Frames are read one by one, so a compressed chunk that spans several has to stay decoded between them.
/// If a layer of chunks passes `mostBytes`, only a row of them stays, and `joint` is set.
HighFive::DataSetAccessProps accessFor(const Hdf5Chunks& chunks, Shape shape, double mostBytes,
                                       std::optional<Shape>& joint) {
    HighFive::DataSetAccessProps access;
    const Shape chunk = chunks.shape();
    if (chunk.count() == 0 || chunks.deflatedByFrame()) return access;
    const Index layers = shape.planes > chunk.planes ? 2 : 1;
    const double rowBytes = chunks.layerBytes() / ceilDiv(shape.rows, chunk.rows);
    if (chunk.planes > 1 && chunks.layerBytes() > mostBytes)
        joint = {shape.columns, chunk.rows, std::min(chunk.planes, shape.planes)};
    access.add(cacheOf(layers * chunks.inLayer(),
                       std::min(layers * chunks.layerBytes(), joint ? std::max(mostBytes, rowBytes) : mostBytes)));
    return access;
}

}  // namespace

Array decodedImages(const HighFive::File& file, const std::string& name, const Hdf5Sources& sources,
                    const std::string& subject, const SampleType& type, Shape shape, double cacheBytes) {
    // Closed before it is opened for good, or its first cache would stay.
    const Hdf5Chunks chunks(file.getDataSet(name).getId());
    std::optional<Shape> joint;
    const auto access = accessFor(chunks, shape, cacheBytes, joint);
    return {std::make_shared<Hdf5Storage>(file.getDataSet(name, access), sources, roomForSources(sources, cacheBytes),
                                          subject, type, shape, joint),
            shape};
}

void closeChangedImages() {
    std::erase_if(openDatasets, [](const auto& dataset) { return dataset.expired(); });
    for (const auto& dataset : openDatasets)
        if (const auto open = dataset.lock()) open->closeIfChanged();
}

}  // namespace tomodesk
