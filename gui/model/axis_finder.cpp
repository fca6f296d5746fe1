#include "gui/model/axis_finder.hpp"

#include "engine/job/auto_alignment.hpp"
#include "gui/model/text.hpp"

namespace tomodesk::gui {
namespace {

Job upToTheAxis(const Job& job) {
    return without(job, {Step::correct, Step::reconstruct, Step::output});
}

AxisFinder::Outcome findIn(const Job& job, ScanOpener& opener, Progress& progress) {
    AxisFinder::Outcome found{job};
    try {
        const OpenedJob opened = opener.open(without(job, {Step::reconstruct, Step::output}));
        opened.resolved.check();
        found.alignment = alignScan(opened, Sought::centerAndTilt, progress);
        const CircularScan& scan = *opened.resolved.circular;
        found.job.set("center", found.alignment.center->value);
        // A tilt that the data don't call for would only cost an interpolation.
        const std::optional<Estimate>& tilt = found.alignment.tilt;
        if (tilt && std::abs(tilt->value - scan.tilt) > 2 * tilt->uncertainty)
            found.job.set("tilt", std::remainder(tilt->value, 360));
        if (found.alignment.direction == Direction::reversed)
            found.reversed =
                Job(job).setText("reverse-angles", opened.resolved.choice("reverse-angles") == "on" ? "off" : "on");
    } catch (const OptionError& error) {
        found.alignment = {.doubt = std::string(error.option() == "center" ? error.reason() : error.what())};
    }
    return found;
}

}  // namespace

AxisFinder::AxisFinder(JobDocument& document, Messages& messages) : document_(document), messages_(messages) {
    connect(&document, &JobDocument::jobChanged, this, [this] {
        if (upToTheAxis(document_.job()) != upToTheAxis(searched_)) lane_.cancelAll();
    });
    connect(&lane_, &Lane::changed, this, [this, busy = false]() mutable {
        if (std::exchange(busy, lane_.busy()) != lane_.busy()) Q_EMIT changed();
    });
}

void AxisFinder::search(bool unasked) {
    searched_ = document_.job();
    const auto work = [this, unasked, job = searched_](Progress& progress) -> Lane::Then {
        ScanOpener opener;
        Outcome found = findIn(job, opener, progress);
        if (unasked && found.reversed) found = findIn(Job(*found.reversed), opener, progress);
        return [this, found, unasked] { take(found, unasked); };
    };
    const auto failed = [this, unasked](const QString& reason) {
        take({searched_, {.doubt = reason.toStdString()}}, unasked);
    };
    lane_.submit({"find", work, failed});
}

void AxisFinder::take(const Outcome& found, bool unasked) {
    outcome_ = found;
    Job job = document_.job();
    for (const char* name : {"center", "tilt", "reverse-angles"})
        if (const Value* value = found.job.find(name)) job.set(name, *value);
    const bool turned = job.text("reverse-angles") != document_.job().text("reverse-angles"),
               clean = !document_.modified();
    document_.edit(job, "search for the axis");
    if (unasked && clean) document_.markSaved(job, document_.file());
    if (turned) messages_.note("Reversed the direction of rotation, which fits the data better.");
    if (found.alignment.center) messages_.note("Found the axis. " + describeAxis(found.alignment).replace('\n', ' '));
    if (!found.alignment.center || found.alignment.direction == Direction::reversed)
        messages_.warn(describeDoubts(found.alignment).replace('\n', ' '));
    Q_EMIT changed();
}

void AxisFinder::reverse() {
    const Outcome* found = outcome();
    if (found == nullptr || !found->reversed) return;
    document_.edit(Job(document_.job()).set("reverse-angles", *found->reversed->find("reverse-angles")),
                   "reversal of the rotation");
    find();
}

const AxisFinder::Outcome* AxisFinder::outcome() const {
    const auto setUp = [](const Job& job) { return without(upToTheAxis(job), {Step::align}); };
    return outcome_ && setUp(outcome_->job) == setUp(document_.job()) ? &*outcome_ : nullptr;
}

bool AxisFinder::gave(std::string_view name) const {
    if (!outcome_ || (name != "center" && name != "tilt") || outcome_->job.scan() != document_.job().scan())
        return false;
    const std::optional<Estimate>& estimate = name == "center" ? outcome_->alignment.center : outcome_->alignment.tilt;
    const auto* value = std::get_if<double>(document_.job().find(name));
    return estimate && value != nullptr && *value == estimate->value;
}

QString describeAxis(const Alignment& alignment) {
    const auto text = [](const Estimate& estimate) {
        return numberText(estimate.value, 7) + " ± " + numberText(estimate.uncertainty, 2);
    };
    QStringList lines;
    if (alignment.center) lines << "Centre: " + text(*alignment.center) + " px.";
    if (alignment.tilt) lines << "Tilt: " + text(*alignment.tilt) + "°.";
    if (alignment.direction == Direction::confirmed) lines << "The direction of rotation fits.";
    return lines.join('\n');
}

QString describeDoubts(const Alignment& alignment) {
    const QString why = withFieldNames(qt(alignment.doubt));
    if (!alignment.center) return "No axis was found: " + why + ".";
    QStringList lines;
    if (!alignment.tilt) lines << "The data can't decide the tilt: " + why + ".";
    if (alignment.direction == Direction::reversed)
        lines << "The data fit the opposite direction of rotation better, so edges come out blurred or doubled.";
    return lines.join('\n');
}

}  // namespace tomodesk::gui
