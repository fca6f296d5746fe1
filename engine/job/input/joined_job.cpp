#include "engine/job/input/joined_job.hpp"

#include <algorithm>
#include <numeric>

#include "engine/geometry/seen_heights.hpp"
#include "engine/job/resolve/engine_settings.hpp"
#include "engine/job/resolve/resolve.hpp"

namespace tomodesk {
namespace {

/// Why a scan can't be joined to any other; empty if it can.
std::string obstacleIn(const ResolvedJob& scan) {
    if (scan.circular && scan.circular->helicalPitch != 0) return "is a helical scan";
    if (scan.circular && scan.circular->axisTilt != 0) return "is laminography";
    return DetectorAtAxis(scan.geometry).steady ? "" : "does not turn about an axis that crosses its rows";
}

/// What sets two scans apart; empty if nothing does.
std::string differenceOf(const OpenedJob& first, const OpenedJob& other) {
    constexpr double mostMagnification = 1.02;
    const Geometry &a = first.resolved.geometry, &b = other.resolved.geometry;
    if (a.columns != b.columns || a.rows != b.rows)
        return fmt::format("their frames have {}x{} and {}x{} pixels", a.columns, a.rows, b.columns, b.rows);
    if (a.beam != b.beam) return fmt::format("their beams are {} and {}", beamName(a.beam), beamName(b.beam));
    if (a.detector != b.detector) return "their detectors have different shapes";
    const double width = DetectorAtAxis(a).width, otherWidth = DetectorAtAxis(b).width;
    if (std::max(width / otherWidth, otherWidth / width) > mostMagnification)
        return fmt::format("their pixels are {:.6g} and {:.6g} mm wide at the axis", width, otherWidth);
    return {};
}

void checkBelongTogether(const Job& job, std::span<const OpenedJob> scans) {
    for (Index input = 0; input < std::ssize(scans); ++input) {
        const std::string name = nameOfInput(job, input);
        if (const std::string obstacle = obstacleIn(scans[input].resolved); !obstacle.empty())
            throw OptionError(keys::heights, "{} {}, so it can't be joined to other scans", name, obstacle);
        if (const std::string difference = differenceOf(scans.front(), scans[input]); !difference.empty())
            throw OptionError(keys::heights, "{} and {} can't be joined: {}", nameOfInput(job, 0), name, difference);
        for (Index earlier = 0; earlier < input; ++earlier)
            if (scans[earlier].source.origins.scan == scans[input].source.origins.scan)
                throw OptionError(keys::heights, "{} is given twice; name each scan once", name);
    }
}

void checkHeights(const Job& job, std::span<const OpenedJob> scans, const Numbers& heights) {
    const auto seenBy = [&](Index scan) {
        const Heights own = SeenHeights::ofScan(scans[scan].resolved.geometry).onAxis;
        return Heights{own.low + heights[scan], own.high + heights[scan]};
    };
    const double pixel = DetectorAtAxis(scans.front().resolved.geometry).height;
    const std::vector<Index> order = upwards(heights);
    for (std::size_t k = 1; k < order.size(); ++k) {
        const Heights lower = seenBy(order[k - 1]), upper = seenBy(order[k]);
        const std::string pair = nameOfInput(job, order[k - 1]) + " and " + nameOfInput(job, order[k]);
        if (upper.low - lower.high > pixel)
            throw OptionError(keys::heights, "{} don't overlap: {:.4g} mm between them was not scanned", pair,
                              upper.low - lower.high);
        if (std::abs(upper.low - lower.low) < std::max(0.5 * pixel, 0.02 * lower.length()))
            throw OptionError(keys::heights,
                              "{} lie at the same height, so there is nothing to join; reconstruct each by itself",
                              pair);
    }
}

void refuseOptions(const Job& job, ResolvedJob& resolved) {
    for (const OptionId each :
         std::initializer_list<OptionId>{keys::matrix, keys::projectionMask, keys::viewsPerVolume})
        if (resolved.has(each))
            addError(resolved, OptionError(each, "it applies to one scan, and here {} are joined", job.inputs.size()));
    if (const auto heights = job.get(keys::heights); heights && heights->size() != job.inputs.size())
        addError(resolved, OptionError(keys::heights, "{} holds {}, but there are {} scans", job.text(keys::heights),
                                       heights->size(), job.inputs.size()));
}

/// What all scans say is said once, and anything else with its scan's name.
void gatherMessages(const Job& job, std::span<const OpenedJob> scans, ResolvedJob& all) {
    all.errors.clear();
    all.warnings.clear();
    all.findings.clear();
    const auto prefixOf = [&](Index input, const std::string& text) {
        const auto says = [&](const OpenedJob& scan) { return std::ranges::count(scan.resolved.warnings, text) > 0; };
        return std::ranges::all_of(scans, says) ? "" : nameOfInput(job, input) + ": ";
    };
    for (Index input = 0; input < std::ssize(scans); ++input) {
        const ResolvedJob& scan = scans[input].resolved;
        for (const OptionError& error : scan.errors)
            addError(all, OptionError(error.option(), "{} (in {})", error.reason(), nameOfInput(job, input)));
        for (const std::string& warning : scan.warnings) {
            const std::string prefix = prefixOf(input, warning);
            if ((input == 0 || !prefix.empty()) && warning != connectedScansWarning(scan.connectedScans))
                all.warnings.push_back(prefix + warning);
        }
        for (Finding finding : scan.findings) {
            const std::string prefix = prefixOf(input, finding.text());
            finding.problem.insert(0, prefix);
            if (input > 0) finding.view = -1;
            if (input == 0 || !prefix.empty()) all.findings.push_back(std::move(finding));
        }
    }
    if (all.connectedScans > std::ssize(scans))
        all.warnings.push_back(fmt::format("The scanner took {} connected scans, and only {} are joined.",
                                           all.connectedScans, scans.size()));
}

/// The widest sample of any, which goes on where the outermost scans show it to.
void gatherExtent(ResolvedJob& all) {
    const auto height = [](const JoinedScan& scan) { return scan.place.shift.z; };
    const auto [lowest, highest] = std::ranges::minmax(all.parts, {}, height);
    const bool above = sampleExtent(*highest.job).goesOnAbove, below = sampleExtent(*lowest.job).goesOnBelow;
    constexpr std::array sides{"none", "bottom", "top", "both"};
    all.settings[keys::sampleOverhang].value = std::string(sides.at((above ? 2 : 0) + (below ? 1 : 0)));
    const JoinedScan widest =
        std::ranges::max(all.parts, {}, [](const JoinedScan& scan) { return sampleExtent(*scan.job).wide.width; });
    for (const Option* each : {&keys::sampleWidth, &keys::outerAttenuation})
        if (widest.job->has(*each)) all.settings.insert_or_assign(*each, widest.job->settings.at(*each));
}

/// The first scan's grid, grown by whole voxels to hold those of the others.
void gatherGrid(const Job& job, ResolvedJob& all) {
    const Grid first = all.grid;
    Range planes{0, first.size.planes};
    Shape size = first.size;
    for (const JoinedScan& scan : all.parts) {
        const Grid& own = scan.job->grid;
        const auto planeAt = [&](double plane) {
            return std::llround(first.indexAt(own.position({0, 0, plane}) + scan.place.shift).z);
        };
        planes = {std::min<Index>(planes.begin, planeAt(0)),
                  std::max<Index>(planes.end, planeAt(own.size.planes - 1.0) + 1)};
        size = {std::max(size.columns, own.size.columns), std::max(size.rows, own.size.rows), planes.size()};
    }
    const Vec3 middle = first.slab(planes).middle();
    const auto take = [&](const Key<Numbers>& key, const Numbers& usual) {
        const Numbers numbers = job.get(key).value_or(usual);
        all.settings.insert_or_assign(
            key, Setting{checkedValue(key, numbers), job.has(key) ? Origin::typed : Origin::fallback});
        return Vec3{numbers[0], numbers[1], numbers[2]};
    };
    const auto count = take(keys::size, {1.0 * size.columns, 1.0 * size.rows, 1.0 * size.planes}).as<Index>();
    all.grid = Grid::centred({count.x, count.y, count.z}, first.voxel, take(keys::volumeCenter, {0, 0, middle.z}));
}

}  // namespace

Job jobOfInput(const Job& job, Index input) {
    const ScanInput& own = job.inputs[input];
    Job alone = job;
    alone.inputs = {{own.file, own.frames}};
    alone.learned = own.learned;
    for (const auto& [option, value] : own.values)
        if (!job.has(option) || isAutomatic(job, option) || option == keys::skipViews) alone.set(option, value);
    return alone.unset(keys::heights).unset(keys::size).unset(keys::volumeCenter);
}

std::string nameOfInput(const Job& job, Index input) {
    const std::filesystem::path& file = job.inputs[input].file;
    return file.empty() ? fmt::format("scan {} of {}", input + 1, job.inputs.size()) : file.string();
}

std::vector<Index> upwards(const Numbers& heights) {
    std::vector<Index> order(heights.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](Index scan) { return heights[scan]; });
    return order;
}

