#include "gui/model/day/presets.hpp"

#include <QDir>
#include <QRegularExpression>
#include <QSettings>
#include <QStandardPaths>
#include <QUrl>

#include "gui/model/search.hpp"
#include "gui/model/text.hpp"
#include "gui/model/workbench.hpp"

namespace tomodesk::gui {
namespace {

namespace fs = std::filesystem;

fs::path fileOf(const QString& name) {
    static const QRegularExpression allowed(R"(\A[^./\\\p{Cc}][^/\\\p{Cc}]{0,59}\z)");
    if (!allowed.match(name).hasMatch())
        throw InputError("a preset's name has 1 to 60 characters, no slash and no dot at its start, unlike '{:.80}'",
                         name.toStdString());
    return pathFrom(presetFolder() + "/" + name + ".json");
}

/// Where the settings hold the preset, and its number of views, for a scan with no options.
QString scannerKey(const ResolvedJob& plain) {
    const QString frames = qt(fmt::format("{} {}x{}", plain.format, plain.frames.columns, plain.frames.rows));
    return "scanners/" + QUrl::toPercentEncoding(frames);
}

void associate(const ResolvedJob& plain, const QString& name) {
    QSettings().setValue(scannerKey(plain), QStringList{name, QString::number(plain.frames.planes)});
}

/// As it was first opened. Raw files can't be without the options that state their layout.
ResolvedJob plainScan(const Job& job) {
    return Opener().source(job.has(keys::raw) ? job : Job(job.scan())).resolved;
}

bool suppliesItself(const ResolvedJob& plain, const Option& option) {
    if (option == keys::flat) return plain.flatCount > 0;
    if (option == keys::dark) return plain.darkCount > 0;
    if (option == keys::angles) return plain.circular && plain.origin(option) != Origin::fallback;
    return plain.origin(option) == Origin::file && option.is(ofOneScan);
}

Preset presetFor(const ResolvedJob& plain) {
    const QStringList stored = QSettings().value(scannerKey(plain)).toStringList();
    std::error_code absent;
    if (stored.value(0).isEmpty() || !fs::exists(fileOf(stored[0]), absent)) return {};
    Preset preset{stored[0], scannerPart(loadJob(fileOf(stored[0])))};
    if (stored.value(1).toLongLong() != plain.frames.planes)
        for (const Option& each : optionTable())
            if (each.is(followsViewCount)) preset.job.unset(each);
    return preset;
}

Job withoutPreset(Job job, const Preset& preset) {
    for (const auto& [option, value] : preset.job.values()) job.unset(option);
    return job;
}

}  // namespace

QString presetFolder() {
    return QStandardPaths::writableLocation(QStandardPaths::GenericConfigLocation) + "/tomodesk/presets";
}

Job scannerPart(const Job& job) {
    // The stage is moved between samples, frames fail in one scan only, and binning is for a first look.
    static const QStringList ofOneSample{"center",    "skip-views", "skip-flats", "skip-darks", "crop-columns",
                                         "crop-rows", "air-patch",  "bin",        "view-step"};
    Job part;
    for (const auto& [option, value] : job.values())
        if (option->step >= Step::scan && option->step <= Step::correct && !option->is(neverShared) &&
            !ofOneSample.contains(qt(option->name)))
            part.set(option, value);
    return part;
}

Job withPreset(Job job, const Job& preset, const ResolvedJob& plain) {
    std::error_code absent;
    const fs::path folder = fs::is_directory(job.scan(), absent) ? job.scan() : job.scan().parent_path();
    for (const auto& [option, value] : preset.values()) {
        if (suppliesItself(plain, option)) continue;
        // A scan's own flats, under the same name, are fresher than the preset's.
        const auto* file = std::get_if<fs::path>(&value);
        const bool own = file != nullptr && !folder.empty() && fs::exists(folder / file->filename(), absent);
        job.set(option, own ? Value(folder / file->filename()) : value);
    }
    return withoutUnavailable(job);
}

Preset takePreset(Job& job, const Preset& chosen, Progress& progress) {
    const bool guessed = chosen.name.isEmpty();
    if (guessed && (!scannerPart(job).values().empty() || !QSettings().childGroups().contains("scanners"))) return {};
    const ResolvedJob plain = plainScan(job);
    try {
        const Preset preset = guessed ? presetFor(plain) : chosen;
        job = withPreset(withoutPreset(job, chosen), preset.job, plain);
        return preset;
    } catch (const InputError& error) {
        progress.warn(fmt::format("No preset was taken: {}", error.what()));
        return {};
    }
}

Job Presets::sharedOptions() const {
    Job shared;
    for (const auto& [option, value] : inUse_.job.values()) {
        const Value* now = workbench_.document().job().find(option);
        // The batch finds each scan's own files, and checks its number of views.
        if (now != nullptr && *now == value && !isSource(now) && !option->is(followsViewCount))
            shared.set(option, value);
    }
    return shared;
}

void Presets::list() {
    const auto work = [this](Progress&) -> Lane::Then {
        QStringList names;
        for (const QString& file : QDir(presetFolder()).entryList({"*.json"}, QDir::Files, QDir::IgnoreCase))
            names << file.chopped(5);
        return [this, names] {
            if (std::exchange(names_, names) != names) Q_EMIT workbench_.changed();
        };
    };
    workbench_.jobLane().submit({.key = "presets", .work = work});
}

void Presets::save(const QString& name) {
    // After any search that is under way.
    workbench_.jobLane().submit({.work = [this, name](Progress&) -> Lane::Then {
        return [this, name] {
            const Job& job = workbench_.document().job();
            write(name, workbench_.scan() ? withFoundGeometry(job, workbench_.scan()->resolved) : job);
        };
    }});
}

void Presets::write(const QString& name, const Job& job) {
    const auto work = [this, name, job](Progress&) -> Lane::Then {
        const fs::path file = fileOf(name);
        const Preset preset{name, scannerPart(job)};
        if (preset.job.values().empty())
            throw InputError("the job has no geometry, flats or corrections besides those of the scan's files");
        QDir().mkpath(presetFolder());
        saveJob(preset.job, file);
        if (!job.scan().empty()) associate(plainScan(job), name);
        return [this, preset] {
            inUse_ = preset;
            workbench_.messages().resolve("Could not save the preset");
            workbench_.messages().note("Saved the preset “" + preset.name + "”. The next scan like this one takes it.");
        };
    };
    workbench_.jobLane().submit({.work = work, .failed = workbench_.messages().failure("Could not save the preset")});
    list();
}

void Presets::choose(const QString& name) {
    const auto work = [this, name, before = workbench_.document().job(), earlier = inUse_](Progress&) -> Lane::Then {
        const Preset preset = name.isEmpty() ? Preset() : Preset{name, scannerPart(loadJob(fileOf(name)))};
        const ResolvedJob plain = before.scan().empty() ? ResolvedJob() : plainScan(before);
        if (!before.scan().empty()) associate(plain, name);

        return [this, preset, job = withPreset(withoutPreset(before, earlier), preset.job, plain)] {
            if (job.scan() != workbench_.document().job().scan()) return;
            inUse_ = preset;
            workbench_.document().edit(job, "choice of a preset");
            workbench_.messages().resolve("Could not take the preset");
        };
    };
    workbench_.jobLane().submit({.work = work, .failed = workbench_.messages().failure("Could not take the preset")});
}

void Presets::remove(const QString& name) {
    const auto work = [this, name](Progress&) -> Lane::Then {
        fs::remove(fileOf(name));
        return [this, name] {
            if (inUse_.name == name) inUse_ = {};
        };
    };
    workbench_.jobLane().submit({.work = work, .failed = workbench_.messages().failure("Could not delete the preset")});
    list();
}

}  // namespace tomodesk::gui
