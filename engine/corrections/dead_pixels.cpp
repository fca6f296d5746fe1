#include "engine/corrections/dead_pixels.hpp"

#include <algorithm>
#include <vector>

#include "engine/core/range.hpp"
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

}  // namespace

std::vector<Index> fillDeadPixels(std::span<float> image, Index columns) {
    Filler filler(image, columns);
    std::vector<Index> dead(image.size() / columns);
    for (Index row = 0; row < std::ssize(dead); ++row) dead[row] = filler.planRow(row);
    filler.apply();
    return dead;
}

}  // namespace tomodesk
