#include "engine/io/bytes/stored_voxels.hpp"

#include <fcntl.h>
#include <oneapi/tbb/parallel_for_each.h>

#include <algorithm>
#include <limits>

#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

/// Of a piece that is gathered or converted, which then stays in the cache.
constexpr Index bufferSamples = Index{1} << 18;

/// Returns how many lie outside the window, by more than rounding.
template <class Integer>
[[gnu::always_inline]] inline Index quantise(const SampleType& type, const float* __restrict from, Index count,
                                             Integer* __restrict to) {
    const double scale = 1 / type.slope, shift = 0.5 - type.intercept / type.slope;
    constexpr float largest = std::numeric_limits<Integer>::max();
    int clipped = 0;
    for (Index i = 0; i < count; ++i) {
        const auto level = static_cast<float>(from[i] * scale + shift);
        clipped += (level < 0 ? 1 : 0) + (level >= largest + 1 ? 1 : 0);
        to[i] = static_cast<int>(std::min(largest, std::max(0.f, level)));
    }
    return clipped;
}

TOMODESK_WIDE_LOOPS Index storeSamples(const SampleType& type, const float* from, Index count, void* to) {
    if (type.bytes == 1) return quantise(type, from, count, static_cast<std::uint8_t*>(to));
    if (type.bytes == 2) return quantise(type, from, count, static_cast<std::uint16_t*>(to));
    std::copy_n(from, count, static_cast<float*>(to));
    return 0;
}

}  // namespace

Shape VoxelLayout::chunks() const {
    return {ceilDiv(size.columns, chunk.columns), ceilDiv(size.rows, chunk.rows), ceilDiv(size.planes, chunk.planes)};
}

std::filesystem::path VoxelLayout::fileOf(Index number) const {
    const Shape all = chunks();
    return file({number % all.columns, number / all.columns % all.rows, number / all.planeSize()});
}

void VoxelLayout::checkWhole() const {
    for (Index number = 0; number < chunks().count(); ++number) InputFile(fileOf(number)).checkHolds(0, fileBytes());
}

StoredVoxels::StoredVoxels(VoxelLayout layout, std::filesystem::path shownName)
    : layout_(std::move(layout)),
      shownName_(std::move(shownName)),
      clipped_(shownName_.empty() ? 0 : layout_.size.planes) {
    if (shownName_.empty() || layout_.chunks().count() > 1) return;
    onlyFile_.emplace(layout_.fileOf(0), O_RDWR, shownName_);
    if (MemoryFile::suits(*onlyFile_, layout_.fileBytes())) inMemory_.emplace(*onlyFile_, layout_.fileBytes());
}

std::vector<StoredVoxels::Piece> StoredVoxels::piecesOf(Index plane, Range rows) const {
    const Shape chunk = layout_.chunk, chunks = layout_.chunks();
    const bool asInMemory = chunk.columns == layout_.size.columns && layout_.type.bytes == sizeof(float);
    const Index mostRows = asInMemory ? chunk.rows : ceilDiv(bufferSamples, chunk.columns);
    std::vector<Piece> pieces;
    for (Index row = rows.begin; row < rows.end; row = pieces.back().rows.end) {
        const Index down = row / chunk.rows, end = std::min({rows.end, (down + 1) * chunk.rows, row + mostRows});
        const Index first = (plane % chunk.planes * chunk.rows + row % chunk.rows) * chunk.columns;
        Index number = (plane / chunk.planes * chunks.rows + down) * chunks.columns;
        for (const Range columns : Range{0, layout_.size.columns}.split(chunk.columns))
            pieces.push_back({number++, layout_.offset + first * layout_.type.bytes, {row, end}, columns});
    }
    return pieces;
}

void StoredVoxels::readRows(Index plane, Range rows, float* to) const {
    const Index width = layout_.size.columns, storedWidth = layout_.chunk.columns;
    std::vector<float> buffer;
    for (const Piece& piece : piecesOf(plane, rows)) {
        const Index count = piece.rows.size() * storedWidth;
        float* corner = to + (piece.rows.begin - rows.begin) * width + piece.columns.begin;
        buffer.resize(storedWidth == width ? 0 : count);
        readSamples(InputFile(layout_.fileOf(piece.number)), piece.offset, layout_.type, count,
                    buffer.empty() ? corner : buffer.data());
        for (Index row = 0; !buffer.empty() && row < piece.rows.size(); ++row)
            std::copy_n(&buffer[row * storedWidth], piece.columns.size(), corner + row * width);
    }
}

void StoredVoxels::writeRows(Index plane, Range rows, const float* from) {
    require(!shownName_.empty(), "the array can be written");
    const Index width = layout_.size.columns, rowBytes = layout_.chunk.columns * layout_.type.bytes;
    const Index sampleBytes = layout_.type.bytes;
    const bool cut = layout_.chunk.columns != width;
    std::vector<std::byte> band, part;
    for (const Piece& piece : piecesOf(plane, rows)) {
        const Index bytes = piece.rows.size() * rowBytes, count = piece.rows.size() * width;
        const float* first = from + (piece.rows.begin - rows.begin) * width;
        const void* samples = first;
        if (cut || sampleBytes != sizeof(float)) {
            // Whole rows, since memory is slow to give a chunk's short ones.
            band.resize(count * sampleBytes);
            if (piece.columns.begin == 0) clipped_[plane] += storeSamples(layout_.type, first, count, band.data());
            samples = band.data();
        }
        if (cut) {
            if (piece.columns.size() < layout_.chunk.columns) part.clear();  // so that the padding is zero
            part.resize(bytes);
            for (Index row = 0; row < piece.rows.size(); ++row)
                std::copy_n(&band[(row * width + piece.columns.begin) * sampleBytes],
                            piece.columns.size() * sampleBytes, &part[row * rowBytes]);
            samples = part.data();
        }
        if (inMemory_) {
            inMemory_->write(piece.offset, samples, bytes);
            continue;
        }
        withFile(piece.number, [&](const Descriptor& file) { file.write(piece.offset, samples, bytes); });
        noteWritten(piece.number, bytes);
    }
}

void StoredVoxels::withFile(Index number, const std::function<void(const Descriptor&)>& work) const {
    if (onlyFile_) return work(*onlyFile_);
    work(Descriptor(layout_.fileOf(number), O_WRONLY, shownName_));
}

void StoredVoxels::noteWritten(Index number, Index bytes) {
    std::set<Index> earlier, latest;
    {
        const std::scoped_lock lock(mutex_);
        unstarted_.insert(number);
        unflushed_.insert(number);
        unstartedBytes_ += bytes;
        if (unstartedBytes_ < Descriptor::writeBehindBytes) return;
        unstartedBytes_ = 0;
        latest.swap(unstarted_);
        earlier = std::exchange(started_, latest);
    }
    for (const Index each : latest) {
        withFile(each, &Descriptor::startWriteBack);
        earlier.erase(each);
    }
    for (const Index each : earlier) withFile(each, &Descriptor::awaitWriteBack);
}

void StoredVoxels::flush() {
    std::set<Index> written;
    {
        const std::scoped_lock lock(mutex_);
        written.swap(unflushed_);
    }
    tbb::parallel_for_each(written, [&](Index number) { withFile(number, &Descriptor::flush); });
}

}  // namespace tomodesk
