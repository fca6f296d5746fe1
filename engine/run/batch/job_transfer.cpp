#include "engine/run/batch/job_transfer.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "engine/estimate/axis.hpp"
#include "engine/job/input/joined_job.hpp"
#include "engine/job/input/scan_reading.hpp"
#include "engine/job/resolve/resolve.hpp"
#include "engine/run/joiner.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

bool among(const std::vector<OptionId>& names, OptionId name) {
    return std::ranges::find(names, name) != names.end();
}

/// Of each by itself, if it joins several.
std::vector<Job> jobsOfScans(const Job& job) {
    ScanOpener opener;
    const std::optional<Job> several = Joiner().ofSeveralScans(job, opener);
    if (!several) return {job};
    std::vector<Job> jobs(several->inputs.size());
    for (Index input = 0; input < std::ssize(jobs); ++input) jobs[input] = jobOfInput(*several, input);
    return jobs;
}

ScanFacts factsOf(const Job& job, Progress& progress) {
    Progress quiet({}, &progress);
    const StoredScan scan = openScan(job.scan(), quiet, scanReading(job));
    const StatedGeometry& geometry = scan.geometry;
    ScanFacts facts{scan.frames.shape(), geometry.beam};
    for (const auto& [name, number] : {std::pair{OptionId(keys::sourceAxis), geometry.sourceAxis},
                                       {keys::sourceDetector, geometry.sourceDetector},
                                       {keys::center, geometry.center},
                                       {keys::centerRow, geometry.centerRow},
                                       {keys::tilt, geometry.tilt},
                                       {keys::flat, scan.airLevel}})
        if (number) facts.stated[name] = {*number};
    if (const auto width = geometry.pixelWidth)
        facts.stated[keys::pixelSize] = {*width, geometry.pixelHeight.value_or(*width)};
    if (!geometry.angles.empty()) facts.stated[keys::angles] = geometry.angles;
    if (scan.flats) facts.held.emplace_back(keys::flat);
    if (scan.darks) facts.held.emplace_back(keys::dark);
    if (!geometry.vectorFile.empty()) facts.held.emplace_back(keys::vectors);
    return facts;
}

/// As ScanFacts::stated would hold it; none for a file.
Numbers numbersOf(const Option& name, const Value& value, Index views) {
    if (const auto* number = std::get_if<double>(&value)) return {*number};
    const auto* numbers = std::get_if<Numbers>(&value);
    if (numbers == nullptr) return {};
    if (name == keys::pixelSize) return {numbers->front(), numbers->back()};
    Numbers angles(views);
    for (Index view = 0; view < views; ++view) angles[view] = (*numbers)[0] + view * (*numbers)[1];
    return angles;
}

/// Within the rounding of a settings file, or the jitter of an angle encoder.
bool agree(const Option& name, const Numbers& some, const Numbers& others) {
    return std::ranges::equal(some, others, [&](double a, double b) {
        return std::abs(a - b) <= (name == keys::angles ? 0.02 : 1e-4 * std::abs(b));
    });
}

}  // namespace

JobTransfer::JobTransfer(Job job, const Job& forAll, Progress& progress)
    : job_(std::move(job)), forAll_(job_.scan().empty() ? job_ : forAll) {
    if (job_.scan().empty()) return;
    try {
        own_ = factsOf(jobsOfScans(job_).front(), progress);
    } catch (const InputError& error) {
        progress.warn(
            fmt::format("The size of the scans is not compared with that of the job's own: {}.", error.what()));
    }
}

bool JobTransfer::inherits(const Job& moved, const Option& name) const {
    const Value* value = job_.find(name);
    if (value == nullptr || forAll_.has(name) || *value != *moved.find(name)) return false;
    // Words such as auto and off suit any scan.
    return !std::holds_alternative<std::string>(*value) || name == keys::skipViews || name == keys::beam;
}

Job JobTransfer::jobFor(const fs::path& scan) const {
    Job moved = job_;
    moved.setScan(scan);
    for (const auto& [name, value] : job_.values()) {
        const auto* file = std::get_if<fs::path>(&value);
        if (file == nullptr || !name->is(ofOneScan) || !inherits(moved, name)) continue;
        const fs::path counterpart = (moved.scan() / file->lexically_relative(job_.scan())).lexically_normal();
        if (std::error_code absent; fs::exists(counterpart, absent)) moved.set(name, counterpart);
    }
    return moved;
}

void JobTransfer::refuse(const Option& name, const std::string& reason) const {
    throw OptionError(name, "the job's {0} was chosen for {1}, and {2}. Give {3} {4}, or a value for all scans",
                      job_.text(name), job_.scan().string(), reason, name, name.canBeSought() ? "auto" : "default");
}

