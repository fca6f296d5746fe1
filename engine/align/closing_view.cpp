#include "engine/align/closing_view.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <valarray>

#include "engine/align/axis_search.hpp"
#include "engine/align/reduced_views.hpp"

namespace tomodesk::align {
namespace {

using Samples = std::valarray<double>;

double dot(const Samples& a, const Samples& b) {
    return (a * b).sum();
}

/// Turns the first `viewsAtEachEnd` into what follows the others: their mirror images about the axis.
void mirrorFirstViews(ReducedViews& views, Progress& progress) {
    const MirrorPairs ends{views.layout, {{views.images.front(), views.images.back()}}};
    const Axis axis =
        fitAxis(ends, searchAxis(ends, std::array{0.0}, progress).axis, views.layout.tall(), progress).axis;
    const Spacing& columns = views.layout.columns;
    for (Index k = 0; k < std::ssize(views.images); ++k) {
        const double step = k < viewsAtEachEnd ? -columns.step : columns.step;
        views.images[k] =
            upright(views.images[k], views.layout, axis, {-0.5 * (columns.count - 1) * step, step, columns.count});
    }
}

/// Along the rows; 0 where it is not known.
Image slopesOf(const Image& image) {
    Image slopes(image.columns, image.rows, 0);
    for (Index row = 0; row < image.rows; ++row)
        for (Index k = 1; k + 1 < image.columns; ++k)
            if (const float slope = image.row(row)[k + 1] - image.row(row)[k - 1]; std::isfinite(slope))
                slopes.row(row)[k] = slope;
    return slopes;
}

/// What a change of the beam's level, a shift, a blur and a tilt add to the mean of two images.
std::array<Image, 4> disturbancesOf(Image sum, const Image& other) {
    std::ranges::transform(sum.values, other.values, sum.values.begin(), std::plus());
    const Image shift = slopesOf(sum);
    Image tilt = shift;
    for (Index k = 0; k < std::ssize(tilt.values); ++k) tilt.values[k] *= static_cast<float>(k) / tilt.columns;
    return {Image(sum.columns, sum.rows, 1), shift, slopesOf(shift), tilt};
}

}  // namespace

bool lastViewRepeatsFirst(const Array& integrals, bool halfTurn, double step, Progress& progress) {
    constexpr Index mostRows = 16, seam = viewsAtEachEnd;
    std::vector<Index> planes(2 * seam);
    std::iota(planes.begin(), planes.begin() + seam, 0);
    std::iota(planes.begin() + seam, planes.end(), integrals.shape().planes - seam);
    ReducedViews read = ReducedViews::readWhole(integrals, planes, 512, 512, progress);
    if (halfTurn) mirrorFirstViews(read, progress);
    std::ranges::rotate(read.images, read.images.begin() + seam);

    // A step moves the rim by a sample.
    const Index bin = std::clamp<Index>(std::llround(read.layout.columns.count * step * degree / 2), 1,
                                        read.layout.columns.count / 20);
    const auto coarse = [&](const Image& image) { return binned(image, bin, ceilDiv(image.rows, mostRows)).values; };
    const std::vector<float> known = coarse(read.images[seam]), alsoKnown = coarse(read.images[seam - 1]);
    std::vector<Samples> ignored;
    const auto cleaned = [&](const Image& image) {
        const std::vector<float> values = coarse(image);
        Samples samples(values.size());
        for (std::size_t k = 0; k < values.size(); ++k)
            samples[k] = std::isfinite(known[k] + alsoKnown[k]) ? values[k] : 0;
        for (const Samples& unit : ignored) samples -= unit * dot(unit, samples);
        return samples;
    };
    const Samples wholeStep = cleaned(read.images[seam + 1]) - cleaned(read.images[seam]);
    for (const Image& image : disturbancesOf(read.images[seam], read.images[seam - 1]))
        if (const Samples part = cleaned(image); dot(part, part) > 1e-12)
            ignored.emplace_back(part / std::sqrt(dot(part, part)));
    std::vector<Samples> views(2 * seam);
    std::ranges::transform(read.images, views.begin(), cleaned);

    const auto apart = [&](Index a, Index b) { return dot(views[a] - views[b], views[a] - views[b]); };
    const double ends = apart(seam - 1, seam);
    const auto [slower, faster] = std::minmax({apart(seam, seam + 1), apart(seam - 2, seam - 1)});
    // If the whole sample only shifts, as a single ball does, nothing is left but the errors of sampling.
    if (!(slower > 0.015 * dot(wholeStep, wholeStep) + 1e-10)) return false;
    // Views that are n steps apart differ by a floor, of noise and drift, plus about k n^2. So moving one end a step
    // inward adds k if the ends coincide and 3 k if they don't, and one more step between neighbors adds 3 k.
    const auto [nearer, further] = std::minmax({apart(seam - 1, seam + 1) - ends, apart(seam - 2, seam) - ends});
    const double growth = (apart(seam, seam + 2) + apart(seam - 3, seam - 1) - slower - faster) / 2;
    if (growth > 0.4 * faster && nearer > 0.15 * growth && further < 0.55 * growth) return true;
    // Where the sample's parts turn back, views on both sides of the seam look alike.
    if (ends < 0.3 * slower) return apart(seam - 2, seam + 1) > 1.2 * slower;

    // Noise hides these differences sooner than their projections on the way in which the views change. The three pairs
    // about the step to view k span 15 steps, or 12 about ends that coincide.
    const auto trendAt = [&](Index k) -> Samples {
        return views[k + 1] + views[k + 2] + views[k + 3] - views[k - 2] - views[k - 3] - views[k - 4];
    };
    const auto advanceTo = [&](Index k) { return dot(views[k] - views[k - 1], trendAt(k)); };
    const double ofNoise = std::min(ends, slower), strength = dot(trendAt(seam), trendAt(seam));
    const double here = (strength - 3 * ofNoise) / 12, beside = (advanceTo(seam / 2) + advanceTo(seam + seam / 2)) / 2;
    // The parts come to rest at the seam, so the ends look alike either way.
    if (here < beside / 3) return false;
    const double usual = std::min(here, beside);
    const double deviation = std::sqrt(ofNoise / known.size() * strength);
    // The axis is fitted to the ends of a half turn, which takes up a part of their step.
    const double leastLack = halfTurn ? std::max(0.65 * usual, 3 * deviation) : std::max(0.5 * usual, 2.5 * deviation);
    return usual > 2 * deviation && usual - advanceTo(seam) > leastLack;
}

}  // namespace tomodesk::align
