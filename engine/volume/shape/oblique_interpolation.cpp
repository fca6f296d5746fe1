// Brick by brick. The source of each is gathered into a small box, which stays in the cache and needs no bounds.
#include <cstring>

#include "engine/core/read_only_storage.hpp"
#include "engine/volume/shape/interpolation.hpp"

namespace tomodesk {
namespace {

constexpr Index brickSide = 32;
using Voxel = Vector3<Index>;
using Four = float __attribute__((vector_size(16)));

Voxel sidesOf(Shape size) {
    return {size.columns, size.rows, size.planes};
}

/// Reads boxes of a volume. One on disk is first copied into narrow strips, since only whole rows can be read.
class BoxReader {
public:
    BoxReader(const Array& values, const VolumeMemory& memory, Progress& progress)
        : size_(values.shape()), width_(values.inHostMemory() ? size_.columns : brickSide), strips_(values) {
        if (values.inHostMemory()) return;
        constexpr Index bandRows = 128;
        const Index count = ceilDiv(size_.columns, width_);
        const std::vector<Range> bands =
            Range{0, size_.rows}.split(values.storage().decodesWholePlanes() ? size_.rows : bandRows);
        strips_ = memory.allocate({width_, size_.rows, size_.planes * count});
        const auto cut = [&](Index task) {
            const Index plane = task / std::ssize(bands);
            const Range rows = bands[task % std::ssize(bands)];
            const std::vector<float> band = values.planes({plane, plane + 1}).rows(rows).values();
            std::vector<float> strip(rows.size() * width_);
            for (const Range columns : Range{0, size_.columns}.split(width_)) {
                for (Index row = 0; row < rows.size(); ++row)
                    std::copy_n(&band[row * size_.columns + columns.begin], columns.size(), &strip[row * width_]);
                const Index stored = storedPlane(columns.begin, plane);
                strips_.planes({stored, stored + 1}).rows(rows).write(strip.data());
            }
        };
        memory.forEach(size_.planes * std::ssize(bands), Shape{size_.columns + width_, bands[0].size(), 1}.bytes(),
                       progress, cut);
    }

    /// The box overlaps the volume, whose outermost voxels fill the rest.
    void read(const std::array<Range, 3>& box, float* to) const {
        const auto [columns, rows, planes] = box;
        const Range present = columns.within({0, size_.columns}), presentRows = rows.within({0, size_.rows});
        const Block held = strips_.inHostMemory() ? strips_.block() : Block{};
        std::vector<float> strip(held.data != nullptr ? 0 : presentRows.size() * width_);
        for (Index z = planes.begin; z < planes.end; ++z, to += rows.size() * columns.size()) {
            for (Index first = present.begin / width_ * width_; first < present.end; first += width_) {
                const Range part = present.within({first, first + width_});
                const Index stored = storedPlane(first, std::clamp<Index>(z, 0, size_.planes - 1));
                if (held.data == nullptr) readRows(strips_, stored, presentRows, strip.data());
                const float* from = held.data != nullptr ? held.row(stored, presentRows.begin) : strip.data();
                for (Index y = rows.begin; y < rows.end; ++y) {
                    const Index row = std::clamp(y, presentRows.begin, presentRows.end - 1) - presentRows.begin;
                    std::copy_n(from + row * width_ + part.begin - first, part.size(),
                                to + (y - rows.begin) * columns.size() + part.begin - columns.begin);
                }
            }
            for (Index row = 0; present != columns && row < rows.size(); ++row) {
                float *line = to + row * columns.size(), *begin = line + (present.begin - columns.begin),
                      *end = begin + present.size();
                std::fill(line, begin, *begin);
                std::fill(end, line + columns.size(), end[-1]);
            }
        }
    }

private:
    Index storedPlane(Index column, Index plane) const { return column / width_ * size_.planes + plane; }

    Shape size_;
    Index width_;
    Array strips_;
};

/// From the 4 x 4 x 4 voxels that start at `first`.
float tricubic(const float* first, Index rowStride, Index planeStride, Vec3f fraction) {
    const std::array<Four, 4> byTap = cubicWeights(Four{fraction.x, fraction.y, fraction.z, 0});
    Four sum{};
#pragma GCC unroll 4
    for (int z = 0; z < 4; ++z) {
        Four plane{};
#pragma GCC unroll 4
        for (int y = 0; y < 4; ++y) {
            Four row;
            std::memcpy(&row, first + z * planeStride + y * rowStride, sizeof row);
            plane += row * byTap[y][1];
        }
        sum += plane * byTap[z][2];
    }
    sum *= Four{byTap[0][0], byTap[1][0], byTap[2][0], byTap[3][0]};
    return (sum[0] + sum[1]) + (sum[2] + sum[3]);
}

/// Where the new voxels lie among the old ones.
struct Placement {
    Placement(const Grid& from, const Grid& to) : start(from.indexAt(to.origin)), oldSides(sidesOf(from.size)) {
        const auto rounded = [](Vec3 v) { return Vec3{std::round(v.x), std::round(v.y), std::round(v.z)}; };
        double drift = length(start - rounded(start));
        for (int axis = 0; axis < 3; ++axis) {
            steps[axis] = from.indexStep(to.axes[axis] * to.voxel[axis]);
            drift += length(steps[axis] - rounded(steps[axis])) * sidesOf(to.size)[axis];
        }
        coincides = drift < coincidence;
        if (!coincides) return;
        start = rounded(start);
        for (Vec3& step : steps) step = rounded(step);
    }

