#include "gui/model/search.hpp"

#include <QStringList>

#include "engine/job/input/scan_source.hpp"
#include "engine/job/preset.hpp"
#include "gui/model/day/choice_names.hpp"
#include "gui/model/text.hpp"

namespace tomodesk::gui {

ResolvedJob withEarlierFinds(Opener& opener, const Job& job, const ResolvedJob& earlier) {
    opener.decodeOnce(job);
    Job guessed = job;
    guessed.learned = earlier.learned;
    if (job.text(keys::motion) == "off") guessed.learned.motion.reset();
    std::vector<FoundValue> taken;
    for (const FoundValue& found : earlier.found)
        if (!job.has(found.option) || isAutomatic(job, found.option))
            guessed.set(found.option, taken.emplace_back(found).value);
    ResolvedJob resolved = opener.source(guessed).resolved;
    if (!resolved.errors.empty()) return opener.open(job).resolved;
    resolved = opener.open(guessed).resolved;
    for (const FoundValue& found : taken)
        if (resolved.find(found.option))
            resolved.settings.at(found.option).origin = earlier.settings.at(found.option).origin;
    resolved.found.insert(resolved.found.begin(), taken.begin(), taken.end());
    return resolved;
}

ResolvedJob withFinds(Opener& opener, const Job& job, Progress& progress) {
    const auto failed = [&](const OptionError& error) {
        ResolvedJob resolved = opener.open(job).resolved;
        if (resolved.errors.empty()) resolved.errors.push_back(error);
        return resolved;
    };
    try {
        return opener.searched(job, progress).resolved;
    } catch (const OptionError& error) {
        return failed(error);
    } catch (const InputError& error) {
        ResolvedJob resolved = opener.open(job).resolved;
        resolved.warnings.push_back(fmt::format("The frames were not checked: {}.", error.what()));
        return resolved;
    } catch (const Stopped&) {
        return failed(
            OptionError(keys::estimate, "the search was stopped; it goes on after the next edit, unless this is off"));
    }
}

Job seekingAxis(Job job, const ResolvedJob& resolved) {
    job.setText(keys::center, "auto");
    return resolved.estimates() ? job.unset(keys::tilt) : job.setText(keys::tilt, "auto");
}

Job seekingGeometry(Job job, const ResolvedJob& resolved) {
    return seekingAxis(std::move(job), resolved).setText(keys::centerRow, "auto").setText(keys::slant, "auto");
}

Job beforeFitting(const LoadedScan& scan) {
    Job job = scan.settled;
    if (scan.resolved.learned.motion) job.setText(keys::motion, "off");
    job.learned.motion.reset();
    for (ScanInput& input : job.inputs) input.learned.motion.reset();
    for (const Option& each : std::initializer_list<OptionId>{keys::centerRow, keys::slant})
        if (scan.resolved.origin(each) == Origin::found) job.unset(each);
    return job;
}

Job withFoundGeometry(Job job, const ResolvedJob& resolved) {
    const Job geometry = presetOf(resolved);
    for (const auto& [option, value] : geometry.values())
        if (job.has(keys::beadSpacing) || isAutomatic(job, option)) job.set(option, value);
    return job;
}

Job withRemedy(Job job, const Finding& finding) {
    for (const auto& [name, text] : finding.remedy) {
        if (text == "default")
            job.unset(name);
        else
            job.setText(name, text);
    }
    return withoutUnavailable(std::move(job));
}

QString remedyText(const Finding& finding) {
    for (const auto& [name, text] : finding.remedy)
        if (text != "default")
            return name == keys::algorithm ? "Use " + qt(text).toUpper()
                   : text == "auto" && name->type == OptionType::choice
                       ? qt(name->label)
                       : QString("Set %1 to %2").arg(qt(name->label).toLower(), choiceName(name, qt(text)));
    return "Take what the data show";
}

QString describe(const FoundValue& found) {
    const Option& which = found.option;
    QString value = qt(formatValue(which, found.value));
    if (const auto* numbers = std::get_if<Numbers>(&found.value); numbers != nullptr && found.option == keys::angles)
        value = "steps of " + numberText(numbers->back(), 6) + "°";
    if (found.uncertainty) value += " ± " + numberText(*found.uncertainty, 2);
    return QString("%1: %2 %3").arg(qt(which.label), value, qt(which.unit)).trimmed();
}

QString describeAxis(const ResolvedJob& job) {
    QStringList lines;
    for (const OptionId name :
         std::initializer_list<OptionId>{keys::center, keys::tilt, keys::centerRow, keys::slant, keys::sourceAxis,
                                         keys::sourceDetector, keys::motion, keys::reverseAngles}) {
        const auto found = std::ranges::find(job.found, name, &FoundValue::option);
        if (found == job.found.end()) continue;
        lines << (name == keys::motion          ? asSentence(qt(found->evidence)) + "."
                  : name != keys::reverseAngles ? describe(*found) + "."
                  : found->confirms             ? "The direction of rotation fits."
                                                : "The direction of rotation is reversed to fit.");
    }
    return lines.join('\n');
}

}  // namespace tomodesk::gui
