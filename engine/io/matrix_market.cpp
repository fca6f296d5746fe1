#include "engine/io/matrix_market.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <numeric>

#include "engine/core/host_memory.hpp"
#include "engine/io/atomic_file.hpp"
#include "engine/io/bytes/input_file.hpp"
#include "engine/io/words.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

constexpr Index mostRows = Index{1} << 28, mostColumns = std::numeric_limits<std::int32_t>::max();
constexpr Index longestLine = Index{1} << 16, entriesPerReport = Index{1} << 16;

struct Entry {
    std::int32_t row, column;
    float value;
};

/// The file's lines as words, without holding it in memory.
class Lines {
public:
    explicit Lines(const std::filesystem::path& path)
        : file_(InputFile(path).version()), stream_(path, std::ios::binary) {}

    Index fileBytes() const { return file_.size; }
    std::string_view text() const { return line_; }
    const std::vector<std::string_view>& words() const { return words_; }

    /// Moves to the next line that is not blank; false at the end.
    bool next() {
        do {
            ++number_;
            if (!stream_.getline(buffer_.data(), longestLine)) {
                if (stream_.eof()) return false;
                fail(fmt::format("it can't be read, or is longer than {} characters", longestLine));
            }
            line_ = buffer_.data();
            splitWords(line_, " \t\r", words_);
        } while (words_.empty());
        return true;
    }
    bool nextData() {
        while (next())
            if (!words_[0].starts_with('%')) return true;
        return false;
    }

    Index whole(std::size_t word, const char* meaning, Index least, Index most) const {
        const double value = parseNumber(words_[word]).value_or(-1);
        if (!(value >= least && value <= most) || value != std::floor(value))
            fail(fmt::format("the {} is {}, not a whole number from {} to {}", meaning, excerpt(words_[word]), least,
                             most));
        return static_cast<Index>(value);
    }

    [[noreturn]] void fail(const std::string& reason) const {
        throw InputError("{}, line {}: {}", file_.path.native(), number_, reason);
    }

private:
    FileVersion file_;
    std::ifstream stream_;
    std::string buffer_ = std::string(longestLine, '\0');
    std::string_view line_;
    std::vector<std::string_view> words_;
    Index number_ = 0;
};

struct Header {
    bool pattern = false, symmetric = false;
    Index rows = 0, columns = 0, entries = 0;
};

Header readHeader(Lines& lines) {
    const auto is = [&](std::size_t word, const char* text) { return lowerCase(lines.words()[word]) == text; };
    if (!lines.next() || lines.words().size() != 5 || !(is(0, "%%matrixmarket") || is(0, "\uFEFF%%matrixmarket")))
        lines.fail(
            "a Matrix Market file is ASCII text that starts like \"%%MatrixMarket matrix coordinate real general\"");
    Header header{is(3, "pattern"), is(4, "symmetric")};
    if (!is(1, "matrix") || !is(2, "coordinate") || !(header.pattern || is(3, "real") || is(3, "integer")) ||
        !(header.symmetric || is(4, "general")))
        lines.fail(
            fmt::format("{} is not read: only coordinate matrices, real, integer or pattern, general or symmetric",
                        excerpt(lines.text())));
    if (!lines.nextData() || lines.words().size() != 3) lines.fail("expected the numbers of rows, columns and entries");
    header.rows = lines.whole(0, "number of rows", 1, mostRows);
    header.columns = lines.whole(1, "number of columns", 1, mostColumns);
    header.entries = lines.whole(2, "number of entries", 0, Index{1} << 48);
    constexpr Index shortestEntry = 4;
    if (header.entries > lines.fileBytes() / shortestEntry)
        lines.fail(
            fmt::format("the file is cut off: {} bytes can't hold {} entries", lines.fileBytes(), header.entries));
    if (header.symmetric && header.rows != header.columns)
        lines.fail(fmt::format("a symmetric matrix must be square, not {} x {}", header.rows, header.columns));
    return header;
}

Entry readEntry(const Lines& lines, const Header& header) {
    if (lines.words().size() != (header.pattern ? 2 : 3))
        lines.fail(fmt::format("expected {}, not {}",
                               header.pattern ? "a row and a column" : "a row, a column and a value",
                               excerpt(lines.text())));
    const Index row = lines.whole(0, "row", 1, header.rows);
    // An entry above the diagonal could be its mirror image a second time.
    const Index column = header.symmetric ? lines.whole(1, "column (a symmetric file lists the lower triangle)", 1, row)
                                          : lines.whole(1, "column", 1, header.columns);
    const double value = header.pattern ? 1 : parseNumber(lines.words()[2]).value_or(NAN);
    if (!std::isfinite(static_cast<float>(value)))
        lines.fail(fmt::format("{} is not a finite float32 number with a decimal point", excerpt(lines.words()[2])));
    return {static_cast<std::int32_t>(row - 1), static_cast<std::int32_t>(column - 1), static_cast<float>(value)};
}

