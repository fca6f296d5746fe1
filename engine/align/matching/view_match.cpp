#include "engine/align/matching/view_match.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "engine/align/matching/band_pass.hpp"
#include "engine/align/matching/least_squares.hpp"
#include "engine/align/parabola.hpp"

namespace tomodesk::align {
namespace {

float inner(const float* a, const float* b, Index count) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (Index k = 0; k < count; ++k) sum += a[k] * b[k];
    return sum;
}

/// The correlation of `fixed` with `moved` after a shift, which is the smaller the less they overlap.
double likeness(const Image& moved, const Image& fixed, Index right, Index down) {
    const Range columns = Range{0, fixed.columns}.within(Range{0, fixed.columns}.shifted(right));
    const Range rows = Range{0, fixed.rows}.within(Range{0, fixed.rows}.shifted(down));
    double sum = 0;
    for (Index row = rows.begin; row < rows.end; ++row)
        sum += inner(fixed.row(row) + columns.begin, moved.row(row - down) + columns.begin - right, columns.size());
    return sum;
}

/// Where the parabola through three values peaks, from the middle one.
double peakOffset(double before, double at, double after) {
    return dipOf(-before, -at, -after).offset;
}

/// From a coarser copy's answer, or else among all shifts.
std::pair<Index, Index> wholeShiftOnto(const Image& moved, const Image& fixed) {
    constexpr Index smallSide = 40;
    const Index columnBin = fixed.columns > smallSide ? 2 : 1, rowBin = fixed.rows > smallSide ? 2 : 1;
    const Index mostDown = fixed.rows < leastRowsForTilt ? 0 : fixed.rows / 4;
    Range rights = Range{0, 1}.grown(fixed.columns / 4), downs = Range{0, 1}.grown(mostDown);
    if (columnBin * rowBin > 1) {
        const auto [right, down] = wholeShiftOnto(binned(moved, columnBin, rowBin), binned(fixed, columnBin, rowBin));
        rights = Range{0, 1}.shifted(right * columnBin).grown(2);
        downs = Range{0, 1}.shifted(down * rowBin).grown(std::min<Index>(mostDown, 2));
    }
    std::pair<Index, Index> best;
    double most = likeness(moved, fixed, 0, 0);
    for (Index down = downs.begin; down < downs.end; ++down)
        for (Index right = rights.begin; right < rights.end; ++right)
            if (const double here = likeness(moved, fixed, right, down); here > most) {
                most = here;
                best = {right, down};
            }
    return best;
}

}  // namespace

Image detailOf(const Image& view) {
    return bandPassed(view, std::max<Index>(view.columns / 8, 4));
}

ViewMatch matchViews(const Image& measured, const Image& computed, MatchRules rules) {
    // What a gain, the two shifts and a turn do to the computed image; and the measured image with its slope.
    enum Term : std::uint8_t { gain, right, down, turn, target, targetSlope, terms };
    constexpr Index margin = 3, unknowns = target;
    constexpr double samplesInBlur = 12, longestStep = 1.5;
    const Index count = measured.columns - 2 * margin, rowMargin = measured.rows >= leastRowsForTilt ? 2 : 0;
    const auto aspect = static_cast<float>(rules.aspect);
    Image lines(count, terms, 0);
    std::array<std::array<double, terms>, terms> sums{};
    for (Index row = rowMargin; row < measured.rows - rowMargin; ++row) {
        const float *c = computed.row(row) + margin, *m = measured.row(row) + margin;
        const Index toNextRow = rowMargin > 0 ? computed.columns : 0;
        const float y = rules.turns ? (row - 0.5f * (measured.rows - 1)) * aspect : 0;
        const float perColumn = rules.turns ? 1 / aspect : 0, middle = 0.5f * (count - 1);
        std::copy_n(c, count, lines.row(gain));
        std::copy_n(m, count, lines.row(target));
#pragma omp simd
        for (int k = 0; k < count; ++k) {
            const float across = (c[k + 1] - c[k - 1]) / 2, along = (c[k + toNextRow] - c[k - toNextRow]) / 2;
            lines.row(right)[k] = across;
            lines.row(down)[k] = along;
            lines.row(turn)[k] = across * y - along * (k - middle) * perColumn;
            lines.row(targetSlope)[k] = (m[k + 1] - m[k - 1]) / 2;
        }
        for (Index i = 0; i <= target; ++i)
            for (Index j = i; j <= target; ++j) sums[i][j] += inner(lines.row(i), lines.row(j), count);
        sums[right][targetSlope] += inner(lines.row(right), lines.row(targetSlope), count);
    }
    const double energy = sums[target][target];
    if (!(sums[gain][target] > 0 && sums[right][right] > 0)) return {.energy = energy, .mismatch = energy};

    Vector matrix, products;
    for (Index i = 0; i < unknowns; ++i) {
        for (Index j = 0; j < unknowns; ++j) matrix.push_back(sums[std::min(i, j)][std::max(i, j)]);
        products.push_back(sums[i][target]);
    }
    // An image that hardly changes in one direction must not be pushed far along it.
    const double damping = 1e-3 * (sums[right][right] + sums[down][down]);
    matrix[right * (unknowns + 1)] += damping;
    matrix[down * (unknowns + 1)] += damping;
    matrix[turn * (unknowns + 1)] += damping * count * count / 12;
    const Vector factors = solved(matrix, products);
    // The measured image is sharper than the computed one, so a shift changes it by more.
    const double contrast = sums[gain][target] / sums[gain][gain];
    const double steepness = std::max(contrast, sums[right][targetSlope] / sums[right][right]);
    const auto limited = [&](Term term, double most) { return std::clamp(factors[term] / steepness, -most, most); };
    const double mismatch = std::max(energy - contrast * sums[gain][target], 0.0);
    const double noise = samplesInBlur * mismatch / (count * (measured.rows - 2 * rowMargin));
    return {{limited(right, longestStep), limited(down, longestStep), limited(turn, 2 * longestStep / count) / degree},
            noise / (steepness * steepness) *
                (1 / sums[right][right] + (rowMargin > 0 ? 1 / (sums[down][down] + damping) : 0)),
            energy,
            mismatch};
}

ViewMotion shiftOnto(const Image& moved, const Image& fixed) {
    const auto [right, down] = wholeShiftOnto(moved, fixed);
    const auto near = [&](Index across, Index along) { return likeness(moved, fixed, right + across, down + along); };
    return {right + peakOffset(near(-1, 0), near(0, 0), near(1, 0)),
            fixed.rows < leastRowsForTilt ? 0 : down + peakOffset(near(0, -1), near(0, 0), near(0, 1))};
}

}  // namespace tomodesk::align
