#include "engine/run/joiner.hpp"

#include "engine/io/segments.hpp"
#include "engine/job/input/joined_job.hpp"
#include "engine/run/opener.hpp"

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

Opener& Joiner::openerOf(Index input) {
    while (std::ssize(openers_) <= input) openers_.push_back(std::make_shared<Opener>(search_));
    return *openers_[input];
}

std::vector<fs::path> Joiner::inputFiles(const Job& job) {
    std::vector<fs::path> files;
    std::set<fs::path> seen;
    for (Index input = 0; input < std::ssize(job.inputs); ++input)
        for (const fs::path& file : openerOf(input).inputFiles(jobOfInput(job, input)))
            if (seen.insert(file).second) files.push_back(file);
    return files;
}

void Joiner::decodeOnce(const Job& job, const fs::path& output) {
    // Each may take an eighth of the memory.
    constexpr Index mostKept = 4;
    for (Index input = 0; input < std::min(std::ssize(job.inputs), mostKept); ++input)
        openerOf(input).decodeOnce(jobOfInput(job, input), output);
}

OpenedJob Joiner::source(const Job& job) {
    std::vector<OpenedJob> scans;
    for (Index input = 0; input < std::ssize(job.inputs); ++input)
        scans.push_back(openerOf(input).source(jobOfInput(job, input)));
    return joinedJob(job, scans, givenPlaces(job));
}

std::vector<OpenedJob> Joiner::knownScans(const Job& job) {
    std::vector<OpenedJob> scans;
    for (Index input = 0; input < std::ssize(job.inputs); ++input)
        scans.push_back(openerOf(input).known(jobOfInput(job, input)));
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

void Joiner::search(const Job& job, const fs::path& output, const WorkspaceMaker& workspaceFor, Progress& progress) {
    if (!source(job).resolved.errors.empty()) return;
    for (Index input = 0; input < std::ssize(job.inputs); ++input) {
        try {
            openerOf(input).search(jobOfInput(job, input), output, progress);
        } catch (const OptionError& error) {
            throw OptionError(error.option(), "{} (in {})", error.reason(), nameOfInput(job, input));
        }
    }
    if (search_ == Search::done || !givenPlaces(job).empty()) return;
    const std::vector<OpenedJob> scans = knownScans(job);
    if (!joinedJob(job, scans, {}).resolved.errors.empty()) return;
    places_.get(keyOf(job, scans), progress, [&] {
        progress.beginStage("join");
        Progress unheard({.advanced = [&](const std::string&, double fraction) { progress.advance(fraction); }},
                         &progress);
        return findPlaces(job, scans, workspaceFor, unheard);
    });
}

}  // namespace tomodesk
