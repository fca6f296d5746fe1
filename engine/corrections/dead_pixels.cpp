#include "engine/corrections/dead_pixels.hpp"

#include <algorithm>

#include "engine/corrections/pixel_maths.hpp"

namespace tomodesk {
namespace {

class NeighbourMean {
public:
    void add(float value, Index distance) {
        sum_ += value / static_cast<double>(distance);
        weight_ += 1.0 / distance;
    }
    float value() const { return static_cast<float>(sum_ / weight_); }

private:
    double sum_ = 0, weight_ = 0;
};

class Filler {
public:
    Filler(std::span<float> image, Index columns)
        : image_(image), columns_(columns), rows_(std::ssize(image) / columns) {}

    /// Works out the values for a row, without using or storing any that are filled in. Returns how many are dead.
    Index planRow(Index row) {
        const std::span<const float> values = image_.subspan(row * columns_, columns_);
        if (allFinite(values)) return 0;
        const auto live = [](float value) { return std::isfinite(value); };
        Index dead = 0;
        for (auto run = values.begin(); (run = std::find_if_not(run, values.end(), live)) != values.end();) {
            const auto end = std::find_if(run, values.end(), live);
            dead += end - run;
            if (dead < columns_) planRun(row, {run - values.begin(), end - values.begin()});
            run = end;
        }
        if (dead == columns_) {
            if (deadBands_.empty() || deadBands_.back().end != row) deadBands_.push_back({row, row});
            ++deadBands_.back().end;
        }
        return dead;
    }

    void apply() {
        for (const auto& [place, value] : fills_) *place = value;
        for (const Range band : deadBands_)
            if (band.size() < rows_) fillBand(band);
    }

private:
    float& at(Index row, Index column) const { return image_[row * columns_ + column]; }

    void planRun(Index row, Range run) {
        for (Index column = run.begin; column < run.end; ++column) {
            NeighbourMean mean;
            if (run.begin > 0) mean.add(at(row, run.begin - 1), column - run.begin + 1);
            if (run.end < columns_) mean.add(at(row, run.end), run.end - column);
            for (const Index direction : {-1, 1}) {
                const Index room = std::min(deadPixelReach, direction < 0 ? row : rows_ - 1 - row);
                Index distance = 1;
                while (distance <= room && !std::isfinite(at(row + direction * distance, column))) ++distance;
                if (distance <= room) mean.add(at(row + direction * distance, column), distance);
            }
            fills_.emplace_back(&at(row, column), mean.value());
        }
    }

    void fillBand(Range band) const {
        for (Index row = band.begin; row < band.end; ++row) {
            for (Index column = 0; column < columns_; ++column) {
                NeighbourMean mean;
                if (band.begin > 0) mean.add(at(band.begin - 1, column), row - band.begin + 1);
                if (band.end < rows_) mean.add(at(band.end, column), band.end - row);
                at(row, column) = mean.value();
            }
        }
    }

    std::span<float> image_;
    Index columns_, rows_;
    std::vector<std::pair<float*, float>> fills_;
    std::vector<Range> deadBands_;
};

/// A lower flat is no count, but a normalized level.
constexpr float leastCountedFlat = 10;

/// Noise alone could take such a pixel, and so its neighbor, to the dark level.
bool isDim(float transmission, float open) {
    return transmission < 0.01f || (open > leastCountedFlat && transmission * open < std::min(12.f, 0.5f * open));
}

float darkestReadable(float open) {
    return open > leastCountedFlat ? leastCounts / open : 1e-5f;
}

bool anyZero(std::span<const float> values, Range range) {
    return std::ranges::count(values.subspan(range.begin, range.size()), 0.f) > 0;
}

}  // namespace

std::vector<Index> fillDeadPixels(std::span<float> image, Index columns) {
    Filler filler(image, columns);
    std::vector<Index> dead(image.size() / columns);
    for (Index row = 0; row < std::ssize(dead); ++row) dead[row] = filler.planRow(row);
    filler.apply();
    return dead;
}

void tellShadowsFromDropouts(std::span<float> image, Index columns, const float* open,
                             const std::function<std::vector<float>()>& nextView) {
    constexpr Index leastWide = 4;
    const Index count = std::ssize(image);
    const auto rowOf = [&](Index pixel) { return Range{0, columns}.shifted(pixel - pixel % columns); };
    std::vector<Range> runs;
    for (auto zero = image.begin(); (zero = std::find(zero, image.end(), 0.f)) != image.end();) {
        const Index first = zero - image.begin();
        zero = std::find_if(zero, image.begin() + rowOf(first).end, [](float value) { return value != 0; });
        runs.push_back({first, zero - image.begin()});
    }
    if (runs.empty()) return;

    // A shadow has a dim rim, or else is wide and is still there in the next view.
    std::vector<bool> shaded(count);
    std::vector<float> next;
    for (const Range run : runs) {
        const Range row = rowOf(run.begin);
        if (run == row) continue;
        const auto dim = [&](Index k) { return row.contains({k, k + 1}) && isDim(image[k], open[k]); };
        bool shadow = dim(run.begin - 1) || dim(run.end);
        if (!shadow && run.size() >= leastWide) {
            if (next.empty()) next = nextView();
            shadow = anyZero(next, run.grown(run.size()).within(row));
        }
        if (shadow) std::fill(shaded.begin() + run.begin, shaded.begin() + run.end, true);
    }
    for (const Range run : runs) {
        bool shadow = false;
        for (const Index step : {Index{0}, -columns, columns}) {
            const Range beside = run.shifted(step).within({0, count});
            shadow |= std::count(shaded.begin() + beside.begin, shaded.begin() + beside.end, true) > run.size() / 2;
        }
        for (Index k = run.begin; k < run.end; ++k) image[k] = shadow ? darkestReadable(open[k]) : NAN;
    }
}

}  // namespace tomodesk
