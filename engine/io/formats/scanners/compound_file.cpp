// Microsoft's compound file format, as far as reading needs it. libgsf is not used, since damaged directories make it
// loop and allocate for ever.
#include "engine/io/formats/scanners/compound_file.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "engine/io/words.hpp"
#include "kernels/base/errors.hpp"
#include "kernels/base/range.hpp"

namespace tomodesk {
namespace {

using Table = std::vector<std::uint32_t>;

/// Numbers from here on mean an end, or no link.
constexpr std::uint32_t firstMark = 0xfffffffa;
constexpr Index smallSectorBytes = 64, leastLargeStream = 4096, mostEntries = Index{1} << 21, longestPath = 256;

struct Header {
    std::uint64_t signature;
    std::array<char, 22> unused;
    std::uint16_t sectorShift;
    std::array<std::uint32_t, 3> unusedToo;
    std::uint32_t tableSectors, directory, transaction, smallLimit, smallTable, smallTableSectors, moreTables,
        moreCount;
    std::array<std::uint32_t, 109> firstTables;
};

struct Entry {
    enum Kind : std::uint8_t { storage = 1, stream = 2 };

    std::array<char16_t, 32> name;
    std::uint16_t nameBytes;
    Kind kind;
    std::uint8_t color;
    std::uint32_t left, right, child;
    std::array<char, 36> unused;
    std::uint32_t start;
    std::uint64_t bytes;

    /// The names that are asked for are ASCII.
    std::string lowerName() const {
        std::string text;
        for (std::size_t k = 0; k < name.size() && name[k] != 0; ++k)
            text += name[k] < 128 ? static_cast<char>(name[k]) : '?';
        return lowerCase(text);
    }
};
static_assert(sizeof(Header) == 512 && sizeof(Entry) == 128);

/// Bytes that lie in equal sectors of a source.
class Chain final : public CompoundFile::Stream {
public:
    Chain(std::shared_ptr<const ByteSource> source, Table sectors, Index sectorBytes, Index firstSectorAt, Index bytes)
        : source_(std::move(source)),
          sectors_(std::move(sectors)),
          sectorBytes_(sectorBytes),
          firstSectorAt_(firstSectorAt),
          bytes_(bytes) {}

    Index size() const override { return bytes_; }

    void read(Index offset, Index bytes, void* to) const override {
        require(offset >= 0 && offset + bytes <= bytes_, "the bytes lie in the stream");
        for (Index done = 0; done < bytes;) {
            const Index first = (offset + done) / sectorBytes_, within = (offset + done) % sectorBytes_;
            Index end = first + 1;
            while (end * sectorBytes_ < offset + bytes && sectors_[end] == sectors_[end - 1] + 1) ++end;
            const Index run = std::min((end - first) * sectorBytes_ - within, bytes - done);
            source_->read(firstSectorAt_ + sectors_[first] * sectorBytes_ + within, run, static_cast<char*>(to) + done);
            done += run;
        }
    }

    template <class Value>
    std::vector<Value> as() const {
        std::vector<Value> values(bytes_ / sizeof(Value));
        read(0, values.size() * sizeof(Value), values.data());
        return values;
    }

private:
    std::shared_ptr<const ByteSource> source_;
    Table sectors_;
    Index sectorBytes_, firstSectorAt_, bytes_;
};

}  // namespace

/// The tables say which sector follows which. Streams under 4 KiB lie in small sectors within one large stream.
class CompoundFile::Tree {
public:
    explicit Tree(const std::filesystem::path& path) : name(path), file(std::make_shared<InputFile>(path)) {
        Header header{};
        if (file->size() >= Index{sizeof header}) file->read(0, sizeof header, &header);
        if (header.signature != 0xe11ab1a1e011cfd0 || (header.sectorShift != 9 && header.sectorShift != 12))
            throw InputError("{} is not an OLE compound file", name);
        sectorBytes_ = Index{1} << header.sectorShift;
        table_ = whole(tableSectors(header)).as<std::uint32_t>();
        table_.resize(std::min<Index>(std::ssize(table_), sectorCount()));
        const Chain directory = whole(follow(table_, header.directory, "its directory"));
        check(directory.size() > 0 && directory.size() <= mostEntries * Index{sizeof(Entry)}, "its directory");
        const std::vector<Entry> entries = directory.as<Entry>();
        small_ = std::make_shared<Chain>(whole(follow(table_, entries[0].start, "its small streams")));
        smallTable_ = whole(follow(table_, header.smallTable, "its small streams")).as<std::uint32_t>();
        smallTable_.resize(std::min(std::ssize(smallTable_), small_->size() / smallSectorBytes));
        index(entries);
    }

