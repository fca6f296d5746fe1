// Opening jobs, and what the window shows before there is a volume.
#include "engine/job/pipeline.hpp"

#include <algorithm>

#include "engine/io/volume.hpp"
#include "engine/job/estimate/axis.hpp"
#include "engine/job/health.hpp"
#include "engine/job/quick_preview.hpp"
#include "engine/job/resolve/engine_settings.hpp"
#include "engine/job/resolve/resolve.hpp"
#include "engine/job/run/problem.hpp"
#include "engine/job/stages.hpp"
#include "engine/operator/fbp/gridding_plan.hpp"

namespace tomodesk {
namespace {

const PreparedScan& prepared(StageCache<ScanSource::Key, PreparedScan>& kept, const ScanSource& source,
                             Progress& progress) {
    return kept.get(source.key(), progress, [&] { return PreparedScan(source.stored, source.preparation, progress); });
}

void checkCorrection(const ResolvedJob& job) {
    for (const OptionError& error : job.errors)
        if (option(error.option()).step == Step::correct) throw OptionError(error.option(), "{}", error.reason());
}

Array wholeProjections(StageCache<ScanSource::Key, PreparedScan>& kept, const OpenedJob& job, bool corrected,
                       Progress& progress) {
    const Framing turn = wholeFrames(job.resolved);
    if (!corrected) return framed(job.source.stored, turn);
    checkCorrection(job.resolved);
    return prepared(kept, job.source.withFraming(turn), progress).corrected();
}

Array referenceFrames(const OpenedJob& job, FrameKind kind) {
    checkCorrection(job.resolved);
    const Reference& reference = kind == FrameKind::flat ? job.source.preparation.flat : job.source.preparation.dark;
    if (reference.images) return framed(reference.images, wholeFrames(job.resolved));
    if (!reference.level) throw InputError("the scan has no {}", kind == FrameKind::flat ? "flats" : "darks");
    Array level = Array::allocate({job.resolved.frames.columns, job.resolved.frames.rows, 1});
    std::fill_n(level.block().data, level.shape().count(), static_cast<float>(*reference.level));
    return level;
}

Range only(Index index, Index count, std::string_view what) {
    if (index < 0 || index >= count)
        throw InputError("there is no {} {}; they run from 0 to {}", what, index, count - 1);
    return {index, index + 1};
}

Array inMemory(const Array& array) {
    Array copy = Array::allocate(array.shape());
    copyValues(array, copy);
    return copy;
}

void checkSlices(const ResolvedJob& job, std::span<const Grid> slices) {
    if (job.find("matrix")) throw OptionError("matrix", "it replaces the geometry, so there is no preview");
    double bytes = 0;
    for (const Grid& slice : slices) bytes += slice.size.bytes();
    // Asking the system takes longer than a small slice does.
    if (bytes > 1 << 26) checkMemory("size", "the preview", bytes);
}

}  // namespace

FbpInput fbpInput(const OpenedJob& job) {
    return {job.source, job.resolved.geometry, filterSettings(job.resolved)};
}

OpenedJob Pipeline::Stages::open(const Job& job) {
    OpenedJob opened = estimates.known(job, opener);
    ResolvedJob& resolved = opened.resolved;
    if (!resolved.errors.empty()) return opened;
    if (resolved.iterative()) checkProblemFiles(opened);
    if (resolved.iterative() && !resolved.get<std::string>("start")) return opened;
    Progress progress;
    try {
        if (const FbpPlan& plan = full.plan(fbpInput(opened), progress); plan.fourier) {
            const GriddingLayout layout = blaming(
                "algorithm", [&] { return GriddingPlan::layoutFor(plan.upright, resolved.grid, Precision::exact); });
            opened.leastGriddingOnCard = layout.bytesFor(1, 1);
            opened.leastGriddingOnCpu = layout.bytesFor(1, 1) + bytesForCpuThreads(layout);
        }
    } catch (const OptionError& error) {
        addError(resolved, resolved.iterative() ? OptionError("start", "{}", error.reason()) : error);
    }
    std::ranges::copy(progress.warnings(), std::back_inserter(resolved.warnings));
    return opened;
}

OpenedJob Pipeline::Stages::openValidated(const Job& job, Progress& progress) {
    OpenedJob opened = open(job);
    opened.resolved.check();
    for (const std::string& warning : opened.resolved.warnings) progress.warn(warning);
    return opened;
}

OpenedJob Pipeline::Stages::openAligned(const Job& job, Progress& progress, const std::filesystem::path& output) {
    opener.unpack(job, output, progress);
    if (searches && !interactive) opener.decodeOnce(job, output, progress);
    if (searches) estimates.search(job, opener, progress);
    return openValidated(job, progress);
}

Workspace Pipeline::Stages::workspaceFor(const OpenedJob& job, const FileRun& run) {
    const ResolvedJob& resolved = job.resolved;
    const std::string choice =
        fmt::format("{} {} {}", resolved.choice("device"), resolved.get<double>("memory-limit").value_or(0),
                    resolved.get<double>("gpu-memory-limit").value_or(0));
    if (!device || device->choice != choice) {
        const Resources resources(resolved, run.ranks->onMachine());
        const auto limitsOf = [](const std::string& text) { return text.substr(text.find(' ')); };
        if (device && limitsOf(device->choice) == limitsOf(choice) &&
            std::ranges::equal(device->resources.workers(), resources.workers(), {}, &Backend::name, &Backend::name)) {
            device->choice = choice;
        } else {
            if (device) dropResults();
            device = {choice, resources, SpeedModel(*resources.workers().front())};
        }
    }
    return device->resources.workspace(job, run.output);
}

void Pipeline::Stages::dropResults() {
    wholeScan.drop(), selectedScan.drop(), solver.drop(), unfinished.reset();
    full = SliceMaker(Detail::full), quick = SliceMaker(Detail::quick);
}

Pipeline::Pipeline(Use use, Search search) : stages_(std::make_unique<Stages>()) {
    stages_->interactive = use == Use::interactive;
    stages_->searches = search == Search::wanted;
}

Pipeline::~Pipeline() = default;

void Pipeline::provideScan(Array frames) {
    stages_->opener.provide(std::move(frames));
}

void Pipeline::forget() {
    stages_->dropResults();
    stages_->opener.forget();
    stages_->estimates = {};
}

std::shared_ptr<Backend> Pipeline::backend(const Job& job) {
    return stages_->workspaceFor(stages_->open(job)).workers().front();
}

OpenedJob Pipeline::source(const Job& job) {
    return stages_->opener.open(job);
}

ResolvedJob Pipeline::resolve(const Job& job) {
    return stages_->open(job).resolved;
}

ResolvedJob Pipeline::resolve(const Job& job, Progress& progress) {
    stages_->opener.unpack(job, {}, progress);
    if (stages_->searches) stages_->estimates.search(job, stages_->opener, progress);
    return stages_->openValidated(job, progress).resolved;
}

Array Pipeline::frame(const Job& job, FrameKind kind, Index index, bool corrected, Progress& progress) {
    const OpenedJob opened = kind != FrameKind::projection
                                 ? stages_->opener.open(Job(job).unset("skip-flats").unset("skip-darks"))
                             : corrected ? stages_->open(job)
                                         : stages_->opener.open(job);
    const Array frames = kind == FrameKind::projection
                             ? wholeProjections(stages_->wholeScan, opened, corrected, progress)
                             : referenceFrames(opened, kind);
    return inMemory(frames.planes(only(index, frames.shape().planes, "frame")));
}

Array Pipeline::sinogram(const Job& job, Index row, bool corrected, Progress& progress) {
    const Array frames = wholeProjections(
        stages_->wholeScan, corrected ? stages_->open(job) : stages_->opener.open(job), corrected, progress);
    progress.beginStage("read");
    const Array lines = loadArray(frames.rows(only(row, frames.shape().rows, "row")), progress);
    Array image = Array::allocate({lines.shape().columns, lines.shape().planes, 1});
    lines.read(image.block().data);
    return image;
}

std::vector<Array> Pipeline::preview(const Job& job, std::span<const Grid> slices, Detail detail, Progress& progress) {
    const OpenedJob opened = stages_->openAligned(job, progress);
    checkSlices(opened.resolved, slices);
    const Workspace workspace = stages_->workspaceFor(opened);
    SpeedModel& speedModel = stages_->device->speedModel;
    if (detail == Detail::full) return stages_->full.slices(fbpInput(opened), workspace, slices, speedModel, progress);

    const QuickPreview quick = quickPreview(opened.resolved, fbpInput(opened), slices);
    SpeedModel unrecorded = speedModel;
    std::vector<Array> made = stages_->quick.slices(quick.input, workspace, quick.grids, unrecorded, progress);
    for (std::size_t k = 0; k < made.size(); ++k) made[k] = enlarged(made[k], slices[k].size);
    return made;
}

double Pipeline::previewSeconds(const Job& job, std::span<const Grid> slices) {
    Progress unheard;
    const OpenedJob opened = stages_->openValidated(job, unheard);
    const Workspace workspace = stages_->workspaceFor(opened);
    return stages_->full.slicingSeconds(fbpInput(opened), workspace.precision(), slices, stages_->device->speedModel);
}

Health Pipeline::health(const Job& job, Progress& progress) {
    stages_->opener.open(job).resolved.check();
    Health health;
    try {
        stages_->opener.unpack(job, {}, progress);
        if (stages_->searches) stages_->estimates.search(job, stages_->opener, progress);
        health.framesChecked = true;
    } catch (const OptionError&) {
        throw;
    } catch (const InputError& error) {
        health.gaps.push_back(fmt::format("The frames were not checked: {}.", error.what()));
    }
    const OpenedJob opened = stages_->estimates.known(job, stages_->opener);
    opened.resolved.check();
    examine(opened, health, progress);
    return health;
}

Calibration Pipeline::calibrate(const Job& job, Progress& progress) {
    const ResolvedJob given = stages_->opener.open(job).resolved;
    given.check();
    if (!given.circular || given.find("matrix"))
        throw OptionError(given.circular ? "matrix" : "vectors", "only a circular scan has a centre to find");
    const Job sought = Job(job).setText("center", "auto").unset("cupping");
    stages_->opener.unpack(sought, {}, progress);
    const OpenedJob opened = stages_->estimates.search(sought, stages_->opener, progress);
    opened.resolved.check();
    for (const Finding& finding : opened.resolved.findings)
        if (!finding.mended && (finding.kind == "angles" || finding.kind == "orientation"))
            throw OptionError(finding.option, "the data can't decide where the axis is. {}", finding.text());
    for (const std::string& warning : opened.resolved.warnings) progress.warn(warning);
    Progress unheard({}, &progress);
    Alignment found = searchAxis(opened, Sought::centerAndTilt, unheard);
    if (!found.center) throw OptionError("center", "the data can't decide where the axis is: {}", found.doubt);
    if (!found.tilt)
        progress.warn(fmt::format("The data can't decide the tilt, so it stays at {} degrees: {}.",
                                  opened.resolved.circular->tilt, found.doubt));
    return {opened.resolved, std::move(found)};
}

Pipeline::Reprojection Pipeline::reproject(const Job& job, const Array& volume, const Grid& grid, Index view,
                                           Progress& progress) {
    const OpenedJob opened = stages_->openAligned(job, progress);
    const Index views = opened.resolved.geometry.viewCount();
    const Range chosen = only(view, views, "view");
    const Array measured =
        inMemory(prepared(stages_->selectedScan, opened.source, progress).corrected().planes(chosen));
    const Workspace workspace = stages_->workspaceFor(opened);
    const Array computed = Array::allocate(measured.shape());
    progress.beginStage("project");
    makeSystem(opened.resolved, workspace, grid, progress)
        ->everyNthView(view, views)
        ->project(volume, computed, progress);
    return {measured, computed};
}

}  // namespace tomodesk
