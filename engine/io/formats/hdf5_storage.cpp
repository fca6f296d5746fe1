#include "engine/io/formats/hdf5_storage.hpp"

#include <algorithm>
#include <cerrno>

#include "engine/core/read_only_storage.hpp"
#include "engine/io/formats/hdf5_checks.hpp"
#include "engine/io/formats/hdf5_chunks.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

class OpenDataset {
public:
    OpenDataset(HighFive::DataSet dataset, const Hdf5Sources& sources)
        : dataset_(std::move(dataset)), heldOpen_(sources.heldOpen) {
        for (const fs::path& file : sources.files) stamps_.push_back(stampOf(absolute(file)));
    }

    const HighFive::DataSet& get(const std::string& subject) const {
        if (!dataset_) throw InputError("{} has changed since it was opened; open it again", subject);
        return *dataset_;
    }

    void closeIfChanged() {
        const auto stands = [](const Stamp& stamp) { return stamp == stampOf(std::get<fs::path>(stamp)); };
        if (dataset_ && !std::ranges::all_of(stamps_, stands)) dataset_.reset(), heldOpen_.clear();
    }

private:
    using Stamp = std::tuple<fs::path, std::uintmax_t, fs::file_time_type>;

    static Stamp stampOf(const fs::path& file) {
        std::error_code gone;
        return {file, file_size(file, gone), last_write_time(file, gone)};
    }

    std::optional<HighFive::DataSet> dataset_;
    std::vector<std::shared_ptr<Hdf5Identifier>> heldOpen_;
    std::vector<Stamp> stamps_;
};

/// Of the whole process, as the library's own table of open files is.
std::vector<std::weak_ptr<OpenDataset>> openDatasets;

class Hdf5Storage final : public ReadOnlyStorage {
public:
    Hdf5Storage(const HighFive::DataSet& dataset, const Hdf5Sources& sources, std::string subject,
                const SampleType& type, Shape shape, std::optional<Shape> joint)
        : dataset_(guarded(OpenDataset(dataset, sources))),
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
        inLibrary(subject_, [&] {
            const HighFive::DataSet& dataset = dataset_->get(subject_);
            errno = 0;
            const auto skipped = 3 - dataset.getSpace().getNumberDimensions();
            const std::array<Index, 3> first{plane, rows.begin, 0}, sizes{1, rows.size(), shape_.columns};
            dataset
                .select(std::vector<std::size_t>(first.begin() + skipped, first.end()),
                        std::vector<std::size_t>(sizes.begin() + skipped, sizes.end()))
                .read_raw(stored.get(), dataset.getDataType());
            // The only trace of a source that could not be opened, and was taken for zeros.
            if (errno == EMFILE || errno == ENFILE)
                throw InputError("can't read {}: {}; raise `ulimit -n`", subject_, systemError());
        });
        convertSamples(type_, stored.get(), count, to);
    }

private:
    /// Only the fetching of a chunk waits for the library, so that many threads unpack at once.
    void inflateRows(Index plane, Range rows, float* to) const {
        const Shape chunk = chunks_.shape();
        for (Index top = rows.begin / chunk.rows * chunk.rows; top < rows.end; top += chunk.rows)
            for (Index left = 0; left < shape_.columns; left += chunk.columns) {
                const auto fetch = [&] {
                    return chunks_.fetch(dataset_->get(subject_).getId(), plane, top, left, subject_);
                };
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

/// Frames are read one by one, so a compressed chunk that spans several has to stay decoded between them.
/// If a layer of chunks passes `mostBytes`, only a row of them stays, and `joint` is set.
HighFive::DataSetAccessProps accessFor(const Hdf5Chunks& chunks, const Hdf5Sources& sources, Shape shape,
                                       double mostBytes, std::optional<Shape>& joint) {
    HighFive::DataSetAccessProps access;
    // Each source of a virtual dataset gets a cache of this size, and keeps it.
    if (sources.deepSources > 0)
        access.add(cacheOf(2 * sources.layerChunks, std::min(2 * sources.layerBytes, mostBytes / sources.deepSources)));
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

Array decodedImages(const HighFive::File& file, const std::string& name, const std::string& subject,
                    const SampleType& type, Shape shape, double cacheBytes) {
    // Closed before it is opened for good, or its first cache would stay.
    const Hdf5Sources sources = checkComplete(file.getDataSet(name).getId(), subject);
    const Hdf5Chunks chunks(file.getDataSet(name).getId());
    std::optional<Shape> joint;
    const auto access = accessFor(chunks, sources, shape, cacheBytes, joint);
    return {std::make_shared<Hdf5Storage>(file.getDataSet(name, access), sources, subject, type, shape, joint), shape};
}

void closeChangedImages() {
    std::erase_if(openDatasets, [](const auto& dataset) { return dataset.expired(); });
    for (const auto& dataset : openDatasets)
        if (const auto open = dataset.lock()) open->closeIfChanged();
}

}  // namespace tomodesk
