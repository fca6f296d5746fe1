#include "engine/io/formats/hdf5/hdf5_chunks.hpp"

#include <zlib.h>

#include <array>

#include "engine/io/formats/hdf5/hdf5_library.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

/// A shuffled chunk holds the first bytes of all samples, then the second bytes, and so on.
template <Index sampleBytes>
void unshuffle(const std::byte* __restrict from, Index count, std::byte* __restrict to) {
    for (Index sample = 0; sample < count; ++sample)
        for (Index part = 0; part < sampleBytes; ++part) to[sample * sampleBytes + part] = from[part * count + sample];
}

}  // namespace

Hdf5Chunks::Hdf5Chunks(hid_t dataset) {
    const Hdf5Identifier list(H5Dget_create_plist(dataset)), space(H5Dget_space(dataset)), type(H5Dget_type(dataset));
    const int filters = H5Pget_nfilters(list.id), rank = H5Sget_simple_extent_ndims(space.id);
    std::array<hsize_t, 3> chunk{1, 1, 1}, whole{1, 1, 1};
    if (filters <= 0 || rank < 2 || rank > 3 || H5Pget_chunk(list.id, rank, &chunk[3 - rank]) != rank) return;
    H5Sget_simple_extent_dims(space.id, &whole[3 - rank], nullptr);
    shape_ = {static_cast<Index>(chunk[2]), static_cast<Index>(chunk[1]), static_cast<Index>(chunk[0])};
    sampleBytes_ = H5Tget_size(type.id);
    inLayer_ = ceilDiv(whole[1], shape_.rows) * ceilDiv(whole[2], shape_.columns);
    spanFrames_ = 2 * chunk[1] > whole[1];

    const auto filter = [&](int index) {
        return H5Pget_filter2(list.id, index, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
    };
    unsigned edgesStoredPlain = 0;
    H5Pget_chunk_opts(list.id, &edgesStoredPlain);
    shuffled_ = filter(0) == H5Z_FILTER_SHUFFLE;
    deflatedByFrame_ = rank == 3 && shape_.planes == 1 && edgesStoredPlain == 0 && filters == (shuffled_ ? 2 : 1) &&
                       filter(filters - 1) == H5Z_FILTER_DEFLATE;
}

Hdf5Chunks::Stored Hdf5Chunks::fetch(hid_t dataset, Index plane, Index row, Index column,
                                     const std::string& subject) const {
    const std::array<hsize_t, 3> first{static_cast<hsize_t>(plane), static_cast<hsize_t>(row),
                                       static_cast<hsize_t>(column)};
    const hsize_t mostBytes = 2 * shape_.count() * sampleBytes_ + 1024;
    hsize_t bytes = 0;
    Stored chunk;
    if (H5Dget_chunk_storage_size(dataset, first.data(), &bytes) >= 0 && bytes <= mostBytes) chunk.bytes.resize(bytes);
    if (chunk.bytes.empty() ||
        H5Dread_chunk(dataset, H5P_DEFAULT, first.data(), &chunk.skipped, chunk.bytes.data()) < 0)
        throw InputError("{} is damaged: frame {}, counted from 0, can't be read", subject, plane);
    return chunk;
}

std::vector<std::byte> Hdf5Chunks::unpack(Stored chunk, const std::string& subject) const {
    const std::size_t bytes = shape_.count() * sampleBytes_;
    std::vector<std::byte> samples = std::move(chunk.bytes);
    if ((chunk.skipped & (shuffled_ ? 2 : 1)) == 0) {
        std::vector<std::byte> inflated(bytes);
        uLongf made = bytes;
        const int status = uncompress(reinterpret_cast<Bytef*>(inflated.data()), &made,
                                      reinterpret_cast<const Bytef*>(samples.data()), samples.size());
        if (status != Z_OK) throw InputError("{} is damaged: {}", subject, zError(status));
        inflated.resize(made);
        samples = std::move(inflated);
    }
    if (samples.size() != bytes)
        throw InputError("{} is damaged: a chunk has {} bytes in place of {}", subject, samples.size(), bytes);
    if (!shuffled_ || (chunk.skipped & 1) != 0 || sampleBytes_ == 1) return samples;
    std::vector<std::byte> ordered(bytes);
    (sampleBytes_ == 2   ? unshuffle<2>
     : sampleBytes_ == 4 ? unshuffle<4>
                         : unshuffle<8>)(samples.data(), shape_.count(), ordered.data());
    return ordered;
}

}  // namespace tomodesk
