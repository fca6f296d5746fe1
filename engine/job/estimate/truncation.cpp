// How the sample reaches past the detector, from a few rows of a few views.
#include <algorithm>
#include <numeric>

#include "engine/core/in_order.hpp"
#include "engine/job/estimate/estimator.hpp"
#include "engine/operator/fbp/view_weights.hpp"
#include "engine/operator/noise.hpp"
#include "engine/operator/reshaping.hpp"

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
        const Shape shape = frames.shape();
        rows_ = std::min(shape.rows, mostRows);
        lines_.resize(shape.planes * rows_);
        for (Index view = 0; view < shape.planes; ++view) {
            Array frame = frames.planes({view, view + 1});
            if (frames.storage().decodesWholePlanes()) frame = loadInOrder(frame, "a frame", progress);
            for (Index k = 0; k < rows_; ++k) {
                const Index row = k * (shape.rows - 1) / std::max<Index>(rows_ - 1, 1);
                lines_[view * rows_ + k] = frame.rows({row, row + 1}).values();
            }
            progress.checkpoint();
        }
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
        for (Index k = firstRow ? 0 : rows_ - 1; k < std::ssize(lines_); k += rows_) {
            const std::vector<float> cells = cellsOf(lines_[k]);
            const auto [least, most] = std::ranges::minmax(cells);
            const double cellNoise = noise * std::sqrt(1.0 * cells.size() / lines_[k].size());
            if (most - std::min<double>(least, std::max(mostAir * thickest, usualAir)) >
                std::max(faintest * thickest, deviations * cellNoise))
                return true;
        }
        return false;
    }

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

    Index rows_ = 0;
    std::vector<std::vector<float>> lines_;
};

/// The end of a line that the detector's side cuts off.
struct CutEnd {
    double value, radius;
    /// How fast the square of the line integral falls with that of the distance from the axis.
    double fall;
};

/// The least-squares slope of the squares of `values`, which run inwards from `column`.
double fallOf(std::span<const float> values, const DetectorAtAxis& detector, Index column) {
    std::vector<double> squares(values.size());
    for (Index k = 0; k < std::ssize(values); ++k)
        squares[k] = std::pow(detector.radiusAt(static_cast<double>(column == 0 ? k : column - k)), 2);
    const double mean = std::reduce(squares.begin(), squares.end()) / squares.size();
    double product = 0, spread = 0;
    for (std::size_t k = 0; k < squares.size(); ++k) {
        product += (squares[k] - mean) * values[k] * values[k];
        spread += (squares[k] - mean) * (squares[k] - mean);
    }
    return -product / spread;
}

/// Air that is off zero is level and low.
bool endsInSample(double edge, double inner, double noise, const Lines& lines) {
    constexpr double leastShare = 0.2, leastRise = 0.02, thickerThanAir = 0.15, nearlyLevel = 0.7;
    if (edge <= std::max(6 * noise, leastShare * lines.thickestMean)) return false;
    return inner - edge > std::max(leastRise * edge, 4 * noise) || edge > thickerThanAir ||
           edge > std::max(nearlyLevel * lines.thickest, usualAir);
}

/// At the first column or at the last.
std::vector<CutEnd> cutEnds(const Lines& lines, const DetectorAtAxis& detector, Index column) {
    // Shares of the way to the axis.
    constexpr double narrowBand = 0.2, wideBand = 0.6;
    constexpr double noiseOfMedian = 1.25;
    const Index few = std::max<Index>(3, detector.columns / 50);
    const auto columnsIn = [&](double share) {
        return std::clamp(static_cast<Index>(share * std::abs(column - detector.axis)), 2 * few, detector.columns);
    };
    std::vector<CutEnd> ends;
    for (std::vector<float> inwards : lines.all()) {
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
        // The more level a line is, the more of it is needed to tell its fall from the sample's details.
        inwards.resize(columnsIn(std::max(wideBand * std::pow(edge / std::ranges::max(inwards), 2), narrowBand)));
        ends.push_back({edge, detector.radiusAt(static_cast<double>(column)), fallOf(inwards, detector, column)});
    }
    // One alone may be a fault of the detector.
    if (ends.size() < 2) ends.clear();
    return ends;
}

/// To three digits, so that the record is short and rounding doesn't change it.
double rounded(double value) {
    return std::stod(fmt::format("{:.3g}", value));
}

