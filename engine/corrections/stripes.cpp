#include "engine/corrections/stripes.hpp"

#include <array>

#include "engine/backend/computed_storage.hpp"
#include "engine/core/in_order.hpp"
#include "engine/core/quantile.hpp"
#include "engine/core/read_only_storage.hpp"

namespace tomodesk {
namespace {

using Line = std::vector<float>;

/// A stripe shows in each stretch of the scan, and a detail of the sample lingers at a column in one or two.
constexpr Index stretches = 5;

/// For each pixel and stretch of views, the mean line integral, and the sum of its changes from view to view.
struct Summary {
    Array means, changes;
};

Summary summarise(const Array& integrals, Progress& progress) {
    constexpr Index cachedPixels = Index{1} << 15;
    const Shape shape = integrals.shape(), planes{shape.columns, shape.rows, stretches};
    const Summary summary{Array::zeros(planes), Array::zeros(planes)};
    const std::vector<Range> bands = Range{0, shape.rows}.split(
        integrals.storage().decodesWholePlanes() ? shape.rows : ceilDiv(cachedPixels, shape.columns));
    forEachInOrder(std::ssize(bands) * stretches, progress, [&](Index task) {
        const Range rows = bands[task / stretches], views = Range{0, shape.planes}.share(task % stretches, stretches);
        float* __restrict means = summary.means.block().row(task % stretches, rows.begin);
        float* __restrict changes = summary.changes.block().row(task % stretches, rows.begin);
        Line now(rows.size() * shape.columns), before(now.size());
        const float share = 1.f / views.size();
        for (Index view = views.begin; view < views.end; ++view) {
            progress.checkpoint();
            readRows(integrals, view, rows, now.data());
            if (view == views.begin) before = now;
            for (std::size_t k = 0; k < now.size(); ++k) means[k] += share * now[k];
            for (std::size_t k = 0; k < now.size(); ++k) changes[k] += std::abs(now[k] - before[k]);
            now.swap(before);
        }
    });
    return summary;
}

Summary summariseOnCard(const Array& integrals, const Card& card, Progress& progress) {
    Backend& backend = *card.backend;
    const Shape shape = integrals.shape(), plane{shape.columns, shape.rows, 1},
                planes{shape.columns, shape.rows, stretches};
    const Summary summary{Array::allocate(planes), Array::allocate(planes)};
    // The rest of the room is for the corrections' scratch.
    const Index fitting = std::min(card.roomBytes / 3, Index{1} << 30) / plane.bytes();
    const Index batchViews = std::clamp<Index>(fitting - 3, 1, ceilDiv(shape.planes, stretches));
    const Array buffer = backend.allocate({shape.columns, shape.rows, batchViews + 1});
    const std::array sums{backend.allocate(plane), backend.allocate(plane)};
    for (Index stretch = 0; stretch < stretches; ++stretch) {
        const Range views = Range{0, shape.planes}.share(stretch, stretches);
        for (const Array& sum : sums) backend.apply(Fill{}, {&sum, 1}, {0, 1});
        for (const Range batch : views.split(batchViews)) {
            const Range read = Range{batch.begin - 1, batch.end}.within(views);
            bring(backend, integrals.planes(read), buffer.planes({0, read.size()}));
            const auto frame = [&](Index view) {
                return buffer.planes(Range{0, 1}.shifted(std::max(view, read.begin) - read.begin));
            };
            for (Index view = batch.begin; view < batch.end; ++view)
                backend.apply(Tally{.share = 1.f / views.size()},
                              std::array{sums[0], sums[1], frame(view), frame(view - 1)}, {0, 1});
            progress.advance(static_cast<double>(batch.end) / shape.planes);
        }
        backend.copy(sums[0], summary.means.planes({stretch, stretch + 1}));
        backend.copy(sums[1], summary.changes.planes({stretch, stretch + 1}));
    }
    return summary;
}

/// Over `reach` values to each side, mirrored at the ends.
Line runningMedian(const Line& values, Index reach) {
    const Index count = std::ssize(values);
    reach = std::min(reach, count - 1);
    Line padded(count + 2 * reach);
    for (Index k = -reach; k < count + reach; ++k)
        padded[k + reach] = values[k < 0 ? -k : k < count ? k : 2 * count - 2 - k];
    // Sorts the windows of many columns side by side, in vectors, and keeps only their lower halves.
    constexpr Index lanes = 64;
    Line medians(count), lowest((reach + 1) * lanes);
    for (const Range part : Range{0, count}.split(lanes)) {
        std::ranges::fill(lowest, INFINITY);
        std::array<float, lanes> carried{};
        for (Index tap = 0; tap <= 2 * reach; ++tap) {
            std::copy_n(&padded[part.begin + tap], part.size(), carried.begin());
            for (Index rank = 0; rank <= std::min(tap, reach); ++rank)
                for (Index lane = 0; lane < lanes; ++lane) {
                    const float held = lowest[rank * lanes + lane];
                    lowest[rank * lanes + lane] = lesser(held, carried[lane]);
                    carried[lane] = greater(held, carried[lane]);
                }
        }
        std::copy_n(&lowest[reach * lanes], part.size(), &medians[part.begin]);
    }
    return medians;
}

Line stepsOf(const Line& values) {
    Line steps(values.size() - 1);
    for (std::size_t k = 0; k < steps.size(); ++k) steps[k] = values[k + 1] - values[k];
    return steps;
}

float medianOf(std::span<float> values) {
    return ranked(values, std::ssize(values) / 2);
}

/// The deviation of the finest stripes, from fourth differences, in which the sample's curves hardly show.
float roughness(Line profile) {
    constexpr float unitMedian = 5.643f;  // for unit noise
    for (int order = 0; order < 4; ++order) profile = stepsOf(profile);
    for (float& value : profile) value = std::abs(value);
    return medianOf(profile) / unitMedian;
}

/// How far each value stands out. A median keeps edges, but sees no stripe on a slope, so the slope goes first.
Line prominence(const Line& profile, Index widest) {
    const Line steps = stepsOf(profile), slopes = runningMedian(steps, 2);
    Line level(profile.size());
    for (std::size_t k = 0; k < steps.size(); ++k) level[k + 1] = level[k] + steps[k] - slopes[k];
    std::ranges::transform(level, runningMedian(level, widest), level.begin(), std::minus());
    return level;
}

/// Adds what a local parabola leaves of `profile`, where that is no more than stripes of this `deviation` explain.
void addFaintStripes(const Line& profile, float deviation, float* offsets) {
    // Savitzky and Golay's weights for a parabola through nine values.
    constexpr std::array<float, 5> weights{59, 54, 39, 14, -21};
    const Index last = std::ssize(profile) - 1;
    for (Index column = 0; column <= last && deviation > 0; ++column) {
        float left = 0;
        for (Index step = 1; step < std::ssize(weights); ++step)
            left += weights[step] / 231 *
                    (2 * profile[column] - profile[greater<Index>(column - step, 0)] -
                     profile[lesser(column + step, last)]);
        offsets[column] += left * clamped(2 - std::abs(left) / (3 * deviation), 0.f, 1.f);
    }
}

/// Returns which pixels stand out by so much more at one time than at another that no offset mends them.
std::vector<bool> findOffsets(const Block& means, Index row, Index widest, float* offsets) {
    const Index columns = means.shape.columns;
    Line profile(columns);
    std::array<Line, stretches> prominences;
    for (Index stretch = 0; stretch < stretches; ++stretch) {
        const Line mean(means.row(stretch, row), means.row(stretch, row + 1));
        prominences[stretch] = prominence(mean, widest);
        for (Index column = 0; column < columns; ++column) profile[column] += mean[column] / stretches;
    }
    const float deviation = roughness(profile);
    const auto [thinnest, thickest] = std::ranges::minmax(profile);
    const float mostSwing = std::max(20 * deviation, 0.1f * (thickest - thinnest));
    std::vector<bool> erratic(columns);
    for (Index column = 0; column < columns; ++column) {
        std::array<float, stretches> seen{};
        for (Index stretch = 0; stretch < stretches; ++stretch) seen[stretch] = prominences[stretch][column];
        const bool often =
            std::ranges::count_if(seen, [&](float by) { return std::abs(by) > 3 * deviation; }) > stretches / 2;
        erratic[column] = often && std::ranges::max(seen) - std::ranges::min(seen) > mostSwing;
        profile[column] -= offsets[column] = often ? medianOf(seen) : 0;
    }
    addFaintStripes(profile, deviation, offsets);
    return erratic;
}

/// A pixel is dead if it is `erratic`, or if it hardly follows the scan, or flickers, while those around it don't. True
/// if there is one.
bool findBridges(const Block& changes, Index row, Index widest, const std::vector<bool>& erratic,
                 const Block& bridges) {
    constexpr float stuck = 0.1f, flickering = 5, rounding = 1e-4f;
    const Index columns = changes.shape.columns;
    Line change(columns);
    for (Index stretch = 0; stretch < stretches; ++stretch)
        std::ranges::transform(change, std::span(changes.row(stretch, row), columns), change.begin(), std::plus());
    const Line usual = runningMedian(change, widest + 2);
    const auto dead = [&](Index at) {
        return erratic[at] ||
               (usual[at] > rounding && (change[at] < stuck * usual[at] || change[at] > flickering * usual[at]));
    };
    bool any = false;
    for (Index first = 0, end = 0; first < columns; first = end + 1) {
        for (end = first; end < columns && dead(end);) ++end;
        if (end - first == columns) break;
        const Index left = first > 0 ? first - 1 : end, right = end < columns ? end : first - 1;
        any |= end > first;
        for (Index column = first; column < end; ++column) {
            bridges.row(0, row)[column] = left - column;
            bridges.row(1, row)[column] = right - column;
        }
    }
    return any;
}

}  // namespace

Stripes findStripes(const Array& integrals, Index widest, const Card& card, Progress& progress) {
    const Shape shape = integrals.shape();
    require(shape.planes >= stretches, "each stretch has a view");
    Stripes found{Array::zeros({shape.columns, shape.rows, 1})};
    if (shape.columns < 5) return found;
    const Summary summary = [&] {
        const Progress::Part part(progress, 0, 0.95);
        try {
            return card.backend != nullptr ? summariseOnCard(integrals, card, progress)
                                           : summarise(integrals, progress);
        } catch (const OutOfDeviceMemory&) {
            return summarise(integrals, progress);
        }
    }();
    const Progress::Part part(progress, 0.95, 1);
    const Array bridges = Array::zeros({shape.columns, shape.rows, 2});
    std::atomic<bool> anyDead = false;
    forEachInOrder(shape.rows, progress, [&](Index row) {
        const auto erratic = findOffsets(summary.means.block(), row, widest, found.offsets.block().row(0, row));
        if (findBridges(summary.changes.block(), row, widest, erratic, bridges.block())) anyDead = true;
    });
    if (anyDead) found.bridges = bridges;
    return found;
}

}  // namespace tomodesk
