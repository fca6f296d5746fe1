#include "engine/job/scan_reader.hpp"

#include <algorithm>
#include <numeric>

#include "engine/core/in_order.hpp"
#include "engine/job/engine_settings.hpp"

namespace tomodesk {
namespace {

/// Catches the two mistakes that give a plausible picture with wrong values.
void warnOfUnlikelyValues(const Array& corrected, FrameValues stored, Progress& progress) {
    const Shape shape = corrected.shape();
    const Array sample =
        corrected.rows({shape.rows / 2, shape.rows / 2 + 1}).everyNthPlane(0, ceilDiv(shape.planes, 4));
    const std::vector<float> values = sample.values();
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / values.size();
    double edges = 0;
    for (Index first = 0; first < std::ssize(values); first += shape.columns)
        edges += 0.5 * (values[first] + values[first + shape.columns - 1]) / sample.shape().planes;

    if (stored == FrameValues::intensity && mean < -0.1)
        progress.warn("The frames are brighter than the flat, so attenuation comes out negative; check --flat.");
    if (stored == FrameValues::attenuation && mean > 0 && edges > 1.02 * mean)
        progress.warn("The frames are higher at their edges than inside, as intensities are; check --values.");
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
