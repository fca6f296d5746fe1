#include "engine/estimate/join/overlap.hpp"

#include <oneapi/tbb/parallel_for.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <cfloat>
#include <numeric>
#include <ranges>

#include "engine/core/quantile.hpp"
#include "engine/operator/angles.hpp"

namespace tomodesk {
namespace {

/// About how many voxels of a sketch share their noise.
constexpr double voxelsInBlur = 8;
/// A slice's changes come in runs of so many voxels.
constexpr Index runLength = 16;

float interpolated(const Block& block, Vec3 index) {
    const auto split = [](double at, Index count) {
        const Index first = std::clamp<Index>(static_cast<Index>(at), 0, std::max<Index>(count - 2, 0));
        return std::tuple{first, std::min(first + 1, count - 1), static_cast<float>(at - first)};
    };
    const auto [x0, x1, x] = split(index.x, block.shape.columns);
    const auto [y0, y1, y] = split(index.y, block.shape.rows);
    const auto [z0, z1, z] = split(index.z, block.shape.planes);
    const auto between = [](float from, float to, float share) { return from + share * (to - from); };
    const auto inPlane = [&](Index plane) {
        const float *near = block.row(plane, y0), *far = block.row(plane, y1);
        return between(between(near[x0], near[x1], x), between(far[x0], far[x1], x), y);
    };
    return between(inPlane(z0), inPlane(z1), z);
}

/// A voxel of the first sketch that is sound in both.
struct SharedVoxel {
    Vec3 point;
    const float* first;
    /// In the second's grid.
    Vec3 index;
};

/// Calls visit(voxel, sums) in parallel, with the sums of the voxel's slice, and returns those.
template <class Sums, class Visit>
std::vector<Sums> overSharedVoxels(const Sketch& first, const Sketch& second, const ScanPlace& place, Visit visit) {
    const ScanPlace back = place.inverse();
    const Block block = first.values.block();
    const Vec3 step = back.placed(Vec3{first.grid.voxel.x, 0, 0}) - back.shift;
    const Vec3 indexStep = second.grid.indexAt(second.grid.origin + step);
    std::vector<Sums> slices(block.shape.planes);
    tbb::parallel_for(Index{0}, block.shape.planes, [&](Index plane) {
        Sums sums;
        const double z = first.grid.slab({plane, plane + 1}).origin.z;
        const double radius = first.soundRadius(z), otherRadius = second.soundRadius(z - place.shift.z);
        for (Index row = 1; row < block.shape.rows - 1 && radius > 0 && otherRadius > 0; ++row) {
            const Vec3 start = first.grid.position(Vector3<Index>{0, row, plane}.as<double>());
            const Vec3 otherStart = back.placed(start), otherIndex = second.grid.indexAt(otherStart);
            for (Index column = 1; column < block.shape.columns - 1; ++column) {
                const Vec3 point = start + Vec3{column * first.grid.voxel.x, 0, 0}, other = otherStart + step * column;
                if (point.x * point.x + point.y * point.y <= radius * radius &&
                    other.x * other.x + other.y * other.y <= otherRadius * otherRadius)
                    visit(SharedVoxel{point, block.row(plane, row) + column, otherIndex + indexStep * column}, sums);
            }
        }
        slices[plane] = std::move(sums);
    });
    return slices;
}

/// The normal equations for a change of x, y, z and the turn in radians.
struct Normal {
    Eigen::Matrix4d matrix = Eigen::Matrix4d::Zero();
    Eigen::Vector4d side = Eigen::Vector4d::Zero();
    double squares = 0, count = 0;
};

Normal normalEquations(const Sketch& first, const Sketch& second, const ScanPlace& place) {
    const Block own = first.values.block(), other = second.values.block();
    const Vec3 voxel = first.grid.voxel;
    const auto slices = overSharedVoxels<Normal>(first, second, place, [&](const SharedVoxel& at, Normal& normal) {
        // Central differences share no noise with their voxel.
        const auto slope = [&](Index stride, double size) {
            return (at.first[stride] - at.first[-stride]) / (2 * size);
        };
        const double x = slope(1, voxel.x), y = slope(own.shape.columns, voxel.y);
        const Eigen::Vector4d gradient(x, y, slope(own.planeStride, voxel.z), y * at.point.x - x * at.point.y);
        const double residual = place.gain * interpolated(other, at.index) - *at.first;
        normal.matrix += gradient * gradient.transpose();
        normal.side += gradient * residual;
        normal.squares += residual * residual;
        normal.count += 1;
    });
    Normal all;
    for (const Normal& slice : slices)
        all = {all.matrix + slice.matrix, all.side + slice.side, all.squares + slice.squares, all.count + slice.count};
    return all;
}

/// Returns the uncertainties, which are infinite if it fails.
Eigen::Vector4d descend(const Sketch& first, const Sketch& second, ScanPlace& place, std::array<bool, 4> free) {
    constexpr int mostSteps = 8;
    const Vec3 voxel = first.grid.voxel;
    const Eigen::Vector4d voxelOf(voxel.x, voxel.y, voxel.z, voxel.x / first.fieldRadius);
    Eigen::Vector4d uncertainty = Eigen::Vector4d::Constant(INFINITY);
    for (int step = 0; step < mostSteps; ++step) {
        const Normal normal = normalEquations(first, second, place);
        Eigen::Matrix4d matrix = voxelOf.asDiagonal() * normal.matrix * voxelOf.asDiagonal();
        Eigen::Vector4d side = voxelOf.cwiseProduct(normal.side);
        const double scale = matrix.trace();
        if (!(scale > 0)) break;
        for (int k = 0; k < 4; ++k) {
            if (free[k]) continue;
            matrix.row(k).setZero();
            matrix.col(k).setZero();
            side[k] = 0;
        }
        // A round sample shows no turn.
        matrix.diagonal().array() += 1e-4 * scale;
        const Eigen::Matrix4d inverse = matrix.ldlt().solve(Eigen::Matrix4d::Identity());
        const Eigen::Vector4d voxels = (inverse * side).cwiseMax(-1).cwiseMin(1), change = voxels.cwiseProduct(voxelOf);
        place = ScanPlace{{change[0], change[1], change[2]}, change[3] / degree}.placed(place);
        uncertainty =
            (voxelsInBlur * normal.squares / normal.count * inverse.diagonal()).cwiseSqrt().cwiseProduct(voxelOf);
        if (voxels.cwiseAbs().maxCoeff() < 0.005) break;
    }
    return uncertainty;
}

/// What the two sketches hold in a shared voxel.
struct SharedValues {
    float first, second, ofOffset, noise, z;
};

/// Slice by slice.
std::vector<std::vector<SharedValues>> sharedValues(const Sketch& first, const Sketch& second, const ScanPlace& place) {
    const Block own = first.values.block(), other = second.values.block(), noise = second.noise.block();
    const Block ofOffset = second.ofOffset ? second.ofOffset.block() : Block();
    return overSharedVoxels<std::vector<SharedValues>>(first, second, place, [&](const SharedVoxel& at, auto& slice) {
        // Halfway between the voxels of the two, interpolation blurs both alike. A blurred sample would seem fainter.
        Vec3 back;
        for (int axis = 0; axis < 3; ++axis) back[axis] = (std::round(at.index[axis]) - at.index[axis]) / 2;
        slice.push_back({interpolated(own, first.grid.indexAt(at.point) + back), interpolated(other, at.index + back),
                         second.ofOffset ? interpolated(ofOffset, {at.index.x, at.index.y, 0}) : 0,
                         interpolated(noise, at.index), static_cast<float>(at.point.z)});
    });
}

/// The means over some shared voxels.
struct Levels {
    double first = 0, second = 0, ofOffset = 0, count = 0;

