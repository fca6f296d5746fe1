#include "gui/model/result.hpp"

#include "engine/job/run/volume_output.hpp"
#include "gui/model/text.hpp"

namespace tomodesk::gui {

QString Result::title() const {
    QString text = QString("%1: %2").arg(QString::number(id), name);
    if (!residuals.empty())
        text += QString(", %1 iteration%2").arg(residuals.size()).arg(residuals.size() == 1 ? "" : "s");
    return text + (state == State::running ? " (running)" : state == State::stopped ? " (stopped)" : "");
}

VolumeOutput Result::output(const std::filesystem::path& path, const Job& settings) const {
    Job job = scan ? scan->settled : Job();
    for (const auto& [key, value] : settings.values())
        if (option(key).step == Step::output) job.set(key, value);
    if (!residuals.empty()) job.set("iterations", static_cast<double>(residuals.size()));
    ResolvedJob typed = asTyped(withoutUnavailable(job));
    for (const FoundValue& found : scan ? scan->resolved.found : std::vector<FoundValue>()) {
        typed.found.push_back(found);
        typed.settings[found.option] = scan->resolved.settings.at(found.option);
    }
    if (const auto ends = typed.get<Numbers>("output-window"); ends && !((*ends)[0] < (*ends)[1]))
        throw OptionError("output-window", "LOW, {}, must be below HIGH, {}", (*ends)[0], (*ends)[1]);
    VolumeOutput made = volumeOutput(job, typed, path, true);
    // No job gives a volume from a file, or one that lacks planes.
    if (!scan || planes.size() < volume.grid.size.planes) made.job.clear();
    if (!scan) made.unit.clear();
    return made;
}

QString methodName(const ResolvedJob& job) {
    if (job.iterative()) return qt(job.choice("algorithm")).toUpper();
    const QString name = job.get<std::string>("algorithm") == "fourier" ? "Fourier"
                         : job.geometry.beam == Beam::cone              ? "FDK"
                                                                        : "FBP";
    const std::optional<std::string> filter = job.get<std::string>("filter");
    return filter ? name + ", " + qt(*filter) : name;
}

}  // namespace tomodesk::gui
