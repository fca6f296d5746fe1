#include "engine/run/preview/previewer.hpp"

#include "engine/io/volume.hpp"
#include "engine/job/resolve/engine_settings.hpp"
#include "engine/run/drivers/problem.hpp"
#include "engine/run/preview/quick_preview.hpp"

namespace tomodesk {
namespace {

const PreparedScan& prepared(StageCache<ScanSource::Key, PreparedScan>& kept, const ScanSource& source,
                             Progress& progress) {
    return kept.get(source.key(), progress, [&] { return PreparedScan(source.stored, source.preparation, progress); });
}

void checkCorrection(const ResolvedJob& job) {
    for (const OptionError& error : job.errors)
        if (error.option()->step == Step::correct) throw OptionError(error);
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
    if (job.has(keys::matrix)) throw OptionError(keys::matrix, "it replaces the geometry, so there is no preview");
    double bytes = 0;
    for (const Grid& slice : slices) bytes += slice.size.bytes();
    // Asking the system takes longer than a small slice does.
    if (bytes > 1 << 26) checkMemory(keys::size, "the preview", bytes);
}

/// In place of the plan's advice to choose an iterative method, where one is chosen.
void checkGeometry(const OpenedJob& job, Planner& planner) {
    Progress unheard;
    try {
        planner.plan(FbpInput::of(job), unheard);
    } catch (const OptionError&) {
        throw InputError("Live slices are made by FBP, which can't take this geometry. Reconstruct to see the volume.");
    }
}

}  // namespace

Workspace Previewer::workspaceFor(const OpenedJob& job) {
    return device_.workspace(job, [this] { dropResults(); });
}

void Previewer::dropResults() {
    wholeScan_.drop();
    selectedScan_.drop();
    full_.drop();
    quick_.drop();
}

void Previewer::forget() {
    dropResults();
    opener.forget();
}

Array Previewer::frame(const Job& job, FrameKind kind, Index index, bool corrected, Progress& progress) {
    const OpenedJob opened = kind != FrameKind::projection
                                 ? opener.source(Job(job).unset(keys::skipFlats).unset(keys::skipDarks))
                             : corrected ? opener.open(job)
                                         : opener.source(job);
    const Array frames = kind == FrameKind::projection ? wholeProjections(wholeScan_, opened, corrected, progress)
                                                       : referenceFrames(opened, kind);
    return inMemory(frames.planes(only(index, frames.shape().planes, "frame")));
}

Array Previewer::sinogram(const Job& job, Index row, bool corrected, Progress& progress) {
    const Array frames =
        wholeProjections(wholeScan_, corrected ? opener.open(job) : opener.source(job), corrected, progress);
    progress.beginStage("read");
    const Array lines = loadArray(frames.rows(only(row, frames.shape().rows, "row")), progress);
    Array image = Array::allocate({lines.shape().columns, lines.shape().planes, 1});
    lines.read(image.block().data);
    return image;
}

std::vector<Array> Previewer::preview(const Job& job, std::span<const Grid> slices, Detail detail, Progress& progress) {
    const OpenedJob opened = opener.searched(job, progress);
    checkSlices(opened.resolved, slices);
    if (opened.resolved.iterative()) checkGeometry(opened, opener.planner);
    const Workspace workspace = workspaceFor(opened);
    SpeedModel& speedModel = device_.speedModel();
    if (detail == Detail::full) return full_.slices(FbpInput::of(opened), workspace, slices, speedModel, progress);

    const QuickPreview quick = quickPreview(opened.resolved, FbpInput::of(opened), slices);
    SpeedModel unrecorded = speedModel;
    std::vector<Array> made = quick_.slices(quick.input, workspace, quick.grids, unrecorded, progress);
    for (std::size_t k = 0; k < made.size(); ++k) made[k] = enlarged(made[k], slices[k].size);
    return made;
}

double Previewer::previewSeconds(const Job& job, std::span<const Grid> slices) {
    Progress unheard;
    const OpenedJob opened = opener.validated(job, unheard);
    if (opened.resolved.iterative()) checkGeometry(opened, opener.planner);
    const Workspace workspace = workspaceFor(opened);
    return full_.slicingSeconds(FbpInput::of(opened), workspace.precision(), slices, device_.speedModel());
}

Previewer::Reprojection Previewer::reproject(const Job& job, const Array& volume, const Grid& grid, Index view,
                                             Progress& progress) {
    const OpenedJob opened = opener.searched(job, progress);
    const Index views = opened.resolved.geometry.viewCount();
    const Range chosen = only(view, views, "view");
    const LineIntegrals& all =
        selectedScan_.get(opened.source.key(), progress, [&] { return LineIntegrals::of(opened.source, progress); });
    const Array measured = inMemory(all.values.planes(chosen));
    const Workspace workspace = workspaceFor(opened);
    const Array computed = Array::allocate(measured.shape());
    progress.beginStage("project");
    makeSystem(opened.resolved, workspace, grid, progress)
        ->everyNthView(view, views)
        ->project(volume, computed, progress);
    return {measured, computed};
}

}  // namespace tomodesk
