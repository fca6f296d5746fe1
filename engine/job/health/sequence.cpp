#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "engine/core/in_order.hpp"
#include "engine/core/read_only_storage.hpp"
#include "engine/job/health/examine.hpp"

namespace tomodesk {
namespace {

/// Of a few rows of a frame.
struct Glance {
    double mean = 0, spread = 0;

    bool operator==(const Glance&) const = default;
};

Glance glanceAt(const Array& frames, Index view) {
    const Shape shape = frames.shape();
    const Array frame = frames.planes({view, view + 1});
    const bool whole = frames.storage().decodesWholePlanes();
    const std::vector<float> all = whole ? frame.values() : std::vector<float>();
    std::vector<float> row(shape.columns);
    double count = 0, sum = 0, squares = 0;
    for (const Index quarter : {1, 2, 3}) {
        const Index at = shape.rows * quarter / 4;
        if (whole)
            std::copy_n(&all[at * shape.columns], shape.columns, row.begin());
        else
            readRows(frames, view, {at, at + 1}, row.data());
        for (const double value : row)
            if (std::isfinite(value)) ++count, sum += value, squares += value * value;
    }
    if (count == 0) return {};
    return {sum / count, std::sqrt(std::max(squares / count - sum * sum / count / count, 0.0))};
}

/// Of a third of the scan to either side: it follows a sample that is thicker one way, but not a long loss of beam.
double usual(const std::vector<Glance>& glances, Index view, double Glance::* member) {
    const Index count = std::ssize(glances);
    const Range near = Range{view, view + 1}.grown(std::max<Index>(10, count / 3)).within({0, count});
    std::vector<double> values;
    for (Index k = near.begin; k < near.end; k += ceilDiv(near.size(), 100)) values.push_back(glances[k].*member);
    std::ranges::nth_element(values, values.begin() + std::ssize(values) / 2);
    return values[values.size() / 2];
}

Finding findingOf(const char* kind, const char* what, const std::vector<Index>& planes, const Selection& used) {
    std::vector<Index> views;
    views.reserve(planes.size());
    for (const Index plane : planes) views.push_back(used.views[plane]);
    return {kind, fmt::format("{} {} {}.", views.size(), views.size() == 1 ? "frame is" : "frames are", what),
            fmt::format("Leave {} out with --skip-views {}.", views.size() == 1 ? "it" : "them", fmt::join(views, ",")),
            "skip-views", views.front()};
}

}  // namespace

std::vector<Finding> examineSequence(const OpenedJob& job, std::vector<Index>& blank, Progress& progress) {
    Framing framing = job.source.preparation.framing;
    framing.bin = 1;
    const Array frames = framed(job.source.stored, framing);
    const Index views = frames.shape().planes;
    std::vector<Glance> glances(views);
    forEachInOrder(views, progress, [&](Index view) { glances[view] = glanceAt(frames, view); });

    std::vector<Index> repeated;
    for (Index view = 0; view < views; ++view) {
        const double mean = usual(glances, view, &Glance::mean), spread = usual(glances, view, &Glance::spread);
        const Glance& own = glances[view];
        const bool dark = job.source.preparation.values == FrameValues::intensity && own.mean < 0.4 * mean;
        if (dark || (own.spread < 0.2 * spread && std::abs(own.mean - mean) > 0.1 * spread))
            blank.push_back(view);
        else if (view > 0 && own == glances[view - 1])
            repeated.push_back(view);
    }
    // A simulated sample that is round looks the same from every side.
    if (2 * std::ssize(repeated) > views) repeated.clear();
    std::erase_if(repeated, [&](Index view) {
        progress.checkpoint();
        return frames.planes({view, view + 1}).values() != frames.planes({view - 1, view}).values();
    });
    std::vector<Finding> findings;
    const Selection& used = job.resolved.selection;
    if (!blank.empty())
        findings.push_back(findingOf("blank", "blank, as if the beam was off or the sample gone", blank, used));
    if (!repeated.empty()) findings.push_back(findingOf("repeated", "a copy of the one before", repeated, used));
    return findings;
}

}  // namespace tomodesk
