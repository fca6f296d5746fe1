#include "engine/run/opener.hpp"

#include "engine/estimate/axis.hpp"
#include "engine/job/input/input_files.hpp"
#include "engine/job/resolve/engine_settings.hpp"
#include "engine/run/drivers/problem.hpp"
#include "engine/run/resources.hpp"

namespace tomodesk {
namespace {

/// Scratch files go beside any `output`.
WorkspaceMaker workspacesFor(const std::filesystem::path& output) {
    return [output](const OpenedJob& job) { return Resources(job.resolved).workspace(job, output); };
}

std::optional<Estimate> foundEstimate(const ResolvedJob& job, const Key<double>& key) {
    const auto found = std::ranges::find(job.found, OptionId(key), &FoundValue::option);
    if (found == job.found.end() || !found->uncertainty) return {};
    return Estimate{job.number(key), *found->uncertainty};
}

}  // namespace

bool fitsWholeGeometry(const Job& given, const ResolvedJob& job) {
    return job.has(keys::beadSpacing) || (job.circular && isSlanted(job)) || isAutomatic(given, keys::centerRow) ||
           isAutomatic(given, keys::slant) || isAutomatic(given, keys::sourceDetector);
}

FbpInput FbpInput::of(const OpenedJob& job) {
    return {job.source, job.resolved.geometry, filterSettings(job.resolved), &analyticOf(job.resolved)};
}

const FbpPlan& Planner::plan(const FbpInput& input, Progress& progress) {
    return plan_.get({input.geometry, input.filter, input.method}, progress, [&] {
        return blaming(keys::algorithm, [&] { return input.method->plan(input.geometry, input.filter, progress); });
    });
}

void Opener::forget() {
    scans_.forget();
    estimates_ = {};
    joiner_ = {};
}

std::vector<std::filesystem::path> Opener::inputFiles(const Job& job) {
    const std::optional<Job> several = joiner_.ofSeveralScans(job, scans_);
    return several ? joiner_.inputFiles(job, *several) : tomodesk::inputFiles(scans_, job);
}

void Opener::decodeOnce(const Job& job, const std::filesystem::path& output) {
    if (!searches_) return;
    if (const std::optional<Job> several = joiner_.ofSeveralScans(job, scans_))
        joiner_.decodeOnce(*several, output);
    else
        scans_.decodeOnce(job, output);
}

OpenedJob Opener::source(const Job& job) {
    const std::optional<Job> several = joiner_.ofSeveralScans(job, scans_);
    return several ? joiner_.source(*several) : scans_.open(job);
}

OpenedJob Opener::known(const Job& job) {
    const std::optional<Job> several = joiner_.ofSeveralScans(job, scans_);
    return several ? joiner_.known(*several) : estimates_.known(job, scans_);
}

OpenedJob Opener::open(const Job& job) {
    return checked(known(job));
}

OpenedJob Opener::checked(OpenedJob opened) {
    ResolvedJob& resolved = opened.resolved;
    if (!resolved.errors.empty()) return opened;
    if (resolved.iterative()) checkProblemFiles(opened);
    if (resolved.iterative() && !resolved.as<std::string>(keys::start)) return opened;
    Progress progress;
    try {
        const FbpPlan& plan = planner.plan(FbpInput::of(opened), progress);
        if (const auto least = analyticOf(resolved).leastMemory)
            opened.least = blaming(keys::algorithm, [&] { return least(plan, resolved.grid); });
    } catch (const OptionError& error) {
        addError(resolved, resolved.iterative()
                               ? OptionError(keys::start, "fbp can't take this geometry; start from a volume")
                               : error);
    }
    std::ranges::copy(progress.warnings(), std::back_inserter(resolved.warnings));
    return opened;
}

OpenedJob Opener::validated(const Job& job, Progress& progress) {
    OpenedJob opened = open(job);
    accept(opened.resolved, progress);
    return opened;
}

OpenedJob Opener::search(const Job& job, const std::filesystem::path& output, Progress& progress) {
    if (const std::optional<Job> several = joiner_.ofSeveralScans(job, scans_)) {
        joiner_.unpack(*several, output, progress);
        if (searches_) joiner_.search(*several, workspacesFor(output), progress);
        return joiner_.known(*several);
    }
    scans_.unpack(job, output, progress);
    return searches_ ? estimates_.search(job, scans_, workspacesFor(output), progress) : estimates_.known(job, scans_);
}

OpenedJob Opener::searched(const Job& job, Progress& progress, const std::filesystem::path& output) {
    OpenedJob opened = checked(search(job, output, progress));
    accept(opened.resolved, progress);
    return opened;
}

Health Opener::health(const Job& job, Progress& progress) {
    source(job).resolved.check();
    Health health;
    OpenedJob opened;
    try {
        opened = search(job, {}, progress);
        health.framesChecked = true;
    } catch (const OptionError&) {
        throw;
    } catch (const InputError& error) {
        health.gaps.push_back(fmt::format("The frames were not checked: {}.", error.what()));
        opened = known(job);
    }
    opened.resolved.check();
    (opened.resolved.parts.empty() ? examine : examineJoined)(opened, health, progress);
    return health;
}

Calibration Opener::calibrate(const Job& job, Progress& progress) {
    const ResolvedJob given = scans_.open(job).resolved;
    given.check();
    if (!given.circular || given.find(keys::matrix))
        throw OptionError(given.circular ? keys::matrix : keys::vectors,
                          "only a circular scan has a center of rotation to find");
    Job sought = Job(job).setText(keys::center, "auto").unset(keys::cupping).unset(keys::metal);
    if (fitsWholeGeometry(job, given)) sought.setText(keys::tilt, "auto");
    scans_.unpack(sought, {}, progress);
    const OpenedJob opened = estimates_.search(sought, scans_, workspacesFor({}), progress);
    opened.resolved.check();
    for (const Finding& finding : opened.resolved.findings)
        if (!finding.mended && (finding.kind == "angles" || finding.kind == "orientation"))
            throw OptionError(finding.option, "the data can't decide where the axis is. {}", finding.text());
    for (const std::string& warning : opened.resolved.warnings) progress.warn(warning);
    Progress unheard({}, &progress);
    Alignment found = searchAxis(opened, Sought::centerAndTilt, unheard);
    // On a crooked detector, opposite projections don't mirror each other.
    if (const ResolvedJob& crooked = opened.resolved; fitsWholeGeometry(job, crooked)) {
        found.center = foundEstimate(crooked, keys::center);
        found.tilt = foundEstimate(crooked, keys::tilt);
    }
    if (!found.center) throw OptionError(keys::center, "the data can't decide where the axis is: {}", found.doubt);
    if (!found.tilt)
        progress.warn(fmt::format("The data can't decide the tilt, so it stays at {} degrees: {}.",
                                  opened.resolved.circular->tilt, found.doubt));
    return {opened.resolved, std::move(found)};
}

}  // namespace tomodesk
