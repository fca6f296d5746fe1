// Pixels that are dead throughout a scan, though they read above the dark level.
#include "engine/corrections/dead_pixels.hpp"

#include <algorithm>
#include <mutex>
#include <span>

#include "engine/core/in_order.hpp"
#include "engine/core/quantile.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

constexpr Index sampledViews = 8, fewestViews = 5;
/// A longer run of stuck pixels could be a part of the sample that lies on the axis.
constexpr Index shortRun = 3;

/// What each pixel read in a few frames. One of those may be blank, so `low` is the second lowest.
struct Extremes {
    std::vector<float> lowest, low, high;
    Index frames = 0;

    explicit Extremes(Index pixels) : lowest(pixels, INFINITY), low(pixels, INFINITY), high(pixels, -INFINITY) {}

    void add(std::span<const float> frame) {
        for (std::size_t k = 0; k < frame.size(); ++k) {
            const float value = std::isnan(frame[k]) ? -INFINITY : frame[k];
            low[k] = lesser(low[k], greater(lowest[k], value));
            lowest[k] = lesser(lowest[k], value);
            high[k] = greater(high[k], value);
        }
        ++frames;
    }
};

Extremes extremesOf(const Array& stored, Progress& progress) {
    const Shape shape = stored.shape();
    const Index count = std::min(sampledViews, shape.planes);
    Extremes extremes(shape.planeSize());
    std::mutex mutex;
    forEachInOrder(count, progress, [&](Index sample) {
        const Index view = sample * shape.planes / count;
        std::vector<float> frame;
        try {
            frame = stored.planes({view, view + 1}).values();
        } catch (const InputError&) {
            return;  // The job may skip this frame, and refuses it if it doesn't.
        }
        const std::scoped_lock lock(mutex);
        extremes.add(frame);
    });
    return extremes;
}

/// A row or a column of a frame.
struct Line {
    Index first, stride, count;

    Index at(Index k) const { return first + k * stride; }
};

struct StuckSearch {
    const Extremes& seen;
    const float* dark;
    bool flatMeasured;
    float ceiling;
    float* open;

    /// Runs that stay under this `share` of the pixels at both ends. A run at the frame's edge must stay unlit.
    void markDark(Line line, float share) const {
        // A hot or masked pixel says nothing of the light there, so the next one outwards must agree.
        const auto least = [&](Index k, Index outwards) {
            const auto lowAt = [&](Index at) {
                const float low = seen.low[line.at(at)];
                return low < ceiling ? low - dark[line.at(at)] : 0;
            };
            return lesser(lowAt(k), lowAt(std::clamp<Index>(k + outwards, 0, line.count - 1)));
        };
        const auto most = [&](Index k) { return seen.high[line.at(k)] - dark[line.at(k)]; };
        for (Index begin = 0; begin < line.count; ++begin) {
            const float bound = begin == 0 ? 0 : greater(share * least(begin - 1, -1), 0.f);
            if (most(begin) > bound) continue;
            Index end = begin;
            float peak = -INFINITY;
            for (; end < line.count && most(end) <= bound; ++end) peak = greater(peak, most(end));
            const bool opened = begin == 0 || least(begin - 1, -1) > 0;
            const bool closed = end == line.count ? peak <= 0 : share * least(end, 1) > greater(peak, 0.f);
            if (opened && closed && (!flatMeasured || end - begin <= shortRun)) mark(line, {begin, end});
            begin = std::max(begin, end - 1);
        }
    }

    /// Runs at the ceiling whose ends stay well below it, as those of saturated air don't.
    void markMasked(Line line) const {
        const auto full = [&](Index k) { return seen.low[line.at(k)] >= ceiling && !std::isnan(open[line.at(k)]); };
        for (Index begin = 0; begin < line.count; ++begin) {
            if (!full(begin)) continue;
            Index end = begin;
            while (end < line.count && full(end)) ++end;
            const bool isShort = end - begin <= shortRun;
            const auto bounds = [&](Index k) {
                if (k < 0 || k == line.count) return isShort && end - begin < line.count;
                return std::isnan(open[line.at(k)]) || seen.high[line.at(k)] < (isShort ? 0.95f : 0.8f) * ceiling;
            };
            if (bounds(begin - 1) && bounds(end)) mark(line, {begin, end});
            begin = end;
        }
    }

    void mark(Line line, Range run) const {
        for (Index k = run.begin; k < run.end; ++k) open[line.at(k)] = NAN;
    }
};

}  // namespace

float alwaysMasked(std::optional<double> fullScale) {
    constexpr double leastUnreachable = (1u << 31) - 1;
    return fullScale >= leastUnreachable ? static_cast<float>(*fullScale) : INFINITY;
}

void markUnresponsive(const Block& open) {
    constexpr Index reach = 8, mostSamples = 1 << 14;
    constexpr float ofNeighbours = 0.1f, ofUsual = 0.005f;
    const Index columns = open.shape.columns, count = open.shape.count();
    const auto liveAmong = [&](Index begin, Index end, Index step) {
        std::vector<float> live;
        for (Index k = begin; k < end; k += step)
            if (!std::isnan(open.data[k])) live.push_back(open.data[k]);
        return live;
    };
    const std::vector<float> sample = liveAmong(0, count, count / mostSamples | 1);
    if (sample.empty()) return;
    const float usual = median(sample);
    std::vector<Index> dead;
    for (Index k = 0; k < count; ++k) {
        if (!(open.data[k] < ofNeighbours * usual)) continue;
        const Range near = Range{k, k + 1}.grown(reach).within(Range{0, columns}.shifted(k - k % columns));
        if (open.data[k] < ofUsual * usual || open.data[k] < ofNeighbours * median(liveAmong(near.begin, near.end, 1)))
            dead.push_back(k);
    }
    for (const Index k : dead) open.data[k] = NAN;
}

void markStuck(const Array& stored, const Block& dark, bool flatMeasured, std::optional<double> fullScale,
               const Block& open, Progress& progress) {
    const Extremes seen = extremesOf(stored, progress);
    const Index columns = open.shape.columns, rows = open.shape.rows;
    const float masked = alwaysMasked(fullScale), ceiling = static_cast<float>(fullScale.value_or(INFINITY));
    for (Index k = 0; k < columns * rows && masked == ceiling && fullScale; ++k)
        if (seen.high[k] >= masked) open.data[k] = NAN;
    if (seen.frames < fewestViews) return;

    const StuckSearch search{seen, dark.data, flatMeasured, ceiling, open.data};
    const auto eachLine = [&](bool upright, const auto& work) {
        constexpr Index linesEach = 64;
        const std::vector<Range> parts = Range{0, upright ? columns : rows}.split(linesEach);
        forEachInOrder(std::ssize(parts), progress, [&](Index part) {
            for (Index k = parts[part].begin; k < parts[part].end; ++k)
                work(upright ? Line{k, columns, rows} : Line{k * columns, 1, columns});
        });
    };
    // A thin, dense layer of the sample stays in its rows too, so a row must be far darker than a column.
    eachLine(false, [&](Line line) { search.markDark(line, 0.1f); });
    eachLine(true, [&](Line line) { search.markDark(line, 0.005f); });
    if (std::ranges::none_of(seen.low, [&](float value) { return value >= ceiling; })) return;
    // Rows again, for where two gaps cross.
    for (const bool upright : {false, true, false}) eachLine(upright, [&](Line line) { search.markMasked(line); });
}

}  // namespace tomodesk
