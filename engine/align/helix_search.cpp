#include "engine/align/helix_search.hpp"

#include <algorithm>

#include "engine/align/axis_search.hpp"
#include "engine/align/opposite_rays.hpp"
#include "engine/align/shadow_swing.hpp"
#include "engine/core/read_only_storage.hpp"

namespace tomodesk::align {
namespace {

constexpr Index mostBandRows = 95, roughColumns = 128, roughRows = 16;
constexpr double mostMismatch = 0.35;

/// One turn of a helix as a circular scan. In its first half turn of parallel rays the middle row holds those that meet
/// the helix again half a turn later, and in the second those that met it half a turn earlier.
class FoldedTurn final : public ReadOnlyStorage {
public:
    /// The helix has a `center`.
    FoldedTurn(Array integrals, const CircularScan& helix, double start, Index mostRows)
        : integrals_(std::move(integrals)), circle_(helix), start_(start) {
        const double centralRow = helix.centerRow.value_or(0.5 * (helix.rows - 1));
        const double rowsPerDegree = helix.helicalPitch / 360 / 2 * helix.magnification() / helix.pixelHeight;
        for (Index column = 0; column < helix.columns; ++column) {
            const double slope =
                helix.beam == Beam::parallel ? 0 : (column - *helix.center) * helix.pixelWidth / helix.sourceDetector;
            const bool flat = helix.detector == DetectorShape::flat;
            const double fan = flat ? std::atan(slope) : slope;
            const double perDegree =
                rowsPerDegree / (helix.beam == Beam::cone ? std::pow(std::cos(fan), flat ? 2 : 1) : 1);
            fans_.push_back(fan / degree);
            middles_[0].push_back(centralRow - perDegree * (180 - 2 * fan / degree));
            middles_[1].push_back(centralRow + perDegree * (180 + 2 * fan / degree));
        }
        const double spare = std::min(centralRow, helix.rows - 1 - centralRow) - std::abs(rowsPerDegree) * 180;
        circle_.rows = 1 + 2 * std::clamp<Index>(static_cast<Index>(spare), 0, mostRows / 2);
        circle_.centerRow.reset();
        circle_.helicalPitch = 0;
        circle_.angles.clear();
        for (Index view = 0; view < std::ssize(helix.angles); ++view) {
            if (spare < 0 || helix.angles[view] < start || helix.angles[view] >= start + 360) continue;
            views_.push_back(view);
            circle_.angles.push_back(helix.angles[view]);
        }
    }

    const CircularScan& circle() const { return circle_; }
    Shape shape() const { return {circle_.columns, circle_.rows, std::ssize(views_)}; }

    bool decodesWholePlanes() const override { return integrals_.storage().decodesWholePlanes(); }
    void readRows(Index plane, Range rows, float* to) const override {
        std::fill_n(to, rows.size() * circle_.columns, missing);
        // Neighboring views are interpolated, so those at the ends of a half turn are left out.
        const double margin = 0.5 * 360 / std::ssize(views_);
        for (const int half : {0, 1}) {
            const auto inHalf = [&](Index column) {
                const double heading = circle_.angles[plane] - fans_[column] - start_ - 180 * half;
                return heading >= margin && heading <= 180 - margin;
            };
            Range columns;
            for (Index column = 0; column < circle_.columns; ++column)
                if (inHalf(column)) columns = {columns.empty() ? column : columns.begin, column + 1};
            if (!columns.empty()) readBand(views_[plane], middles_[half], columns, rows, to);
        }
    }

private:
    void readBand(Index view, const std::vector<double>& middles, Range columns, Range rows, float* to) const {
        const Index width = circle_.columns, above = circle_.rows / 2;
        const auto [least, most] = std::ranges::minmax(std::span(middles).subspan(columns.begin, columns.size()));
        const Range read = Range{static_cast<Index>(std::floor(least)) + rows.begin - above,
                                 static_cast<Index>(std::floor(most)) + rows.end - above + 1}
                               .within({0, integrals_.shape().rows});
        if (read.empty()) return;
        const std::vector<float> values = integrals_.planes({view, view + 1}).rows(read).values();
        for (Index row = rows.begin; row < rows.end; ++row)
            for (Index column = columns.begin; column < columns.end; ++column) {
                const double at = middles[column] + static_cast<double>(row - above - read.begin);
                if (at < 0 || at > read.size() - 1) continue;
                const auto first = static_cast<Index>(at), second = std::min(first + 1, read.size() - 1);
                const float upper = values[first * width + column], lower = values[second * width + column];
                to[(row - rows.begin) * width + column] = upper + static_cast<float>(at - first) * (lower - upper);
            }
    }