void JobTransfer::checkFiles(const Job& moved, const ScanFacts& facts) const {
    for (const Option& name : optionTable()) {
        if (!name.is(ofOneScan) || !inherits(moved, name)) continue;
        if (among(facts.held, name)) refuse(name, "this scan has its own");
        const auto* file = std::get_if<fs::path>(job_.find(name));
        if (file == nullptr) continue;
        if (name.is(neverShared)) refuse(name, "no two scans move alike");
        // Two scans share a file only if both reach it by the same relative path.
        const fs::path place = file->lexically_relative(job_.scan());
        if (place != file->lexically_relative(moved.scan()))
            refuse(name, fmt::format("this scan has no {}", (moved.scan() / place).lexically_normal().string()));
    }
}

void JobTransfer::checkFrames(const Job& moved, Shape frames) const {
    if (!own_) return;
    const Shape own = own_->frames;
    if (own.columns != frames.columns || own.rows != frames.rows)
        for (const Option& name : optionTable())
            if (name.is(followsFrameSize) && inherits(moved, name))
                refuse(name, fmt::format("this scan's frames are {}x{}, not {}x{}", frames.columns, frames.rows,
                                         own.columns, own.rows));
    if (own.planes != frames.planes)
        for (const Option& name : optionTable())
            if (name.is(followsViewCount) && inherits(moved, name))
                refuse(name, fmt::format("this scan has {} views, not {}", frames.planes, own.planes));
}

std::vector<OptionId> JobTransfer::checkStated(const Job& moved, const ScanFacts& facts) const {
    // The job may mend a value that both scans state wrongly.
    if (facts.beam && inherits(moved, keys::beam) && beamName(*facts.beam) != job_.text(keys::beam) &&
        !(own_ && own_->beam == facts.beam))
        refuse(keys::beam, fmt::format("this scan states {}", beamName(*facts.beam)));
    std::vector<OptionId> confirmed;
    for (const auto& [name, numbers] : facts.stated) {
        if (!inherits(moved, name)) continue;
        const bool likeOwn = own_ && own_->stated.contains(name) && agree(name, numbers, own_->stated.at(name));
        if (!likeOwn && !agree(name, numbers, numbersOf(name, *job_.find(name), facts.frames.planes)))
            refuse(name, name == keys::angles ? fmt::format("this scan states angles from {:.6g} to {:.6g}",
                                                            numbers.front(), numbers.back())
                                              : fmt::format("this scan states {:.6g}", fmt::join(numbers, "x")));
        if (!name->canBeSought()) confirmed.push_back(name);
    }
    return confirmed;
}

std::vector<OptionId> JobTransfer::checkAxis(const Job& moved, Progress& progress) const {
    if (!inherits(moved, keys::center) && !inherits(moved, keys::tilt)) return {};
    const OpenedJob opened = ScanOpener().open(moved);
    const ResolvedJob& resolved = opened.resolved;
    resolved.check();
    progress.beginStage("align");
    Progress unheard({}, &progress);
    const Alignment found =
        searchAxis(opened, inherits(moved, keys::tilt) ? Sought::centerAndTilt : Sought::center, unheard);
    std::vector<OptionId> confirmed;
    const auto compare = [&](const Key<double>& name, const std::optional<Estimate>& estimate, double onePixel) {
        if (!estimate || !inherits(moved, name)) return;
        if (std::abs(estimate->value - resolved.number(name)) > std::max(onePixel, 3 * estimate->uncertainty))
            refuse(name, fmt::format("this scan's data give {} +/- {}", estimate->value, estimate->uncertainty));
        confirmed.emplace_back(name);
    };
    const double pixel = resolved.selection.bin;
    compare(keys::center, found.center, pixel);
    compare(keys::tilt, found.tilt, pixel * tiltOfOnePixel(resolved));
    return confirmed;
}

void JobTransfer::check(const Job& moved, Progress& progress) const {
    if (job_.scan().empty() || moved.scan() == job_.scan()) return;
    for (const Job& scan : jobsOfScans(moved)) {
        const ScanFacts facts = factsOf(scan, progress);
        checkFiles(moved, facts);
        checkFrames(moved, facts.frames);
        std::vector<OptionId> confirmed = checkStated(moved, facts);
        std::vector<std::string> assumed;
        std::ranges::copy(checkAxis(scan, progress), std::back_inserter(confirmed));
        for (const auto& [name, value] : job_.values())
            if (name->is(ofOneScan) && inherits(moved, name) && !among(confirmed, name))
                assumed.push_back(fmt::format("{} {}", name, job_.text(name)));
        if (!assumed.empty())
            progress.warn(fmt::format("Nothing in the scan confirms the job's {}.", fmt::join(assumed, ", ")));
    }
}

}  // namespace tomodesk