std::optional<Numbers> knownHeights(const Job& job, std::span<const OpenedJob> scans) {
    Numbers heights = job.get(keys::heights).value_or(Numbers());
    for (const OpenedJob& scan : scans)
        if (!job.has(keys::heights) && scan.resolved.statedHeight) heights.push_back(*scan.resolved.statedHeight);
    if (heights.size() != scans.size()) return {};
    const double first = heights.front();
    for (double& height : heights) height -= first;
    return heights;
}

OpenedJob joinedJob(const Job& job, std::span<const OpenedJob> scans, std::vector<ScanPlace> places) {
    OpenedJob joined = scans.front();
    ResolvedJob& all = joined.resolved;
    gatherMessages(job, scans, all);
    refuseOptions(job, all);
    all.found.clear();
    all.decoded = {};
    all.learned = {};
    const bool placed = !places.empty();
    places.resize(scans.size());
    const std::optional<Numbers> known = knownHeights(job, scans);
    Numbers heights;
    for (std::size_t input = 0; input < scans.size(); ++input) {
        ScanPlace& place = places[input];
        if (known && (!placed || job.has(keys::heights))) place.shift.z = (*known)[input];
        heights.push_back(place.shift.z);
        all.parts.push_back({job.inputs[input], place, std::make_shared<ResolvedJob>(scans[input].resolved)});
        ScanSource& source = joined.source.joined.emplace_back(scans[input].source);
        source.gain = place.gain;
        source.offset = place.offset;
    }
    all.placed = placed;
    if (known || placed) {
        const Origin origin = job.has(keys::heights) ? Origin::typed : heights == known ? Origin::file : Origin::found;
        all.settings.insert_or_assign(keys::heights, Setting{heights, origin});
        if (origin == Origin::found)
            all.found.push_back({keys::heights, heights, {}, "the scans match where they overlap"});
    }
    if (!all.errors.empty() || !attempt(all, keys::heights, [&] { checkBelongTogether(job, scans); })) return joined;
    // The heights in the files are a guess until the search has checked them.
    if ((placed || job.has(keys::heights)) && !attempt(all, keys::heights, [&] { checkHeights(job, scans, heights); }))
        return joined;
    for (const JoinedScan& scan : std::span(all.parts).subspan(1))
        all.geometry = all.geometry.joined(scan.place.placed(scan.job->geometry));
    gatherExtent(all);
    attempt(all, keys::heights, [&] { gatherGrid(job, all); });
    return joined;
}

}  // namespace tomodesk
