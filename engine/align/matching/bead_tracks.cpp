#include "engine/align/matching/bead_tracks.hpp"

#include <algorithm>
#include <array>

#include "engine/align/matching/band_pass.hpp"
#include "engine/align/matching/reduced_scan.hpp"
#include "engine/core/in_order.hpp"
#include "engine/core/quantile.hpp"

namespace tomodesk::align {
namespace {

/// The least or the greatest value within `reach` rows, by doubling the stretch that each row stands for.
template <class Pick>
Image extremeAlongColumns(Image image, Index reach, Pick pick) {
    Image next = image;
    for (Index covered = 0; covered < reach;) {
        const Index step = std::min(covered + 1, reach - covered);
        for (Index row = 0; row < image.rows; ++row) {
            const float* above = image.row(std::max<Index>(row - step, 0));
            const float* below = image.row(std::min(row + step, image.rows - 1));
            for (Index k = 0; k < image.columns; ++k)
                next.row(row)[k] = pick(pick(above[k], below[k]), image.row(row)[k]);
        }
        std::swap(image, next);
        covered += step;
    }
    return image;
}

/// Less whatever runs along the columns for longer than a bead can, such as the rod that holds the beads.
Image withoutHolder(Image image) {
    const Index reach = std::max<Index>(image.rows / 12, 4);
    const Image holder =
        extremeAlongColumns(extremeAlongColumns(image, reach, std::ranges::min), reach, std::ranges::max);
    std::ranges::transform(image.values, holder.values, image.values.begin(), std::minus());
    return image;
}

struct Blob {
    double column = 0, row = 0, mass = 0;
    bool atEdge = false;
};

/// Takes the pixels above `level` that are joined to one of them out of the image.
Blob takeBlob(Image& image, Index seed, float level) {
    Blob blob;
    for (std::vector<Index> open{seed}; !open.empty();) {
        const Index pixel = open.back(), row = pixel / image.columns, column = pixel % image.columns;
        open.pop_back();
        const double excess = image.values[pixel] - level;
        if (!(excess > 0)) continue;
        image.values[pixel] = level;
        blob.mass += excess;
        blob.column += excess * column;
        blob.row += excess * row;
        if (row < 2 || column < 2 || row >= image.rows - 2 || column >= image.columns - 2)
            blob.atEdge = true;
        else
            open.insert(open.end(), {pixel - 1, pixel + 1, pixel - image.columns, pixel + image.columns});
    }
    blob.column /= blob.mass;
    blob.row /= blob.mass;
    return blob;
}

/// From the top down. Shadows that are cut off, merged or much fainter than the others are left out.
std::vector<Sighting> beadsIn(const Array& integrals, Index view) {
    constexpr float levelShare = 0.4f;
    constexpr double leastMass = 0.3, mostMass = 1.8;
    constexpr std::size_t mostBeads = 200;
    Image image = withoutHolder(blurred(imageOf(integrals, view)));
    const float level = levelShare * std::ranges::max(image.values);
    std::vector<Blob> blobs;
    for (Index pixel = 0; pixel < std::ssize(image.values) && blobs.size() <= mostBeads; ++pixel)
        if (image.values[pixel] > level)
            if (const Blob blob = takeBlob(image, pixel, level); !blob.atEdge) blobs.push_back(blob);
    if (blobs.empty() || blobs.size() > mostBeads) return {};
    std::vector<double> masses(blobs.size());
    std::ranges::transform(blobs, masses.begin(), &Blob::mass);
    const double usual = quantile(masses, 0.6);
    std::vector<Sighting> beads;
    for (const Blob& blob : blobs)
        if (blob.mass > leastMass * usual && blob.mass < mostMass * usual)
            beads.push_back({view, blob.column, blob.row});
    std::ranges::sort(beads, {}, &Sighting::row);
    return beads;
}

/// In rows; 0 if no view shows two beads.
double usualGap(const std::vector<std::vector<Sighting>>& views) {
    std::vector<double> gaps;
    for (const std::vector<Sighting>& beads : views)
        for (std::size_t k = 1; k < beads.size(); ++k) gaps.push_back(beads[k].row - beads[k - 1].row);
    return gaps.empty() ? 0 : median(gaps);
}

}  // namespace

std::vector<BeadTrack> trackBeads(const Array& integrals, Progress& progress) {
    constexpr double longestStep = 0.4;
    constexpr Index mostMissed = 2;
    std::vector<std::vector<Sighting>> views(integrals.shape().planes);
    forEachInOrder(std::ssize(views), progress, [&](Index view) { views[view] = beadsIn(integrals, view); });
    const double reach = longestStep * usualGap(views);
    std::vector<BeadTrack> open, tracks;
    const auto closeBefore = [&](Index view) {
        const auto ended =
            std::ranges::partition(open, [&](const BeadTrack& each) { return each.back().view >= view; });
        for (const BeadTrack& track : ended)
            if (3 * track.size() >= views.size()) tracks.push_back(track);
        open.erase(ended.begin(), ended.end());
    };
    for (Index view = 0; view < std::ssize(views); ++view) {
        closeBefore(view - 1 - mostMissed);
        for (const Sighting& bead : views[view]) {
            const auto away = [&](const BeadTrack& track) {
                return track.back().view == view ? INFINITY : std::abs(track.back().row - bead.row);
            };
            if (const auto nearest = std::ranges::min_element(open, {}, away);
                nearest != open.end() && away(*nearest) < reach)
                nearest->push_back(bead);
            else
                open.push_back({bead});
        }
    }
    closeBefore(std::ssize(views));
    return tracks;
}

}  // namespace tomodesk::align
