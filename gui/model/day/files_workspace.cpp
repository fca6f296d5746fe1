// Saving and opening all of a workbench's work.

#include <QMap>

#include "engine/io/atomic_file.hpp"
#include "engine/job/options/words.hpp"
#include "gui/model/day/workspace_file.hpp"
#include "gui/model/text.hpp"
#include "gui/model/workbench.hpp"

namespace tomodesk::gui {
namespace {

namespace fs = std::filesystem;

/// An earlier state of the workspace, or the window itself, may still read those that are there.
fs::path freeVolumeName(const fs::path& folder) {
    for (int number = 1;; ++number)
        if (fs::path name = folder / fmt::format("volume-{}.mha", number); !fs::exists(name)) return name;
}

/// Its file may have been replaced since it was read, by an export, the queue or another program.
bool isStillInItsFile(const Result& result, Progress& progress) {
    if (result.file.empty()) return false;
    try {
        Progress unheard({}, &progress);
        const Volume stored = openVolume(result.file, unheard);
        const Grid& grid = result.volume.grid;
        if (stored.grid.size != grid.size || length(stored.grid.voxel - grid.voxel) > 1e-6 * length(grid.voxel))
            return false;
        if (!result.volume.values.inHostMemory()) return true;
        const auto same = [](float a, float b) { return a == b || (std::isnan(a) && std::isnan(b)); };
        for (Index plane = 0; plane < grid.size.planes; ++plane, progress.checkpoint())
            if (!std::ranges::equal(stored.values.planes({plane, plane + 1}).values(),
                                    result.volume.values.planes({plane, plane + 1}).values(), same))
                return false;
        return true;
    } catch (const InputError&) {
        return false;
    }
}

SavedWorkspace::Entry entryOf(const Result& result) {
    return {result.id,   result.parent, result.name,  result.unit,
            result.file, result.source, result.field, result.shaping};
}

}  // namespace

void Files::saveWorkspace(const fs::path& file) {
    SavedWorkspace workspace{.measurements = workbench_.measurements().all(), .view = workbench_.panes().view()};
    for (const ScanQueue::Entry& entry : workbench_.queue().entries()) workspace.queue << entry.scan;
    QList<ResultPointer> results = workbench_.runs().results();
    results.removeIf([](const ResultPointer& result) { return result->state == Result::State::running; });
    const Job job = workbench_.document().job();
    const fs::path folder = normalPath(file).native() + "-files";
    const auto saved = std::make_shared<SavedWorkspace>(workspace);
    const auto write = [=, jobSpared = inputsSpared(folder / "job.json")](Progress& progress) {
        checkOutputFile(file, 0, true);
        fs::create_directory(folder);
        for (const ResultPointer& result : results) {
            SavedWorkspace::Entry entry = entryOf(*result);
            if (!isStillInItsFile(*result, progress)) {
                entry.file = freeVolumeName(folder);
                writeVolume(result->output(entry.file, Job().setText(keys::outputType, "float32")),
                            result->volume.values, result->volume.grid, progress);
            }
            saved->volumes << entry;
        }
        if (job != Job()) {
            jobSpared();
            tomodesk::saveJob(job, saved->job = folder / "job.json");
        }
        gui::saveWorkspace(*saved, file);
    };
    exportFile(file, write, [=, this] {
        for (qsizetype at = 0; at < results.size(); ++at)
            workbench_.runs().markSaved(*results[at], saved->volumes[at].file);
        workbench_.measurements().markSaved(saved->measurements);
        if (job.scan() == workbench_.document().job().scan())
            workbench_.document().markSaved(job, workbench_.document().file());
        workspace_ = normalPath(file);
        remember({pathText(workspace_)});
    });
}

void Files::openWorkspace(const fs::path& file) {
    const auto work = [this, file](Progress& progress) -> Lane::Then {
        const SavedWorkspace workspace = loadWorkspace(file);
        const Job job = workspace.job.empty() ? Job() : loadJob(workspace.job);
        QList<Result> results;
        for (const SavedWorkspace::Entry& entry : workspace.volumes) {
            if (std::error_code absent; !fs::exists(entry.file, absent)) {
                progress.warn(fmt::format("{} is missing, so the volume “{}” and its measurements are left out.",
                                          entry.file.string(), entry.name.toStdString()));
                continue;
            }
            Result& result = results.emplace_back(Result::read(entry.file, job, progress));
            std::tie(result.id, result.parent, result.name, result.unit, result.source, result.field, result.shaping) =
                std::tie(entry.id, entry.parent, entry.name, entry.unit, entry.scan, entry.field, entry.shaping);
        }
        return [=, this] {
            workbench_.messages().resolve("Could not open");
            workspace_ = normalPath(file);
            restore(workspace, job, results);
        };
    };
    lane_.submit(
        {.work = work, .failed = workbench_.messages().failure("Could not open " + pathText(file.filename()))});
}

void Files::restore(const SavedWorkspace& workspace, const Job& job, const QList<Result>& results) {
    Runs& runs = workbench_.runs();
    for (const ResultPointer& older : QList(runs.results()))
        if (older->state != Result::State::running) runs.discard(older->id);
    QMap<int, int> ids;
    for (Result result : results) {
        const int stored = result.id;
        result.parent = ids.value(result.parent);
        ids[stored] = runs.adopt(result);
    }
    for (Measurement measurement : workspace.measurements) {
        measurement.volume = ids.value(measurement.volume);
        if (measurement.volume != 0) workbench_.measurements().store(measurement);
    }
    workbench_.measurements().markSaved(workbench_.measurements().all());
    const auto show = [=, this] {
        workbench_.queue().restore(workspace.queue);
        workbench_.panes().editView([&](ViewSettings& view) {
            const ViewSettings& saved = workspace.view;
            view = {.page = view.page,
                    .shown = ids.value(saved.shown),
                    .crosshair = saved.crosshair,
                    .colourMap = saved.colourMap,
                    .windows = saved.windows,
                    .rendering = saved.rendering};
        });
        workbench_.panes().showPage(workspace.measurements.isEmpty() ? Page::inspect : Page::measure);
        remember({pathText(workspace_)});
    };
    // The volumes show even if the scan has gone. Opening it resets the views.
    show();
    if (job.scan().empty()) return workbench_.startJob(job);
    workbench_.open(job, workspace.job, [=, this] {
        workbench_.document().markSaved(job, {});
        if (!results.isEmpty()) show();
    });
}

}  // namespace tomodesk::gui
