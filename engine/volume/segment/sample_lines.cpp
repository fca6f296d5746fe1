#include "engine/volume/segment/sample_lines.hpp"

#include <algorithm>
#include <numeric>

#include "engine/volume/slab_work.hpp"

namespace tomodesk {
namespace {

/// Up to `most` indices, evenly spread.
std::vector<Index> spreadOver(Range range, Index most) {
    const Index count = std::min(most, range.size());
    std::vector<Index> chosen(std::max<Index>(count, 0));
    for (Index k = 0; k < count; ++k) chosen[k] = range.begin + (2 * k + 1) * range.size() / (2 * count);
    return chosen;
}

/// Rows along x that lie side by side in y or in z.
struct Slice {
    Range rows, planes;
};

std::vector<float> readSlice(const Array& values, const Grid& grid, const LineSampling& sampling, Slice slice) {
    std::vector<float> image = values.planes(slice.planes).rows(slice.rows).values();
    const Index columns = grid.size.columns;
    float* row = image.data();
    for (Index z = slice.planes.begin; z < slice.planes.end; ++z)
        for (Index y = slice.rows.begin; y < slice.rows.end; ++y, row += columns) {
            if (sampling.padding) replacePadding(row, columns, *sampling.padding, NAN);
            const Range inside = sampling.limit.columnsInside(grid, z, y);
            std::fill(row, row + inside.begin, NAN);
            std::fill(row + inside.end, row + columns, NAN);
        }
    return image;
}

std::vector<float> meanOf(const std::vector<Slice>& slices, const Array& values, const Grid& grid,
                          const LineSampling& sampling) {
    std::vector<float> sum = readSlice(values, grid, sampling, slices[0]);
    if (slices.size() == 1) return sum;
    for (std::size_t k = 1; k < slices.size(); ++k)
        std::ranges::transform(sum, readSlice(values, grid, sampling, slices[k]), sum.begin(), std::plus());
    for (float& value : sum) value /= static_cast<float>(slices.size());
    return sum;
}

std::vector<SampleLine> linesIn(const std::vector<float>& image, Index stride, Range columns,
                                const LineSampling& sampling) {
    constexpr Index linesEachWay = 64;
    const Index height = std::ssize(image) / stride, bin = sampling.bin;
    const Index binX = std::min(bin, columns.size()), binY = std::min(bin, height);
    const Range across{0, columns.size() / binX}, down{0, height / binY};
    const auto mean = [&](Index x, Index y) {
        const Range xs = Range{x * binX, (x + 1) * binX}.grown(sampling.reach).shifted(columns.begin).within(columns);
        const Range ys = Range{y * binY, (y + 1) * binY}.grown(sampling.reach).within({0, height});
        float sum = 0;
        for (Index j = ys.begin; j < ys.end; ++j)
            for (Index i = xs.begin; i < xs.end; ++i) sum += image[j * stride + i];
        return std::isfinite(sum) ? sum / static_cast<float>(xs.size() * ys.size()) : NAN;
    };
    std::vector<SampleLine> lines;
    for (const Index y : spreadOver(down, linesEachWay)) {
        SampleLine& line = lines.emplace_back(across.size());
        for (Index x = 0; x < across.end; ++x) line[x] = mean(x, y);
    }
    for (const Index x : spreadOver(across, linesEachWay)) {
        SampleLine& line = lines.emplace_back(down.size());
        for (Index y = 0; y < down.end; ++y) line[y] = mean(x, y);
    }
    return lines;
}

}  // namespace

std::array<Range, 3> boundsOf(const VolumeLimit& limit, const Grid& grid) {
    const Shape size = grid.size;
    if (!limit.limits()) return {Range{0, size.columns}, Range{0, size.rows}, Range{0, size.planes}};
    std::array<Range, 3> bounds;
    const auto widen = [](Range& range, Range more) {
        range = range.empty() ? more : Range{std::min(range.begin, more.begin), std::max(range.end, more.end)};
    };
    for (Index z = 0; z < size.planes; ++z)
        for (Index y = 0; y < size.rows; ++y) {
            const Range inside = limit.columnsInside(grid, z, y);
            if (inside.empty()) continue;
            widen(bounds[0], inside);
            widen(bounds[1], {y, y + 1});
            widen(bounds[2], {z, z + 1});
        }
    return bounds;
}

std::vector<SampleLine> sampleLines(const Array& values, const Grid& grid, const LineSampling& sampling,
                                    const VolumeMemory& memory, Progress& progress) {
    const auto [columns, rows, planes] = boundsOf(sampling.limit, grid);
    // An upright slice of a compressed volume would cost as much as all of it.
    const bool upright = planes.size() > 1 && !values.storage().decodesWholePlanes();
    std::vector<std::vector<Slice>> stacks;
    const auto addStacks = [&](Range range, Index most, bool level) {
        const Index depth = clamped<Index>(range.size(), 1, std::min(sampling.bin, sampling.mostDepth));
        for (const Index k : spreadOver({0, range.size() / depth}, most)) {
            std::vector<Slice>& stack = stacks.emplace_back();
            const Range own = Range{0, depth}.shifted(range.begin + k * depth);
            for (const Range one : own.grown(sampling.reach).within(range).split(1))
                stack.push_back(level ? Slice{rows, one} : Slice{one, planes});
        }
    };
    addStacks(planes, sampling.slices * 2 / 3, true);
    if (upright) addStacks(rows, sampling.slices / 3, false);
    const double bytesEach = 2 * planeBytes({grid.size.columns, std::max(rows.size(), planes.size()), 1});
    std::vector<SampleLine> lines;
    makeAndTake(
        std::ssize(stacks), bytesEach, memory, progress,
        [&](Index k) {
            return linesIn(meanOf(stacks[k], values, grid, sampling), grid.size.columns, columns, sampling);
        },
        [&](std::vector<SampleLine>& more) { std::ranges::move(more, std::back_inserter(lines)); });
    return lines;
}

std::vector<float> sampleBulk(const Array& values, const Grid& grid, const LineSampling& sampling, double tolerance,
                              const VolumeMemory& memory, Progress& progress) {
    constexpr Index reach = 2, placesEachWay = 128;
    const auto [columns, rows, planes] = boundsOf(sampling.limit, grid);
    const std::vector<Index> heights = spreadOver(planes, sampling.slices / 4);
    const Index stride = grid.size.columns;
    const auto bulkAt = [&](Index k) {
        const auto slice = [&](Index offset) {
            const Index z = clamped(heights[k] + offset, planes.begin, planes.end - 1);
            return readSlice(values, grid, sampling, {rows, {z, z + 1}});
        };
        const std::vector<float> below = slice(-reach), own = slice(0), above = slice(reach);
        const std::vector<Index> across = spreadOver(columns.grown(-reach), placesEachWay);
        std::vector<float> means;
        for (const Index y : spreadOver({reach, rows.size() - reach}, placesEachWay))
            for (const Index x : across) {
                const Index at = y * stride + x;
                const std::array around{own[at],   own[at - reach],          own[at + reach],         below[at],
                                        above[at], own[at - reach * stride], own[at + reach * stride]};
                const auto [least, most] = std::ranges::minmax(around);
                const float mean = std::reduce(around.begin(), around.end()) / around.size();
                if (std::isfinite(mean) && most - least <= tolerance) means.push_back(mean);
            }
        return means;
    };
    std::vector<float> all;
    makeAndTake(std::ssize(heights), 3 * planeBytes(grid.size), memory, progress, bulkAt,
                [&](const std::vector<float>& more) { all.insert(all.end(), more.begin(), more.end()); });
    return all;
}

std::optional<float> findPadding(const Array& values) {
    const Shape size = values.shape();
    const Index lastColumn = size.columns - 1, lastRow = size.rows - 1;
    std::vector<float> buffer;
    const float* plane = planeOf(values, 0, buffer);
    const float corner = plane[0];
    const auto padded = [&](Index x, Index y) { return plane[y * size.columns + x] == corner; };
    const auto cornersArePadded = [&](Index z) {
        plane = planeOf(values, z, buffer);
        return padded(0, 0) && padded(lastColumn, 0) && padded(0, lastRow) && padded(lastColumn, lastRow);
    };
    if (!cornersArePadded(0) || !cornersArePadded(size.planes - 1)) return {};
    // A round field reaches the middles of the sides, and the edges of a turned volume reach them anywhere.
    std::array<bool, 4> reached{};
    for (const Index z : spreadOver({0, size.planes}, 31)) {
        plane = planeOf(values, z, buffer);
        for (Index k = 0; k < std::min(size.columns, 3 + size.columns / 40); ++k)
            for (Index y = 0; y < size.rows; ++y) {
                reached[0] |= !padded(k, y);
                reached[1] |= !padded(lastColumn - k, y);
            }
        for (Index k = 0; k < std::min(size.rows, 3 + size.rows / 40); ++k)
            for (Index x = 0; x < size.columns; ++x) {
                reached[2] |= !padded(x, k);
                reached[3] |= !padded(x, lastRow - k);
            }
        if (std::ranges::count(reached, true) == 4) return corner;
    }
    return {};
}

void replacePadding(float* row, Index columns, float padding, float replacement) {
    Index first = 0;
    for (; first < columns && row[first] == padding; ++first) row[first] = replacement;
    for (Index last = columns - 1; last > first && row[last] == padding; --last) row[last] = replacement;
}

}  // namespace tomodesk
