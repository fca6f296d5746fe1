#include "engine/io/formats/zarr_array.hpp"

#include <blosc.h>
#include <lz4.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <map>

#include "engine/io/words.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

/// Returns whether `from` gave exactly the bytes of `to`.
using Decoder = bool (*)(std::string_view from, std::span<char> to);

bool unpackBlosc(std::string_view from, std::span<char> to) {
    std::size_t bytes = 0;
    return blosc_cbuffer_validate(from.data(), from.size(), &bytes) == 0 && bytes == to.size() &&
           blosc_decompress_ctx(from.data(), to.data(), to.size(), 1) == std::ssize(to);
}

bool unpackZstd(std::string_view from, std::span<char> to) {
    return ZSTD_decompress(to.data(), to.size(), from.data(), from.size()) == to.size();
}

bool unpackLz4(std::string_view from, std::span<char> to) {
    constexpr std::size_t lengthBytes = 4;
    return from.size() > lengthBytes && LZ4_decompress_safe(from.data() + lengthBytes, to.data(),
                                                            from.size() - lengthBytes, to.size()) == std::ssize(to);
}

bool unpackDeflate(std::string_view from, std::span<char> to) {
    constexpr int zlibOrGzip = MAX_WBITS + 32;
    z_stream stream{};
    if (inflateInit2(&stream, zlibOrGzip) != Z_OK) throw std::bad_alloc();
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(from.data()));
    stream.avail_in = from.size();
    stream.next_out = reinterpret_cast<Bytef*>(to.data());
    stream.avail_out = to.size();
    const bool whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
    inflateEnd(&stream);
    return whole;
}

const std::map<std::string, Decoder> decoders{
    {"blosc", unpackBlosc}, {"zstd", unpackZstd}, {"lz4", unpackLz4}, {"zlib", unpackDeflate}, {"gzip", unpackDeflate}};

void loadChunk(const ZarrArray& array, Vector3<Index> at, float* to) {
    const SampleType& type = array.layout.type;
    const Shape chunk = array.layout.chunk;
    const fs::path path = array.layout.file(at);
    if (std::error_code ignored; symlink_status(path, ignored).type() == fs::file_type::not_found) {
        std::fill_n(to, chunk.count(), static_cast<float>(type.slope * array.fill + type.intercept));
        return;
    }
    const InputFile file(path);
    std::vector<float> stored(array.transposed ? chunk.count() : 0);
    float* samples = array.transposed ? stored.data() : to;
    if (array.codec.empty()) {
        readSamples(file, 0, type, chunk.count(), samples);
    } else {
        std::vector<char> bytes(chunk.count() * type.bytes);
        constexpr Index framingBytes = 4096;
        if (!decoders.at(array.codec)(file.text(0, std::ssize(bytes) * 5 / 4 + framingBytes), bytes))
            throw InputError("{} is cut off or damaged: it doesn't unpack to {} bytes", file.name(), bytes.size());
        convertSamples(type, reinterpret_cast<const std::byte*>(bytes.data()), chunk.count(), samples);
    }
    for (Index plane = 0; array.transposed && plane < chunk.planes; ++plane)
        for (Index row = 0; row < chunk.rows; ++row)
            for (Index column = 0; column < chunk.columns; ++column)
                *to++ = stored[(column * chunk.rows + row) * chunk.planes + plane];
}

}  // namespace

Index ZarrArray::checkChunks() const {
    if (!codec.empty() && !decoders.contains(codec))
        throw InputError("{} is compressed by {}; Blosc, Zstandard, LZ4, zlib and gzip are read", folder.native(),
                         excerpt(codec));
    constexpr Index mostChunkBytes = Index{1} << 30;
    if ((!codec.empty() || transposed) && layout.fileBytes() > mostChunkBytes)
        throw InputError("{} has chunks of {} bytes; the limit is {}", folder.native(), layout.fileBytes(),
                         mostChunkBytes);
    // By what is there, since a sparse array may call for any number of chunks.
    Index present = 0;
    std::error_code error, ignored;
    for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
        const std::string name = entry->path().filename();
        if (name.find_first_not_of("0123456789.c") != name.npos || entry->is_directory(ignored)) continue;
        InputFile(entry->path()).checkHolds(0, codec.empty() ? layout.fileBytes() : 1);
        ++present;
    }
    if (error) throw InputError("can't list {}: {}", folder.native(), error.message());
    return std::max(layout.chunks().count() - present, Index{0});
}

Array ZarrArray::values(bool complete, std::optional<Index> cacheBytes) const {
    if (complete && codec.empty() && !transposed) return {std::make_shared<StoredVoxels>(layout), layout.size};
    return tiledArray(layout.size, layout.chunk, cacheBytes.value_or(usualCacheBytes()),
                      [array = *this](Vector3<Index> at, float* to) { loadChunk(array, at, to); });
}

}  // namespace tomodesk