    Levels mean() const { return {first / count, second / count, ofOffset / count, count}; }
};

}  // namespace

SliceChanges::SliceChanges(const Sketch& sketch) : grid_(sketch.grid), slices_(sketch.grid.size.planes) {
    const Shape size = grid_.size;
    std::vector<std::pair<double, Index>> outwards;
    for (Index row = 0; row < size.rows; ++row)
        for (Index column = 0; column < size.columns; ++column)
            outwards.emplace_back(std::hypot(column - 0.5 * (size.columns - 1), row - 0.5 * (size.rows - 1)),
                                  row * size.columns + column);
    std::ranges::sort(outwards);
    for (Index plane = 1; plane < size.planes - 1; ++plane) {
        const double reach = sketch.soundRadius(grid_.slab({plane, plane + 1}).origin.z) / grid_.voxel.x;
        Slice& slice = slices_[plane];
        const auto change = [&](const Block& block, Index voxel) {
            return block.row(plane + 1, 0)[voxel] - block.row(plane - 1, 0)[voxel];
        };
        const Block values = sketch.values.block(), noise = sketch.noise.block();
        const Index sound =
            std::ranges::upper_bound(outwards, reach, {}, &std::pair<double, Index>::first) - outwards.begin();
        slice.changes.resize(sound - sound % runLength);
        double ofChanges = 0, ofNoise = 0;
        for (Index k = 0; k < std::ssize(slice.changes); ++k) {
            slice.changes[k] = change(values, outwards[k].second);
            ofChanges += squared(slice.changes[k]);
            ofNoise += squared(change(noise, outwards[k].second));
            if ((k + 1) % runLength != 0) continue;
            slice.energy.push_back(ofChanges);
            slice.noise.push_back(ofNoise);
        }
    }
}

SliceChanges::Match SliceChanges::matchAt(const SliceChanges& other, Index shift) const {
    Match match{.height = grid_.origin.z - other.grid_.origin.z + shift * grid_.voxel.z};
    double product = 0, most = 0, voxels = 0;
    std::array<double, 2> energy{}, noise{};
    const Range shared = Range{0, grid_.size.planes}.within(Range{0, other.grid_.size.planes}.shifted(shift));
    for (Index plane = shared.begin; plane < shared.end; ++plane) {
        const std::array pair{&slices_[plane], &other.slices_[plane - shift]};
        const Index count = std::min(std::ssize(pair[0]->changes), std::ssize(pair[1]->changes));
        const double sum = Eigen::VectorXf::Map(pair[0]->changes.data(), count)
                               .dot(Eigen::VectorXf::Map(pair[1]->changes.data(), count));
        for (const int k : {0, 1}) {
            energy[k] += pair[k]->energy[count / runLength];
            noise[k] += pair[k]->noise[count / runLength];
        }
        if (sum > most) {
            most = sum;
            match.clearest = grid_.slab({plane, plane + 1}).origin.z;
        }
        product += sum;
        match.squaredProducts += sum * sum;
        match.pairedEnergies += pair[0]->energy[count / runLength] * pair[1]->energy[count / runLength];
        match.slices += count > 0 ? 1 : 0;
        voxels += count;
    }
    // Less than about a slice may match by chance.
    if (2 * voxels < grid_.size.planeSize() || !(energy[0] * energy[1] > 0)) return match;
    match.correlation = product / std::sqrt(energy[0] * energy[1]);
    match.concentration = match.pairedEnergies / (energy[0] * energy[1]);
    constexpr double deviations = 6, leastDetail = 0.1;
    const double chance = std::max(deviations * std::sqrt(voxelsInBlur / voxels), leastDetail);
    const double detail = std::sqrt(std::max(1 - noise[0] / energy[0], 0.0) * std::max(1 - noise[1] / energy[1], 0.0));
    match.showsDetail = detail > chance;
    if (match.showsDetail) match.agreement = match.correlation / detail;
    return match;
}

SliceChanges::Match SliceChanges::matchAt(const SliceChanges& other, double height) const {
    return matchAt(other, Index{std::llround((height - grid_.origin.z + other.grid_.origin.z) / grid_.voxel.z)});
}

SliceChanges::Match SliceChanges::bestMatch(const SliceChanges& other) const {
    std::vector<Match> all;
    for (Index shift = -other.grid_.size.planes; shift <= grid_.size.planes; ++shift)
        all.push_back(matchAt(other, shift));
    // In a sample of flat layers any two slices change alike, so a few of them match by chance.
    double squaredProducts = 0, pairedEnergies = DBL_MIN;
    for (const Match& match : all) {
        squaredProducts += match.squaredProducts;
        pairedEnergies += match.pairedEnergies;
    }
    const auto scoreOf = [&](const Match& match) {
        const double chance = 2 * std::sqrt(squaredProducts / pairedEnergies * match.concentration);
        return match.showsDetail && match.correlation > 0 ? match.correlation - chance : -INFINITY;
    };
    const Index best = std::ranges::max_element(all, {}, scoreOf) - all.begin();
    Match found = all[best];
    constexpr Index fewSlices = 8;
    if (scoreOf(found) < 0 && found.slices < fewSlices) return {.height = found.height};
    if (!found.showsDetail) return found;
    const double below = all[best - 1].correlation, above = all[best + 1].correlation;
    if (const double bend = 2 * found.correlation - below - above; bend > 0 && below > 0 && above > 0) {
        const double off = std::clamp((above - below) / (2 * bend), -0.5, 0.5);
        found.height += off * grid_.voxel.z;
        found.agreement *= 1 + off * (above - below) / 4 / found.correlation;
    }
    // Rivals are told by what they leave unexplained.
    constexpr double nearlyAsGood = 1.5, rounding = 0.01;
    const auto significance = [](const Match& match) { return match.correlation / std::sqrt(match.concentration); };
    const auto rivals = [&](Index k) {
        // In much noise, the true height may be one whose detail is too faint to be judged.
        if (!all[k].showsDetail) return significance(all[k]) > 0.8 * significance(found);
        return scoreOf(all[k]) > scoreOf(found) - 0.2 * found.correlation &&
               1 - all[k].correlation < nearlyAsGood * (1 - found.correlation) + rounding;
    };
    for (Index k = 0; k < std::ssize(all); ++k) found.ambiguous |= std::abs(k - best) > 2 && rivals(k);
    return found;
}

ScanPlace fittedPosition(const Sketch& first, const Sketch& second, ScanPlace place, bool freeHeight, double pixel) {
    constexpr double deviations = 4, leastPixels = 0.25;
    ScanPlace fitted = place;
    const Eigen::Vector4d uncertainty = descend(first, second, fitted, {true, true, freeHeight, true});
    if (!uncertainty.allFinite()) return place;
    const bool shifts =
        std::hypot(fitted.shift.x, fitted.shift.y) > leastPixels * pixel + deviations * uncertainty.head<2>().norm();
    const bool turns =
        std::abs(fitted.turn * degree) > leastPixels * pixel / first.fieldRadius + deviations * uncertainty[3];
    if (shifts && turns) return fitted;
    if (!turns) fitted.turn = 0;
    if (!shifts) fitted.shift = {0, 0, fitted.shift.z};
    descend(first, second, fitted, {shifts, shifts, freeHeight, turns});
    return fitted;
}

ScanPlace fittedLevels(const Sketch& first, const Sketch& second, ScanPlace place) {
    const auto slices = sharedValues(first, second, place);
    std::vector<float> means;
    double height = 0, noise = 0;
    for (const SharedValues& voxel : std::views::join(slices)) {
        means.push_back((voxel.first + voxel.second) / 2);
        noise += squared(voxel.noise);
        height += voxel.z;
    }
    constexpr double fewestVoxels = 100;
    if (means.size() < fewestVoxels) return place;
    // The sample is what lies above half of the usual value of all that is clearly more than air.
    const float faint = std::max(quantile(means, 0.99) / 10, static_cast<float>(3 * std::sqrt(noise / means.size())));
    std::vector<float> matter;
    std::ranges::copy_if(means, std::back_inserter(matter), [&](float value) { return value > faint; });
    if (matter.size() < fewestVoxels) return place;
    const float edge = median(matter) / 2;
    std::array<Levels, 2> sums;
    for (const SharedValues& voxel : std::views::join(slices)) {
        Levels& sum = sums[voxel.first + voxel.second > 2 * edge ? 1 : 0];
        sum = {sum.first + voxel.first, sum.second + voxel.second, sum.ofOffset + voxel.ofOffset, sum.count + 1};
    }
    const Levels air = sums[0].mean(), sample = sums[1].mean();
    double gain = sample.first / sample.second, offset = 0;

    // FDK's values fall with the square of the cone angle, and by how much depends on the sample's shape.
    const double cone = (first.seen.onAxis.length() - first.seen.everywhere.length()) / first.fieldRadius *
                        std::max(std::abs(height / means.size()), std::abs(height / means.size() - place.shift.z)) /
                        first.seen.onAxis.length();
    const double chance =
        std::sqrt(2 * voxelsInBlur * noise / means.size() / std::min(sample.count, std::max(air.count, 1.0)));
    const double ofNoise = 3 * (air.count > fewestVoxels ? chance : chance / std::sqrt(sample.count)) / sample.first;
    const double tolerance = 0.005 + cone * cone + ofNoise;
    if (second.ofOffset && 10 * air.count > sample.count &&
        std::abs(air.first - gain * air.second) > (tolerance + 0.1 * cone) * sample.first) {
        const double determinant = sample.second * air.ofOffset - air.second * sample.ofOffset;
        gain = (sample.first * air.ofOffset - air.first * sample.ofOffset) / determinant;
        offset = (sample.second * air.first - air.second * sample.first) / determinant;
    }
    if (!(gain > 0) || !std::isfinite(gain * offset) || (offset == 0 && std::abs(gain - 1) <= tolerance)) {
        gain = 1;
        offset = 0;
    }
    return {place.shift, place.turn, gain, offset};
}

}  // namespace tomodesk
