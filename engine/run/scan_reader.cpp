#include "engine/run/scan_reader.hpp"

#include <algorithm>
#include <numeric>
#include "engine/operator/sharing.hpp"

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
    for (Index first = 0; first < std::ssize(values); first += shape.columns) {
        left += values[first];
        right += values[first + shape.columns - 1];
    }
    // One side of an offset detector always lies in the sample.
    const double edges = std::min(left, right) / sample.shape().planes;
    if (stored == FrameValues::intensity && mean < -0.1)
        progress.warn(fmt::format("The frames are brighter than the flat, so attenuation comes out negative; check {}.",
                                  keys::flat));
    if (stored == FrameValues::attenuation && mean > 0 && edges > 1.02 * mean)
        progress.warn(fmt::format("The frames are higher at their edges than inside, as intensities are; check {}.",
                                  keys::values));
}

}  // namespace

ScanReader::ScanReader(const ScanSource& source, const Workspace& workspace, Progress& progress)
    : streamed_{source.stored} {
    if (source.ready()) return;
    progress.beginStage("read");
    Backend& backend = workspace.backend();
    streamed_ = LineIntegrals::of(source, progress, backend.isCard() ? Card{&backend, workspace.blockBytes()} : Card{});
    warnOfUnlikelyValues(streamed_.values, source.preparation.values, progress);
}

Projections ScanReader::read(const Workspace& workspace, double reservedBytes, SpeedModel& speedModel,
                             Progress& progress) {
    const Array& source = streamed_.values;
    const Shape shape = source.shape();
    if (!loaded_) {
        // The card needs room for filtered rows as well.
        const Workspace home = workspace.fitsOnCard(1.5 * shape.bytes()) ? workspace : workspace.offCard();
        if (streamed_.scans.empty())
            return {source.storage().address() != nullptr ? home.adopt(source, progress) : source};
        if (!home.fitsOnCard(shape.bytes()) && !home.fitsOnHost(shape.bytes() + reservedBytes) &&
            !source.storage().decodesWholePlanes())
            return streamed_;
        loaded_ = home.allocate(shape);
    }
    progress.beginStage("read");
    const Stopwatch watch;
    const Range left{viewsDone_, shape.planes};
    constexpr Index batches = 16;
    for (const Range views : left.split(ceilDiv(shape.planes, batches))) {
        const Progress::Part part = partFor(progress, views, shape.planes);
        workspace.copy(source.planes(views), loaded_.planes(views), progress);
        viewsDone_ = views.end;
    }
    speedModel.record(reading, left.size() * shape.planeSize(), watch);
    streamed_.warnOfDeadPixels(progress);
    return {loaded_};
}

}  // namespace tomodesk
