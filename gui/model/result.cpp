#include "gui/model/result.hpp"

#include "engine/core/host_memory.hpp"
#include "engine/io/own_output.hpp"
#include "engine/job/volume_output.hpp"
#include "gui/model/text.hpp"

namespace tomodesk::gui {

Result Result::read(const std::filesystem::path& path, const Job& job, Progress& progress) {
    progress.beginStage("reading the volume");
    Result result{.name = scanName(Job(path)), .volume = openVolume(path, progress), .file = Job(path).scan()};
    result.unit = shownUnit(result.volume.unit);
    if (!result.volume.voxelStated)
        progress.warn(fmt::format("{} gives no voxel size, so lengths are in voxels of 1 mm.", path.string()));
    if (result.volume.grid.size.bytes() <=
        std::min(job.get(keys::memoryLimit).value_or(INFINITY), availableHostMemory() / 4.0))
        result.volume.values = loadArray(result.volume.values, progress);
    result.planes = {0, result.volume.grid.size.planes};
    result.histogram = Histogram::ofVolume(result.volume.values, result.volume.grid);
    return result;
}

QString Result::title() const {
    QString text = QString("%1: %2").arg(QString::number(id), name);
    if (!residuals.empty())
        text += QString(", %1 iteration%2").arg(residuals.size()).arg(residuals.size() == 1 ? "" : "s");
    return text + (state == State::running ? " (running)" : state == State::stopped ? " (stopped)" : "");
}

VolumeOutput Result::output(const std::filesystem::path& path, const Job& settings) const {
    Job job = scan ? scan->settled : Job();
    for (const auto& [key, value] : settings.values())
        if (key->step == Step::output) job.set(key, value);
    for (const auto& [key, value] : shaping.values()) job.set(key, value);
    if (scan && scan->resolved.times > 1) job.set(keys::time, scan->resolved.number(keys::time));
    if (!residuals.empty()) job.set(keys::iterations, static_cast<double>(residuals.size()));
    ResolvedJob typed = asTyped(withoutUnavailable(job));
    for (const FoundValue& found : scan ? scan->resolved.found : std::vector<FoundValue>()) {
        typed.found.push_back(found);
        typed.settings[found.option] = scan->resolved.settings.at(found.option);
    }
    VolumeOutput made = volumeOutput(job, typed, path, true);
    // No job gives a volume from a file, or one that lacks planes.
    if (!scan || planes.size() < volume.grid.size.planes) made.job.clear();
    made.unit = engineUnit();
    return made;
}

QString methodName(const ResolvedJob& job) {
    const Method& method = job.method();
    const std::string_view title =
        job.geometry.beam == Beam::cone && !method.coneTitle.empty() ? method.coneTitle : method.title;
    const QString name = title.empty() ? qt(method.name).toUpper() : qt(title);
    const std::optional<std::string> filter = job.get(keys::filter);
    return filter ? name + ", " + qt(*filter) : name;
}

}  // namespace tomodesk::gui
