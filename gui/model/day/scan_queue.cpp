#include "gui/model/day/scan_queue.hpp"

#include <QCollator>
#include <QDir>

#include "engine/io/file_filters.hpp"
#include "engine/io/own_output.hpp"
#include "engine/job/options/words.hpp"
#include "engine/run/batch/batch.hpp"
#include "engine/run/batch/batch_outputs.hpp"
#include "engine/run/outputs/volume_steps.hpp"
#include "engine/run/volume/analysis_report.hpp"
#include "gui/model/display/sampling.hpp"
#include "gui/model/text.hpp"
#include "gui/model/workbench.hpp"

namespace tomodesk::gui {
namespace {

namespace fs = std::filesystem;
using Entry = ScanQueue::Entry;
using State = Entry::State;

ImagePointer thumbnailOf(const fs::path& file) {
    constexpr double side = 192;
    Progress unheard;
    const Volume volume = openVolume(file, unheard);
    const Grid plane = orthogonalPlane(volume.grid, 2, volume.grid.middle());
    const double shrink = std::max(1.0, std::max(plane.size.columns, plane.size.rows) / side);
    Grid small = plane;
    small.size = {std::max<Index>(1, plane.size.columns / shrink), std::max<Index>(1, plane.size.rows / shrink), 1};
    small.voxel = scaled(plane.voxel, {shrink, shrink, 1});
    const Range all{0, volume.grid.size.planes};
    return std::make_shared<Image>(Image::slice(small, samplePlane(volume.grid, volume.values, all, small, unheard)));
}

Entry entryOf(const BatchResult& result, const fs::path& scan, const Progress& progress) {
    Entry entry{scan, result.outcome ? State::done : State::failed, asSentence(qt(result.error))};
    for (const std::string& warning : progress.warnings()) entry.findings << asSentence(qt(warning));
    if (!result.outcome) return entry;
    const std::vector<fs::path>& series = result.outcome->series;
    entry.volume = series.empty() ? result.job.outputs.at(keys::output) : series.front();
    entry.shaping = optionsOf(result.job, Step::shape);
    if (const std::optional<Measures>& measures = result.outcome->measures) {
        entry.measures = std::make_shared<Measures>(*measures);
        const std::size_t pores = measures->porosity.pores.size();
        entry.note = QString("Porosity %1%, in %2 closed pore%3.")
                         .arg(numberText(100 * measures->porosity.porosity(), 3))
                         .arg(pores)
                         .arg(pores == 1 ? "" : "s");
    }
    if (const auto field = FieldOfView::of(result.outcome->resolved.geometry))
        entry.field = std::make_shared<FieldOfView>(*field);
    try {
        entry.thumbnail = thumbnailOf(entry.volume);
    } catch (const InputError& error) {
        entry.findings << "There is no thumbnail: " + qt(error.what());
    }
    return entry;
}

/// A pattern that tells the scans' outputs apart.
std::string namePattern(const QList<Entry>& entries) {
    QSet<QString> names;
    for (const Entry& entry : entries) names << pathText(outputFor("{name}", entry.scan)).toLower();
    return names.size() == entries.size() ? "{name}" : "{folder}-{name}";
}

void nameOutputs(Job& job, const ScanQueue::Outputs& outputs, const std::string& pattern) {
    const fs::path base = outputs.folder / (job.has(keys::viewsPerVolume) ? pattern + "-{time}" : pattern);
    job.outputs = {{keys::output, base.native() + outputs.extension.toStdString()}};
    for (const VolumeStep& step : volumeSteps())
        if (outputs.steps.contains(qt(step.output->name)))
            job.outputs[step.output] = fmt::format("{}-{}{}", base.native(), step.output->name, step.extension);
}

/// With the scans of earlier runs too. It replaces no file but `own`, and returns the name; empty if there is no line.
fs::path summarise(const QList<Entry>& entries, const fs::path& folder, const fs::path& own) {
    std::vector<SummaryRow> rows;
    for (const Entry& entry : entries) {
        if (entry.measures) rows.push_back({entry.scan.string(), *entry.measures});
        if (entry.state == State::failed) rows.push_back({entry.scan.string(), {}, entry.note.toStdString()});
    }
    if (rows.empty() || !fs::is_directory(folder)) return {};
    fs::path file = folder / "summary.csv";
    for (int number = 2; file != own && fs::exists(file); ++number)
        file = folder / fmt::format("summary-{}.csv", number);
    writeSummary(file, rows, true);
    return file;
}

}  // namespace

void ScanQueue::editOutputs(const std::function<void(Outputs&)>& edit) {
    edit(outputs_);
    Q_EMIT workbench_.changed();
}

Interval ScanQueue::window() const {
    Interval all{INFINITY, -INFINITY};
    for (const Entry& entry : entries_)
        if (entry.thumbnail) {
            const Interval own = entry.thumbnail->histogram.bulk;
            all = {std::min(all.low, own.low), std::max(all.high, own.high)};
        }
    return all.width() > 0 ? all : Interval();
}

QString ScanQueue::obstacle() const {
    if (running()) return "The queue is running.";
    if (std::ranges::count(entries_, State::done, &Entry::state) == entries_.size()) return "No scan is waiting.";
    return workbench_.scan() ? workbench_.obstacle() : "";
}

void ScanQueue::restore(const QList<fs::path>& scans) {
    if (running()) return;
    entries_.clear();
    summary_.clear();
    outputs_.folder.clear();
    append(scans);
}

void ScanQueue::append(const QList<fs::path>& scans) {
    for (const fs::path& scan : scans)
        if (const fs::path whole = normalPath(scan); std::ranges::count(entries_, whole, &Entry::scan) == 0)
            entries_.append({whole});
    if (outputs_.folder.empty() && !entries_.isEmpty())
        outputs_.folder = entries_.first().scan.parent_path() / "volumes";
}

void ScanQueue::add(const QList<fs::path>& scans) {
    if (scans.isEmpty()) return;
    append(scans);
    const auto show = [this] { workbench_.panes().showPage(Page::queue); };
    if (!workbench_.scan()) workbench_.open(entries_.first().scan, show);
    show();
    Q_EMIT workbench_.changed();
}

void ScanQueue::addAllIn(const fs::path& folder) {
    const auto work = [this, folder, results = outputs_.folder](Progress&) -> Lane::Then {
        QStringList kinds;
        for (const std::string& extension : extensionsFor(FileUse::readScan)) kinds << "*" + qt(extension);
        QStringList names = QDir(pathText(folder)).entryList(kinds, QDir::AllDirs | QDir::Files | QDir::NoDotAndDotDot);
        QCollator natural(QLocale::English);
        natural.setNumericMode(true);
        std::ranges::sort(names, natural);
        QList<fs::path> scans;
        for (const QString& name : names)
            if (const fs::path scan = normalPath(folder / pathFrom(name));
                name != "volumes" && scan != results && !isOwnOutput(scan))
                scans << scan;
        if (scans.isEmpty()) throw InputError("{} holds no folder and no file of a scan", folder.string());
        return [this, scans] { add(scans); };
    };
    workbench_.jobLane().submit({.work = work, .failed = workbench_.messages().failure("Could not add scans")});
}

void ScanQueue::remove(qsizetype index) {
    if (running() || index < 0 || index >= entries_.size()) return;
    // Its line must not vanish from the summary.
    if (entries_.takeAt(index).measures) summary_.clear();
    if (entries_.isEmpty()) outputs_.folder.clear();
    Q_EMIT workbench_.changed();
}

void ScanQueue::start() {
    if (!obstacle().isEmpty()) return;
    Batch batch{.job = Job(workbench_.document().job()).unset(keys::time),
                .forAll = workbench_.presets().sharedOptions()};
    for (Entry& entry : entries_) {
        if (entry.state == State::done) continue;
        entry = {entry.scan};
        batch.scans.push_back(entry.scan);
    }
    // Integers need one range to be compared, which only a run of all scans can find.
    batch.shareRange =
        batch.job.get(keys::outputType).value_or("float32") != "float32" && !batch.job.has(keys::outputWindow);
    batch.run.measure = outputs_.summary;
    batch.run.overwrite = outputs_.overwrite;
    batch.run.resume = !batch.shareRange;
    batch.run.jobFile = workbench_.document().file();
    const auto work = [this, batch, outputs = outputs_, all = entries_,
                       own = summary_](Progress& progress) mutable -> Lane::Then {
        nameOutputs(batch.job, outputs, namePattern(all));
        const auto post = [this](const Entry& entry) { lane_.post([this, entry] { update(entry); }); };
        const BatchListener listener{
            .progress = {.advanced = [this](const std::string& stage, double done) { lane_.report(stage, done); }},
            .began = [&](std::size_t index) { post({batch.scans[index], State::running}); },
            .failed = [](const std::string&) {},
            .ended =
                [&](const BatchResult& result, const Progress& heard) {
                    Entry& entry = *std::ranges::find(all, batch.scans[result.index], &Entry::scan);
                    post(entry = entryOf(result, entry.scan, heard));
                }};
        const auto ending = [&]() -> Lane::Then {
            return [this, summary = outputs.summary ? summarise(all, outputs.folder, own) : fs::path()] {
                endBatch(summary);
            };
        };
        try {
            runBatch(batch, listener, progress);
        } catch (const Stopped&) {
            return ending();
        }
        return ending();
    };
    workbench_.messages().resolve("The queue");
    lane_.submit({"batch", work, [this](const QString& reason) {
                      endBatch();
                      workbench_.messages().fail("The queue could not run: " + reason);
                  }});
    Q_EMIT workbench_.changed();
}

void ScanQueue::update(const Entry& entry) {
    if (const auto older = std::ranges::find(entries_, entry.scan, &Entry::scan); older != entries_.end())
        *older = entry;
    Q_EMIT workbench_.changed();
}

void ScanQueue::endBatch(const fs::path& summary) {
    if (!summary.empty()) workbench_.messages().note("Wrote " + pathText(summary_ = summary));
    for (Entry& entry : entries_)
        if (entry.state == State::running) entry.state = State::waiting;
    const auto count = [this](State state) { return std::ranges::count(entries_, state, &Entry::state); };
    const QString text = QString("The queue has done %1 of %2 scans").arg(count(State::done)).arg(entries_.size());
    if (count(State::failed) == 0) return workbench_.messages().note(text + ".");
    workbench_.messages().fail(text + QString("; %1 failed.").arg(count(State::failed)));
}

void ScanQueue::open(qsizetype index) {
    const Entry entry = entries_.value(index);
    if (entry.state != State::done) return;
    workbench_.files().openVolume(entry.volume, [entry](Result& result) {
        result.source = entry.scan;
        result.shaping = entry.shaping;
        if (entry.field) result.field = *entry.field;
    });
}

}  // namespace tomodesk::gui
