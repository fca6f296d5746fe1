#include "engine/run/joiner.hpp"

#include "engine/io/segments.hpp"
#include "engine/job/input/input_files.hpp"
#include "engine/job/input/joined_job.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

/// None unless the job has all.
std::vector<ScanPlace> givenPlaces(const Job& job) {
    std::vector<ScanPlace> places;
    for (const ScanInput& input : job.inputs) {
        if (!input.place) return {};
        places.push_back(*input.place);
    }
    // The inputs may have been taken out of a longer list.
    const ScanPlace toFirst = places.front().inverse();
    for (ScanPlace& place : places) place = toFirst.placed(place);
    return places;
}

}  // namespace

std::vector<fs::path> Joiner::scansIn(const Job& job, Index input, ScanOpener& opener) {
    const fs::path& file = job.inputs[input].file;
    if (file.empty()) return {file};
    if (const auto kept = segments_.find(file); kept != segments_.end()) return kept->second;
    std::vector<fs::path> scans = connectedScans(file);
    try {
        if (std::error_code absent; scans.empty() && fs::is_directory(file, absent))
            opener.open(jobOfInput(job, input));
    } catch (const SeveralScans& several) {
        scans = segmentsAmong(several.scans());
        if (scans.empty()) throw;
    }
    return segments_[file] = scans.empty() ? std::vector{file} : scans;
}

std::optional<Job> Joiner::ofSeveralScans(const Job& job, ScanOpener& alone) {
    Job all = job;
    all.inputs.clear();
    for (Index input = 0; input < std::ssize(job.inputs) && std::ssize(all.inputs) <= mostJoinedScans; ++input) {
        ScanOpener passing;
        const std::vector<fs::path> scans = scansIn(job, input, job.inputs.size() == 1 ? alone : passing);
        for (const fs::path& scan : scans)
            all.inputs.push_back(scans.size() == 1 ? job.inputs[input]
                                                   : ScanInput{.file = scan, .values = job.inputs[input].values});
    }
    if (std::ssize(all.inputs) > mostJoinedScans)
        throw InputError(
            "at most {} scans can be joined, and {} is one too many. If these are the frames of one scan, give their "
            "folder",
            mostJoinedScans, nameOfInput(all, mostJoinedScans));
    return all.inputs.size() > 1 ? std::optional(std::move(all)) : std::nullopt;
}

Joiner::Part& Joiner::partOf(Index input) {
    while (std::ssize(parts_) <= input) parts_.emplace_back();
    return parts_[input];
}

std::vector<fs::path> Joiner::inputFiles(const Job& given, const Job& job) {
    std::vector<fs::path> files = namedInputs(given);
    for (Index input = 0; input < std::ssize(job.inputs); ++input)
        std::ranges::copy(tomodesk::inputFiles(partOf(input).opener, jobOfInput(job, input)),
                          std::back_inserter(files));
    std::set<fs::path> seen;
    std::erase_if(files, [&](const fs::path& file) { return !seen.insert(file).second; });
    return files;
}

void Joiner::decodeOnce(const Job& job, const fs::path& output) {
    // Each may take an eighth of the memory.
    constexpr Index mostKept = 4;
    for (Index input = 0; input < std::min(std::ssize(job.inputs), mostKept); ++input)
        partOf(input).opener.decodeOnce(jobOfInput(job, input), output);
}

void Joiner::unpack(const Job& job, const fs::path& output, Progress& progress) {
    for (Index input = 0; input < std::ssize(job.inputs); ++input)
        partOf(input).opener.unpack(jobOfInput(job, input), output, progress);
}

OpenedJob Joiner::source(const Job& job) {
    std::vector<OpenedJob> scans;
    scans.reserve(job.inputs.size());
    for (Index input = 0; input < std::ssize(job.inputs); ++input)
        scans.push_back(partOf(input).opener.open(jobOfInput(job, input)));
    return joinedJob(job, scans, givenPlaces(job));
}

std::vector<OpenedJob> Joiner::knownScans(const Job& job) {
    std::vector<OpenedJob> scans;
    scans.reserve(job.inputs.size());
    for (Index input = 0; input < std::ssize(job.inputs); ++input)
        scans.push_back(partOf(input).estimates.known(jobOfInput(job, input), partOf(input).opener));
    return scans;
}

Joiner::Key Joiner::keyOf(const Job& job, std::span<const OpenedJob> scans) {
    Key key{{}, {}, knownHeights(job, scans), job.has(keys::heights), scans.front().resolved.estimates()};
    for (const OpenedJob& scan : scans) {
        std::get<0>(key).push_back(scan.source.key());
        std::get<1>(key).push_back(scan.resolved.geometry);
    }
    return key;
}

OpenedJob Joiner::known(const Job& job) {
    const std::vector<OpenedJob> scans = knownScans(job);
    const std::vector<ScanPlace> given = givenPlaces(job);
    const FoundPlaces* found = given.empty() ? places_.find(keyOf(job, scans)) : nullptr;
    if (found == nullptr) return joinedJob(job, scans, given);
    OpenedJob joined = joinedJob(job, scans, found->places);
    for (const Finding& finding : found->findings) {
        joined.resolved.findings.push_back(finding);
        joined.resolved.warnings.push_back(finding.text());
    }
    return joined;
}

void Joiner::search(const Job& job, const WorkspaceMaker& workspaceFor, Progress& progress) {
    if (!source(job).resolved.errors.empty()) return;
    for (Index input = 0; input < std::ssize(job.inputs); ++input) {
        try {
            partOf(input).estimates.search(jobOfInput(job, input), partOf(input).opener, workspaceFor, progress);
        } catch (const OptionError& error) {
            throw OptionError(error.option(), "{} (in {})", error.reason(), nameOfInput(job, input));
        }
    }
    if (!givenPlaces(job).empty()) return;
    const std::vector<OpenedJob> scans = knownScans(job);
    if (!joinedJob(job, scans, {}).resolved.errors.empty()) return;
    places_.get(keyOf(job, scans), progress, [&] {
        progress.beginStage("join");
        Progress unheard({.advanced = [&](const std::string&, double fraction) { progress.advance(fraction); }},
                         &progress);
        return findPlaces(job, scans, workspaceFor, unheard);
    });
}

void examineJoined(const OpenedJob& job, Health& health, Progress& progress) {
    health.findings = job.resolved.findings;
    const bool checked = health.framesChecked;
    for (std::size_t k = 0; k < job.resolved.parts.size(); ++k) {
        const JoinedScan& part = job.resolved.parts[k];
        Health own{.framesChecked = checked};
        examine({*part.job, job.source.joined[k]}, own, progress);
        health.framesChecked = own.framesChecked;
        for (Finding& finding : std::span(own.findings).subspan(part.job->findings.size())) {
            if (std::ranges::count(health.findings, finding.kind, &Finding::kind) > 0) continue;
            if (k > 0) finding.problem.insert(0, part.input.file.string() + ": ");
            health.findings.push_back(std::move(finding));
        }
        for (const std::string& gap : own.gaps)
            if (std::ranges::count(health.gaps, gap) == 0) health.gaps.push_back(gap);
    }
}

}  // namespace tomodesk
