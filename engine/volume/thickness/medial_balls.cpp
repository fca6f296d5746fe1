#include "engine/volume/thickness/medial_balls.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "engine/volume/slab_work.hpp"

namespace tomodesk {
namespace {

/// The distances from two voxels before one to two after it, along each axis.
using Cross = std::array<std::array<float, 5>, 3>;

/// Moves a voxel's ball to the ridge, which lies between voxels where the slopes from both sides meet.
Ball onRidge(Ball ball, const Cross& around, Vec3f voxel) {
    float most = 0, sum = 0;
    Vec3f shift;
    for (int axis = 0; axis < 3; ++axis)
        for (const int way : {-1, 1}) {
            const float step = voxel[axis];
            const auto at = [&](int k) { return around[axis][2 + k * way]; };
            const auto slope = [&](int from, int to) {
                return at(from) > 0 ? lesser((at(to) - at(from)) / step, 1.f) : 1;
            };
            const float rising = slope(-1, 0), falling = slope(2, 1);
            if (at(1) == 0 || rising <= 0 || falling <= 0 || shift[axis] != 0) continue;
            const float meeting = (at(1) + falling * step - at(0)) / (rising + falling);
            if (meeting <= 0 || meeting >= step) continue;
            shift[axis] = way * meeting * rising * falling;
            most = greater(most, rising * meeting);
            // On a flat ridge each axis shows the whole gain, and the squares of their slopes add up to 1.
            sum += rising * meeting * rising * falling;
        }
    return {ball.center + shift, ball.radius + greater(most, lesser(sum, length(shift)))};
}

/// Keeps the largest ball in each cell of a lattice that is an eighth to a sixteenth of their radius, so that painting
/// them takes about as long for each voxel, however thick the walls are.
class BallSieve {
public:
    explicit BallSieve(float voxel) : voxel_(voxel) {}

    void add(const Ball& ball) {
        const auto radius = static_cast<std::uint64_t>(ball.radius / voxel_);
        if (radius < 6) return balls_.push_back(ball);
        const int level = std::max(1, static_cast<int>(std::bit_width(radius)) - 4);
        std::uint64_t cell = level;
        for (int axis = 0; axis < 3; ++axis)
            cell = cell << 19 | static_cast<std::uint64_t>(ball.center[axis] / voxel_ + 1) >> level;
        const auto [place, fresh] = cells_.try_emplace(cell, balls_.size());
        if (fresh)
            balls_.push_back(ball);
        else if (balls_[place->second].radius < ball.radius)
            balls_[place->second] = ball;
    }

    std::vector<Ball> take() { return std::move(balls_); }

private:
    float voxel_;
    std::vector<Ball> balls_;
    std::unordered_map<std::uint64_t, std::size_t> cells_;
};

}  // namespace

std::vector<Ball> findMedialBalls(const Array& distance, Vec3 voxelSize, Range planes, const Progress& progress) {
    const Shape size = distance.shape();
    const Vec3f voxel = voxelSize.as<float>(), perTwo{0.5f / voxel.x, 0.5f / voxel.y, 0.5f / voxel.z};
    const float shallow = 2.5f * std::max({voxel.x, voxel.y, voxel.z});
    BallSieve sieve(std::min({voxel.x, voxel.y, voxel.z}));
    std::array<std::vector<float>, 5> buffers;
    std::array<const float*, 5> near{};
    std::vector<float> row(size.columns + 4);
    std::vector<std::int32_t> onMedial(size.columns);
    for (Index z = planes.begin - 4; z < planes.end; ++z) {
        progress.checkpoint();
        std::shift_left(near.begin(), near.end(), 1);
        near[4] = planeOf(distance, clamped<Index>(z + 2, 0, size.planes - 1), buffers[(z + 5) % 5]);
        if (z < planes.begin) continue;
        for (Index y = 0; y < size.rows; ++y) {
            std::array<std::array<const float*, 5>, 3> lines{};
            for (int k = 0; k < 5; ++k) {
                lines[0][k] = row.data() + k;
                lines[1][k] = near[2] + clamped<Index>(y + k - 2, 0, size.rows - 1) * size.columns;
                lines[2][k] = near[k] + y * size.columns;
            }
            const float* own = lines[1][2];
            std::copy_n(own, size.columns, row.begin() + 2);
            row[0] = row[1] = own[0];
            row[size.columns + 2] = row[size.columns + 3] = own[size.columns - 1];
#pragma omp simd
            for (Index x = 0; x < size.columns; ++x) {
                float slopes = 0, climb = 0;
                const auto along = [&](const std::array<const float*, 5>& line, float scale) {
                    const float before = line[1][x], after = line[3][x], here = own[x];
                    const float slope = ((after > 0 ? after : here) - (before > 0 ? before : here)) * scale;
                    slopes += slope * slope;
                    climb = greater(climb, (greater(before, after) - here) * 2 * scale);
                };
                along(lines[0], perTwo.x);
                along(lines[1], perTwo.y);
                along(lines[2], perTwo.z);
                // Off the ridges the slope is 1. Near a wall it can't be judged, but a deeper neighbor's ball will do.
                const float excess = own[x] < shallow ? climb - 0.5f : slopes - 0.92f * 0.92f;
                onMedial[x] = greater(excess, -own[x]) < 0;
            }
            for (Index x = 0; x < size.columns; ++x) {
                if (onMedial[x] == 0) continue;
                Cross around;
                for (int axis = 0; axis < 3; ++axis)
                    for (int k = 0; k < 5; ++k) around[axis][k] = lines[axis][k][x];
                sieve.add(onRidge({scaled(Vector3<Index>{x, y, z}.as<float>(), voxel), own[x]}, around, voxel));
            }
        }
    }
    return sieve.take();
}

}  // namespace tomodesk
