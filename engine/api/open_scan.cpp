#include "engine/api/open_scan.hpp"

#include <cmath>

#include "engine/api/arrays.hpp"
#include "engine/api/jobs.hpp"
#include "engine/backend/devices.hpp"

namespace tomodesk::api {
namespace {

void checkStated(const Options& options, const std::string& name, const tomodesk::Value& actual) {
    const auto given = options.find(name);
    if (given == options.end()) return;
    if (const auto* text = ValueReader::as<std::string>(given->second); text != nullptr && *text == "default") return;
    const Option& which = option(name);
    if (const tomodesk::Value stated = plainValue(which, given->second); stated != actual)
        throw OptionError(name, "the geometry has {}, but the scan has {}. A stack is indexed (view, row, column)",
                          formatValue(which, stated), formatValue(which, actual));
}

}  // namespace

OpenScan::OpenScan(const Scan& scan, Call& call, ConstArray output)
    : call_(call), pipeline_(Pipeline::Use::once, scan.searched_ ? Pipeline::Search::done : Pipeline::Search::wanted) {
    for (const Options& layer : scan.layers_) checkNames(Taker::scan, layer);
    options_ = overlaid(scan.path_, scan.layers_, call.progress);
    job_ = makeJob(Command::reconstruct, scan.path_, options_, call);
    if (scan.searched_) {
        job_ = settledJob(job_, scan.searched_->job);
        for (const Finding& finding : scan.searched_->job.findings) call.progress.warn(finding.text());
    }
    job_.set("device", deviceFor(scan.frames_, output, job_.has("device") ? job_.text("device") : "auto"));
    if (!scan.path_.empty()) return;
    // The pipeline opens its back end only for a scan, of which it needs the shape alone.
    provide(tomodesk::Array::borrow(nullptr, shapeOf(scan.frames_, "the frames")));
    provide(borrow(scan.frames_, "the frames"));
}

void OpenScan::provide(const tomodesk::Array& frames) {
    frames_ = frames;
    pipeline_.provideScan(frames);
}

OpenedJob OpenScan::open() {
    OpenedJob opened = pipeline_.source(job_);
    const tomodesk::Shape frames = opened.resolved.frames;
    checkStated(options_, "views", 1.0 * frames.planes);
    checkStated(options_, "detector", Numbers{1.0 * frames.columns, 1.0 * frames.rows});
    return opened;
}

OpenedJob OpenScan::settled() {
    open().resolved.check();
    // A trajectory that FBP refuses still has a geometry and line integrals.
    if (!pipeline_.resolve(job_).errors.empty())
        job_ = withoutUnavailable(job_.setText("algorithm", "cgls").unset("start"));
    try {
        job_ = settledJob(job_, pipeline_.resolve(job_, call_.progress));
    } catch (const OptionError&) {
        throw;
    } catch (const InputError&) {
        // Frames that can't be read still have a geometry. Whoever reads them hears why.
        job_ = settledJob(job_, pipeline_.resolve(job_));
    }
    return open();
}

bool OpenScan::isPlaced() const {
    return (job_.has("center") && !isAutomatic(job_, "center")) || (job_.has("vectors") && job_.has("beam"));
}

tomodesk::Array OpenScan::borrow(ConstArray array, std::string_view what) {
    return array.gpu < 0 ? onHost(array, what) : borrowed(*pipeline_.backend(job_), array, what);
}

bool OpenScan::framesAreFinite() {
    const auto backend = frames_.inHostMemory() ? openBackend("cpu") : pipeline_.backend(job_);
    return std::isfinite(backend->apply(Sum{.magnitudes = true}, {&frames_, 1}, {0, frames_.shape().planes}));
}

}  // namespace tomodesk::api
