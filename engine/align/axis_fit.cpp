// Newton's method on the slopes of front - mirrored back. How that difference changes with the axis follows from
// front + mirrored back, whose noise is independent of it.
#include "engine/align/axis_search.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/core/in_order.hpp"

namespace tomodesk::align {
namespace {

constexpr Index patchesAcross = 12, patchesUp = 6, mostSteps = 12;

/// A symmetric matrix over column and tilt.
struct Moments {
    double column = 0, both = 0, tilt = 0;

    static Moments of(Axis a) { return {a.column * a.column, a.column * a.tilt, a.tilt * a.tilt}; }
    void add(const Moments& other, double weight = 1) {
        column += weight * other.column;
        both += weight * other.both;
        tilt += weight * other.tilt;
    }
    bool positive() const { return column > 0 && column * tilt > both * both; }
    Moments inverse() const {
        const double determinant = column * tilt - both * both;
        return {tilt / determinant, -both / determinant, column / determinant};
    }
    Axis times(Axis a) const { return {column * a.column + both * a.tilt, both * a.column + tilt * a.tilt}; }
    double norm(Axis a) const { return std::sqrt(times(a).column * a.column + times(a).tilt * a.tilt); }
};

void add(Axis& sum, Axis term, double weight = 1) {
    sum = {sum.column + weight * term.column, sum.tilt + weight * term.tilt};
}

struct Sums {
    Axis gradient;
    /// The gradient by part of the detector, on both sides of the axis.
    std::array<Axis, patchesAcross * patchesUp> patches;
    /// The curvature, and the part of it that is noise.
    Moments curvature, noise;
    /// Of the gradient's terms, sample by sample and pair by pair.
    Moments scatter, pairScatter;
    /// The curvature in tilt that upright edges would give.
    double leverage = 0;
    double unlike = 0, alike = 0;

