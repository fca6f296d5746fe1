// How the sample reaches past the detector, from a few rows of a few views.
#include <algorithm>
#include <numeric>

#include "engine/core/noise.hpp"
#include "engine/estimate/estimator.hpp"
#include "engine/estimate/wide_sample.hpp"
#include "engine/operator/fbp/view_weights.hpp"

namespace tomodesk {
namespace {

/// The most by which the line integrals of air are usually off.
constexpr double usualAir = 0.05;

/// The same rows of each view that is looked at, from the first row to the last.
class Lines {
public:
    Lines(const OpenedJob& job, Progress& progress) {
        constexpr Index mostViews = 16, mostRows = 16;
        Framing framing = job.source.preparation.framing;
        framing.views = spreadViews(job.resolved.selection.views, mostViews);
        const Array frames = sampleIntegrals(job, framing, progress);
        for (const Index row : align::evenlySpread(frames.shape().rows, mostRows)) rows.push_back({row, row + 1});
        const std::vector<Index> planes = align::evenlySpread(frames.shape().planes, mostViews);
        for (const align::Image& image : align::ReducedViews::read(frames, planes, rows, 1, progress).images)
            for (Index k = 0; k < image.rows; ++k) lines_.emplace_back(image.row(k), image.row(k + 1));
        std::vector<float> noises;
        for (std::vector<float>& line : lines_) {
            std::ranges::replace_if(line, [](float value) { return !std::isfinite(value); }, 0.f);
            noises.push_back(static_cast<float>(noiseOf(line)));
            thickestMean = std::max(thickestMean, std::reduce(line.begin(), line.end(), 0.0) / line.size());
            thickest = std::max<double>(thickest, std::ranges::max(cellsOf(line)));
        }
        noise = quantile(noises, 0.75);
    }

    std::span<const std::vector<float>> all() const { return lines_; }

    /// Whether the first or the last row shows more than air in any view.
    bool showsMatter(bool firstRow) const {
        constexpr double faintest = 0.02, mostAir = 0.25, deviations = 8;
        for (Index k = firstRow ? 0 : std::ssize(rows) - 1; k < std::ssize(lines_); k += std::ssize(rows)) {
            const std::vector<float> cells = cellsOf(lines_[k]);
            const auto [least, most] = std::ranges::minmax(cells);
            const double cellNoise = noise * std::sqrt(1.0 * cells.size() / lines_[k].size());
            if (most - std::min<double>(least, std::max(mostAir * thickest, usualAir)) >
                std::max(faintest * thickest, deviations * cellNoise))
                return true;
        }
        return false;
    }

    std::vector<Range> rows;
    /// Of a pixel; the largest mean of a line; and the largest mean of a few pixels.
    double noise = 0, thickestMean = 0, thickest = 0;

private:
    static std::vector<float> cellsOf(std::span<const float> line) {
        constexpr Index mostCells = 32;
        std::vector<float> cells(std::min(std::ssize(line), mostCells));
        for (Index k = 0; k < std::ssize(cells); ++k) {
            const Range part = Range{0, std::ssize(line)}.share(k, std::ssize(cells));
            cells[k] =
                static_cast<float>(std::reduce(line.begin() + part.begin, line.begin() + part.end, 0.0) / part.size());
        }
        return cells;
    }

