#include "engine/job/scanner_guesses.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/job/auto_alignment.hpp"

namespace tomodesk {
namespace {

using Verdicts = std::vector<ScannerGuesses::Verdict>;

/// In pixels at the edge of the frames: a smaller error hardly shows.
constexpr double harmlessShift = 0.5;

/// Whether the job takes the scan for the circular one that its files describe.
bool followsTheFile(const Job& job) {
    const auto changes = [&](std::string_view name) { return job.has(name) && job.text(name) != "0"; };
    return !job.scan().empty() && !(job.has("raw") && job.text("raw") != "off") &&
           std::ranges::none_of(
               std::array{"rotate-images", "vectors", "matrix", "helical-pitch", "axis-tilt", "mirror-images"},
               changes);
}

bool leavesOpen(const Job& job, std::string_view option) {
    return !job.has(option) && !(option == "reverse-angles" && job.has("angles"));
}

Verdicts judge(const OpenedJob& job, Progress& progress) {
    const ResolvedJob& stated = job.resolved;
    const double harmlessTilt = harmlessShift / (0.5 * stated.frames.columns) * 180 / std::numbers::pi;
    const bool tilted = std::abs(stated.circular->tilt) > harmlessTilt;
    // What would be said of this job's flat need not hold for the user's.
    Progress unheard;
    const Alignment found = searchScan(job, tilted ? Sought::centerAndTilt : Sought::center, unheard, progress);
    if (!found.center) return {};

    Verdicts verdicts;
    const auto compare = [&](const char* option, const char* what, Estimate estimate, double harmless) {
        const double value = stated.number(option);
        if (std::abs(estimate.value - value) <= std::max(harmless, 3 * estimate.uncertainty))
            verdicts.push_back({option, stated.settings.at(option)});
        else
            verdicts.push_back({option,
                                {estimate.value, Origin::found},
                                fmt::format("The scanner's file puts the {} at {:.6g}, but the projections show {} +/- "
                                            "{}, which is taken; --{} sets another.",
                                            what, value, estimate.value, estimate.uncertainty, option)});
    };
    compare("center", "centre", *found.center, harmlessShift);
    if (found.tilt) compare("tilt", "tilt", *found.tilt, harmlessTilt);
    if (found.direction == Direction::confirmed)
        verdicts.push_back({"reverse-angles", stated.settings.at("reverse-angles")});
    if (found.direction == Direction::reversed)
        verdicts.push_back({"reverse-angles",
                            {std::string("on"), Origin::found},
                            "The projections fit the opposite direction of rotation better than the one that is "
                            "assumed for this scanner, so it is taken; --reverse-angles off undoes that."});
    return verdicts;
}

}  // namespace

void ScannerGuesses::check(const Job& job, ScanOpener& opener, Progress& progress) {
    if (!followsTheFile(job) || !(leavesOpen(job, "center") || leavesOpen(job, "reverse-angles"))) return;
    kept_.get(FileStamp::of(job.scan()), progress, [&]() -> Verdicts {
        Job bare(job.scan());
        if (const Value* limit = job.find("memory-limit")) bare.set("memory-limit", *limit);
        const OpenedJob opened = opener.open(bare);
        const bool guessed = opened.resolved.errors.empty() && opened.resolved.circular &&
                             opened.resolved.settings.at("reverse-angles").origin == Origin::file;
        try {
            return guessed ? judge(opened, progress) : Verdicts();
        } catch (const InputError&) {
            // A frame that can't be read is refused when the job needs it, and the job may skip it.
            return {};
        }
    });
}

Verdicts ScannerGuesses::verdictsFor(const Job& job) const {
    const Verdicts* all = followsTheFile(job) ? kept_.find(FileStamp::of(job.scan())) : nullptr;
    Verdicts verdicts = all != nullptr ? *all : Verdicts();
    std::erase_if(verdicts, [&](const Verdict& verdict) { return !leavesOpen(job, verdict.option); });
    return verdicts;
}

Job ScannerGuesses::settled(Job job) const {
    for (const Verdict& verdict : verdictsFor(job)) job.set(verdict.option, verdict.setting.value);
    return job;
}

void ScannerGuesses::explain(const Job& job, ResolvedJob& resolved) const {
    for (const Verdict& verdict : verdictsFor(job)) {
        resolved.settings[verdict.option] = verdict.setting;
        if (!verdict.warning.empty()) resolved.warnings.push_back(verdict.warning);
    }
}

}  // namespace tomodesk
