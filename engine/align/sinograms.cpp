#include "engine/align/sinograms.hpp"

#include <algorithm>

#include "engine/align/axis_search.hpp"

namespace tomodesk::align {
namespace {

constexpr Index mostNodes = 256, mostColumns = 128;

/// Four bands of rows about the central one, where opposite rays of a cone nearly coincide.
std::vector<Range> bandsOf(const CircularScan& scan) {
    const Index count = std::min<Index>(scan.rows, 4);
    const Index pitch = std::max<Index>(scan.rows / (scan.beam == Beam::cone ? 8 : 5), 1),
                height = std::min<Index>(pitch, 8);
    const Index span = (count - 1) * pitch + height;
    const Index first = std::clamp<Index>(
        std::llround(scan.centerRow.value_or(0.5 * (scan.rows - 1)) - 0.5 * (span - 1)), 0, scan.rows - span);
    std::vector<Range> bands(count);
    for (Index k = 0; k < count; ++k) bands[k] = Range{0, height}.shifted(first + k * pitch);
    return bands;
}

double fittedMismatch(const MirrorPairs& all, Progress& progress) {
    constexpr double upright = 0, leastSignificance = 5;
    if (all.pairs.empty()) return 1;
    const RoughAxis rough = searchAxis(all, {&upright, 1}, progress);
    return rough.significance > leastSignificance ? fitAxis(all, rough.axis, false, progress).mismatch : 1;
}

}  // namespace

Sinograms Sinograms::read(const Array& integrals, std::span<const Index> views, const CircularScan& scan,
                          Progress& progress) {
    const Index count = std::ssize(views) > 1.5 * mostNodes ? mostNodes : std::ssize(views);
    std::vector<Index> planes;
    for (const Index offset : evenlySpread(views.back() - views.front() + 1, count))
        planes.push_back(std::ranges::lower_bound(views, views.front() + offset) - views.begin());
    return {ReducedViews::read(integrals, planes, bandsOf(scan), ceilDiv(scan.columns, mostColumns), progress), scan};
}

Sinograms::Sinograms(ReducedViews views, const CircularScan& scan) : views_(std::move(views)), scan_(&scan) {
    for (Index k = 0; k < columns(); ++k) {
        const double slope =
            (views_.layout.columns.at(k) - 0.5 * (scan.columns - 1)) * scan.pixelWidth / scan.sourceDetector;
        const double angle = scan.detector == DetectorShape::flat ? std::atan(slope) : slope;
        fan_.push_back(scan.beam == Beam::parallel ? 0 : angle / std::numbers::pi);
    }
}

Sinograms Sinograms::withHalfTheViews() const {
    ReducedViews half{views_.layout, {}};
    for (std::size_t k = 0; k + 1 < views_.images.size(); k += 2) {
        std::vector<float>& mean = half.images.emplace_back(views_.images[k]).values;
        std::ranges::transform(mean, views_.images[k + 1].values, mean.begin(),
                               [](float a, float b) { return (a + b) / 2; });
    }
    return {std::move(half), *scan_};
}

double Sinograms::mismatch(double lag, Index mostPairs, Progress& progress) const {
    const double forwards = fittedMismatch(pairs(lag, 1, mostPairs), progress);
    return scan_->beam == Beam::parallel ? forwards
                                         : std::min(forwards, fittedMismatch(pairs(lag, -1, mostPairs), progress));
}

double Sinograms::unmirroredMismatch(Index lag, Index mostPairs, Progress& progress) const {
    MirrorPairs all{views_.layout, {}};
    for (const Index first : evenlySpread(std::ssize(views_.images) - lag, mostPairs))
        all.pairs.push_back({views_.images[first], mirrored(views_.images[first + lag])});
    return mismatchAt(all, {views_.layout.columns.at(0.5 * (columns() - 1)), 0}, progress);
}

double Sinograms::mismatchOfEnds(Progress& progress) const {
    return fittedMismatch({views_.layout, {{views_.images.front(), mirrored(views_.images.back())}}}, progress);
}

double Sinograms::elongation() const {
    std::vector<double> widths;
    for (const Image& image : views_.images) {
        const Image profile = binned(image, 1, image.rows);
        const float floor = 0.1f * std::ranges::max(profile.values);
        double mass = 0, first = 0, second = 0;
        for (Index k = 0; k < profile.columns; ++k) {
            const double value = profile.values[k] > floor ? profile.values[k] : 0;
            mass += value;
            first += value * k;
            second += value * k * k;
        }
        if (mass > 0) widths.push_back(std::sqrt(second / mass - std::pow(first / mass, 2) + 1));
    }
    return widths.empty() ? 1 : std::ranges::max(widths) / std::ranges::min(widths);
}

Image Sinograms::parallelView(double heading, double perFan) const {
    Image image(columns(), views_.layout.rows.count);
    for (Index column = 0; column < image.columns; ++column) {
        const double node = heading + perFan * fan_[column];
        if (node < 0 || node > last() + 1e-9) continue;
        const auto before = static_cast<Index>(std::min(node, last() - 1));
        const Image &from = views_.images[before], &to = views_.images[before + 1];
        for (Index row = 0; row < image.rows; ++row)
            image.row(row)[column] =
                from.row(row)[column] + (node - before) * (to.row(row)[column] - from.row(row)[column]);
    }
    return image;
}

/// The headings fall anywhere between nodes, so that interpolation takes as much noise from each lag.
MirrorPairs Sinograms::pairs(double lag, int sense, Index most) const {
    const double margin = 0.5 * fan_.back() * lag, room = last() - lag + 2 * margin;
    MirrorPairs all{views_.layout, {}};
    const Index count = room < -1e-9 ? 0 : std::min(most, static_cast<Index>(room) + 1);
    for (Index k = 0; k < count; ++k) {
        const double heading = std::max(room, 0.0) * (k + std::fmod((k + 1) * std::numbers::phi, 1)) / count - margin;
        all.pairs.push_back({parallelView(heading, sense * lag), parallelView(heading + lag, sense * lag)});
    }
    return all;
}

}  // namespace tomodesk::align
