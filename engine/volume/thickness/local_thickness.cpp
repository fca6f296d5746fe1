#include "engine/volume/thickness/local_thickness.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "engine/volume/shelf.hpp"
#include "engine/volume/slab_work.hpp"
#include "engine/volume/thickness/disc_canvas.hpp"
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
    return ball.radius * (1 + 1.f / 128) + margin;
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

using SlabGroups = std::vector<std::vector<BallGroup>>;

void paintBalls(const SlabGroups& groups, float height, float margin, DiscCanvas& canvas, const Progress& progress) {
    std::vector<Ball> buffer;
    for (const std::vector<BallGroup>& ofSlab : groups)
        for (const BallGroup& group : ofSlab) {
            if (height < group.bottom || height > group.top) continue;
            for (const Range part : Range{0, group.balls.size()}.split(4096)) {
                progress.checkpoint();
                for (const Ball& ball : group.balls.read(part, buffer)) {
                    const float reach = reachOf(ball, margin), rise = ball.center.z - height;
                    if (const float disc = reach * reach - rise * rise; disc > 0)
                        canvas.paint(ball.center.x, ball.center.y, disc, ball.radius);
                }
            }
        }
}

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

/// Turns a plane's distances into thickness, from the radii that are painted below it, in it and above it. A voxel
/// right at a wall takes a neighbor's if that is far larger, since the slightest bump would keep all large balls from
/// it.
void takeRadii(std::vector<float>& values, Shape size, const std::vector<DiscCanvas>& radii, float shallow) {
    std::vector<float> level(size.columns + 2);
    for (Index y = 0; y < size.rows; ++y) {
        float* row = &values[y * size.columns];
        std::copy_n(radii[1].row(y), size.columns, level.begin() + 1);
        const float *own = level.data() + 1, *below = radii[0].row(y), *above = radii[2].row(y);
        const float *before = radii[1].row(greater<Index>(y - 1, 0)),
                    *after = radii[1].row(lesser(y + 1, size.rows - 1));
#pragma omp simd
        for (Index x = 0; x < size.columns; ++x) {
            const float beside = greater(greater(own[x - 1], own[x + 1]), greater(before[x], after[x]));
            const float around = greater(beside, greater(below[x], above[x]));
            const float covering = greater(row[x], own[x]);
            const float radius = greater(row[x] - shallow, covering - 0.7f * around) < 0 ? around : covering;
            row[x] = Tally::rounded(row[x] > 0 ? 2 * radius : 0);
        }
    }
}

}  // namespace

Thickness localThickness(const Segmentation& segmentation, const VolumeMemory& memory, Progress& progress) {
    const Grid& grid = segmentation.grid;
    const Shape size = grid.size;
    const float finest = std::min({grid.voxel.x, grid.voxel.y, grid.voxel.z}), margin = finest / 10;
    std::optional<Progress::Part> part(std::in_place, progress, 0, 0.45);
    Thickness thickness{wallDistance(segmentation, memory, progress)};

    part.emplace(progress, 0.45, 0.55);
    const std::vector<Range> slabs = Range{0, size.planes}.split(16);
    SlabGroups groups(slabs.size());
    Shelf shelf(memory);
    memory.forEach(std::ssize(slabs), 10 * planeBytes(size), progress, [&](Index k) {
        groups[k] = groupsOf(findMedialBalls(thickness.map, grid.voxel, slabs[k], progress), margin, shelf);
    });

    part.emplace(progress, 0.55, 1);
    Tally all(finest);
    std::mutex mutex;
    memory.forEach(std::ssize(slabs), 5 * planeBytes(size), progress, [&](Index k) {
        std::vector<DiscCanvas> radii;
        while (radii.size() < 3) radii.emplace_back(size, grid.voxel.as<float>());
        Tally own(finest);
        std::vector<float> values(size.planeSize());
        for (Index z = slabs[k].begin - 2; z < slabs[k].end; ++z) {
            std::ranges::rotate(radii, radii.begin() + 1);
            radii[2].clear();
            paintBalls(groups, (z + 1) * grid.voxel.z, margin, radii[2], progress);
            if (z < slabs[k].begin) continue;
            const Array plane = thickness.map.planes({z, z + 1});
            plane.read(values.data());
            takeRadii(values, size, radii, 0.75f * finest);
            plane.write(values.data());
            own.add(values.data(), size.planeSize());
        }
        const std::scoped_lock lock(mutex);
        all.add(own);
    });
    all.describe(thickness);
    return thickness;
}

}  // namespace tomodesk
