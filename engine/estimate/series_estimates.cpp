#include "engine/estimate/series_estimates.hpp"

namespace tomodesk {

OpenedJob SeriesEstimates::known(const Job& job, ScanOpener& opener) {
    return settle(job, opener, [&](Estimates& estimates, const Job& one) { return estimates.known(one, opener); });
}

OpenedJob SeriesEstimates::search(const Job& job, ScanOpener& opener, const WorkspaceMaker& workspaceFor,
                                  Progress& progress) {
    return settle(job, opener, [&](Estimates& estimates, const Job& one) {
        return estimates.search(one, opener, workspaceFor, progress);
    });
}

OpenedJob SeriesEstimates::settle(const Job& job, ScanOpener& opener, const Settle& with) {
    if (!job.has(keys::viewsPerVolume)) return with(shared_, job);
    Job first = Job(job).unset(keys::time);
    first.learned = {};
    // Unasked, a sample that changes must not be taken for one that moves.
    const std::array<OptionId, 2> ofOneTime{keys::motion, keys::metal};
    for (const Option& each : ofOneTime) first.setText(each, "off");
    first = withoutUnavailable(first);
    const OpenedJob found = with(shared_, first);
    if (!found.resolved.errors.empty()) {
        OpenedJob refused = opener.open(job);
        if (refused.resolved.errors.empty()) refused.resolved.errors = found.resolved.errors;
        return refused;
    }

    Job now = settledJob(first, found.resolved);
    if (job.has(keys::time)) now.set(keys::time, *job.find(keys::time));
    now.learned = job.learned;
    bool seeks = false;
    for (const Option& each : ofOneTime) {
        if (job.text(each) != "auto") continue;
        now.setText(each, "auto");
        seeks = true;
    }
    OpenedJob opened = seeks ? with(ofTime_, now) : opener.open(now);
    ResolvedJob& resolved = opened.resolved;
    resolved.grid = found.resolved.grid;
    for (const auto& [option, setting] : found.resolved.settings)
        if (option != keys::time && std::ranges::count(ofOneTime, option) == 0 && resolved.has(option))
            resolved.settings.at(option) = setting;
    resolved.found.insert(resolved.found.begin(), found.resolved.found.begin(), found.resolved.found.end());
    for (const Finding& finding : found.resolved.findings) {
        if (std::ranges::count(resolved.warnings, finding.text()) > 0) continue;
        resolved.findings.push_back(finding);
        resolved.warnings.push_back(finding.text());
    }
    return opened;
}

}  // namespace tomodesk
