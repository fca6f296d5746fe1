#include "engine/estimate/join/places.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "engine/core/in_order.hpp"
#include "engine/estimate/join/overlap.hpp"
#include "engine/job/input/joined_job.hpp"
#include "engine/job/resolve/engine_settings.hpp"

namespace tomodesk {
namespace {

constexpr Index roughAcross = 64, mostRoughSlices = 128, closeAcross = 256, closeSlices = 24;
constexpr double leastAgreement = 0.8;

/// Two scans, and how the second lies in the first.
struct Link {
    Index first = 0, second = 0;
    SliceChanges::Match match;

    bool agrees() const { return match.agreement >= leastAgreement; }
};

/// To digits that are quick to type, and finer than any estimate.
double rounded(double value, double unit) {
    const double scale = std::pow(10, std::ceil(-std::log10(unit)));
    return std::round(value * scale) / scale + 0.0;
}

class PlaceSearch {
public:
    PlaceSearch(const Job& job, std::span<const OpenedJob> scans, Progress& progress)
        : job_(job), scans_(scans), progress_(progress), pixel_(scans.front().resolved.geometry) {}

    FoundPlaces search(const Workspace& workspace, const std::optional<Numbers>& known) {
        sketchAll(workspace);
        FoundPlaces found{std::vector<ScanPlace>(scans_.size())};
        std::vector<Link> links = job_.has(keys::heights) ? std::vector<Link>() : spanningLinks(!known);
        const bool sought = !links.empty();
        if (!sought) links = linksAt(*known, found.findings);
        // Each link starts at a scan that is placed, or at the lowest.
        for (const Link& link : links)
            found.places[link.second] = found.places[link.first].placed(fit(link, sought, workspace));
        const ScanPlace toFirst = found.places.front().inverse();
        for (std::size_t scan = 0; scan < scans_.size(); ++scan) {
            ScanPlace& place = found.places[scan];
            place = scan == 0 ? ScanPlace() : toFirst.placed(place);
            const double fine = 0.01 * pixel_.width;
            place = {{rounded(place.shift.x, fine), rounded(place.shift.y, fine), rounded(place.shift.z, fine)},
                     rounded(place.turn, 1e-3),
                     rounded(place.gain, 1e-4),
                     rounded(place.offset, 1e-6)};
            // A stage is more exact than an overlap, if the two agree.
            if (known && (!sought || std::abs((*known)[scan] - place.shift.z) < 0.2 * pixel_.height))
                place.shift.z = (*known)[scan];
        }
        return found;
    }

private:
    std::string name(Index scan) const { return nameOfInput(job_, scan); }

    /// An offset of the line integrals makes the sample seem wide in one scan alone.
    bool isWide() const {
        return std::ranges::all_of(scans_,
                                   [](const OpenedJob& scan) { return sampleExtent(scan.resolved).wide.width > 0; });
    }

    void sketchAll(const Workspace& workspace) {
        const ResolvedJob& first = scans_.front().resolved;
        const double slice = pixel_.height * ceilDiv(first.geometry.rows, mostRoughSlices);
        for (const OpenedJob& scan : scans_) {
            const auto done = static_cast<double>(sketches_.size());
            const Progress::Part part(progress_, 0.7 * done / scans_.size(), 0.7 * (done + 1) / scans_.size());
            const Grid grid = sketchGrid(first, roughAcross, slice, SeenHeights::ofScan(scan.resolved.geometry).onAxis);
            changes_.emplace_back(sketches_.emplace_back(Sketch::of(scan, grid, isWide(), true, workspace, progress_)));
        }
    }

    /// The best links that reach all scans from the first. If there are none, it throws or returns none.
    std::vector<Link> spanningLinks(bool needed) const {
        std::vector<Link> all;
        for (Index first = 0; first < std::ssize(scans_); ++first)
            for (Index second = first + 1; second < std::ssize(scans_); ++second) all.push_back({first, second});
        const Progress::Part part(progress_, 0.7, 0.8);
        forEachInOrder(std::ssize(all), progress_,
                       [&](Index k) { all[k].match = changes_[all[k].first].bestMatch(changes_[all[k].second]); });
        std::ranges::stable_sort(all, std::greater(), [](const Link& link) { return link.match.correlation; });
        std::vector<Link> links;
        std::vector<bool> placed(scans_.size());
        placed.front() = true;
        const auto leadsOut = [&](const Link& link) { return placed[link.first] != placed[link.second]; };
        while (links.size() + 1 < scans_.size()) {
            const auto next = std::ranges::find_if(
                all, [&](const Link& link) { return leadsOut(link) && link.agrees() && !link.match.ambiguous; });
            if (next == all.end() && !needed) return {};
            if (next == all.end()) refuse(placed, *std::ranges::find_if(all, leadsOut));
            Link& link = links.emplace_back(*next);
            if (placed[link.second]) {
                std::swap(link.first, link.second);
                link.match.clearest -= link.match.height;
                link.match.height *= -1;
            }
            placed[link.second] = true;
        }
        return links;
    }

