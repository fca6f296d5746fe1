#include "gui/model/workbench.hpp"

#include "engine/backend/devices.hpp"
#include "engine/io/own_output.hpp"
#include "gui/model/day/workspace_file.hpp"
#include "gui/model/search.hpp"
#include "gui/model/text.hpp"

namespace tomodesk::gui {
namespace {

std::shared_ptr<const LoadedScan> openAfresh(PerOpening<Opener>& kept, const Job& job, int opening) {
    Opener& opener = kept.of(opening);
    ResolvedJob resolved = opener.open(job).resolved;
    return LoadedScan::of(job, std::move(resolved), opening, std::make_shared<InputStamps>(opener.inputFiles(job)));
}

std::shared_ptr<const InputStamps> inputsAfterEdit(Opener& opener, const Job& job, const LoadedScan& earlier) {
    // Listing many frames would slow a slider down.
    const auto readsAlike = [&](const Option& each) {
        const Value *now = job.find(each), *then = earlier.job.find(each);
        const bool decides = each.step == Step::scan || each == keys::values ||
                             std::get_if<std::filesystem::path>(now) || std::get_if<std::filesystem::path>(then);
        return !decides || job.text(each) == earlier.job.text(each);
    };
    if (std::ranges::all_of(optionTable(), readsAlike)) return earlier.inputs;
    return std::make_shared<InputStamps>(opener.inputFiles(job), earlier.inputs.get());
}

}  // namespace

Workbench::Workbench() : recovery_(document_, dataFolder() + "/recovery") {
    simulation_.reset(Job().setText(keys::beam, "cone").setText(keys::detector, "192x192"), {});
    const auto sync = [this] { panes_.sync(); };
    connect(&document_, &JobDocument::jobChanged, this, [this] { shaper_.jobEdited(); });
    connect(&document_, &JobDocument::jobChanged, this, &Workbench::resolve);
    for (JobDocument* document : {&document_, &simulation_}) connect(document, &JobDocument::changed, this, sync);
    connect(&messages_, &Messages::changed, this, &Workbench::changed);
    connect(&recovery_, &Recovery::changed, this, &Workbench::changed);
    connect(&panes_.gallery(), &Gallery::changed, this, sync);
    connect(&runs_, &Runs::changed, this, sync);
    connect(&runs_, &Runs::appeared, this, [this](int id) { panes_.resultAppeared(id); });
    connect(&runs_, &Runs::completed, this, [this](const ResultPointer& result, const std::filesystem::path& output) {
        if (!output.empty()) files_.exportVolume(result, output, result->scan->job);
        const Job shaping = optionsOf(result->scan->job, Step::shape);
        if (shaping != Job() && shaping == optionsOf(document_.job(), Step::shape)) shaper_.apply(result->id);
    });
    connect(&health_, &HealthCheck::changed, this, &Workbench::changed);
    connect(&jobs_, &Lane::changed, this, [this, was = false]() mutable {
        if (std::exchange(was, searching()) != searching()) panes_.sync();
    });
    for (Lane* lane : lanes()) connect(lane, &Lane::changed, this, &Workbench::progressed);
    for (Lane* lane : {&files_.lane(), &queue_.lane(), &shaper_.lane()})
        connect(lane, &Lane::warned, &messages_, &Messages::warn);
    // Their panels say whether they are at work.
    for (Lane* lane : {&shaper_.lane(), &analysis_.lane(), &queue_.lane()})
        connect(lane, &Lane::changed, this, [this, lane, was = false]() mutable {
            if (std::exchange(was, lane->busy()) != lane->busy()) panes_.sync();
        });
    presets_.list();

    runs_.lane().submit({.work = [this](Progress&) -> Lane::Then {
        return [this, devices = usableDevices()] {
            for (const std::string& device : devices) devices_.append(qt(device));
            Q_EMIT changed();
        };
    }});
}

QList<Lane*> Workbench::lanes() {
    return {&files_.lane(),
            &jobs_,
            &panes_.gallery().liveLane(),
            &runs_.summaryLane(),
            &panes_.gallery().diskLane(),
            &panes_.gallery().solvingLane(),
            &health_.lane(),
            &runs_.lane(),
            &shaper_.lane(),
            &analysis_.lane(),
            &queue_.lane()};
}

bool Workbench::busy() {
    return panes_.gallery().busy() || analysis_.busy() || shaper_.busy() || std::ranges::any_of(lanes(), &Lane::busy);
}

void Workbench::startJob(const Job& job) {
    if (!scan_) document_.reset(job, job);
}

void Workbench::open(const std::filesystem::path& path, const std::function<void()>& opened) {
    const auto work = [this, path, opened](Progress&) -> Lane::Then {
        return [this, path, opened, job = openJob(path)]() mutable {
            // Options that came with no scan wait for the first one.
            if (!scan_)
                for (const auto& [name, value] : document_.job().values()) job.set(name, value);
            open(job, isJobFile(path) ? path : std::filesystem::path(), opened, true);
        };
    };
    jobs_.submit({"open", work, messages_.failure("Could not open " + pathText(path.filename()))});
}

void Workbench::open(const Job& job, const std::filesystem::path& file, const std::function<void()>& opened,
                     bool fresh) {
    if (file.empty() && isWorkspaceFile(job.scan())) return files_.openWorkspace(job.scan());
    const auto work = [=, this, opening = ++openings_,
                       chosen = scan_ ? Preset() : presets_.inUse()](Progress& progress) -> Lane::Then {
        progress.beginStage("opening the scan");
        if (file.empty() && isOwnVolume(job.scan())) return [this, job] { files_.openVolume(job.scan()); };
        Job whole = job;
        const Preset preset = fresh && file.empty() ? takePreset(whole, chosen, progress) : Preset();
        const auto scan = openAfresh(opener_, whole, opening);
        // A preset can be had again, so taking one is no unsaved work.
        const Job saved = !file.empty()           ? loadJob(file)
                          : preset.name.isEmpty() ? Job(job.scan())
                                                  : scannerPart(whole).setScan(job.scan());
        return [=, this, warnings = progress.warnings()] {
            presets_.setInUse(preset);
            adopt(scan, saved, file);
            for (const std::string& warning : warnings) messages_.warn(qt(warning));
            if (!preset.name.isEmpty()) messages_.note("It has taken the preset “" + preset.name + "”.");
            if (opened) opened();
        };
    };
    jobs_.submit({"open", work, messages_.failure("Could not open " + scanName(job))});
}

void Workbench::adopt(const std::shared_ptr<const LoadedScan>& scan, const Job& saved,
                      const std::filesystem::path& file) {
    scan_ = scan;
    messages_.beginScan(pathText(scan->job.scan()));
    panes_.scanOpened();
    // A list of scans has no name to be opened by.
    if (!file.empty() || scan->job.inputs.size() == 1)
        files_.remember({pathText(file.empty() ? scan->job.scan() : std::filesystem::absolute(file))});
    document_.reset(scan->job, saved, file);
    const Shape frames = scan->resolved.frames;
    messages_.dismissAlert();
    messages_.resolve("Could not open");
    messages_.note(QString("Opened %1: %2 views of %3 × %4 pixels.")
                       .arg(scanName(scan->job), QString::number(frames.planes), QString::number(frames.columns),
                            QString::number(frames.rows)));
}

void Workbench::resolve() {
    if (!scan_) return;
    panes_.jobEdited();
    const auto resolving = [this, job = document_.job(), earlier = scan_](bool searches) {
        return [=, this](Progress& progress) -> Lane::Then {
            Opener& opener = opener_.of(earlier->opening);
            ResolvedJob resolved =
                searches ? withFinds(opener, job, progress) : withEarlierFinds(opener, job, earlier->resolved);
            return [this, scan = LoadedScan::of(job, std::move(resolved), earlier->opening,
                                                inputsAfterEdit(opener, job, *earlier))] { show(scan); };
        };
    };
    const auto failed = [this](const QString& reason) {
        unresolved_ = reason;
        panes_.sync();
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
    panes_.sync();
}

void Workbench::whenResolved(const std::function<void()>& action) {
    jobs_.submit({.work = [this, action](Progress&) -> Lane::Then {
        return [this, action] {
            if (searching()) return whenResolved(action);
            if (const QString reason = obstacle(); !reason.isEmpty()) return messages_.fail("Can't start. " + reason);
            messages_.dismissAlert();
            messages_.resolve("Can't start");
            action();
        };
    }});
}

void Workbench::whenCurrent(const std::function<void()>& action) {
    whenResolved([this, action] {
        const auto work = [this, action, earlier = scan_, opening = ++openings_](Progress&) -> Lane::Then {
            const std::filesystem::path* changed = earlier->inputs->changed();
            if (changed == nullptr) return [this, action] { whenResolved(action); };
            return [=, this, name = pathText(changed->filename()), scan = openAfresh(opener_, earlier->job, opening)] {
                if (scan_->opening == earlier->opening) {
                    scan_ = scan;
                    panes_.gallery().clear();
                    messages_.note(name + " has changed, so the scan was opened again.");
                    resolve();
                }
                whenResolved(action);
            };
        };
        jobs_.submit({.work = work, .failed = messages_.failure("Can't start")});
    });
}

QString Workbench::problemWith(const Option& name) const {
    if (const auto refusal = document_.refusals().find(name); refusal != document_.refusals().end())
        return refusal->second.reason;
    if (scan_)
        for (const OptionError& error : scan_->resolved.errors)
            if (error.option() == name) return qt(error.reason());
    return {};
}

QString Workbench::obstacle() const {
    if (!scan_) return "No scan is open.";
    for (const Option& each : optionTable())
        if (const QString problem = problemWith(each); !problem.isEmpty()) return qt(each.label) + ": " + problem;
    return unresolved_;
}

void Workbench::reconstruct(const std::filesystem::path& output) {
    whenCurrent([this, output] {
        const auto start = [this, output, scan = scan_] {
            runs_.enqueue(scan, output);
            if (panes_.view().page < Page::reconstruct) panes_.showPage(Page::reconstruct);
        };
        if (output.empty()) return start();
        const auto check = [start, output, size = scan_->resolved.grid.size,
                            spared = files_.inputsSpared(output)](Progress&) -> Lane::Then {
            spared();
            checkVolumeOutput(output, size, true);
            return start;
        };
        jobs_.submit({.work = check, .failed = messages_.failure("Can't start")});
    });
}

void Workbench::showTime(Index time, JobDocument::Gesture gesture) {
    // All times keep the gray scale of the one on screen.
    const std::optional<Interval> window =
        panes_.image(Pane::xy) ? std::optional(panes_.window(Scale::slices)) : std::nullopt;
    document_.setNumber(keys::time, time, gesture);
    const Job series = Job(document_.job()).unset(keys::time);
    panes_.editView([&](ViewSettings& view) {
        if (window) view.windows.try_emplace(Scale::slices, *window);
        view.frame = time * static_cast<Index>(scan_->resolved.get(keys::viewsBetweenVolumes).value_or(0));
        view.shown = 0;
        for (const ResultPointer& each : runs_.results())
            if (each->scan && each->scan->resolved.get(keys::time) == time &&
                sameVolume(Job(each->scan->job).unset(keys::time), series))
                view.shown = each->id;
    });
}

void Workbench::reconstructAllTimes() {
    whenCurrent([this] {
        const auto work = [this, scan = scan_](Progress& progress) -> Lane::Then {
            for (Index time = 0; time < scan->resolved.times; ++time) {
                const Job job = Job(scan->job).set(keys::time, 1.0 * time);
                ResolvedJob resolved = opener_.of(scan->opening).searched(job, progress).resolved;
                jobs_.post([this, one = LoadedScan::of(job, std::move(resolved), scan->opening, scan->inputs)] {
                    runs_.enqueue(one);
                });
            }
            return {};
        };
        jobs_.submit({.work = work, .failed = messages_.failure("Can't start")});
        if (panes_.view().page < Page::reconstruct) panes_.showPage(Page::reconstruct);
    });
}

bool Workbench::needsMoreIterations(const Result& latest) const {
    const ResolvedJob &now = scan_->resolved, &then = latest.scan->resolved;
    if (!now.iterative() || !now.has(keys::iterations)) return false;
    const bool converged =
        latest.state == Result::State::complete && then.iterative() && runsUntilConverged(then.method(), then);
    return (converged && runsUntilConverged(now.method(), now)) ||
           now.number(keys::iterations) <= std::ssize(latest.residuals);
}

void Workbench::goOn() {
    const ResultPointer latest = runs_.resumable(document_.job());
    if (!latest) return;
    if (needsMoreIterations(*latest))
        document_.setNumber(keys::iterations, std::ssize(latest->residuals) + panes_.view().moreIterations);
    panes_.setView(&ViewSettings::shown, latest->id);
    whenResolved([this] {
        if (runs_.resumable(scan_->job)) runs_.goOn(scan_);
    });
}

}  // namespace tomodesk::gui