    std::unique_ptr<Stream> find(const std::string& path) const {
        const auto found = streams_.find(lowerCase(path));
        if (found == streams_.end()) return nullptr;
        const auto [start, bytes] = found->second;
        const bool small = bytes < leastLargeStream;
        Table sectors = follow(small ? smallTable_ : table_, bytes > 0 ? start : firstMark, path);
        const Index each = small ? smallSectorBytes : sectorBytes_;
        check(std::ssize(sectors) * each >= bytes, path);
        if (small) return std::make_unique<Chain>(small_, std::move(sectors), each, 0, bytes);
        return std::make_unique<Chain>(file, std::move(sectors), each, each, bytes);
    }

    const std::string name;
    const std::shared_ptr<InputFile> file;

private:
    void check(bool sound, std::string_view what) const {
        if (!sound) throw InputError("{} is cut off or damaged: {} can't be read", name, what);
    }
    Index sectorCount() const { return (file->size() - 1) / sectorBytes_; }
    Chain whole(Table sectors) const {
        const Index bytes = std::ssize(sectors) * sectorBytes_;
        return {file, std::move(sectors), sectorBytes_, sectorBytes_, bytes};
    }

    /// A chain that is longer than its table has a loop.
    Table follow(const Table& table, std::uint32_t start, std::string_view what) const {
        Table sectors;
        for (std::uint32_t sector = start; sector < firstMark; sector = table[sector]) {
            check(sector < table.size() && sectors.size() < table.size(), what);
            sectors.push_back(sector);
        }
        return sectors;
    }

    Table tableSectors(const Header& header) const {
        check(header.tableSectors <= ceilDiv(sectorCount(), sectorBytes_ / 4) + 1024, "its table of sectors");
        Table sectors(header.firstTables.begin(), header.firstTables.end());
        for (std::uint32_t next = header.moreTables; sectors.size() < header.tableSectors;) {
            const Table more = whole({next}).as<std::uint32_t>();
            sectors.insert(sectors.end(), more.begin(), more.end() - 1);
            next = more.back();
        }
        sectors.resize(header.tableSectors);
        return sectors;
    }

    void index(const std::vector<Entry>& entries) {
        std::vector<bool> seen(entries.size());
        std::vector<std::pair<std::uint32_t, std::string>> waiting{{entries[0].child, ""}};
        while (!waiting.empty()) {
            const auto [number, parent] = std::move(waiting.back());
            waiting.pop_back();
            if (number >= firstMark) continue;
            check(number < entries.size() && !seen[number] && std::ssize(parent) < longestPath, "its directory");
            seen[number] = true;
            const Entry& entry = entries[number];
            waiting.insert(waiting.end(), {{entry.left, parent}, {entry.right, parent}});
            if (entry.kind == Entry::storage) waiting.emplace_back(entry.child, parent + entry.lowerName() + '/');
            // Files with the smaller sectors may have anything in the upper half of a size.
            const std::uint64_t bytes =
                sectorBytes_ == 512 ? entry.bytes & 0xffffffff : std::min(entry.bytes, std::uint64_t{1} << 60);
            if (entry.kind == Entry::stream) streams_[parent + entry.lowerName()] = {entry.start, bytes};
        }
    }

    Index sectorBytes_ = 0;
    Table table_, smallTable_;
    std::shared_ptr<Chain> small_;
    /// The first sector and the bytes of each, by its path in lower case.
    std::map<std::string, std::pair<std::uint32_t, Index>> streams_;
};

CompoundFile::CompoundFile(const std::filesystem::path& path) : tree_(std::make_shared<Tree>(path)) {}

const std::string& CompoundFile::name() const {
    return tree_->name;
}

std::unique_ptr<CompoundFile::Stream> CompoundFile::find(const std::string& name) const {
    const InputFile unchanged(tree_->file->version());
    return tree_->find(name);
}

std::unique_ptr<CompoundFile::Stream> CompoundFile::open(const std::string& name) const {
    if (auto stream = find(name)) return stream;
    throw InputError("{} lacks {}; it is damaged, or the scan was cut short", tree_->name, name);
}

}  // namespace tomodesk