    [[noreturn]] void refuse(const std::vector<bool>& placed, const Link& best) const {
        std::array<std::vector<std::string>, 2> names;
        for (Index scan = 0; scan < std::ssize(placed); ++scan) names[placed[scan] ? 1 : 0].push_back(name(scan));
        const char* reason = best.agrees() ? "they match about as well at several heights"
                             : best.match.showsDetail
                                 ? "they show the same at no height, so they don't overlap, or are of different samples"
                                 : "they show too little that changes along the axis to find an overlap";
        throw OptionError(keys::heights, "{} can't be joined to {}: {}. If they do belong together, give this option",
                          fmt::join(names[0], " and "), fmt::join(names[1], " and "), reason);
    }

    std::vector<Link> linksAt(const Numbers& heights, std::vector<Finding>& findings) const {
        constexpr double contradicts = 0.5;
        const std::vector<Index> order = upwards(heights);
        std::vector<Link> links;
        for (std::size_t k = 1; k < order.size(); ++k) {
            Link& link = links.emplace_back(Link{order[k - 1], order[k]});
            const double height = heights[link.second] - heights[link.first];
            link.match = changes_[link.first].matchAt(changes_[link.second], height);
            link.match.height = height;
            if (!link.match.showsDetail || link.match.agreement >= contradicts) continue;
            // Nothing is fitted to an overlap that shows two things.
            link.match.agreement = -1;
            findings.push_back(
                {"heights",
                 fmt::format("{} and {} differ where they overlap at these heights, so the volume will "
                             "have a seam.",
                             name(link.first), name(link.second)),
                 fmt::format("Check that they are of one sample, and check {}: a scan that sees a higher "
                             "part has the greater height.",
                             keys::heights),
                 keys::heights});
        }
        return links;
    }

    ScanPlace fit(const Link& link, bool freeHeight, const Workspace& workspace) const {
        ScanPlace place{{0, 0, link.match.height}};
        if (link.match.agreement < 0) return place;
        const Sketch &first = sketches_[link.first], &second = sketches_[link.second];
        place = fittedPosition(first, second, fittedLevels(first, second, place), freeHeight, pixel_.width);
        place = fittedLevels(first, second, place);
        const Vec3 rough = first.grid.voxel;
        if (!link.match.showsDetail || (rough.z < 1.5 * pixel_.height && rough.x < 2.5 * pixel_.width)) return place;

        const double slice = pixel_.height * std::ceil(rough.z / pixel_.height / 4 - 0.01);
        const auto closeUp = [&](Index scan, double middle) {
            const Heights heights{middle - slice * closeSlices / 2, middle + slice * closeSlices / 2};
            const Grid grid = sketchGrid(scans_.front().resolved, closeAcross, slice, heights);
            const Progress::Part part(progress_, 0.8, 1);
            return Sketch::of(scans_[scan], grid, isWide(), false, workspace, progress_);
        };
        return fittedPosition(closeUp(link.first, link.match.clearest),
                              closeUp(link.second, link.match.clearest - place.shift.z), place, freeHeight,
                              pixel_.width);
    }

    const Job& job_;
    std::span<const OpenedJob> scans_;
    Progress& progress_;
    DetectorAtAxis pixel_;
    std::vector<Sketch> sketches_;
    std::vector<SliceChanges> changes_;
};

}  // namespace

FoundPlaces findPlaces(const Job& job, std::span<const OpenedJob> scans, const WorkspaceMaker& workspaceFor,
                       Progress& progress) {
    PlaceSearch search(job, scans, progress);
    const std::optional<Numbers> known = knownHeights(job, scans);
    if (scans.front().resolved.estimates()) return search.search(workspaceFor(scans.front()), known);
    if (!known)
        throw OptionError(keys::heights, "with {} off, the {} scans' heights are needed, and their files state none",
                          keys::estimate, scans.size());
    FoundPlaces found;
    for (const double height : *known) found.places.push_back({{0, 0, height}});
    return found;
}

}  // namespace tomodesk
