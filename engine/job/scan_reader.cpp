#include "engine/job/scan_reader.hpp"

#include <algorithm>
#include <numeric>

#include "engine/core/in_order.hpp"
#include "engine/job/engine_settings.hpp"

namespace tomodesk {
namespace {

/// Catches the mistakes that give a plausible picture with wrong values.
void warnOfUnlikelyValues(const Array& corrected, FrameValues stored, Progress& progress) {
    const Shape shape = corrected.shape();
    const Array sample =
        corrected.rows({shape.rows / 2, shape.rows / 2 + 1}).everyNthPlane(0, ceilDiv(shape.planes, 4));
    const std::vector<float> values = sample.values();
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / values.size();
    double left = 0, right = 0;
    for (Index first = 0; first < std::ssize(values); first += shape.columns)
        left += values[first], right += values[first + shape.columns - 1];
    // One side of an offset detector always lies in the sample.
    const double edges = std::min(left, right) / sample.shape().planes;
    // Below this, the edges may be air that the beam's drift has darkened.
    constexpr double leastShadow = 0.1;

    if (stored == FrameValues::intensity && mean < -0.1)
        progress.warn("The frames are brighter than the flat, so attenuation comes out negative; check --flat.");
    if (stored == FrameValues::attenuation && mean > 0 && edges > 1.02 * mean)
        progress.warn("The frames are higher at their edges than inside, as intensities are; check --values.");
    else if (edges > leastShadow && edges > 0.5 * mean)
        progress.warn(fmt::format(
            "The line integrals are {:.2g} at both sides of the frames, and {:.2g} on average. If the sample is wider "
            "than the columns in use, values come out too high, most of all at the rim; --edge-padding lessens that "
            "for fbp. If the sides show air, the flat is too bright.",
            edges, mean));
}

}  // namespace

ScanReader::ScanReader(const ScanSource& source, Progress& progress) : streamed_{source.stored} {
    if (source.ready()) return;
    progress.beginStage("read");
    const PreparedScan prepared(source.stored, source.preparation, progress);
    streamed_ = {prepared.corrected(), prepared};
    warnOfUnlikelyValues(streamed_.values, source.preparation.values, progress);
}

Projections ScanReader::read(double reservedBytes, Pace& pace, Progress& progress) {
    const Shape shape = streamed_.values.shape();
    if (!loaded_) {
        if (!streamed_.streamed || shape.bytes() + reservedBytes + roomToWork > availableHostMemory()) return streamed_;
        loaded_ = Array::allocate(shape);
        done_.assign(shape.planes, 0);
    }
    progress.beginStage("read");
    const Stopwatch watch;
    const Index left = std::ranges::count(done_, 0);
    forEachInOrder(shape.planes, progress, [&](Index view) {
        if (done_[view] == 0) streamed_.values.planes({view, view + 1}).read(loaded_.block().row(view, 0));
        done_[view] = 1;
    });
    pace.record(Work::read, left * shape.planeSize(), watch);
    streamed_.warnOfDeadPixels(progress);
    return {loaded_};
}

}  // namespace tomodesk
