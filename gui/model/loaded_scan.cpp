#include "gui/model/loaded_scan.hpp"

#include "engine/arguments/arguments.hpp"
#include "gui/model/text.hpp"

namespace tomodesk::gui {
namespace {

/// The column and row that the ray through `position` meets; none behind the source.
std::optional<QPointF> shadowOf(const Geometry& geometry, const View& view, Vec3 position) {
    Vec3 source = view.source;
    if (geometry.beam == Beam::fan) source.z = position.z;
    const Vec3 ray = geometry.beam == Beam::parallel ? view.source : position - source;
    const QPointF middle(0.5 * (geometry.columns - 1), 0.5 * (geometry.rows - 1));
    const Vec3 normal = cross(view.u, view.v);
    const double reach = dot(view.middle - position, normal) / dot(ray, normal);
    if (!std::isfinite(reach) || (geometry.beam != Beam::parallel && reach < -0.95)) return {};
    const Vec3 hit = position + ray * reach - view.middle;
    QPointF offset = QPointF(dot(cross(hit, view.v), normal), dot(cross(view.u, hit), normal)) / dot(normal, normal);
    if (geometry.detector == DetectorShape::cylindrical) {
        const double perColumn = length(view.u) / length(Geometry::cylinderRadius(view));
        const double angle = std::atan(offset.x() * perColumn);
        const double sourceRow = dot(source - view.middle, view.v) / dot(view.v, view.v);
        offset = {angle / perColumn, std::lerp(sourceRow, offset.y(), std::cos(angle))};
    }
    return middle + offset;
}

std::optional<QLineF> shadowOf(const Geometry& geometry, Index view, Vec3 from, Vec3 to) {
    if (view >= geometry.viewCount()) return {};
    const auto first = shadowOf(geometry, geometry.views[view], from),
               second = shadowOf(geometry, geometry.views[view], to);
    return first && second ? std::optional(QLineF(*first, *second)) : std::nullopt;
}

}  // namespace

Job without(Job job, std::initializer_list<Step> steps) {
    for (const Option& each : optionTable())
        if (std::ranges::count(steps, each.step) > 0) job.unset(each);
    return job;
}

ResolvedJob asTyped(const Job& job) {
    ResolvedJob resolved;
    for (const auto& [name, value] : job.values()) resolved.settings.emplace(name, Setting{value, Origin::typed});
    return resolved;
}

bool sameVolume(const Job& first, const Job& second) {
    return without(first, {Step::output, Step::shape, Step::segment}) ==
           without(second, {Step::output, Step::shape, Step::segment});
}

std::shared_ptr<const LoadedScan> LoadedScan::of(const Job& job, ResolvedJob resolved, int opening,
                                                 std::shared_ptr<const InputStamps> inputs) {
    const Job settled = settledJob(without(job, {Step::output, Step::shape, Step::segment}), resolved);
    return std::make_shared<LoadedScan>(job, std::move(resolved), opening, settled, std::move(inputs));
}

QList<std::pair<int, int>> boxEdges() {
    QList<std::pair<int, int>> edges;
    for (int corner = 0; corner < 8; ++corner)
        for (const int step : {1, 2, 4})
            if ((corner & step) == 0) edges.append({corner, corner | step});
    return edges;
}

Index LoadedScan::frameCount(FrameKind kind) const {
    return kind == FrameKind::flat   ? resolved.flatCount
           : kind == FrameKind::dark ? resolved.darkCount
                                     : resolved.frames.planes;
}

std::optional<QLineF> LoadedScan::axisOnDetector(Index view) const {
    const auto part = shadowOf(resolved.scanGeometry, view, {}, {0, 0, resolved.grid.voxel.z});
    if (!part || std::abs(part->dy()) < 1e-3 * std::abs(part->dx()) || part->dy() == 0) return {};
    const auto atRow = [&](double row) { return part->pointAt((row - part->y1()) / part->dy()); };
    return QLineF(atRow(-0.5), atRow(resolved.frames.rows - 0.5));
}

QList<QLineF> LoadedScan::gridOnDetector(Index view) const {
    QList<QLineF> lines;
    if (!runnable()) return lines;
    const auto corners = resolved.grid.corners(0.5);
    for (const auto& [from, to] : boxEdges())
        if (const auto line = shadowOf(resolved.scanGeometry, view, corners[from], corners[to])) lines.append(*line);
    return lines;
}

std::optional<std::pair<Index, Index>> LoadedScan::oppositeViews() const {
    if (!runnable() || !resolved.circular) return {};
    const std::vector<double>& angles = resolved.circular->angles;
    const std::vector<Index>& views = resolved.selection.views;
    const auto miss = [&](Index view) { return std::abs(std::remainder(angles[view] - angles[views[0]] - 180, 360)); };
    const Index opposite = std::ranges::min(views, {}, miss);
    constexpr double mostDegreesOff = 10;
    return miss(opposite) <= mostDegreesOff ? std::optional(std::pair(views[0], opposite)) : std::nullopt;
}

Job LoadedScan::withRegion(const Image& slice, const QRectF& region) const {
    const Grid& grid = resolved.grid;
    const Vec3 from = grid.indexAt(slice.positionOf(region.topLeft())),
               to = grid.indexAt(slice.positionOf(region.bottomRight()));
    Vec3 size = Vector3<Index>{grid.size.columns, grid.size.rows, grid.size.planes}.as<double>(), first;
    for (int axis = 0; axis < 3; ++axis) {
        if (std::abs(dot(grid.axes[axis], slice.grid.axes[2])) > 0.5) continue;
        first[axis] = std::round(std::min(from[axis], to[axis]));
        size[axis] = std::round(std::max(from[axis], to[axis])) - first[axis] + 1;
    }
    const Vec3 middle = grid.position(first + (size - Vec3{1, 1, 1}) / 2);
    // Short to read, and still on the same voxels to well within the precision of a float.
    const auto tidy = [&](int axis) {
        return std::abs(middle[axis]) < 1e-6 * grid.voxel[axis] ? 0 : roundedTo(middle[axis], 7);
    };
    return Job(job)
        .set(keys::size, Numbers{size.x, size.y, size.z})
        .set(keys::volumeCenter, Numbers{tidy(0), tidy(1), tidy(2)});
}

Job LoadedScan::withCrop(const QRectF& region) const {
    const auto span = [](double low, double high, Index count) {
        const auto inside = [&](double index) { return std::clamp<double>(std::round(index), 0, count - 1); };
        return Numbers{inside(low), inside(high)};
    };
    const QRectF box = region.normalized();
    return Job(job)
        .set(keys::cropColumns, span(box.left(), box.right(), resolved.frames.columns))
        .set(keys::cropRows, span(box.top(), box.bottom(), resolved.frames.rows));
}

QString commandText(const Job& job) {
    return qt(
        commandLine(Job(job).unset(keys::time), job.has(keys::viewsPerVolume) ? "volume-{time}.mha" : "volume.mha"));
}

QString scanName(const Job& job) {
    const std::filesystem::path& path = job.scan();
    const QString name = pathText(path.has_filename() ? path.filename() : path.parent_path().filename());
    return job.inputs.size() > 1 ? name + QString(" and %1 more").arg(job.inputs.size() - 1) : name;
}

}  // namespace tomodesk::gui
