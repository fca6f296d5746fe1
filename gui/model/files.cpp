#include "gui/model/files.hpp"

#include <QDateTime>
#include <QDir>
#include <QSettings>
#include <QStandardPaths>

#include "engine/job/input/input_files.hpp"
#include "engine/job/simulation.hpp"
#include "gui/model/text.hpp"
#include "gui/model/workbench.hpp"

namespace tomodesk::gui {

QString dataFolder() {
    return QStandardPaths::writableLocation(QStandardPaths::AppDataLocation);
}

Files::Files(Workbench& workbench) : workbench_(workbench) {
    const QSettings settings;
    const QStringList volumes = settings.value("recentVolumes").toStringList();
    for (const QString& path : settings.value("recent").toStringList()) recent_.append({path, volumes.contains(path)});
}

void Files::openVolume(const std::filesystem::path& path, const std::function<void(Result&)>& describe) {
    const auto work = [this, path, describe, job = workbench_.document().job()](Progress& progress) -> Lane::Then {
        Result result = Result::read(path, job, progress);
        if (describe) describe(result);
        return [this, path, result] {
            remember({pathText(std::filesystem::absolute(path)), true});
            Panes& panes = workbench_.panes();
            if (panes.view().page != Page::inspect)
                panes.editView([](ViewSettings& view) {
                    view.crosshair.reset();
                    view.cameras.clear();
                    view.windows.clear();
                });
            workbench_.runs().adopt(result);
            workbench_.messages().resolve("Could not open");
            workbench_.messages().note(
                QString("Opened %1: %2 voxels.").arg(pathText(path), sizeText(result.volume.grid.size)));
            panes.showPage(Page::inspect);
        };
    };
    lane_.submit(
        {.work = work, .failed = workbench_.messages().failure("Could not open " + pathText(path.filename()))});
}

void Files::simulate() {
    if (!workbench_.simulation().refusals().empty())
        return workbench_.messages().fail("Can't simulate: mend the marked value first.");
    // A folder of its own, because a saved job may still name an earlier simulated scan.
    const QString folder =
        dataFolder() + "/simulated/" + QDateTime::currentDateTime().toString("yyyy-MM-dd-HHmmss-zzz");
    const auto work = [this, folder, settings = workbench_.simulation().job()](Progress& progress) -> Lane::Then {
        QDir().mkpath(folder);
        const Job job = simulateScan(settings, pathFrom(folder + "/phantom.json"), progress);
        return [this, job, folder] {
            workbench_.open(job, pathFrom(folder + "/phantom.json"),
                            [this, job] { workbench_.document().markSaved(job, {}); });
        };
    };
    lane_.submit({"simulate", work, workbench_.messages().failure("Could not simulate a scan")});
}

void Files::saveJob(const std::filesystem::path& file, const std::function<void()>& saved) {
    const auto work = [=, this, job = workbench_.document().job(),
                       spared = inputsSpared(file)](Progress&) -> Lane::Then {
        spared();
        tomodesk::saveJob(job, file);
        return [=, this] {
            remember({pathText(std::filesystem::absolute(file))});
            if (job.scan() == workbench_.document().job().scan()) workbench_.document().markSaved(job, file);
            workbench_.messages().resolve("Could not save the job");
            workbench_.messages().note("Saved the job as " + pathText(file));
            if (saved) saved();
        };
    };
    workbench_.jobLane().submit({.work = work, .failed = workbench_.messages().failure("Could not save the job")});
}

void Files::exportVolume(const ResultPointer& result, const std::filesystem::path& path, const Job& settings) {
    const auto window = std::make_shared<std::optional<ValueWindow>>();
    const auto write = [result, path, settings, window](Progress& progress) {
        if (result->state != Result::State::complete)
            progress.warn(fmt::format("{} holds a run that was stopped before its end.", path.string()));
        ProtectedFiles(result->volume.files).checkSpared(path);
        *window = writeVolume(result->output(path, settings), result->volume.values, result->volume.grid, progress);
    };
    exportFile(path, write, [=, this] {
        if (*window)
            workbench_.messages().note("Wrote " + pathText(path) + " as " + qt(describeWindow(**window)) + ".");
        workbench_.runs().markSaved(*result);
    });
}

void Files::exportFile(const std::filesystem::path& path, const std::function<void(Progress&)>& write,
                       const std::function<void()>& written) {
    const auto work = [=, this, spared = inputsSpared(path)](Progress& progress) -> Lane::Then {
        progress.beginStage("writing " + path.filename().string());
        spared();
        write(progress);
        return [=, this] {
            workbench_.messages().resolve("Could not write");
            workbench_.messages().note("Wrote " + pathText(path));
            if (written) written();
        };
    };
    lane_.submit(
        {.work = work, .failed = workbench_.messages().failure("Could not write " + pathText(path.filename()))});
}

std::function<void()> Files::inputsSpared(const std::filesystem::path& path) const {
    std::vector<std::shared_ptr<const LoadedScan>> scans{workbench_.scan()};
    // Those that stay on the disk are still read from there.
    std::vector<ResultPointer> volumes;
    for (const ResultPointer& result : workbench_.runs().results()) {
        scans.push_back(result->scan);
        if (!result->volume.values.inHostMemory()) volumes.push_back(result);
    }
    for (const Runs::Run& run : workbench_.runs().queue()) scans.push_back(run.scan);
    if (workbench_.runs().current()) scans.push_back(workbench_.runs().current()->scan);
    return [path, scans, volumes, job = workbench_.document().job()] {
        ProtectedFiles inputs(namedInputs(job));
        std::set<const InputStamps*> seen;
        for (const auto& scan : scans)
            if (scan && seen.insert(scan->inputs.get()).second) inputs.add(scan->inputs->files());
        for (const ResultPointer& each : volumes) inputs.add(each->volume.files);
        inputs.checkSpared(path);
    };
}

void Files::remember(const Recent& entry) {
    constexpr qsizetype kept = 8;
    recent_.removeIf([&](const Recent& older) { return older.path == entry.path; });
    recent_.prepend(entry);
    recent_.resize(std::min(recent_.size(), kept));
    QStringList paths, volumes;
    for (const Recent& each : recent_) {
        paths.append(each.path);
        if (each.isVolume) volumes.append(each.path);
    }
    workbench_.jobLane().submit({.work = [paths, volumes](Progress&) {
        QSettings settings;
        settings.setValue("recent", paths);
        settings.setValue("recentVolumes", volumes);
        return Lane::Then();
    }});
}

}  // namespace tomodesk::gui