    std::vector<std::vector<float>> lines_;
};

/// Air that is off zero is level and low.
bool endsInSample(double edge, double inner, double noise, const Lines& lines) {
    constexpr double leastShare = 0.2, leastRise = 0.02, thickerThanAir = 0.15, nearlyLevel = 0.7;
    if (edge <= std::max(6 * noise, leastShare * lines.thickestMean)) return false;
    return inner - edge > std::max(leastRise * edge, 4 * noise) || edge > thickerThanAir ||
           edge > std::max(nearlyLevel * lines.thickest, usualAir);
}

/// At the first column or at the last, one for each row that is cut off.
std::vector<CutEnd> cutEnds(const Lines& lines, const DetectorAtAxis& detector, Index column) {
    // Shares of the way to the axis.
    constexpr double narrowBand = 0.2, wideBand = 0.6;
    constexpr double noiseOfMedian = 1.25;
    const Index few = std::max<Index>(3, detector.columns / 50);
    const auto columnsIn = [&](double share) {
        return std::clamp(static_cast<Index>(share * std::abs(column - detector.axis)), 2 * few, detector.columns);
    };
    std::map<Index, std::vector<double>> edges;
    Index count = 0;
    for (std::size_t k = 0; k < lines.all().size(); ++k) {
        std::vector<float> inwards = lines.all()[k];
        if (column > 0) std::ranges::reverse(inwards);
        const auto levelAt = [&](Index first) {
            return median(std::vector<float>(inwards.begin() + first, inwards.begin() + first + few));
        };
        const double edge = levelAt(0), inner = levelAt(columnsIn(narrowBand) - few);
        if (!endsInSample(edge, inner, noiseOfMedian * lines.noise / std::sqrt(few), lines)) continue;
        // With air at the very end or further in, it is no cut: it may be a collimator, or an uneven beam.
        float least = inwards[0];
        for (Index first = few; first + few <= columnsIn(wideBand); first += few)
            least = std::min(least, levelAt(first));
        if (least < edge / 3) continue;
        edges[lines.rows[k % lines.rows.size()].begin].push_back(edge);
        ++count;
    }
    // One alone may be a fault of the detector.
    if (count < 2) return {};
    // Dense inclusions make the highest values, and must not lengthen the extrapolation.
    std::vector<CutEnd> ends;
    ends.reserve(edges.size());
    for (const auto& [row, values] : edges)
        ends.push_back({row, quantile(values, 0.75), detector.radiusAt(static_cast<double>(column))});
    return ends;
}

/// To three digits, so that the record is short and rounding doesn't change it.
double rounded(double value) {
    return std::stod(fmt::format("{:.3g}", value));
}

/// A few bands of rows about those that are cut off.
std::vector<Range> bandsAt(const std::vector<CutEnd>& ends, Index rows, Index height) {
    constexpr Index mostBands = 6;
    std::vector<Index> cut(ends.size());
    std::ranges::transform(ends, cut.begin(), &CutEnd::row);
    std::ranges::sort(cut);
    cut.erase(std::ranges::unique(cut).begin(), cut.end());
    std::vector<Range> bands;
    for (const Index row : spreadViews(cut, mostBands))
        bands.push_back(Range{0, height}.shifted(std::clamp<Index>(row - height / 2, 0, rows - height)));
    return bands;
}

Finding cutOffOnShortScan() {
    return {"coverage",
            "Too little angular coverage: the axis is far off center and the sample reaches past the near side of the "
            "detector, which takes a full turn. The outer parts of the sample come out wrong.",
            fmt::format("Scan a full turn, or put the axis in the middle. If the scan did make a full turn, check {}.",
                        keys::angles),
            keys::angles};
}

std::vector<CutEnd> findEnds(const Geometry& geometry, const Lines& lines, Estimation& made) {
    const DetectorAtAxis detector(geometry);
    if (!detector.steady) return {};
    const Index last = detector.columns - 1;
    std::vector<CutEnd> ends = cutEnds(lines, detector, detector.offset() > 0 ? 0 : last);
    // The near side of an offset detector lies in the sample by design.
    if (!isOffsetDetector(geometry)) {
        const std::vector<CutEnd> near = cutEnds(lines, detector, detector.offset() > 0 ? last : 0);
        if (!near.empty() && detector.farOffCentre()) made.findings.push_back(cutOffOnShortScan());
        ends.insert(ends.end(), near.begin(), near.end());
    }
    return ends;
}

void findOverhang(const Geometry& geometry, const Lines& lines, Estimation& made) {
    const bool firstIsTop = geometry.views.front().v.z <= 0;
    const bool above = lines.showsMatter(firstIsTop), below = lines.showsMatter(!firstIsTop);
    if (!above && !below) return;
    const std::string sides = !below ? "top" : !above ? "bottom" : "both";
    made.values.push_back({keys::sampleOverhang, sides, {}, "the outermost rows show more than air"});
}

bool applies(const Inquiry& inquiry) {
    constexpr Index leastColumns = 8;
    const ResolvedJob& job = inquiry.opened.resolved;
    return job.estimates() && !job.has(keys::matrix) && job.geometry.columns >= leastColumns;
}

bool restsOn(const Option& option) {
    if (option.step == Step::reconstruct)
        return option == keys::edgePadding || option == keys::outerAttenuation || option.name.starts_with("sample-");
    return !option.followsReconstruction();
}

class Truncation {
public:
    Estimation operator()(const Inquiry& inquiry, Progress& progress) {
        const OpenedJob& job = inquiry.opened;
        const Lines& lines = lines_.get(job.source.key(), progress, [&] { return Lines(job, progress); });
        const Geometry& geometry = job.resolved.geometry;
        Estimation made;
        const std::vector<CutEnd> ends = findEnds(geometry, lines, made);
        if (!ends.empty() && inquiry.leavesOpen(keys::edgePadding) && inquiry.leavesOpen(keys::sampleWidth))
            findWidth(inquiry, ends, made, progress);
        if (geometry.rows > 1 && inquiry.leavesOpen(keys::sampleOverhang)) findOverhang(geometry, lines, made);
        return made;
    }

private:
    void findWidth(const Inquiry& inquiry, const std::vector<CutEnd>& ends, Estimation& made, Progress& progress) {
        constexpr Index mostViews = 150, mostColumns = 96, tallestBand = 8;
        const OpenedJob& job = inquiry.opened;
        const Geometry& geometry = job.resolved.geometry;
        const Index bin = ceilDiv(geometry.columns, mostColumns);
        const std::vector<Range> bands = bandsAt(ends, geometry.rows, std::min({bin, tallestBand, geometry.rows}));
        const align::ReducedViews& sinograms = sinograms_.get({job.source.key(), bands}, progress, [&] {
            Framing framing = job.source.preparation.framing;
            framing.views = spreadViews(job.resolved.selection.views, mostViews);
            return align::ReducedViews::read(sampleIntegrals(job, framing, progress),
                                             align::evenlySpread(std::ssize(framing.views), mostViews), bands, bin,
                                             progress);
        });
        const WideSample sample = fitWideSample(geometry, sinograms, ends, progress);
        made.values.push_back({keys::sampleWidth,
                               rounded(sample.width),
                               {},
                               "the sample is wider than the detector, so gray values are relative rather than exact"});
        if (inquiry.leavesOpen(keys::outerAttenuation))
            made.values.push_back(
                {keys::outerAttenuation, rounded(sample.attenuation), {}, "it leaves the flattest slices"});
    }

    /// So that a change of the geometry reads nothing.
    StageCache<std::pair<ScanSource::Key, std::vector<Range>>, align::ReducedViews> sinograms_;
    StageCache<ScanSource::Key, Lines> lines_;
};

}  // namespace

const Estimator estimator::truncation{.applies = applies, .restsOn = restsOn, .estimate = Truncation()};

}  // namespace tomodesk