    Array integrals_;
    CircularScan circle_;
    double start_;
    std::vector<Index> views_;
    /// For each column: its angle to the central ray, and the row that each half takes for its middle one.
    std::vector<double> fans_;
    std::array<std::vector<double>, 2> middles_;
};

/// The helix as it is if it turns, or rises from view to view, the other way.
struct Reading {
    int turning = 1, rising = 1;
    double mismatch = 0, center = 0;

    CircularScan of(CircularScan scan) const {
        for (double& angle : scan.angles) angle *= turning;
        scan.helicalPitch *= turning * rising;
        scan.center = center;
        return scan;
    }
    /// Of the turn that starts at this angle of the given helix.
    double startOf(double start) const { return turning > 0 ? start : -start - 360; }
    bool beats(const Reading& other) const { return mismatch < mostMismatch && mismatch < 0.8 * other.mismatch - 1e-3; }
};

/// The squares of a row's slopes, over a few columns so that noise counts little.
double detailOf(const std::vector<float>& row) {
    Image image(std::ssize(row), 1);
    image.values = row;
    const Image means = binned(image, std::max<Index>(image.columns / 64, 1), 1);
    double sum = 0;
    for (Index k = 1; k < means.columns; ++k) sum += std::pow(means.values[k] - means.values[k - 1], 2);
    return std::isfinite(sum) ? sum : 0;
}

/// The first angles of a few turns that show the sample, the clearest first.
std::vector<double> turnsToSearch(const Array& integrals, const CircularScan& scan) {
    constexpr Index mostLooks = 24, mostTurns = 3;
    const auto [least, most] = std::ranges::minmax(scan.angles);
    const double room = std::max(most - least - 360, 0.0);
    const Index looks = std::min(static_cast<Index>(room / 180) + 1, mostLooks);
    const Index row = std::clamp<Index>(std::llround(scan.centerRow.value_or(0.5 * (scan.rows - 1))), 0, scan.rows - 1);
    std::vector<std::pair<double, double>> turns;
    for (Index look = 0; look < looks; ++look) {
        const double start = least + room * (look + 0.5) / looks;
        const auto nearest =
            std::ranges::min_element(scan.angles, {}, [&](double angle) { return std::abs(angle - start - 180); });
        const Index view = nearest - scan.angles.begin();
        turns.emplace_back(detailOf(integrals.planes({view, view + 1}).rows({row, row + 1}).values()), start);
    }
    std::ranges::sort(turns, std::greater());
    std::vector<double> starts;
    for (const auto& [detail, start] : turns)
        if (std::ssize(starts) < mostTurns && detail >= 0.1 * turns.front().first) starts.push_back(start);
    return starts;
}

/// Gives a reading its mismatch, and the center that suits it.
void tryReading(const Array& integrals, const CircularScan& scan, std::span<const double> starts, Reading& reading,
                Progress& progress) {
    const CircularScan helix = reading.of(scan);
    MirrorPairs all;
    for (const double start : starts) {
        const auto turn = std::make_shared<FoldedTurn>(integrals, helix, reading.startOf(start), roughRows);
        if (turn->shape().planes < 2) continue;
        OppositeRays rays({turn, turn->shape()}, turn->circle(), {0, turn->shape().rows}, roughRows);
        if (rays.empty()) continue;
        MirrorPairs pairs = rays.pairs(reading.center, 1, progress);
        while (pairs.layout.columns.count > 2 * roughColumns) pairs = pairs.halved();
        all.layout = pairs.layout;
        std::ranges::move(pairs.pairs, std::back_inserter(all.pairs));
    }
    reading.mismatch = 1;
    if (all.pairs.empty()) return;
    const std::array tilts{all.layout.tall() ? std::remainder(scan.tilt, 180) * degree : 0};
    const AxisFit fit = fitAxis(all, searchAxis(all, tilts, progress).axis, false, progress);
    reading.mismatch = fit.mismatch;
    if (fit.mismatch < mostMismatch) reading.center = fit.axis.column;
}

/// Weighed by their uncertainties. Turns that disagree by more than those make the mean less certain.
std::optional<Estimate> meanOf(const std::vector<Alignment>& turns, std::optional<Estimate> Alignment::* which) {
    double weights = 0, sum = 0, squares = 0, count = 0;
    for (const Alignment& turn : turns) {
        if (!(turn.*which)) continue;
        const auto [value, uncertainty] = *(turn.*which);
        const double weight = 1 / std::max(uncertainty * uncertainty, 1e-8);
        weights += weight;
        sum += weight * value;
        squares += weight * value * value;
        count += 1;
    }
    if (count == 0) return {};
    const double mean = sum / weights, scatter = count > 1 ? (squares / weights - mean * mean) / (count - 1) : 0;
    return Estimate{mean, std::sqrt(std::max(1 / weights, scatter))};
}

}  // namespace

Alignment alignHelix(const Array& integrals, const CircularScan& scan, Sought sought, Progress& progress) {
    const std::vector<double> starts = turnsToSearch(integrals, scan);
    std::vector<Reading> readings{{1, 1}, {1, -1}};
    if (scan.beam != Beam::parallel) readings.insert(readings.end(), {{-1, 1}, {-1, -1}});
    for (Reading& reading : readings) {
        reading.center = 0.5 * (scan.columns - 1);
        tryReading(integrals, scan, starts, reading, progress);
    }
    // Each sign is changed only if the best reading with the other is clearly better than the best with this one.
    const auto verdict = [&](auto isAsGiven) {
        std::array<Reading, 2> best{Reading{.mismatch = INFINITY}, Reading{.mismatch = INFINITY}};
        for (const Reading& reading : readings)
            if (Reading& kept = best[isAsGiven(reading) ? 0 : 1]; reading.mismatch < kept.mismatch) kept = reading;
        if (!std::isfinite(best[1].mismatch)) return Direction::undecided;
        return best[0].beats(best[1])   ? Direction::confirmed
               : best[1].beats(best[0]) ? Direction::reversed
                                        : Direction::undecided;
    };
    const Direction turning = verdict([](const Reading& reading) { return reading.turning > 0; });
    const Direction rising = verdict([](const Reading& reading) { return reading.rising > 0; });
    const Reading chosen = readings[(turning == Direction::reversed ? 2 : 0) + (rising == Direction::reversed ? 1 : 0)];

    std::vector<Alignment> turns;
    for (const double start : starts) {
        const auto turn = std::make_shared<FoldedTurn>(integrals, chosen.of(scan), chosen.startOf(start), mostBandRows);
        if (turn->shape().planes < 2) return {.doubt = "the pitch is so steep that no ray is measured from both sides"};
        const Alignment found = findMirrorAxis({turn, turn->shape()}, turn->circle(), sought, progress);
        if (found.center && found.direction != Direction::reversed) turns.push_back(found);
    }
    Alignment found{meanOf(turns, &Alignment::center), meanOf(turns, &Alignment::tilt)};
    if (!found.center)
        return {.doubt =
                    "rays that the helix measures from both sides don't match about any column; the sample may be "
                    "too faint, or the pitch or the angles wrong",
                .featureless = isFeatureless(integrals, progress)};
    if (!found.tilt) found.doubt = turns.front().doubt;
    found.direction = turning;
    if (rising != Direction::undecided)
        found.pitch = chosen.turning * chosen.rising > 0 ? Direction::confirmed : Direction::reversed;
    return found;
}

}  // namespace tomodesk::align