/// Groups the entries by row, in the order of the file.
SparseMatrix gatherRows(const Header& header, const std::vector<Entry>& entries, Progress& progress) {
    SparseMatrix matrix{header.rows, header.columns, std::vector<Index>(header.rows + 1)};
    for (const Entry& entry : entries) ++matrix.rowStart[entry.row];
    std::partial_sum(matrix.rowStart.begin(), matrix.rowStart.end(), matrix.rowStart.begin());
    matrix.column.resize(entries.size());
    matrix.value.resize(entries.size());
    for (Index i = std::ssize(entries) - 1; i >= 0; --i) {
        const Index place = --matrix.rowStart[entries[i].row];
        matrix.column[place] = entries[i].column;
        matrix.value[place] = entries[i].value;
        if (i % entriesPerReport == 0) progress.checkpoint();
    }
    return matrix;
}

void sortAndMergeRows(SparseMatrix& matrix, Progress& progress) {
    std::vector<std::pair<std::int32_t, float>> row;
    Index kept = 0;
    for (Index index = 0; index < matrix.rows; ++index) {
        row.clear();
        for (Index i = matrix.rowStart[index]; i < matrix.rowStart[index + 1]; ++i)
            row.emplace_back(matrix.column[i], matrix.value[i]);
        std::ranges::sort(row);
        matrix.rowStart[index] = kept;
        for (const auto& [column, value] : row) {
            if (kept > matrix.rowStart[index] && matrix.column[kept - 1] == column)
                matrix.value[kept - 1] += value;
            else {
                matrix.column[kept] = column;
                matrix.value[kept++] = value;
            }
        }
        progress.checkpoint();
    }
    matrix.rowStart.back() = kept;
    matrix.column.resize(kept);
    matrix.value.resize(kept);
}

}  // namespace

SparseMatrix readMatrixMarket(const std::filesystem::path& path, Progress& progress) {
    Lines lines(path);
    const Header header = readHeader(lines);
    const Index most = header.entries * (header.symmetric ? 2 : 1);
    checkFitsInMemory(1.0 * most * (sizeof(Entry) + sizeof(std::int32_t) + sizeof(float)) + header.rows * sizeof(Index),
                      path.native());
    std::vector<Entry> entries;
    entries.reserve(most);
    for (Index done = 0; done < header.entries; ++done) {
        if (!lines.nextData())
            lines.fail(fmt::format("the file is cut off after {} of its {} entries", done, header.entries));
        const Entry entry = readEntry(lines, header);
        entries.push_back(entry);
        if (header.symmetric && entry.row != entry.column) entries.push_back({entry.column, entry.row, entry.value});
        if (done % entriesPerReport == 0) progress.advance(0.9 * done / header.entries);
    }
    if (lines.nextData())
        lines.fail(fmt::format("there are more entries than the {} that the header states", header.entries));
    SparseMatrix matrix = gatherRows(header, entries, progress);
    sortAndMergeRows(matrix, progress);
    progress.advance(1);
    return matrix;
}

void writeMatrixMarket(const std::filesystem::path& path, const SparseMatrix& matrix, bool overwrite,
                       Progress& progress) {
    const Index entries = std::ssize(matrix.value);
    constexpr double shortestEntry = 6;
    checkOutputFile(path, shortestEntry * entries, overwrite);
    AtomicFile file(path, overwrite);
    file.append(
        fmt::format("%%MatrixMarket matrix coordinate real general\n{} {} {}\n", matrix.rows, matrix.columns, entries));
    fmt::memory_buffer text;
    for (Index i = 0, row = 0; i < entries; ++i) {
        while (matrix.rowStart[row + 1] <= i) ++row;
        // Nine digits, because the shortest form of a float may round to its neighbor by way of a double.
        fmt::format_to(fmt::appender(text), FMT_COMPILE("{} {} {:.9g}\n"), row + 1, matrix.column[i] + Index{1},
                       matrix.value[i]);
        if ((i + 1) % entriesPerReport != 0 && i + 1 < entries) continue;
        file.append(text.data(), text.size());
        text.clear();
        progress.advance((i + 1.0) / entries);
    }
    file.commit();
}

}  // namespace tomodesk
