#include "engine/volume/thickness/local_thickness.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "engine/volume/shelf.hpp"
#include "engine/volume/slab_work.hpp"
#include "engine/volume/thickness/medial_balls.hpp"
#include "engine/volume/thickness/wall_distance.hpp"

namespace tomodesk {
namespace {

/// The balls of one slab that are within a factor of two in size.
struct BallGroup {
    Shelved<Ball> balls;
    /// The heights that they reach.
    float bottom = INFINITY, top = -INFINITY;
};

/// A ball is painted a little larger, to reach the voxels between it and those that were sieved out.
float reachOf(const Ball& ball, float margin) {
    return ball.radius * (1 + 1.f / 128) + clamped(ball.radius / 8, margin, 1.6f * margin);
}

std::vector<BallGroup> groupsOf(const std::vector<Ball>& balls, float margin, Shelf& shelf) {
    std::map<int, std::vector<Ball>> bySize;
    for (const Ball& ball : balls) bySize[std::ilogb(ball.radius / margin)].push_back(ball);
    std::vector<BallGroup> groups;
    for (auto& [size, alike] : bySize) {
        // So that the rows that are being painted stay in the cache.
        std::ranges::sort(alike, {}, [](const Ball& ball) { return ball.center.y; });
        BallGroup& group = groups.emplace_back(shelf.put(alike));
        for (const Ball& ball : alike) {
            group.bottom = std::min(group.bottom, ball.center.z - reachOf(ball, margin));
            group.top = std::max(group.top, ball.center.z + reachOf(ball, margin));
        }
    }
    return groups;
}

class PlanePainter {
public:
    PlanePainter(const Grid& grid, Index plane, float margin)
        : size_(grid.size),
          voxel_(grid.voxel.as<float>()),
          height_(plane * voxel_.z),
          margin_(margin),
          radii_(size_.rows * stride_) {}

    void paint(const BallGroup& group, const Progress& progress) {
        if (height_ < group.bottom || height_ > group.top) return;
        std::vector<Ball> buffer;
        for (const Range part : Range{0, group.balls.size()}.split(4096)) {
            progress.checkpoint();
            for (const Ball& ball : group.balls.read(part, buffer)) paint(ball);
        }
    }

    const float* row(Index y) const { return &radii_[y * stride_]; }

private:
    void paint(const Ball& ball) {
        const float reach = reachOf(ball, margin_), rise = ball.center.z - height_, disc = reach * reach - rise * rise;
        if (disc <= 0) return;
        const float perX = 1 / voxel_.x, radius = ball.radius;
        const Range rows = within(ball.center.y / voxel_.y, std::sqrt(disc) / voxel_.y, size_.rows);
        for (Index y = rows.begin; y < rows.end; ++y) {
            const float aside = y * voxel_.y - ball.center.y, half = std::sqrt(greater(disc - aside * aside, 0.f));
            const Range span = within(ball.center.x * perX, half * perX, size_.columns);
            if (span.empty()) continue;
            float* row = &radii_[y * stride_];
            if (span.size() < lanes) {
                for (Index x = span.begin; x < span.end; ++x) row[x] = greater(row[x], radius);
                continue;
            }
            // The last step overlaps the one before it, which spares a loop over the rest.
            for (Index x = span.begin; x < span.end; x += lanes) {
                float* part = row + lesser(x, span.end - lanes);
#pragma omp simd
                for (int k = 0; k < lanes; ++k) part[k] = greater(part[k], radius);
            }
        }
    }

    static Range within(float middle, float half, Index count) {
        return {static_cast<Index>(greater(middle - half + 1, 0.f)),
                lesser(static_cast<Index>(middle + half + 1), count)};
    }

    static constexpr int lanes = 4;

    Shape size_;
    /// Rows of a length that is a power of two would share a few places in the cache.
    Index stride_ = size_.columns | 16;
    Vec3f voxel_;
    float height_, margin_;
    std::vector<float> radii_;
};

/// Thickness is rounded to 12 bits, so that voxels can be counted by their value.
class Tally {
public:
    static float rounded(float value) { return std::bit_cast<float>(binOf(value) << droppedBits); }