    Vec3 at(Index x, Index y, Index z) const { return start + steps[0] * x + steps[1] * y + steps[2] * z; }

    /// The old voxels that a brick takes; with an empty side if it lies outside.
    std::array<Range, 3> taken(const std::array<Range, 3>& brick) const {
        std::array<Range, 3> box;
        for (int axis = 0; axis < 3; ++axis) {
            double low = at(brick[0].begin, brick[1].begin, brick[2].begin)[axis], high = low;
            for (int along = 0; along < 3; ++along) {
                const double span = steps[along][axis] * (brick[along].size() - 1);
                (span < 0 ? low : high) += span;
            }
            // With a margin for rounding.
            const auto voxelOf = [&](double place) {
                return static_cast<Index>(std::clamp(place, 0.0, oldSides[axis] - 1.0));
            };
            if (high > -1 && low < oldSides[axis]) box[axis] = {voxelOf(low - 0.01) - 1, voxelOf(high + 0.01) + 3};
        }
        return box;
    }

    Vec3 start;
    std::array<Vec3, 3> steps;
    Voxel oldSides;
    /// Each new voxel is an old one, as after a quarter turn.
    bool coincides = false;
};

/// `to` is at the brick's first voxel. Those outside the source are left as they are.
void fillBrick(const Placement& placement, const std::array<Range, 3>& brick, const std::array<Range, 3>& box,
               const float* gathered, Block to) {
    const Index rowStride = box[0].size(), planeStride = rowStride * box[1].size();
    // From the box's second voxel, so that a place's whole part is that of its first tap.
    const Vec3 corner = Voxel{box[0].begin + 1, box[1].begin + 1, box[2].begin + 1}.as<double>();
    const Vec3f least = (-corner).as<float>(),
                most = ((placement.oldSides - Voxel{1, 1, 1}).as<double>() - corner).as<float>();
    const Vec3f step = placement.steps[0].as<float>();
    const int count = static_cast<int>(brick[0].size());
    std::array<std::array<float, brickSide>, 3> fractions;
    std::array<int, brickSide> firsts, insides;
    for (Index z = 0; z < brick[2].size(); ++z)
        for (Index y = 0; y < brick[1].size(); ++y) {
            const Vec3f start =
                (placement.at(brick[0].begin, brick[1].begin + y, brick[2].begin + z) - corner).as<float>();
            firsts.fill(0);
            insides.fill(1);
            for (int axis = 0; axis < 3; ++axis) {
                const float first = start[axis], along = step[axis], low = least[axis], high = most[axis];
                const int stride = static_cast<int>(Voxel{1, rowStride, planeStride}[axis]);
#pragma omp simd
                for (int x = 0; x < brickSide; ++x) {
                    const float place = first + along * static_cast<float>(x), kept = clamped(place, low, high);
                    const int whole = static_cast<int>(kept);
                    insides[x] &= std::abs(place - kept) <= static_cast<float>(0.5 + coincidence) ? 1 : 0;
                    firsts[x] += whole * stride;
                    fractions[axis][x] = kept - static_cast<float>(whole);
                }
            }
            float* row = to.row(z, y);
            for (int x = 0; x < count; ++x) {
                if (insides[x] == 0) continue;
                const float* first = gathered + firsts[x];
                row[x] = placement.coincides ? first[planeStride + rowStride + 1]
                                             : tricubic(first, rowStride, planeStride,
                                                        {fractions[0][x], fractions[1][x], fractions[2][x]});
            }
        }
}

}  // namespace

Array sampledObliquely(const Array& values, const Grid& from, const Grid& to, float outside, const VolumeMemory& memory,
                       Progress& progress) {
    const Placement placement(from, to);
    const Array result = memory.allocate(to.size);
    const BoxReader reader = [&] {
        const Progress::Part part(progress, 0, 0.15);
        return BoxReader(values, memory, progress);
    }();
    const std::vector<Range> bands = Range{0, to.size.rows}.split(brickSide),
                             slabs = Range{0, to.size.planes}.split(brickSide);
    const auto fillRowOfBricks = [&](Index task) {
        const Range rows = bands[task % std::ssize(bands)], planes = slabs[task / std::ssize(bands)];
        const Shape size{to.size.columns, rows.size(), planes.size()};
        std::vector<float> made(size.count(), outside), gathered;
        for (const Range columns : Range{0, size.columns}.split(brickSide)) {
            const std::array brick{columns, rows, planes}, box = placement.taken(brick);
            if (std::ranges::any_of(box, &Range::empty)) continue;
            gathered.resize(box[0].size() * box[1].size() * box[2].size());
            reader.read(box, gathered.data());
            fillBrick(placement, brick, box, gathered.data(), {&made[columns.begin], size, size.planeSize()});
        }
        result.planes(planes).rows(rows).write(made.data());
    };
    constexpr Index boxSide = 3 * brickSide;
    const Progress::Part part(progress, 0.15, 1);
    memory.forEach(std::ssize(bands) * std::ssize(slabs),
                   Shape{to.size.columns, brickSide, brickSide}.bytes() + Shape{boxSide, boxSide, boxSide}.bytes(),
                   progress, fillRowOfBricks);
    return result;
}

}  // namespace tomodesk
