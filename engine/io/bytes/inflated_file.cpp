#include "engine/io/bytes/input_file.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <list>
#include <mutex>
#include <vector>

#include "kernels/base/errors.hpp"
#include "kernels/base/range.hpp"

namespace tomodesk {
namespace {

constexpr Index bufferBytes = Index{1} << 16;

/// A place in the stream, with the state that unpacking needs to go on from there: about 40 KiB.
class Cursor {
public:
    Cursor(const InputFile& file, Index start) : file_(file), packedPosition_(start) {
        constexpr int zlibOrGzip = MAX_WBITS + 32;
        if (inflateInit2(&stream_, zlibOrGzip) != Z_OK) throw std::bad_alloc();
    }
    Cursor(const Cursor& other)
        : file_(other.file_), packedPosition_(other.packedPosition_), position_(other.position_), ended_(other.ended_) {
        if (inflateCopy(&stream_, const_cast<z_stream*>(&other.stream_)) != Z_OK) throw std::bad_alloc();
    }
    Cursor& operator=(const Cursor&) = delete;
    ~Cursor() { inflateEnd(&stream_); }

    Index position() const { return position_; }

    /// Unpacks `bytes` into `to`, or skips them if it is null.
    void advance(Index bytes, Bytef* to) {
        for (const Index end = position_ + bytes; position_ < end;) {
            // Parallel compressors write one gzip stream after another.
            if (ended_) inflateReset(&stream_);
            step(end - position_, to == nullptr ? nullptr : to + bytes - (end - position_));
        }
    }

    /// Runs on to the checksum, unless more content comes first.
    void finish() {
        for (const Index end = position_; !ended_ && position_ == end;) step(1, nullptr);
    }

private:
    void step(Index wanted, Bytef* to) {
        std::array<Bytef, bufferBytes> packed, skipped;
        const Index room = std::min(wanted, to == nullptr ? bufferBytes : 16 * bufferBytes);
        const Index offered = std::min({bufferBytes, room + 64, file_.size() - packedPosition_});
        if (offered <= 0)
            throw InputError("{} is cut off: its compressed data end after {} bytes", file_.name(), position_);
        file_.read(packedPosition_, offered, packed.data());
        stream_.next_in = packed.data();
        stream_.avail_in = offered;
        stream_.next_out = to == nullptr ? skipped.data() : to;
        stream_.avail_out = room;
        const int status = inflate(&stream_, Z_NO_FLUSH);
        if (status != Z_OK && status != Z_STREAM_END)
            throw InputError("{} is damaged: {}", file_.name(), stream_.msg == nullptr ? zError(status) : stream_.msg);
        ended_ = status == Z_STREAM_END;
        packedPosition_ += offered - stream_.avail_in;
        position_ += room - stream_.avail_out;
        stream_.next_in = stream_.next_out = nullptr;
    }

    const InputFile& file_;
    z_stream stream_{};
    Index packedPosition_, position_ = 0;
    bool ended_ = false;
};

class InflatedFile final : public ByteSource {
public:
    InflatedFile(std::shared_ptr<InputFile> file, Index start, Index bytes, Progress& progress)
        : file_(std::move(file)), spacing_(std::max(ceilDiv(bytes, mostMarks), Index{1} << 20)) {
        Cursor cursor(*file_, start);
        for (const Range stretch : Range{0, bytes}.split(spacing_)) {
            marks_.push_back(std::make_unique<Cursor>(cursor));
            while (cursor.position() < stretch.end) {
                cursor.advance(std::min(stretch.end - cursor.position(), Index{1} << 24), nullptr);
                progress.advance(static_cast<double>(cursor.position()) / bytes);
            }
        }
        cursor.finish();
    }

    bool compressed() const override { return true; }

    void read(Index offset, Index bytes, void* to) const override {
        auto cursor = cursorBefore(offset);
        cursor->advance(offset - cursor->position(), nullptr);
        cursor->advance(bytes, static_cast<Bytef*>(to));
        const std::scoped_lock lock(mutex_);
        recent_.push_front(std::move(cursor));
        if (std::ssize(recent_) > mostRecent) recent_.pop_back();
    }

private:
    static constexpr Index mostMarks = 1024, mostRecent = 128;

    /// Where an earlier read ended, if that is nearer than a mark.
    std::unique_ptr<Cursor> cursorBefore(Index offset) const {
        const Cursor& mark = *marks_.at(offset / spacing_);
        const std::scoped_lock lock(mutex_);
        const auto reached = [&](const auto& cursor) { return cursor->position() <= offset ? cursor->position() : -1; };
        const auto nearest = std::ranges::max_element(recent_, {}, reached);
        if (nearest == recent_.end() || reached(*nearest) < mark.position()) return std::make_unique<Cursor>(mark);
        auto cursor = std::move(*nearest);
        recent_.erase(nearest);
        return cursor;
    }

    std::shared_ptr<InputFile> file_;
    Index spacing_;
    std::vector<std::unique_ptr<Cursor>> marks_;
    mutable std::mutex mutex_;
    mutable std::list<std::unique_ptr<Cursor>> recent_;
};

}  // namespace

std::shared_ptr<ByteSource> inflatedFile(std::shared_ptr<InputFile> file, Index start, Index bytes,
                                         Progress& progress) {
    checkCanUnpackTo(*file, bytes);
    return std::make_shared<InflatedFile>(std::move(file), start, bytes, progress);
}

void checkCanUnpackTo(const InputFile& file, Index bytes) {
    constexpr Index bestDeflateRatio = 1032;
    file.checkHolds(0, bytes / bestDeflateRatio);
}

}  // namespace tomodesk
