#include <span>

#include "engine/core/read_only_storage.hpp"
#include "engine/volume/shape/interpolation.hpp"

namespace tomodesk {
namespace {

/// What each new voxel along one axis takes from the old ones.
class AxisWeights {
public:
    /// New voxel k lies at start + k step, in old voxels.
    AxisWeights(Index oldCount, Index newCount, double start, double step) : taken_(newCount), starts_(newCount) {
        const Index samples = samplesAcross(step);
        for (Index k = 0; k < newCount; ++k) {
            const double middle = start + k * step;
            if (std::abs(middle - 0.5 * (oldCount - 1)) > 0.5 * oldCount + coincidence) continue;
            inside_ = {inside_.empty() ? k : inside_.begin, k + 1};
            std::vector<double> sums;
            Index first = 0;
            const auto add = [&](Index old, double weight) {
                old = std::clamp<Index>(old, 0, oldCount - 1);
                if (sums.empty()) first = old;
                // A sample on a voxel takes that alone, so the next may reach further back.
                for (; old < first; --first) sums.insert(sums.begin(), 0);
                sums.resize(std::max<Index>(std::ssize(sums), old - first + 1));
                sums[old - first] += weight / samples;
            };
            for (Index sample = 0; sample < samples; ++sample) {
                const double place = std::clamp(middle + ((sample + 0.5) / samples - 0.5) * step, 0.0, oldCount - 1.0);
                if (std::abs(place - std::round(place)) < coincidence) {
                    add(std::lround(place), 1);
                    continue;
                }
                auto old = static_cast<Index>(place) - 1;
                for (const double weight : cubicWeights(place - std::floor(place))) add(old++, weight);
            }
            taken_[k] = {first, first + std::ssize(sums)};
            starts_[k] = std::ssize(weights_);
            weights_.insert(weights_.end(), sums.begin(), sums.end());
        }
    }

    /// The new voxels that lie in the old volume.
    Range inside() const { return inside_; }
    Range taken(Index k) const { return taken_[k]; }
    /// By all of some new voxels that lie inside.
    Range taken(Range some) const {
        Range all = taken_[some.begin];
        for (Index k = some.begin; k < some.end; ++k)
            all = {std::min(all.begin, taken_[k].begin), std::max(all.end, taken_[k].end)};
        return all;
    }
    std::span<const float> weights(Index k) const { return std::span(weights_).subspan(starts_[k], taken_[k].size()); }
    /// They are consecutive old voxels.
    bool copies() const { return std::ssize(weights_) == inside_.size() && taken(inside_).size() == inside_.size(); }

private:
    Range inside_;
    std::vector<Range> taken_;
    std::vector<Index> starts_;
    std::vector<float> weights_;
};

void addScaled(const float* __restrict from, float weight, bool first, Index count, float* __restrict to) {
    if (first) {
#pragma omp simd
        for (Index k = 0; k < count; ++k) to[k] = weight * from[k];
    } else {
#pragma omp simd
        for (Index k = 0; k < count; ++k) to[k] += weight * from[k];
    }
}

}  // namespace

Array resampledAlongAxes(const Array& values, const Grid& from, const Grid& to, float outside,
                         const VolumeMemory& memory, Progress& progress) {
    constexpr double bandFloats = 1 << 17;
    const Array source = memory.readable(values, progress), result = memory.allocate(to.size);
    const Vec3 start = from.indexAt(to.origin);
    const double rowStep = to.voxel.y / from.voxel.y;
    const AxisWeights alongX(from.size.columns, to.size.columns, start.x, to.voxel.x / from.voxel.x),
        alongY(from.size.rows, to.size.rows, start.y, rowStep),
        alongZ(from.size.planes, to.size.planes, start.z, to.voxel.z / from.voxel.z);
    const Range insideX = alongX.inside(), columns = insideX.empty() ? Range{} : alongX.taken(insideX);
    const bool copiesColumns = !insideX.empty() && alongX.copies();
    const double rowFloats = std::max(from.size.columns * rowStep, 1.0 * to.size.columns);
    const std::vector<Range> bands = Range{0, to.size.rows}.split(std::ceil(bandFloats / rowFloats));

    const auto fillInside = [&](Index plane, Range rows, float* made) {
        const Range oldRows = alongY.taken(rows);
        const Index width = columns.size();
        std::vector<float> read(oldRows.size() * from.size.columns), mixed(oldRows.size() * width), line(width);
        for (Index k = 0; const float weight : alongZ.weights(plane)) {
            readRows(source, alongZ.taken(plane).begin + k, oldRows, read.data());
            for (Index row = 0; row < oldRows.size(); ++row)
                addScaled(&read[row * from.size.columns + columns.begin], weight, k == 0, width, &mixed[row * width]);
            ++k;
        }
        for (Index row = rows.begin; row < rows.end; ++row, made += to.size.columns) {
            const float* first = &mixed[(alongY.taken(row).begin - oldRows.begin) * width];
            for (Index k = 0; const float weight : alongY.weights(row)) {
                addScaled(first + k * width, weight, k == 0, width, copiesColumns ? made + insideX.begin : line.data());
                ++k;
            }
            for (Index column = insideX.begin; !copiesColumns && column < insideX.end; ++column) {
                const float* old = &line[alongX.taken(column).begin - columns.begin];
                float sum = 0;
                for (const float weight : alongX.weights(column)) sum += weight * *old++;
                made[column] = sum;
            }
        }
    };
    const auto fillBand = [&](Index task) {
        const Index plane = task / std::ssize(bands);
        const Range band = bands[task % std::ssize(bands)], rows = band.within(alongY.inside());
        std::vector<float> made(band.size() * to.size.columns, outside);
        if (!rows.empty() && !insideX.empty() && alongZ.inside().contains({plane, plane + 1}))
            fillInside(plane, rows, &made[(rows.begin - band.begin) * to.size.columns]);
        result.planes({plane, plane + 1}).rows(band).write(made.data());
    };
    const double mostOldRows = std::min(bands[0].size() * rowStep + 4, 1.0 * from.size.rows);
    memory.forEach(to.size.planes * std::ssize(bands),
                   sizeof(float) * (2 * mostOldRows * from.size.columns + bands[0].size() * to.size.columns), progress,
                   fillBand);
    return result;
}

}  // namespace tomodesk
