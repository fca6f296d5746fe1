#include "gui/model/runs.hpp"

#include "gui/model/display/sampling.hpp"
#include "gui/model/text.hpp"
#include "gui/model/volume/shaper.hpp"

namespace tomodesk::gui {
namespace {

ResultPointer resultOf(const Runs::Run& run, const Reconstruction& made, Result::State state) {
    return std::make_shared<Result>(
        Result{run.id,
               run.name(),
               run.scan,
               state,
               {made.volume, made.grid, true},
               made.planes,
               made.residuals,
               state == Result::State::running
                   ? Histogram::ofSlices(made.volume.planes(made.planes))
                   : Histogram::ofVolume(made.volume.planes(made.planes), made.grid.slab(made.planes)),
               {},
               "/mm",
               run.scan->job.scan(),
               {},
               FieldOfView::of(run.scan->resolved.geometry)});
}

}  // namespace

QString Runs::Run::name() const {
    const ResolvedJob& job = scan->resolved;
    QString text = pathText(scan->job.scan().stem()) + ", ";
    if (!job.parts.empty()) text += QString("%1 joined, ").arg(job.parts.size());
    if (job.times > 1) text += QString("time %1, ").arg(job.number(keys::time));
    return text + methodName(job);
}

Runs::Runs(Messages& messages) : messages_(messages) {
    connect(&lane_, &Lane::warned, this, [this](const QString& warning) {
        if (current_) messages_.warnOfRun(warning, pathText(current_->scan->job.scan()));
    });
    connect(&lane_, &Lane::iterated, this, [this](double residual) {
        residuals_.push_back(residual);
        Q_EMIT changed();
    });
}

void Runs::enqueue(const std::shared_ptr<const LoadedScan>& scan, const std::filesystem::path& output) {
    messages_.resolve("Could not reconstruct " + pathText(scan->job.scan().stem()) + ", ");
    queue_.append({scan, output, ++lastId_});
    startNext();
}

void Runs::dequeue(qsizetype index, qsizetype count) {
    queue_.remove(index, count);
    Q_EMIT changed();
}

void Runs::stop() {
    if (!lane_.withdraw("run")) return lane_.stop();
    endRun();
}

ResultPointer Runs::resumable(const Job& job) const {
    ResultPointer latest = find(latestRun_);
    if (current_ || !latest ||
        !sameVolume(Job(latest->scan->job).unset(keys::iterations), Job(job).unset(keys::iterations)))
        return {};
    return latest->state == Result::State::stopped || latest->scan->resolved.iterative() ? latest : nullptr;
}

void Runs::goOn(const std::shared_ptr<const LoadedScan>& scan) {
    queue_.prepend({scan, {}, latestRun_});
    startNext();
}

void Runs::startNext() {
    if (!current_ && !queue_.isEmpty()) {
        current_ = queue_.takeFirst();
        const ResultPointer earlier = find(current_->id);
        residuals_ = earlier ? earlier->residuals : std::vector<double>();
        latestRun_ = current_->id;
        currentAppeared_ = false;
        messages_.dropRunWarnings(pathText(current_->scan->job.scan()));
        clock_.start();
        const auto work = [this, run = *current_](Progress& progress) -> Lane::Then {
            const auto partial = [&](const Reconstruction& made) {
                lane_.post([this, result = resultOf(run, made, Result::State::running)] { store(result); });
            };
            const InputStamps& inputs = *run.scan->inputs;
            inputs.checkUnchanged();
            // What was shown so far may be of two scans.
            const auto dropIfMixed = [&] {
                if (inputs.changed() == nullptr) return;
                lane_.post([this, id = run.id] { discard(id); });
                inputs.checkUnchanged();
            };
            try {
                const Reconstruction made =
                    runner_.of(run.scan->opening).reconstruct(run.scan->settled, progress, {.partial = partial});
                dropIfMixed();
                const auto state = made.complete ? Result::State::complete : Result::State::stopped;
                return
                    [this, result = resultOf(run, made, state), device = qt(made.device)] { finish(result, device); };
            } catch (const Stopped&) {
                return [this] {
                    messages_.note("Stopped before anything was computed.");
                    endRun();
                };
            }
        };
        lane_.submit({.key = "run", .work = work, .failed = [this](const QString& reason) {
                          messages_.fail("Could not reconstruct " + current_->name() + ": " + reason);
                          endRun();
                      }});
    }
    Q_EMIT changed();
}

void Runs::finish(const ResultPointer& result, const QString& device) {
    store(result);
    const bool complete = result->state == Result::State::complete;
    messages_.note(QString(complete ? "Volume %1. Done in %2 on %3." : "Volume %1. Kept after %2 on %3.")
                       .arg(result->title(), durationText(clock_.elapsed() / 1e3), device),
                   pathText(result->source));
    if (complete) Q_EMIT completed(result, current_->output);
    endRun();
}

void Runs::summarise(const ResultPointer& result) {
    const auto work = [this, result](Progress& progress) -> Lane::Then {
        progress.beginStage("preparing the 3D view");
        const Volume reduced = reduceForRendering(result->volume.grid, result->volume.values, result->planes, progress);
        const std::optional<Levels>& levels = result->histogram.levels;
        if (const std::optional<Grid> scanned = beforeShaping(reduced.grid, result->shaping); scanned && result->field)
            result->field->hideOutside(*scanned, reduced.values, levels ? levels->air : result->histogram.bulk.low);
        return [this, result, reduced] {
            edit(result->id, [&](Result& now) {
                if (now.state == result->state && now.residuals == result->residuals && now.planes == result->planes)
                    now.reduced = reduced;
            });
        };
    };
    summaries_.submit({QString::number(result->id), work, messages_.failure("Could not prepare the 3D view")});
}

void Runs::endRun() {
    // After a failure, the last state that was shown is all there is.
    if (const ResultPointer last = find(current_->id); last && last->state == Result::State::running) {
        auto stopped = std::make_shared<Result>(*last);
        stopped->state = Result::State::stopped;
        store(stopped);
    }
    current_.reset();
    startNext();
    plan(planned_);
}

void Runs::store(const ResultPointer& result) {
    saved_.remove(result->id);
    if (const ResultPointer older = find(result->id)) {
        results_[results_.indexOf(older)] = result;
        lane_.dispose(older->reduced.values ? older : nullptr);
    } else {
        results_.append(result);
    }
    if (result->state != Result::State::running) summarise(result);
    if (!std::exchange(currentAppeared_, true)) Q_EMIT appeared(result->id);
    Q_EMIT changed();
}

void Runs::plan(const std::shared_ptr<const LoadedScan>& scan) {
    planned_ = scan;
    lane_.cancel("forecast");
    objection_.clear();
    if (current_ || !scan || !scan->runnable()) forecast_.reset();
    if (!scan || !scan->runnable()) return;
    const auto work = [this, scan](Progress&) -> Lane::Then {
        return [this, forecast = runner_.of(scan->opening).forecast(scan->settled)] {
            forecast_ = forecast;
            if (forecast.refusal) {
                forecast_.reset();
                objection_ = qt(forecast.refusal->what());
            }
            Q_EMIT changed();
        };
    };
    if (!current_)
        lane_.submit({"forecast", work, [this](const QString& reason) {
                          forecast_.reset();
                          objection_ = reason;
                          Q_EMIT changed();
                      }});
}

ResultPointer Runs::find(int id) const {
    const auto found = std::ranges::find(results_, id, &Result::id);
    return found == results_.end() ? nullptr : *found;
}

int Runs::adopt(Result result, bool saved) {
    const int id = result.id = ++lastId_;
    results_.append(std::make_shared<Result>(std::move(result)));
    if (saved) saved_.insert(id);
    summarise(results_.last());
    Q_EMIT appeared(id);
    Q_EMIT changed();
    return id;
}

void Runs::edit(int id, const std::function<void(Result&)>& change) {
    if (const ResultPointer older = find(id)) {
        auto newer = std::make_shared<Result>(*older);
        change(*newer);
        results_[results_.indexOf(older)] = newer;
    }
    Q_EMIT changed();
}

void Runs::rename(int id, const QString& name) {
    edit(id, [&](Result& result) {
        if (!name.trimmed().isEmpty()) result.name = name.trimmed();
    });
}

void Runs::discard(int id) {
    ResultPointer result = find(id);
    results_.removeOne(result);
    summaries_.cancel(QString::number(id));
    Q_EMIT changed();
    lane_.dispose(std::move(result));
    plan(planned_);
}

void Runs::markSaved(const Result& result, const std::filesystem::path& file) {
    edit(result.id, [&](Result& now) {
        if (now.planes != result.planes || now.residuals != result.residuals) return;
        saved_.insert(result.id);
        if (!file.empty()) now.file = file;
    });
}

bool Runs::hasUnsaved() const {
    return std::ranges::any_of(results_, [&](const ResultPointer& result) { return !saved_.contains(result->id); });
}

}  // namespace tomodesk::gui
