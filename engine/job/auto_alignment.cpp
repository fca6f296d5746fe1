#include "engine/job/auto_alignment.hpp"

#include <cmath>

namespace tomodesk {
namespace {

ScanSource unbinned(const ScanSource& source) {
    Framing framing = source.preparation.framing;
    framing.bin = 1;
    return source.plain().withFraming(std::move(framing));
}

/// Of the columns, rows and views in use, with no centre.
CircularScan selectedScan(const ResolvedJob& job) {
    const Selection& used = job.selection;
    CircularScan scan = *job.circular;
    scan.centerRow = scan.centerRow.value_or(0.5 * (scan.rows - 1)) - used.rows.begin;
    scan.center.reset();
    scan.columns = used.columns.size(), scan.rows = used.rows.size();
    scan.angles.clear();
    for (const Index view : used.views) scan.angles.push_back(job.circular->angles[view]);
    return scan;
}

/// To digits that are quick to type and still finer than the estimate.
void round(Estimate& estimate, double perUnit) {
    estimate = {std::round(estimate.value * perUnit) / perUnit + 0.0,
                std::ceil(estimate.uncertainty * perUnit) / perUnit};
}

}  // namespace

bool isAutomatic(const Job& job, std::string_view name) {
    return std::get_if<std::string>(job.find(name)) != nullptr && job.text(name) == "auto";
}

Alignment searchScan(const OpenedJob& job, Sought sought, Progress& preparing, Progress& progress) {
    progress.beginStage("align");
    const ScanSource source = unbinned(job.source);
    const PreparedScan prepared(source.stored, source.preparation, preparing);
    Alignment found = findAlignment(prepared.corrected(), selectedScan(job.resolved), sought, progress);
    if (found.center) found.center->value += job.resolved.selection.columns.begin, round(*found.center, 100);
    if (found.tilt) round(*found.tilt, 1000);
    return found;
}

Alignment alignScan(const OpenedJob& job, Sought sought, Progress& progress) {
    const ResolvedJob& resolved = job.resolved;
    if (!resolved.circular || resolved.find("matrix"))
        throw OptionError(resolved.circular ? "matrix" : "vectors", "only a circular scan has a centre to find");
    Alignment found = searchScan(job, sought, progress, progress);
    if (!found.center) throw OptionError("center", "the data can't decide where the axis is: {}", found.doubt);
    if (!found.tilt && sought == Sought::centerAndTilt)
        progress.warn(fmt::format("The data can't decide the tilt, so it stays at {} degrees: {}.",
                                  resolved.circular->tilt, found.doubt));
    if (found.direction == Direction::reversed)
        progress.warn(fmt::format(
            "The data fit the opposite direction of rotation better, so edges will come out blurred or doubled; give "
            "--reverse-angles {}.",
            resolved.choice("reverse-angles") == "on" ? "off" : "on"));
    return found;
}

std::optional<AutoAlignment::Key> AutoAlignment::keyOf(const Job& job, const OpenedJob& opened) {
    const bool tilt = isAutomatic(job, "tilt");
    if (!(tilt || isAutomatic(job, "center")) || !opened.resolved.errors.empty()) return std::nullopt;
    return Key{unbinned(opened.source).key(), selectedScan(opened.resolved).geometry(),
               tilt ? Sought::centerAndTilt : Sought::center};
}

void AutoAlignment::search(const Job& job, const OpenedJob& opened, Progress& progress) {
    const auto key = keyOf(job, opened);
    if (!key) return;
    try {
        kept_.get(*key, progress, [&] { return alignScan(opened, std::get<Sought>(*key), progress); });
    } catch (const OptionError& error) {
        if (error.option() != "center" || isAutomatic(job, "center")) throw;
        throw OptionError("tilt", "{}", error.reason());
    }
}

Job::Values AutoAlignment::found(const Job& job, const OpenedJob& opened) const {
    const auto key = keyOf(job, opened);
    const Alignment* alignment = key ? kept_.find(*key) : nullptr;
    Job::Values values;
    if (alignment && isAutomatic(job, "center")) values["center"] = alignment->center->value;
    if (alignment && alignment->tilt) values["tilt"] = std::remainder(alignment->tilt->value, 360);
    return values;
}

}  // namespace tomodesk
