#include "engine/align/opposite_rays.hpp"

#include <algorithm>

#include "engine/align/reduced_views.hpp"
#include "engine/core/in_order.hpp"

namespace tomodesk::align {
namespace {

constexpr Index pixelsToRead = Index{1} << 27, pixelsToCompare = Index{1} << 20;

std::set<Index> viewsIn(const auto& plan) {
    std::set<Index> views;
    for (const auto& blends : plan)
        for (const auto& blend : blends)
            if (blend) views.insert({blend->from, blend->to});
    return views;
}

}  // namespace

OppositeRays::OppositeRays(const Array& integrals, const CircularScan& scan, Range rows, Index mostRows)
    : integrals_(integrals.rows(rows)), scan_(scan), circle_(scan.angles) {
    const double rowShrink = scan.beam == Beam::fan ? scan.magnification() : 1;
    layout_ = {
        .columns = {0, 1, scan.columns},
        .rows = Spacing{static_cast<double>(rows.begin), 1, rows.size()}.binned((rows.size() - 1) / mostRows + 1),
        .centralRow = scan.centerRow.value_or(0.5 * (scan.rows - 1)),
        .pixelHeight = scan.pixelHeight / rowShrink / scan.pixelWidth,
        .parting = scan.beam == Beam::cone ? fanAngle(0.5 * scan.columns) * degree : 0};
    chooseHeadings();
    const Index mostViews = std::clamp<Index>(pixelsToRead / integrals_.shape().planeSize(), 96, 720);
    const Index needed = std::ssize(viewsIn(plan(0.5 * (scan.columns - 1), 1)));
    thinned_ = scan.beam != Beam::parallel && needed > 1.25 * mostViews;
    if (thinned_) circle_ = circle_.thinned((needed - 1) / mostViews + 1);
}

double OppositeRays::fanAngle(double offset) const {
    if (scan_.beam == Beam::parallel) return 0;
    const double slope = offset * scan_.pixelWidth / scan_.sourceDetector;
    return (scan_.detector == DetectorShape::flat ? std::atan(slope) : slope) / degree;
}

double OppositeRays::seamWidth() const {
    return 0.5 * scan_.columns * seam_ * degree;
}

void OppositeRays::chooseHeadings() {
    // For each heading: how many of some rays across the fan were measured from both sides.
    constexpr int raysEachSide = 8;
    const double halfFan = fanAngle(0.5 * scan_.columns);
    std::map<Index, std::pair<double, int>> candidates;
    int most = 0;
    for (const double heading : circle_.angles()) {
        int count = 0;
        for (int ray = -raysEachSide; ray <= raysEachSide; ++ray) {
            const double fan = halfFan * ray / raysEachSide;
            count += circle_.at(heading + fan) && circle_.at(heading + 180 - fan);
        }
        // Headings half a turn apart make the same pair.
        const Index place = std::llround(std::fmod(heading + 0.25 * circle_.step(), 180) / circle_.step() - 0.25);
        if (count > candidates[place].second) candidates[place] = {heading, count};
        most = std::max(most, count);
    }
    std::vector<double> good;
    for (const auto& [place, candidate] : candidates)
        if (candidate.second >= std::max(raysEachSide / 2, 2 * most / 3)) good.push_back(candidate.first);

    const Index mostPairs = scan_.beam == Beam::parallel && scan_.rows > 1 ? 24 : 180;
    const Index affordable = std::clamp<Index>(pixelsToCompare / (scan_.columns * layout_.rows.count), 6, mostPairs);
    const Index count = std::min(affordable, std::ssize(good));
    for (Index k = 0; k < count; ++k) headings_.push_back(good[(2 * k + 1) * good.size() / (2 * count)]);
    if (count > 0) return;

    // A half turn usually ends a step early. Both of its ends are extrapolated to the middle of that gap.
    const auto [first, last] = circle_.arc();
    const double gap = first + 180 - last;
    if (gap > 3.01 * circle_.step() || !circle_.at(first - 0.5 * gap, std::abs(gap))) return;
    seam_ = std::max(gap, 0.5 * circle_.step());
    headings_.push_back(first - 0.5 * gap);
}

std::vector<OppositeRays::Blends> OppositeRays::plan(double center, int sense) const {
    const double perColumn = sense * std::cos(scan_.tilt * degree);
    std::vector<double> fan(scan_.columns);
    for (Index column = 0; column < scan_.columns; ++column) fan[column] = fanAngle((column - center) * perColumn);
    std::vector<Blends> all;
    for (const double heading : headings_)
        for (const double side : {0, 180}) {
            Blends& blends = all.emplace_back();
            for (const double angle : fan) blends.push_back(circle_.at(heading + side + angle, seam_));
        }
    return all;
}

void OppositeRays::read(const std::set<Index>& views, Progress& progress) {
    std::vector<Index> unread;
    std::ranges::copy_if(views, std::back_inserter(unread),
                         [&](Index view) { return views_.try_emplace(view).second; });
    const auto bin = static_cast<Index>(layout_.rows.step);
    std::vector<Image> images =
        ReducedViews::read(integrals_, unread, Range{0, layout_.rows.count * bin}.split(bin), 1, progress).images;
    for (std::size_t k = 0; k < unread.size(); ++k) views_.at(unread[k]) = std::move(images[k]);
}

Image OppositeRays::assemble(const Blends& blends) const {
    Image image(scan_.columns, layout_.rows.count);
    for (Index begin = 0, end = 0; begin < image.columns; begin = end) {
        const auto& blend = blends[end++];
        if (!blend) continue;
        while (end < image.columns && blends[end] && blends[end]->from == blend->from && blends[end]->to == blend->to)
            ++end;
        const Image &from = views_.at(blend->from), &to = views_.at(blend->to);
        for (Index row = 0; row < image.rows; ++row)
            for (Index k = begin; k < end; ++k)
                image.row(row)[k] = from.row(row)[k] + blends[k]->share * (to.row(row)[k] - from.row(row)[k]);
    }
    return image;
}

MirrorPairs OppositeRays::pairs(double center, int sense, Progress& progress) {
    const std::vector<Blends> blends = plan(center, sense);
    read(viewsIn(blends), progress);
    MirrorPairs result{layout_, std::vector<MirrorPairs::Pair>(headings_.size())};
    forEachInOrder(std::ssize(blends), progress, [&](Index k) {
        (k % 2 == 0 ? result.pairs[k / 2].front : result.pairs[k / 2].back) = assemble(blends[k]);
    });
    return result;
}

}  // namespace tomodesk::align
