// The workbench's job and files. What its panes show is in workbench_panes.cpp.
#include "gui/model/workbench.hpp"

#include <QDateTime>
#include <QDir>
#include <QSettings>
#include <QStandardPaths>

#include "engine/backend/devices.hpp"
#include "engine/io/own_output.hpp"
#include "engine/job/input/input_files.hpp"
#include "engine/job/resolve/engine_settings.hpp"
#include "engine/job/simulation.hpp"
#include "gui/model/search.hpp"
#include "gui/model/text.hpp"

namespace tomodesk::gui {
namespace {

QString dataFolder() {
    return QStandardPaths::writableLocation(QStandardPaths::AppDataLocation);
}

std::shared_ptr<const LoadedScan> openAfresh(KeptPipeline& kept, const Job& job, int opening) {
    Pipeline& pipeline = kept.of(opening);
    ResolvedJob resolved = pipeline.resolve(job);
    return LoadedScan::of(job, std::move(resolved), opening, std::make_shared<InputStamps>(pipeline.inputFiles(job)));
}

std::shared_ptr<const InputStamps> inputsAfterEdit(Pipeline& pipeline, const Job& job, const LoadedScan& earlier) {
    // Listing many frames would slow a slider down.
    const auto readsAlike = [&](const Option& each) {
        const Value *now = job.find(each.name), *then = earlier.job.find(each.name);
        const bool decides = each.step == Step::scan || each.name == "values" ||
                             std::get_if<std::filesystem::path>(now) || std::get_if<std::filesystem::path>(then);
        return !decides || job.text(each.name) == earlier.job.text(each.name);
    };
    if (std::ranges::all_of(optionTable(), readsAlike)) return earlier.inputs;
    return std::make_shared<InputStamps>(pipeline.inputFiles(job), earlier.inputs.get());
}

}  // namespace

Workbench::Workbench() : recovery_(document_, dataFolder() + "/recovery") {
    simulation_.reset(Job().setText("beam", "cone").setText("detector", "192x192"), {});
    const QSettings settings;
    const QStringList volumes = settings.value("recentVolumes").toStringList();
    for (const QString& path : settings.value("recent").toStringList()) recent_.append({path, volumes.contains(path)});

    connect(&document_, &JobDocument::jobChanged, this, &Workbench::resolve);
    for (JobDocument* document : {&document_, &simulation_})
        connect(document, &JobDocument::changed, this, &Workbench::sync);
    connect(&messages_, &Messages::changed, this, &Workbench::changed);
    connect(&recovery_, &Recovery::changed, this, &Workbench::changed);
    connect(&gallery_, &Gallery::changed, this, &Workbench::sync);
    connect(&runs_, &Runs::changed, this, &Workbench::sync);
    connect(&runs_, &Runs::appeared, this, [this](int id) {
        for (const ResultPointer& earlier : runs_.results())
            if (earlier->id != id) view_.compared = earlier->id;
        view_.shown = id;
    });
    connect(&runs_, &Runs::completed, this, [this](const ResultPointer& result, const std::filesystem::path& output) {
        if (!output.empty()) exportVolume(result, output, result->scan->job);
    });
    connect(&health_, &HealthCheck::changed, this, &Workbench::changed);
    connect(&jobs_, &Lane::changed, this, [this, was = false]() mutable {
        if (std::exchange(was, searching()) != searching()) sync();
    });
    for (Lane* lane : lanes()) connect(lane, &Lane::changed, this, &Workbench::progressed);
    connect(&files_, &Lane::warned, &messages_, &Messages::warn);

    runs_.lane().submit({.work = [this](Progress&) -> Lane::Then {
        return [this, devices = usableDevices()] {
            for (const std::string& device : devices) devices_.append(qt(device));
            Q_EMIT changed();
        };
    }});
}

QList<Lane*> Workbench::lanes() {
    return {&files_,         &jobs_,       &gallery_.liveLane(), &runs_.summaryLane(), &gallery_.diskLane(),
            &health_.lane(), &runs_.lane()};
}

bool Workbench::busy() {
    return gallery_.busy() || std::ranges::any_of(lanes(), &Lane::busy);
}

void Workbench::open(const std::filesystem::path& path) {
    const auto work = [this, path](Progress&) -> Lane::Then {
        return [this, path, job = openJob(path)]() mutable {
            // Options that came with no scan wait for the first one.
            if (!scan_)
                for (const auto& [name, value] : document_.job().values()) job.set(name, value);
            open(job, isJobFile(path) ? path : std::filesystem::path());
        };
    };
    jobs_.submit({"open", work, messages_.failure("Could not open " + pathText(path.filename()))});
}

void Workbench::open(const Job& job, const std::filesystem::path& file, const std::function<void()>& opened) {
    const auto work = [=, this, opening = ++openings_](Progress& progress) -> Lane::Then {
        progress.beginStage("opening the scan");
        if (file.empty() && isOwnVolume(job.scan())) return [this, job] { openVolume(job.scan()); };
        const auto scan = openAfresh(pipeline_, job, opening);
        const Job saved = file.empty() ? Job(job.scan()) : loadJob(file);
        return [=, this] {
            adopt(scan, saved, file);
            if (opened) opened();
        };
    };
    jobs_.submit({"open", work, messages_.failure("Could not open " + scanName(job))});
}

void Workbench::adopt(const std::shared_ptr<const LoadedScan>& scan, const Job& saved,
                      const std::filesystem::path& file) {
    scan_ = scan;
    gallery_.clear();
    view_ = {.page = Page::scan, .guides = view_.guides, .smooth = view_.smooth, .colourMap = view_.colourMap};
    remember({pathText(file.empty() ? scan->job.scan() : std::filesystem::absolute(file))});
    document_.reset(scan->job, saved, file);
    const Shape frames = scan->resolved.frames;
    messages_.dismissAlert();
    messages_.note(QString("Opened %1: %2 views of %3 × %4 pixels.")
                       .arg(scanName(scan->job), QString::number(frames.planes), QString::number(frames.columns),
                            QString::number(frames.rows)));
}

void Workbench::resolve() {
    if (!scan_) return;
    view_.sweep.reset();
    if (view_.page <= Page::reconstruct) view_.shown = 0;
    const auto resolving = [this, job = document_.job(), earlier = scan_](bool searches) {
        return [=, this](Progress& progress) -> Lane::Then {
            Pipeline& pipeline = pipeline_.of(earlier->opening);
            ResolvedJob resolved =
                searches ? withFinds(pipeline, job, progress) : withEarlierFinds(pipeline, job, earlier->resolved);
            return [this, scan = LoadedScan::of(job, std::move(resolved), earlier->opening,
                                                inputsAfterEdit(pipeline, job, *earlier))] { show(scan); };
        };
    };
    const auto failed = [this](const QString& reason) {
        unresolved_ = reason;
        sync();
    };
    // A drag shows each step at once, and is searched only where it pauses.
    jobs_.cancel("search");
    jobs_.submit({"resolve", resolving(false), failed, true});
    jobs_.submit({"search", resolving(true), failed});
}

void Workbench::findAxis() {
    document_.edit(seekingAxis(document_.job(), scan_->resolved), "search for the axis");
}

void Workbench::show(const std::shared_ptr<const LoadedScan>& scan) {
    if (scan->opening != scan_->opening) return;
    scan_ = scan;
    unresolved_.clear();
    messages_.dropCaveats();
    for (const std::string& warning : scan->resolved.warnings) messages_.addCaveat(qt(warning));
    runs_.plan(scan);
    sync();
}

void Workbench::whenResolved(const std::function<void()>& action) {
    jobs_.submit({.work = [this, action](Progress&) -> Lane::Then {
        return [this, action] {
            if (searching()) return whenResolved(action);
            if (const QString reason = obstacle(); !reason.isEmpty()) return messages_.fail("Can't start. " + reason);
            messages_.dismissAlert();
            action();
        };
    }});
}

void Workbench::whenCurrent(const std::function<void()>& action) {
    whenResolved([this, action] {
        const auto work = [this, action, earlier = scan_, opening = ++openings_](Progress&) -> Lane::Then {
            const std::filesystem::path* changed = earlier->inputs->changed();
            if (changed == nullptr) return [this, action] { whenResolved(action); };
            return
                [=, this, name = pathText(changed->filename()), scan = openAfresh(pipeline_, earlier->job, opening)] {
                    if (scan_->opening == earlier->opening) {
                        scan_ = scan;
                        gallery_.clear();
                        messages_.note(name + " has changed, so the scan was opened again.");
                        resolve();
                    }
                    whenResolved(action);
                };
        };
        jobs_.submit({.work = work, .failed = messages_.failure("Can't start")});
    });
}

QString Workbench::problemWith(std::string_view name) const {
    if (const auto refusal = document_.refusals().find(name); refusal != document_.refusals().end())
        return refusal->second.reason;
    if (scan_)
        for (const OptionError& error : scan_->resolved.errors)
            if (error.option() == name) return withFieldNames(qt(error.reason()));
    return {};
}

QString Workbench::obstacle() const {
    if (!scan_) return "No scan is open.";
    for (const Option& each : optionTable())
        if (const QString problem = problemWith(each.name); !problem.isEmpty()) return qt(each.label) + ": " + problem;
    return unresolved_;
}

void Workbench::reconstruct(const std::filesystem::path& output) {
    whenCurrent([this, output] {
        const auto start = [this, output, scan = scan_] {
            runs_.enqueue(scan, output);
            if (view_.page < Page::reconstruct) showPage(Page::reconstruct);
        };
        if (output.empty()) return start();
        const auto check = [start, output, size = scan_->resolved.grid.size,
                            spared = inputsSpared(output)](Progress&) -> Lane::Then {
            spared();
            checkVolumeOutput(output, size, true);
            return start;
        };
        jobs_.submit({.work = check, .failed = messages_.failure("Can't start")});
    });
}

bool Workbench::needsMoreIterations(const Result& latest) const {
    const std::optional<double> wanted = scan_->resolved.get<double>("iterations");
    return scan_->resolved.iterative() && wanted && *wanted <= std::ssize(latest.residuals);
}

void Workbench::goOn() {
    const ResultPointer latest = runs_.resumable(document_.job());
    if (!latest) return;
    if (needsMoreIterations(*latest))
        document_.setNumber("iterations", std::ssize(latest->residuals) + view_.moreIterations);
    setView(&ViewSettings::shown, latest->id);
    whenResolved([this] {
        if (runs_.resumable(scan_->job)) runs_.goOn(scan_);
    });
}

void Workbench::openVolume(const std::filesystem::path& path) {
    const auto* limit = std::get_if<double>(document_.job().find("memory-limit"));
    const auto work = [this, path, most = limit ? *limit : INFINITY](Progress& progress) -> Lane::Then {
        progress.beginStage("reading the volume");
        Result result{.name = scanName(Job(path)), .volume = tomodesk::openVolume(path, progress)};
        if (!result.volume.voxelStated)
            progress.warn(fmt::format("{} gives no voxel size, so lengths are in voxels of 1 mm.", path.string()));
        if (result.volume.grid.size.bytes() <= std::min(most, availableHostMemory() / 4.0))
            result.volume.values = loadArray(result.volume.values, progress);
        result.planes = {0, result.volume.grid.size.planes};
        result.histogram = Histogram::of(result.volume.values);
        return [this, path, result] {
            remember({pathText(std::filesystem::absolute(path)), true});
            if (view_.page != Page::inspect) view_.crosshair.reset(), view_.cameras.clear(), view_.windows.clear();
            runs_.adopt(result);
            messages_.dismissAlert();
            messages_.note(QString("Opened %1: %2 voxels.").arg(pathText(path), sizeText(result.volume.grid.size)));
            showPage(Page::inspect);
        };
    };
    files_.submit({.work = work, .failed = messages_.failure("Could not open " + pathText(path.filename()))});
}

void Workbench::simulate() {
    if (!simulation_.refusals().empty()) return messages_.fail("Can't simulate: mend the marked value first.");
    // A folder of its own, because a saved job may still name an earlier simulated scan.
    const QString folder =
        dataFolder() + "/simulated/" + QDateTime::currentDateTime().toString("yyyy-MM-dd-HHmmss-zzz");
    const auto work = [this, folder, settings = simulation_.job()](Progress& progress) -> Lane::Then {
        QDir().mkpath(folder);
        const Job job = simulateScan(settings, pathFrom(folder + "/phantom.json"), progress);
        return [this, job, folder] {
            open(job, pathFrom(folder + "/phantom.json"), [this, job] { document_.markSaved(job, {}); });
        };
    };
    files_.submit({"simulate", work, messages_.failure("Could not simulate a scan")});
}

void Workbench::saveJob(const std::filesystem::path& file, const std::function<void()>& saved) {
    const auto work = [=, this, job = document_.job(), spared = inputsSpared(file)](Progress&) -> Lane::Then {
        spared();
        tomodesk::saveJob(job, file);
        return [=, this] {
            remember({pathText(std::filesystem::absolute(file))});
            if (job.scan() == document_.job().scan()) document_.markSaved(job, file);
            messages_.note("Saved the job as " + pathText(file));
            if (saved) saved();
        };
    };
    jobs_.submit({.work = work, .failed = messages_.failure("Could not save the job")});
}

void Workbench::exportVolume(const ResultPointer& result, const std::filesystem::path& path, const Job& settings) {
    const auto window = std::make_shared<std::optional<ValueWindow>>();
    const auto write = [result, path, settings, window](Progress& progress) {
        if (result->state != Result::State::complete)
            progress.warn(fmt::format("{} holds a run that was stopped before its end.", path.string()));
        ProtectedFiles(result->volume.files).checkSpared(path);
        *window = writeVolume(result->output(path, settings), result->volume.values, result->volume.grid, progress);
    };
    exportFile(path, write, [=, this] {
        if (*window) messages_.note("Wrote " + pathText(path) + " as " + qt(describeWindow(**window)) + ".");
        runs_.markSaved(*result);
    });
}

void Workbench::exportFile(const std::filesystem::path& path, const std::function<void(Progress&)>& write,
                           const std::function<void()>& written) {
    const auto work = [=, this, spared = inputsSpared(path)](Progress& progress) -> Lane::Then {
        progress.beginStage("writing " + path.filename().string());
        spared();
        write(progress);
        return [=, this] {
            messages_.dismissAlert();
            messages_.note("Wrote " + pathText(path));
            if (written) written();
        };
    };
    files_.submit({.work = work, .failed = messages_.failure("Could not write " + pathText(path.filename()))});
}

std::function<void()> Workbench::inputsSpared(const std::filesystem::path& path) const {
    std::vector<std::shared_ptr<const LoadedScan>> scans{scan_};
    // Those that stay on the disk are still read from there.
    std::vector<ResultPointer> volumes;
    for (const ResultPointer& result : runs_.results()) {
        scans.push_back(result->scan);
        if (!result->volume.values.inHostMemory()) volumes.push_back(result);
    }
    for (const Runs::Run& run : runs_.queue()) scans.push_back(run.scan);
    if (runs_.current()) scans.push_back(runs_.current()->scan);
    return [path, scans, volumes, job = document_.job()] {
        ProtectedFiles inputs(namedInputs(job));
        std::set<const InputStamps*> seen;
        for (const auto& scan : scans)
            if (scan && seen.insert(scan->inputs.get()).second) inputs.add(scan->inputs->files());
        for (const ResultPointer& each : volumes) inputs.add(each->volume.files);
        inputs.checkSpared(path);
    };
}

void Workbench::remember(const Recent& entry) {
    constexpr qsizetype kept = 8;
    recent_.removeIf([&](const Recent& older) { return older.path == entry.path; });
    recent_.prepend(entry);
    recent_.resize(std::min(recent_.size(), kept));
    QStringList paths, volumes;
    for (const Recent& each : recent_) {
        paths.append(each.path);
        if (each.isVolume) volumes.append(each.path);
    }
    jobs_.submit({.work = [paths, volumes](Progress&) {
        QSettings settings;
        settings.setValue("recent", paths);
        settings.setValue("recentVolumes", volumes);
        return Lane::Then();
    }});
}

}  // namespace tomodesk::gui
