#include "engine/operator/layers/layering.hpp"

#include <algorithm>
#include <numeric>

#include "engine/backend/keys.hpp"
#include "engine/operator/layers/upright_view.hpp"

namespace tomodesk {
namespace {

constexpr int thinnest = 16, thickest = 128;
/// In voxels, between a source and the grid.
constexpr double leastClearance = 16;
constexpr double leastDepth = 0.05, mostRowsPerPlane = 32, mostSlant = 16;
/// A ray may meet a voxel up to this many times as far from its source as the middle of the voxel's layer.
constexpr float nearestMiddle = 1.6f;
/// Narrower grids take too little time either way.
constexpr Index leastAutomaticWidth = 256;

/// What grouping needs to know of a view.
struct Station {
    int view, axis;
    double q, height;
    /// From the source to the grid's nearest slice along q.
    double clearance;
    /// Planes that the steepest ray rises for each step along q.
    double slope;

    /// Views on two sides of the grid are never in one group.
    int side() const { return 2 * axis + (q > 0 ? 1 : 0); }
};

struct Survey {
    std::vector<Station> stations;
    double columnsPerVoxel = 0;
    std::string obstacle;
};

double clearanceAlong(const Grid& grid, Vec3 source, int axis) {
    const auto last = static_cast<double>((axis == 0 ? grid.size.columns : grid.size.rows) - 1);
    return std::max(-source[axis], source[axis] - last);
}

/// The axis that the ray to the grid's middle follows, unless the source is too near along it. As in Joseph's method,
/// the margin keeps 45 degrees away from the tie.
int axisOf(const Grid& grid, Vec3 source) {
    const Vec3 ray = grid.indexAt(grid.middle()) - source;
    const int axis = std::abs(ray.x) > 1.0001 * std::abs(ray.y) ? 0 : 1;
    return clearanceAlong(grid, source, axis) >= leastClearance ? axis : 1 - axis;
}

/// Sets the station's slope, or returns why the view's rays don't suit layers.
std::string measureRays(const UprightView& view, Index rows, LayeredUse use, Station& station) {
    const Range columns = view.shadow();
    if (columns.empty()) return {};
    for (const Index column : {columns.begin, columns.end - 1})
        for (const Index row : {Index{-1}, rows}) {
            const Vec3 ray = view.ray(static_cast<double>(column), static_cast<double>(row));
            const double forward = station.q > 0 ? -ray.y : ray.y;
            if (!(std::abs(ray.x) < mostSlant * forward)) return "the fan of rays is too wide";
            if (use == LayeredUse::projector && std::abs(ray.z) > std::max(std::abs(ray.x), forward))
                return "some rays cross more slices than voxels of a slice";
            station.slope = std::max(station.slope, std::abs(ray.z) / forward);
        }
    return {};
}

Survey survey(const Geometry& upright, const Grid& grid, LayeredUse use) {
    if (upright.beam != Beam::cone) return {.obstacle = "the beam is not a cone"};
    if (upright.detector != DetectorShape::flat) return {.obstacle = "the detector is curved"};
    if (!standsUpright(upright, grid)) return {.obstacle = "the detector leans too far from the volume's z axis"};
    Survey found;
    const double ground = grid.indexAt({}).z;
    for (int index = 0; index < upright.viewCount(); ++index) {
        const Vec3 source = grid.indexAt(upright.views[index].source);
        const int axis = axisOf(grid, source);
        const UprightView view(upright, upright.views[index], grid, axis);
        Station station{index, axis, source[axis], source.z - ground, clearanceAlong(grid, source, axis), 0};
        if (!(station.clearance >= leastClearance && view.leastDepth() >= leastDepth))
            return {.obstacle = "the source comes too near to the volume"};
        if (view.mostRowsPerPlane() > mostRowsPerPlane)
            return {.obstacle = fmt::format("a slice covers more than {} detector rows", mostRowsPerPlane)};
        if (std::string reason = measureRays(view, upright.rows, use, station); !reason.empty())
            return {.obstacle = std::move(reason)};
        found.stations.push_back(station);
        found.columnsPerVoxel += view.columnsPerVoxel() / static_cast<double>(upright.viewCount());
    }
    return found;
}

/// A group while it grows. Its source is the mean of its views', so that their errors cancel.
class Gathering {
public:
    Gathering with(const Station& station) const {
        Gathering more = *this;
        more.axis_ = station.axis;
        more.q_.add(station.q);
        more.height_.add(station.height);
        more.clearance_ = std::min(clearance_, station.clearance);
        more.slope_ = std::max(slope_, station.slope);
        return more;
    }

    double misplacement(int thickness) const {
        const double half = 0.5 * (thickness - 1);
        return half * (slope_ * q_.furthest() + height_.furthest()) / (clearance_ + half);
    }
    Layering::Group group() const { return {axis_, q_.mean(), height_.mean()}; }

private:
    struct Spread {
        double low = INFINITY, high = -INFINITY, sum = 0, count = 0;

        void add(double value) { *this = {std::min(low, value), std::max(high, value), sum + value, count + 1}; }
        double mean() const { return sum / count; }
        double furthest() const { return std::max(high - mean(), mean() - low); }
    };

