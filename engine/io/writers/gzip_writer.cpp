// As pigz does it: blocks are deflated side by side, and make one stream that any reader takes.
#include <fcntl.h>
#include <oneapi/tbb/task_arena.h>
#include <zlib.h>

#include <algorithm>

#include "engine/core/in_order.hpp"
#include "engine/io/writers/output_format.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

struct Deflated {
    std::string bytes;
    uLong checksum = 0;
    Index plainBytes = 0;
};

std::string deflatedBy(int strategy, std::string& plain, bool last) {
    constexpr int headerless = -15, memoryLevel = 8, flushBytes = 16;
    z_stream stream{};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, headerless, memoryLevel, strategy) != Z_OK)
        throw std::bad_alloc();
    const std::unique_ptr<z_stream, decltype(&deflateEnd)> ending(&stream, deflateEnd);
    std::string bytes(deflateBound(&stream, plain.size()) + flushBytes, '\0');
    stream.next_in = reinterpret_cast<Bytef*>(plain.data());
    stream.avail_in = plain.size();
    stream.next_out = reinterpret_cast<Bytef*>(bytes.data());
    stream.avail_out = bytes.size();
    const int result = deflate(&stream, last ? Z_FINISH : Z_SYNC_FLUSH);
    require(result == (last ? Z_STREAM_END : Z_OK) && stream.avail_out > 0, "zlib's bound holds");
    bytes.resize(stream.total_out);
    return bytes;
}

Deflated deflated(std::string plain, bool last) {
    // A search for repeats takes most of the time, and in noisy voxels it finds none.
    std::string bytes = deflatedBy(Z_RLE, plain, last);
    if (bytes.size() < plain.size() / 2) bytes = deflatedBy(Z_DEFAULT_STRATEGY, plain, last);
    return {std::move(bytes), crc32_z(0, reinterpret_cast<const Bytef*>(plain.data()), plain.size()),
            std::ssize(plain)};
}

}  // namespace

void writeGzipped(const fs::path& file, const FilledDraft& volume, Progress& progress) {
    constexpr Index blockBytes = Index{1} << 18;
    const InputFile plain(volume.root);
    const Descriptor packed(file, O_WRONLY | O_CREAT | O_EXCL, volume.output);
    Index length = 0, unstarted = 0;
    const auto append = [&](std::string_view bytes) {
        packed.write(length, bytes);
        length += std::ssize(bytes);
        if (length - unstarted < Descriptor::writeBehindBytes) return;
        unstarted = length;
        packed.startWriteBack();
    };
    append({"\x1F\x8B\x08\0\0\0\0\0\x04\x03", 10});
    uLong checksum = 0;
    const Index count = ceilDiv(plain.size(), blockBytes);
    Progress quiet({}, &progress);
    for (const Range batch : Range{0, count}.split(Index{2} * tbb::this_task_arena::max_concurrency())) {
        std::vector<Deflated> blocks(batch.size());
        forEachInOrder(batch.size(), quiet, [&](Index k) {
            blocks[k] = deflated(plain.text((batch.begin + k) * blockBytes, blockBytes), batch.begin + k == count - 1);
        });
        for (const Deflated& block : blocks) {
            append(block.bytes);
            checksum = crc32_combine(checksum, block.checksum, block.plainBytes);
        }
        progress.advance(static_cast<double>(batch.end) / count);
    }
    const std::array trailer{static_cast<std::uint32_t>(checksum), static_cast<std::uint32_t>(plain.size())};
    append({reinterpret_cast<const char*>(trailer.data()), sizeof trailer});
}

}  // namespace tomodesk