    explicit Tally(float voxel) : first_(binOf(voxel / 128)) {}

    void add(const float* values, Index count) {
        for (Index begin = 0, end = 0; begin < count; begin = end) {
            while (end < count && values[end] == values[begin]) ++end;
            if (values[begin] > 0) add(greater(binOf(values[begin]), first_) - first_, end - begin);
        }
    }

    void add(const Tally& other) {
        for (std::size_t bin = 0; bin < other.counts_.size(); ++bin) add(bin, other.counts_[bin]);
    }

    void describe(Thickness& thickness) const {
        const auto valueOf = [&](std::uint32_t bin) -> double {
            return std::bit_cast<float>((first_ + bin) << droppedBits);
        };
        Index total = 0, passed = 0;
        double sum = 0, squares = 0;
        for (std::size_t bin = 0; bin < counts_.size(); ++bin) {
            total += counts_[bin];
            sum += counts_[bin] * valueOf(bin);
        }
        thickness.mean = sum / total;
        std::vector<double>& percentiles = thickness.percentiles;
        for (std::size_t bin = 0; bin < counts_.size(); ++bin) {
            squares += counts_[bin] * std::pow(valueOf(bin) - thickness.mean, 2);
            passed += counts_[bin];
            while (percentiles.size() <= 100 && std::ssize(percentiles) * (total - 1) / 100 < passed)
                percentiles.push_back(valueOf(bin));
        }
        thickness.deviation = std::sqrt(squares / total);
        thickness.least = percentiles.at(0);
        thickness.median = percentiles.at(50);
        thickness.most = percentiles.at(100);
    }

private:
    static constexpr int droppedBits = 12;

    static std::uint32_t binOf(float value) {
        return (std::bit_cast<std::uint32_t>(value) + (1U << (droppedBits - 1))) >> droppedBits;
    }

    void add(std::size_t bin, Index count) {
        if (bin >= counts_.size()) counts_.resize(bin + 1);
        counts_[bin] += count;
    }

    std::uint32_t first_;
    std::vector<Index> counts_;
};

}  // namespace

Thickness localThickness(const Segmentation& segmentation, const VolumeMemory& memory, Progress& progress) {
    const Grid& grid = segmentation.grid;
    const Shape size = grid.size;
    const float finest = std::min({grid.voxel.x, grid.voxel.y, grid.voxel.z}), margin = finest / 2;
    std::optional<Progress::Part> part(std::in_place, progress, 0, 0.45);
    Thickness thickness{wallDistance(segmentation, memory, progress)};

    part.emplace(progress, 0.45, 0.55);
    const std::vector<Range> slabs = Range{0, size.planes}.split(16);
    std::vector<std::vector<BallGroup>> groups(slabs.size());
    Shelf shelf(memory);
    memory.forEach(std::ssize(slabs), 10 * planeBytes(size), progress, [&](Index k) {
        groups[k] = groupsOf(findMedialBalls(thickness.map, grid.voxel, slabs[k], progress), margin, shelf);
    });

    part.emplace(progress, 0.55, 1);
    Tally all(finest);
    std::mutex mutex;
    memory.forEach(size.planes, 3 * planeBytes(size), progress, [&](Index z) {
        PlanePainter painter(grid, z, margin);
        for (const std::vector<BallGroup>& ofSlab : groups)
            for (const BallGroup& group : ofSlab) painter.paint(group, progress);
        const Array plane = thickness.map.planes({z, z + 1});
        std::vector<float> values = plane.values();
        for (Index y = 0; y < size.rows; ++y) {
            float* row = &values[y * size.columns];
            const float* radii = painter.row(y);
#pragma omp simd
            for (Index x = 0; x < size.columns; ++x)
                row[x] = Tally::rounded(row[x] > 0 ? 2 * greater(row[x], radii[x]) : 0);
        }
        plane.write(values.data());
        Tally own(finest);
        own.add(values.data(), size.planeSize());
        const std::scoped_lock lock(mutex);
        all.add(own);
    });
    all.describe(thickness);
    return thickness;
}

}  // namespace tomodesk
