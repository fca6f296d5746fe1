#include "engine/align/matching/motion_start.hpp"

#include <algorithm>

#include "engine/align/matching/band_pass.hpp"
#include "engine/align/matching/view_match.hpp"
#include "engine/core/in_order.hpp"
#include "engine/core/quantile.hpp"

namespace tomodesk::align {

bool levelAir(const ReducedScan& scan, Progress& progress) {
    constexpr float mostAtSides = 0.05f, mostBelowAir = 0.1f;
    const Shape shape = scan.values.shape();
    const Index bin = std::max<Index>(shape.columns / 32, 1);
    std::vector<std::uint8_t> inAir(shape.planes);
    Progress unheard({}, &progress);
    forEachInOrder(shape.planes, unheard, [&](Index view) {
        Image image = imageOf(scan.values, view);
        const Image cells = binned(binned(image, 1, std::min(bin, shape.rows)), bin, 1);
        std::vector<float> left, right;
        for (Index row = 0; row < cells.rows; ++row) {
            left.push_back(cells.row(row)[0]);
            right.push_back(cells.row(row)[cells.columns - 1]);
        }
        const float air = std::min(median(left), median(right));
        const auto [least, most] = std::ranges::minmax(cells.values);
        const float atSides = std::max(std::ranges::max(left), std::ranges::max(right));
        inAir[view] = atSides - air < mostAtSides * (most - air) && air - least < mostBelowAir * (most - air);
        for (float& value : image.values) value -= air;
        store(image, scan.values, view);
    });
    return std::ranges::count(inAir, 0) == 0;
}

void removeBackground(const ReducedScan& scan, Progress& progress) {
    Progress unheard({}, &progress);
    forEachInOrder(scan.values.shape().planes, unheard, [&](Index view) {
        Image image = imageOf(scan.values, view);
        const Index reach = image.columns / 12;
        std::ranges::transform(image.values, boxMean(boxMean(image, reach, reach), reach, reach).values,
                               image.values.begin(), std::minus());
        store(image, scan.values, view);
    });
}

std::optional<std::vector<ViewMotion>> chainedShifts(const ReducedScan& scan, Progress& progress) {
    constexpr double longJump = 1.5;
    const Index views = scan.values.shape().planes;
    std::vector<ViewMotion> motion(views);
    Progress unheard({}, &progress);
    forEachInOrder(views - 1, unheard, [&](Index k) {
        motion[k + 1] = shiftOnto(detailOf(imageOf(scan.values, k + 1)), detailOf(imageOf(scan.values, k)));
    });
    if (std::ranges::none_of(motion, [](ViewMotion jump) { return std::hypot(jump.right, jump.down) > longJump; }))
        return {};
    double mean = 0;
    for (Index k = 1; k < views; ++k) {
        motion[k] = {motion[k - 1].right + motion[k].right * scan.reduction.columns,
                     motion[k - 1].down + motion[k].down * scan.reduction.rows};
        mean += motion[k].right / views;
    }
    for (ViewMotion& view : motion) view.right -= mean;
    return motion;
}

void centerMasses(const ReducedScan& scan, double axis, std::vector<ViewMotion>& motion, Progress& progress) {
    Progress unheard({}, &progress);
    forEachInOrder(std::ssize(motion), unheard, [&](Index view) {
        const Image image = imageOf(scan.values, view), sums = binned(image, 1, image.rows);
        double mass = 0, moment = 0;
        for (Index column = 0; column < sums.columns; ++column) {
            mass += sums.values[column];
            moment += sums.values[column] * (column + 0.5);
        }
        if (mass > 0) motion[view].right = axis - (moment / mass * scan.reduction.columns - 0.5);
    });
}

}  // namespace tomodesk::align