    void include(const Sums& pair) {
        add(gradient, pair.gradient);
        for (std::size_t k = 0; k < patches.size(); ++k) add(patches[k], pair.patches[k]);
        curvature.add(pair.curvature);
        noise.add(pair.noise);
        scatter.add(pair.scatter);
        pairScatter.add(Moments::of(pair.gradient));
        leverage += pair.leverage;
        unlike += pair.unlike;
        alike += pair.alike;
    }
};

Sums sumsOf(const MirrorPairs::Pair& pair, const Layout& layout, Axis axis, bool freeTilt) {
    const Spacing& columns = layout.columns;
    const double sample = columns.sampleAt(axis.column), step = columns.step;
    const auto half = static_cast<Index>(std::min(sample, columns.count - 1 - sample));
    if (half < 1) return {};
    const Spacing across{-half * step, step, 2 * half + 1};
    Image sum = upright(pair.front, layout, axis, across);
    Image difference = upright(pair.back, layout, axis, {half * step, -step, across.count});
    for (std::size_t k = 0; k < sum.values.size(); ++k) {
        const float front = sum.values[k], back = difference.values[k];
        sum.values[k] = front + back;
        difference.values[k] = front - back;
    }
    sum = smoothed(sum);
    difference = smoothed(difference);

    const Index margin = freeTilt ? 1 : 0, below = across.count;
    const double perStep = 0.5 / step, perRow = 0.5 / layout.rowPitch();
    const auto addRow = [&](Index row, Sums& sums) {
        const double y = layout.height(row), weight = layout.weight(row);
        Axis* patches = &sums.patches[row * patchesUp / sum.rows * patchesAcross];
        for (Index k = 2; k < across.count - 2; ++k) {
            // How the slope at a sample changes as the image shifts and as it turns.
            const auto change = [&](const float* at) {
                const double shift = (at[2] - 2 * at[0] + at[-2]) * perStep;
                if (!freeTilt) return Axis{shift, 0};
                const auto rise = [&](Index side) {
                    return across.at(k + side) * (at[side - below] - at[side + below]);
                };
                return Axis{shift, y * shift - (rise(1) - rise(-1)) * perRow};
            };
            const float *alike = sum.row(row) + k, *unlike = difference.row(row) + k;
            const Axis signal = change(alike);
            const double residual = unlike[1] - unlike[-1], slope = alike[1] - alike[-1];
            if (!std::isfinite(signal.column + signal.tilt + residual)) continue;
            const double pull = weight * residual;
            add(patches[std::abs(k - half) * patchesAcross / (half + 1)], signal, pull);
            sums.curvature.add(Moments::of(signal), weight);
            sums.scatter.add(Moments::of(signal), pull * pull);
            sums.noise.add(Moments::of(change(unlike)), weight);
            sums.leverage += weight * y * y * signal.column * signal.column;
            sums.unlike += pull * residual;
            sums.alike += weight * slope * slope;
        }
    };
    std::array<Sums, patchesUp> bands;
    forEachRow({0, patchesUp}, across.count * sum.rows / patchesUp, [&](Index band) {
        const Range rows = Range{margin, sum.rows - margin}.share(band, patchesUp);
        for (Index row = rows.begin; row < rows.end; ++row) addRow(row, bands[band]);
    });
    Sums whole;
    for (const Sums& band : bands) whole.include(band);
    for (const Axis patch : whole.patches) add(whole.gradient, patch);
    return whole;
}

Sums sumsOf(const MirrorPairs& all, Axis axis, bool freeTilt, Progress& progress) {
    std::vector<Sums> each(all.pairs.size());
    forEachInOrder(std::ssize(each), progress,
                   [&](Index k) { each[k] = sumsOf(all.pairs[k], all.layout, axis, freeTilt); });
    Sums total;
    for (const Sums& pair : each) total.include(pair);
    if (!freeTilt) total.curvature.tilt = 1;
    return total;
}

/// Takes out most of the noise, which would shorten the steps, and holds back a tilt that the data leave open.
Moments steppingCurvature(const Sums& sums) {
    for (const double share : {0.9, 0.7, 0.4, 0.0}) {
        Moments curvature = sums.curvature;
        curvature.add(sums.noise, -share);
        const bool sound = curvature.positive() && curvature.column > 0.15 * sums.curvature.column;
        curvature.tilt += 0.01 * sums.leverage;
        if (sound || share == 0) return curvature;
    }
    return {};
}

/// Carries the scatter of the gradient over to the axis. The worst of three groupings counts: samples show noise,
/// patches show faults of the detector, and pairs show movement.
Axis uncertaintyOf(const Sums& sums, const Layout& layout, bool freeTilt) {
    Moments curvature = sums.curvature;
    curvature.add(sums.noise, -1);
    if (!curvature.positive()) return AxisFit().uncertainty;
    const Moments inverse = curvature.inverse();
    Moments samples, patches;
    samples.add(sums.scatter, layout.samplesInBlur());
    for (const Axis patch : sums.patches) patches.add(Moments::of(patch));
    const auto worst = [&](Axis row) {
        return std::max({samples.norm(row), patches.norm(row), sums.pairScatter.norm(row)});
    };
    // Interpolation leaves about this much, in pixels.
    const double least = 0.02 * layout.columns.step;
    const double reach =
        0.5 * std::max(layout.columns.count * layout.columns.step, layout.rows.count * layout.rowPitch());
    // A ball on the axis looks the same at any tilt, but for its pixels.
    const bool tiltShows = freeTilt && 1 / inverse.tilt > 0.02 * sums.leverage;
    return {std::hypot(worst({inverse.column, inverse.both}), least),
            tiltShows ? std::hypot(worst({inverse.both, inverse.tilt}), least / reach) : AxisFit::unknown};
}

}  // namespace

double mismatchAt(const MirrorPairs& pairs, Axis axis, Progress& progress) {
    const Sums sums = sumsOf(pairs, axis, false, progress);
    return sums.alike > 0 ? sums.unlike / sums.alike : 0;
}

AxisFit fitAxis(const MirrorPairs& pairs, Axis start, bool freeTilt, Progress& progress) {
    const Layout& layout = pairs.layout;
    const double halfWidth = 0.5 * layout.columns.count * layout.columns.step;
    const double halfHeight = 0.5 * layout.rows.count * layout.rowPitch();
    AxisFit fit{start};
    for (Index taken = 1; taken <= mostSteps; ++taken) {
        const Sums sums = sumsOf(pairs, fit.axis, freeTilt, progress);
        const Moments curvature = steppingCurvature(sums);
        if (!curvature.positive()) return {start};
        const Axis step = curvature.inverse().times(sums.gradient);
        const double samples =
            std::max((std::abs(step.column) + std::abs(step.tilt) * halfHeight) / layout.columns.step,
                     std::abs(step.tilt) * halfWidth / layout.rowPitch());
        add(fit.axis, step, -1 / std::max(1.0, 1.5 * samples));
        fit.uncertainty = uncertaintyOf(sums, layout, freeTilt);
        fit.mismatch = sums.unlike / sums.alike;
        if (samples < 0.02) break;
        // What is still moving is no more certain than its last step.
        fit.uncertainty = {std::hypot(fit.uncertainty.column, step.column),
                           std::hypot(fit.uncertainty.tilt, step.tilt)};
    }
    return fit;
}

}  // namespace tomodesk::align
