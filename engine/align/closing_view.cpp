// Views that are n steps apart differ by a floor, of noise and drift, plus about k n^2. So moving one end of the scan a
// step inwards adds k if the ends coincide, and 3 k if they don't; and 3 k is what one more step adds to neighbours.
#include "engine/align/closing_view.hpp"

#include <algorithm>
#include <array>

#include "engine/align/axis_fit.hpp"
#include "engine/align/axis_search.hpp"
#include "engine/align/reduced_views.hpp"

namespace tomodesk::align {

bool lastViewRepeatsFirst(const Array& integrals, bool halfTurn, double step, Progress& progress) {
    const Index last = integrals.shape().planes - 1;
    // A step moves the rim by less than a sample.
    const auto columns = static_cast<Index>(std::clamp(1.6 / (step * degree), 64.0, 512.0));
    const ReducedViews views = ReducedViews::readWhole(
        integrals, std::array<Index, 6>{0, 1, 2, last, last - 1, last - 2}, columns, columns, progress);
    const Spacing& spacing = views.layout.columns;
    const Axis middle{spacing.at(0.5 * (spacing.count - 1)), 0};
    const auto mismatch = [&](int first, int second, Axis& axis) {
        const bool opposite = halfTurn && first / 3 != second / 3;
        const Image& back = views.images[second];
        const MirrorPairs pair{views.layout, {{views.images[first], opposite ? back : mirrored(back)}}};
        if (!opposite) return fitAxis(pair, middle, views.layout.tall(), progress).mismatch;
        if (axis.column == 0) axis = searchAxis(pair, std::array{0.0}, progress).axis;
        const AxisFit fit = fitAxis(pair, axis, views.layout.tall(), progress);
        axis = fit.axis;
        return fit.mismatch;
    };
    Axis axis;
    const double ends = mismatch(0, 3, axis);
    const auto [nearer, further] = std::minmax({mismatch(1, 3, axis), mismatch(0, 4, axis)});
    const auto [slower, faster] = std::minmax({mismatch(0, 1, axis), mismatch(3, 4, axis)});
    const double growth = (mismatch(0, 2, axis) + mismatch(3, 5, axis) - slower - faster) / 2;
    // If the whole sample only shifts, as a single ball does, the fits leave nothing but the errors of interpolation.
    const auto unfitted = [&](int second) {
        return mismatchAt({views.layout, {{views.images[0], mirrored(views.images[second])}}}, middle, progress);
    };
    const double leastGrowth = std::max(0.015 * (unfitted(2) - unfitted(1)), 1e-6);
    // Where the sample's parts turn back, views on both sides of the ends look alike.
    const bool movesOn =
        growth > std::max(0.4 * faster, leastGrowth) && mismatch(1, 4, axis) > further && nearer > ends;
    return movesOn && (ends < 0.3 * slower || (further - ends < 0.55 * growth && nearer - ends > 0.15 * growth));
}

}  // namespace tomodesk::align
