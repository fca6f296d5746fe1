#include "engine/estimate/estimates.hpp"

#include <algorithm>
#include <utility>

namespace tomodesk {
namespace {

Job::Values valuesFor(const Estimator& estimator, const Job& job) {
    Job::Values values = job.values();
    std::erase_if(values, [&](const auto& entry) { return !estimator.restsOn(entry.first); });
    return values;
}

}  // namespace

Estimates::Estimates() {
    using namespace estimator;
    for (const Estimator* each : {&beam, &frameValues, &badReferences, &badViews, &orientation, &air, &arc, &axis,
                                  &turns, &truncation, &detector, &motion, &cupping, &metal, &faults})
        slots_.push_back({*each});
}

Estimates::Estimates(std::initializer_list<const Estimator*> only) {
    for (const Estimator* each : only) slots_.push_back({*each});
}

const Estimation* Estimates::Slot::result(const Inquiry& inquiry, Progress* progress) {
    if (!estimator.applies(inquiry)) return nullptr;
    Key key{inquiry.opened.source.origins, valuesFor(estimator, inquiry.given), valuesFor(estimator, inquiry.job)};
    for (const auto& [name, value] : key.given)
        if (const auto* file = std::get_if<std::filesystem::path>(&value)) key.files.push_back(FileStamp::of(*file));
    if (progress == nullptr) return kept.find(key);
    return &kept.get(key, *progress, [&] {
        progress->beginStage(estimator.stage);
        std::string own;
        const auto passOn = [&](const std::string& stage, double fraction) {
            if (stage.empty()) return;
            if (std::exchange(own, stage) != stage) progress->beginStage(stage);
            progress->advance(fraction);
        };
        Progress unheard({.advanced = passOn}, progress);
        return estimator.estimate(inquiry, unheard);
    });
}

OpenedJob Estimates::settle(const Job& given, ScanOpener& opener, const WorkspaceMaker& workspaceFor,
                            Progress* progress) {
    Job job = given;
    OpenedJob opened = opener.open(job);
    Estimation all;
    std::map<OptionId, Origin> origins;
    for (Slot& slot : slots_) {
        if (!opened.resolved.errors.empty()) break;
        const bool liesAcross = std::ranges::any_of(
            all.findings, [](const Finding& finding) { return finding.kind == "orientation" && !finding.mended; });
        const Estimation* made = slot.result({given, job, opened, opener, workspaceFor, liesAcross}, progress);
        if (made == nullptr) continue;
        for (const std::string& kind : made->resolves)
            std::erase_if(all.findings, [&](const Finding& finding) { return finding.kind == kind; });
        if (made->learned.motion) job.learned.motion = made->learned.motion;
        if (made->learned.metal) job.learned.metal = made->learned.metal;
        for (const FoundValue& found : made->values) {
            const std::optional<Origin> before = opened.resolved.origin(found.option);
            if (found.confirms && before)
                origins.try_emplace(found.option, *before);
            else
                origins[found.option] = Origin::found;
            // The level of the air is no answer to a reader's doubts about the flat images.
            if (found.option == keys::flat)
                std::ranges::copy(opened.resolved.findings, std::back_inserter(all.findings));
            job.set(found.option, found.value);
            std::erase_if(all.values, [&](const FoundValue& earlier) { return earlier.option == found.option; });
            all.values.push_back(found);
        }
        std::ranges::copy(made->findings, std::back_inserter(all.findings));
        if (!made->values.empty()) opened = opener.open(job);
    }
    ResolvedJob& resolved = opened.resolved;
    std::erase_if(all.values, [&](const FoundValue& found) { return !resolved.find(found.option); });
    for (const auto& [name, origin] : origins)
        if (resolved.find(name)) resolved.settings.at(name).origin = origin;
    for (const Finding& finding : all.findings) resolved.warnings.push_back(finding.text());
    resolved.found = std::move(all.values);
    resolved.findings = std::move(all.findings);
    return opened;
}

}  // namespace tomodesk