/// A round sample of attenuation m has the fall 4 m^2.
WideSample roundSampleFor(std::vector<CutEnd> ends, const DetectorAtAxis& detector) {
    constexpr double unseenViews = 1.05, radiiIfLevel = 3;
    // The middle half, which the details near the sides leave alone.
    std::ranges::sort(ends, {}, &CutEnd::fall);
    const auto middle = std::span(ends).subspan(ends.size() / 4, ends.size() - ends.size() / 4 * 2);
    double fall = 0;
    for (const CutEnd& end : middle) fall += end.fall / middle.size();
    const CutEnd highest = std::ranges::max(ends, {}, &CutEnd::value);
    if (!(fall > 0)) fall = std::pow(highest.value / highest.radius, 2) / (radiiIfLevel * radiiIfLevel - 1);
    double radius = 0;
    for (const CutEnd& end : ends)
        radius = std::max(radius, std::sqrt(end.radius * end.radius + end.value * end.value / fall));
    return {rounded(2 * continuedRadius(detector, {2 * unseenViews * radius})), rounded(std::sqrt(fall) / 2)};
}

Finding cutOffOnShortScan() {
    return {"coverage",
            "Too little angular coverage: the axis is far off centre and the sample reaches past the near side of the "
            "detector, which takes a full turn. The outer parts of the sample come out wrong.",
            "Scan a full turn, or put the axis in the middle. If the scan did make a full turn, check --angles.",
            "angles"};
}

void findWidth(const Inquiry& inquiry, const Lines& lines, const DetectorAtAxis& detector, Estimation& made) {
    const Index last = detector.columns - 1;
    std::vector<CutEnd> ends = cutEnds(lines, detector, detector.offset() > 0 ? 0 : last);
    // The near side of an offset detector lies in the sample by design.
    if (!isOffsetDetector(inquiry.opened.resolved.geometry)) {
        const std::vector<CutEnd> near = cutEnds(lines, detector, detector.offset() > 0 ? last : 0);
        if (!near.empty() && detector.farOffCentre()) made.findings.push_back(cutOffOnShortScan());
        ends.insert(ends.end(), near.begin(), near.end());
    }
    if (ends.empty() || !inquiry.leavesOpen("edge-padding") || !inquiry.leavesOpen("sample-width")) return;
    const WideSample sample = roundSampleFor(ends, detector);
    made.values.push_back({"sample-width", sample.width, {}, "the sample reaches past a side of the frames"});
    if (inquiry.leavesOpen("outer-attenuation"))
        made.values.push_back({"outer-attenuation", sample.attenuation, {}, "the rows fall so towards that side"});
}

void findOverhang(const Geometry& geometry, const Lines& lines, Estimation& made) {
    const bool firstIsTop = geometry.views.front().v.z <= 0;
    const bool above = lines.showsMatter(firstIsTop), below = lines.showsMatter(!firstIsTop);
    if (!above && !below) return;
    made.values.push_back({"sample-overhang",
                           std::string(!below   ? "top"
                                       : !above ? "bottom"
                                                : "both"),
                           {},
                           "the outermost rows show more than air"});
}

class Truncation final : public Estimator {
public:
    std::string stage() const override { return "check"; }

    bool applies(const Inquiry& inquiry) const override {
        constexpr Index leastColumns = 8;
        const ResolvedJob& job = inquiry.opened.resolved;
        return job.estimates() && !job.find("matrix") && job.geometry.columns >= leastColumns;
    }

    bool restsOn(const Option& option) const override {
        if (option.step == Step::reconstruct)
            return option.name == "edge-padding" || option.name == "outer-attenuation" ||
                   option.name.starts_with("sample-");
        return option.step != Step::output;
    }

    Estimation estimate(const Inquiry& inquiry, Progress& progress) override {
        const OpenedJob& job = inquiry.opened;
        const Lines& lines = lines_.get(job.source.key(), progress, [&] { return Lines(job, progress); });
        const Geometry& geometry = job.resolved.geometry;
        Estimation made;
        if (const DetectorAtAxis detector(geometry); detector.steady) findWidth(inquiry, lines, detector, made);
        if (geometry.rows > 1 && inquiry.leavesOpen("sample-overhang")) findOverhang(geometry, lines, made);
        return made;
    }

private:
    /// So that a change of the geometry reads nothing.
    StageCache<ScanSource::Key, Lines> lines_;
};

}  // namespace

std::unique_ptr<Estimator> truncationEstimator() {
    return std::make_unique<Truncation>();
}

}  // namespace tomodesk