    int axis_ = 0;
    Spread q_, height_;
    double clearance_ = INFINITY, slope_ = 0;
};

/// Takes the stations in their order, each into the last group while that keeps the bound.
void group(const std::vector<Station>& stations, Layering& layering) {
    layering.groups.clear();
    layering.groupOf.resize(stations.size());
    Gathering gathering;
    int side = -1;
    for (const Station& station : stations) {
        gathering = gathering.with(station);
        if (station.side() != side || gathering.misplacement(layering.thickness) > Layering::mostMisplacement) {
            gathering = Gathering().with(station);
            layering.groups.emplace_back();
        }
        side = station.side();
        layering.groups.back() = gathering.group();
        layering.groupOf[station.view] = static_cast<int>(layering.groups.size()) - 1;
    }
}

/// The time of the two resamplings over that of the product, as measured on CPUs and GPUs alike.
double overhead(const Layering& layering) {
    const double forEachLayer = layering.use == LayeredUse::fdk ? 10 : 14, forEachGroup = 14;
    return forEachLayer * layering.columnsPerVoxel / layering.thickness +
           forEachGroup * static_cast<double>(layering.groups.size()) / static_cast<double>(layering.groupOf.size());
}

Layering cheapest(Survey found, LayeredUse use) {
    // Thicker layers would stretch their labels so far apart that they lose detail.
    const double thickestHere =
        std::clamp<double>(std::ranges::min(found.stations, {}, &Station::clearance).clearance / 8, thinnest, thickest);
    std::optional<Layering> best;
    // A circle's sources differ in distance, and a helix's also in height.
    for (const auto order : {&Station::q, &Station::height}) {
        // Rounded, so that noise in the last digits doesn't decide between mirrored views.
        std::ranges::sort(found.stations, {}, [&](const Station& station) {
            return std::tuple{station.side(), std::round(1024 * station.*order), station.view};
        });
        Layering trial{.use = use, .columnsPerVoxel = found.columnsPerVoxel};
        for (trial.thickness = thinnest; trial.thickness <= thickestHere; trial.thickness += thinnest) {
            group(found.stations, trial);
            if (!best || overhead(trial) < overhead(*best)) best = trial;
        }
    }
    return *best;
}

}  // namespace

bool Layering::gains() const {
    // The direct method takes three to seven times as long as the product.
    return overhead(*this) < 2;
}

Layering Layering::everyNthView(Index first, Index step) const {
    Layering part{use, thickness, {}, {}, columnsPerVoxel};
    for (Index view = first; view < std::ssize(groupOf); view += step) part.groupOf.push_back(groupOf[view]);
    std::vector<int> used = part.groupOf;
    std::ranges::sort(used);
    used.erase(std::ranges::unique(used).begin(), used.end());
    for (const int group : used) part.groups.push_back(groups[group]);
    for (int& group : part.groupOf) group = static_cast<int>(std::ranges::lower_bound(used, group) - used.begin());
    return part;
}

LayeredTask Layering::task(const Geometry& detector, Index firstView, const Grid& slab) const {
    // Labels are counted from the slab's first plane, but lie at whole steps from the world's origin.
    const double ground = slab.indexAt({}).z;
    LayeredTask made{.use = use,
                     .volume = slab.size,
                     .stack = detector.stackShape(),
                     .voxel = slab.voxel.as<float>(),
                     .thickness = thickness,
                     .firstHeight = static_cast<float>(std::remainder(ground, double{labelStep}))};
    std::vector<int> order(detector.views.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int view) { return groupOf[firstView + view]; });
    const Group* last = nullptr;
    for (const int index : order) {
        const Group& own = groups[groupOf[firstView + index]];
        const UprightView upright(detector, detector.views[index], slab, own.axis);
        if (upright.shadow().empty()) continue;
        const auto place = static_cast<int>(made.views.size());
        if (std::exchange(last, &own) != &own)
            made.groups.push_back({own.axis, static_cast<float>(own.sourceQ),
                                   static_cast<float>(own.sourceHeight + ground), place, place});
        ++made.groups.back().endView;
        const LayeredView& view = made.views.emplace_back(upright.layered(use, index));
        const auto rowsPerPlane = static_cast<float>(upright.mostRowsPerPlane());
        made.leastDepth = std::min(made.leastDepth, std::abs(view.rowsPerPlane) / rowsPerPlane);
        made.mostRowsPerLabel = std::max(made.mostRowsPerLabel, nearestMiddle * labelStep * rowsPerPlane);
        for (const int column : {view.firstColumn, view.endColumn - 1})
            made.leastSheetSlope =
                std::min(made.leastSheetSlope, std::abs(RaySheet(view, static_cast<float>(column)).away.perP));
    }
    return made;
}

bool standsUpright(const Geometry& geometry, const Grid& grid) {
    // In pixels, over the detector's height.
    constexpr double roundingError = 1e-3;
    return std::ranges::all_of(geometry.views, [&](const View& view) {
        return length(cross(view.v, grid.axes[2])) * static_cast<double>(geometry.rows) <
               roundingError * length(view.u);
    });
}

std::optional<Layering> chooseLayering(const Workspace& workspace, const Geometry& upright, const Grid& grid,
                                       LayeredUse use, std::string obstacle) {
    const bool demanded = workspace.projector() == ProjectorKind::Layered;
    if (workspace.projector() == ProjectorKind::Direct) return std::nullopt;
    if (!demanded && std::min(grid.size.columns, grid.size.rows) < leastAutomaticWidth) return std::nullopt;
    if (workspace.precision() == Precision::exact) obstacle = "the precision is exact";
    Survey found = obstacle.empty() ? survey(upright, grid, use) : Survey{.obstacle = std::move(obstacle)};
    if (!found.obstacle.empty()) {
        if (demanded) throw OptionError(keys::projector, "layered can't be used, since {}", found.obstacle);
        return std::nullopt;
    }
    Layering layering = cheapest(std::move(found), use);
    if (!demanded && !layering.gains()) return std::nullopt;
    return layering;
}

}  // namespace tomodesk
