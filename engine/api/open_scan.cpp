#include "engine/api/open_scan.hpp"

#include <cmath>

#include "engine/api/arrays.hpp"
#include "engine/api/jobs.hpp"
#include "engine/backend/devices.hpp"

namespace tomodesk::api {

Job OpenScan::statedJob(const Scan& scan, Progress& progress) {
    Job job = scan.path_.empty() ? Job() : openJob(scan.path_);
    for (const Scan& part : scan.parts_) join(job, part, progress);
    for (const Options& layer : scan.layers_) layOver(job, Taker::scan, layer, progress);
    return job;
}

void OpenScan::join(Job& all, const Scan& part, Progress& progress) {
    Job own = statedJob(part, progress).unset(keys::detector).unset(keys::views);
    if (own.inputs.empty()) own.setFrames(onHost(part.frames_, "the frames of a scan that is joined"));
    if (own.inputs.size() > 1) throw InputError("scans that are joined can't be joined again; give them in one list");
    ScanInput& input = all.inputs.emplace_back(own.inputs.front());
    for (const auto& [option, value] : own.values()) {
        if (mayDifferBetweenScans(option))
            input.values.emplace(option, value);
        else if (!all.has(option))
            all.set(option, value);
        else if (*all.find(option) != value)
            throw OptionError(option, "joined scans share it, but one has {} and another {}", all.text(option),
                              own.text(option));
    }
}

OpenScan::OpenScan(const Scan& scan, Progress& progress, ConstArray output)
    : progress_(progress),
      stated_(statedJob(scan, progress)),
      runner_(Runner::Use::once, scan.searched_ ? Search::done : Search::wanted) {
    job_ = Job(stated_).unset(keys::detector).unset(keys::views);
    if (scan.searched_) {
        scan.searched_->inputs.checkUnchanged();
        job_ = settledJob(job_, scan.searched_->job);
        for (const Finding& finding : scan.searched_->job.findings) progress.warn(finding.text());
    }
    job_.set(keys::device, deviceFor(scan.frames_, output, job_.get(keys::device).value_or("auto")));
    if (!scan.path_.empty() || !scan.parts_.empty()) return;
    // The runner opens its back end only for a scan, of which it needs the shape alone.
    job_.setFrames(tomodesk::Array::borrow(nullptr, shapeOf(scan.frames_, "the frames")));
    job_.setFrames(borrow(scan.frames_, "the frames"));
}

OpenedJob OpenScan::open() {
    OpenedJob opened = opener().source(job_);
    const auto check = [&](const Option& option, const tomodesk::Value& actual) {
        if (stated_.has(option) && *stated_.find(option) != actual)
            throw OptionError(option,
                              "the geometry has {}, but the scan has {}. A stack is indexed (view, row, column)",
                              stated_.text(option), formatValue(option, actual));
    };
    const tomodesk::Shape frames = opened.resolved.frames;
    check(keys::views, 1.0 * frames.planes);
    check(keys::detector, Numbers{1.0 * frames.columns, 1.0 * frames.rows});
    return opened;
}

OpenedJob OpenScan::settled() {
    open().resolved.check();
    const auto anyTrajectory =
        std::ranges::find_if(methods(), [](const Method& each) { return each.iterative.has_value(); });
    // A trajectory that FBP refuses still has a geometry and line integrals.
    if (!opener().open(job_).resolved.errors.empty())
        job_ = withoutUnavailable(job_.setText(keys::algorithm, anyTrajectory->name).unset(keys::start));
    try {
        job_ = settledJob(job_, opener().searched(job_, progress_).resolved);
    } catch (const OptionError&) {
        throw;
    } catch (const InputError&) {
        // Frames that can't be read still have a geometry. Whoever reads them hears why.
        job_ = settledJob(job_, opener().open(job_).resolved);
    }
    return open();
}

bool OpenScan::isPlaced() {
    if (!open().resolved.parts.empty()) return false;
    return (job_.has(keys::center) && !isAutomatic(job_, keys::center)) ||
           (job_.has(keys::vectors) && job_.has(keys::beam));
}

tomodesk::Array OpenScan::borrow(ConstArray array, std::string_view what) {
    return array.gpu < 0 ? onHost(array, what) : borrowed(*runner_.backend(job_), array, what);
}

bool OpenScan::framesAreFinite() {
    const tomodesk::Array& frames = job_.inputs.front().frames;
    const auto backend = frames.inHostMemory() ? openBackend("cpu") : runner_.backend(job_);
    return std::isfinite(backend->apply(Sum{.magnitudes = true}, {&frames, 1}, {0, frames.shape().planes}));
}

}  // namespace tomodesk::api
