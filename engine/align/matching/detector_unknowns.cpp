#include "engine/align/matching/detector_unknowns.hpp"

#include <algorithm>
#include <array>

#include "engine/align/mirror_pairs.hpp"

namespace tomodesk::align {
namespace {

/// The tangent of half the fan. Unlike the distance, it changes projections in proportion.
double fanOf(const CircularScan& scan) {
    return 0.5 * scan.columns * scan.pixelWidth / scan.sourceDetector;
}

/// Within what a scanner can be, so that no trial is refused.
void setParameter(CircularScan& scan, Unknown unknown, double value) {
    constexpr double leastFan = 0.002, mostFan = 1, mostSlant = 20;
    switch (unknown) {
        case Unknown::center:
            scan.center = std::clamp(value, -0.5 * scan.columns, 1.5 * scan.columns);
            break;
        case Unknown::centerRow:
            scan.centerRow = std::clamp<double>(value, -scan.columns, scan.rows + scan.columns);
            break;
        case Unknown::tilt:
            scan.tilt = value;
            break;
        case Unknown::slant:
            scan.slant = std::clamp(value, -mostSlant, mostSlant);
            break;
        case Unknown::sourceDetector:
            const double further = fanOf(scan) / std::clamp(value, leastFan, mostFan);
            scan.sourceDetector *= further;
            scan.sourceAxis *= further;
    }
}

}  // namespace

double valueOf(const CircularScan& scan, Unknown unknown) {
    return std::array{scan.center.value(), scan.centerRow.value(), scan.tilt, scan.slant, scan.sourceDetector}.at(
        static_cast<int>(unknown));
}

void setValue(CircularScan& scan, Unknown unknown, double value) {
    setParameter(scan, unknown, unknown == Unknown::sourceDetector ? fanOf(scan) * scan.sourceDetector / value : value);
}

double changeOfOnePixel(const CircularScan& scan, Unknown unknown) {
    const double half = 0.5 * scan.columns, fan = fanOf(scan);
    return std::array{1.0, 1 / fan, 1 / half / degree, 1 / (half * fan) / degree, scan.sourceDetector / (half * fan)}
        .at(static_cast<int>(unknown));
}

FoundUnknowns fitUnknowns(CircularScan& scan, std::span<const Unknown> unknowns, double pixels, int mostRounds,
                          const std::function<std::vector<float>(const CircularScan&)>& residualsOf) {
    constexpr double tolerance = 0.1, mostSlantProbe = 2, mostRowProbe = 0.03;
    Vector start, probes;
    for (const Unknown unknown : unknowns) {
        const bool fan = unknown == Unknown::sourceDetector;
        const double most = unknown == Unknown::slant       ? mostSlantProbe
                            : unknown == Unknown::centerRow ? mostRowProbe * scan.columns
                                                            : INFINITY;
        start.push_back(fan ? fanOf(scan) : valueOf(scan, unknown));
        probes.push_back(fan ? 2 * pixels / scan.columns : std::min(pixels * changeOfOnePixel(scan, unknown), most));
    }
    const auto scanAt = [&](const Vector& parameters) {
        CircularScan other = scan;
        for (std::size_t k = 0; k < unknowns.size(); ++k) setParameter(other, unknowns[k], parameters[k]);
        return other;
    };
    const std::vector<Estimate> fitted =
        fitParameters([&](const Vector& at) { return residualsOf(scanAt(at)); }, start, probes, mostRounds, tolerance);
    std::ranges::transform(fitted, start.begin(), &Estimate::value);
    scan = scanAt(start);
    FoundUnknowns found;
    for (std::size_t k = 0; k < unknowns.size(); ++k) {
        const double perParameter = unknowns[k] == Unknown::sourceDetector ? scan.sourceDetector / fanOf(scan) : 1;
        found[unknowns[k]] = {valueOf(scan, unknowns[k]), fitted[k].uncertainty * perParameter};
    }
    return found;
}

}  // namespace tomodesk::align
