#include "gui/model/display/sampling.hpp"
#include "gui/model/search.hpp"
#include "gui/model/slab.hpp"
#include "gui/model/text.hpp"
#include "gui/model/workbench.hpp"

namespace tomodesk::gui {
namespace {

using Kind = Request::Kind;

/// Without what leaves a single frame as it is, so that such edits don't read it again. Some corrections depend on
/// the geometry.
Job forFrames(const LoadedScan& scan, bool corrected) {
    return corrected ? scan.settled : without(scan.settled, {Step::geometry, Step::align, Step::reconstruct});
}

Request differenceOf(const ImagePointer& first, const ImagePointer& second) {
    if (!first || !second) return {};
    return {.kind = Kind::difference, .first = first, .second = second};
}

Vec3 obliqueNormal(const Grid& grid, const ViewSettings& view) {
    return obliquePlane(grid, view.azimuth, view.slope, {}).axes[2];
}

double finestStep(const Grid& grid) {
    return std::min({grid.voxel.x, grid.voxel.y, grid.voxel.z});
}

}  // namespace

Panes::Panes(Workbench& workbench)
    : workbench_(workbench), scan_(workbench.scan()), runs_(workbench.runs()), gallery_(workbench.messages()) {}

void Panes::scanOpened() {
    gallery_.clear();
    view_ = {.page = Page::scan, .guides = view_.guides, .smooth = view_.smooth, .colourMap = view_.colourMap};
}

void Panes::jobEdited() {
    view_.sweep.reset();
    if (view_.page <= Page::reconstruct) view_.shown = 0;
}

void Panes::resultAppeared(int id) {
    for (const ResultPointer& earlier : runs_.results())
        if (earlier->id != id) view_.compared = earlier->id;
    view_.shown = id;
}

void Panes::editView(const std::function<void(ViewSettings&)>& edit) {
    const ViewSettings before = view_;
    edit(view_);
    if (picksAir(before.tool) && (!picksAir(view_.tool) || view_.maximised != Pane::projection)) {
        view_.maximised.reset();
        view_.corrected = true;
        if (picksAir(view_.tool)) view_.tool = Tool::point;
    }
    if (view_.corrected != before.corrected || view_.frameKind != before.frameKind) view_.windows.erase(Scale::frames);
    if (view_ != before) sync();
}

bool Panes::canShow(Page page) const {
    if (page == Page::start || page == Page::queue) return true;
    if (page > Page::inspect && page < Page::exporting) return !runs_.results().isEmpty();
    return scan_ || (page >= Page::inspect && !runs_.results().isEmpty());
}

void Panes::showPage(Page page) {
    if (!canShow(page) || page == view_.page) return;
    editView([&](ViewSettings& view) {
        view.page = page;
        view.maximised.reset();
        view.sweep.reset();
        if (view.tool == Tool::region || view.tool == Tool::angle || view.tool == Tool::circle ||
            view.tool == Tool::turn)
            view.tool = Tool::point;
        if (page == Page::analyze && view.overlay <= Overlay::material) view.overlay = Overlay::pores;
        if (page != Page::scan) view.frameKind = FrameKind::projection;
        if (page == Page::correct) {
            view.before = scan_;
            view.corrected = true;
        }
        if (page >= Page::inspect && view.shown == 0 && !runs_.results().isEmpty())
            view.shown = runs_.results().last()->id;
    });
}

void Panes::sync() {
    const QList<ResultPointer>& results = runs_.results();
    if (view_.shown != 0 && !runs_.find(view_.shown)) view_.shown = results.isEmpty() ? 0 : results.last()->id;
    if (!runs_.find(view_.compared)) view_.compared = 0;
    if (!canShow(view_.page)) view_.page = scan_ ? Page::inspect : Page::start;
    view_.hasSlab = scan_ && hasSlab(scan_->resolved);
    workbench_.measurements().prune();
    workbench_.analysis().sync();
    std::map<Pane, Request> requests;
    for (const Pane pane : view_.allPanes())
        if (pane < Pane::scanner) requests[pane] = requestFor(pane);
    gallery_.show(requests);
    for (const auto& [pane, request] : requests)
        if (view_.box && view_.leaderOf(pane) == view_.leaderOf(view_.box->pane))
            gallery_.measure(pane, image(pane), {view_.box->span.p1(), view_.box->span.p2()});
    // The report is shown in one step only, and the search is about to change the scan.
    if (view_.page == Page::scan && !workbench_.searching())
        workbench_.health().check(*scan_);
    else
        workbench_.health().interrupt();
    Q_EMIT workbench_.changed();
}

ResultPointer Panes::shownResult() const {
    return view_.page >= Page::reconstruct ? runs_.find(view_.shown) : nullptr;
}

std::optional<Grid> Panes::shownGrid() const {
    if (const ResultPointer result = shownResult()) return result->volume.grid;
    return scan_ && scan_->runnable() ? std::optional(scan_->resolved.grid) : std::nullopt;
}

Vec3 Panes::crosshair() const {
    const std::optional<Grid> grid = shownGrid();
    if (!grid) return {};
    Vec3 index = grid->indexAt(nearestVoxel(*grid, view_.crosshair.value_or(grid->middle())));
    // While planes come in, the view follows the latest one up to the user's own.
    if (const ResultPointer result = shownResult(); result && result->state == Result::State::running)
        index.z = std::min<double>(index.z, result->planes.end - 1);
    return grid->position(index);
}

Index Panes::sinogramRow() const {
    const Index rows = scan_->resolved.frames.rows;
    return std::clamp<Index>(view_.row.value_or(rows / 2), 0, rows - 1);
}

Index Panes::frameIndex() const {
    return std::max<Index>(0, std::min(view_.frame, scan_->frameCount(view_.frameKind) - 1));
}

Request Panes::requestFor(Pane pane) const {
    switch (pane) {
        case Pane::reference:
            return referenceRequest();
        case Pane::slab:
        case Pane::besideSlab:
            return slabRequest(pane);
        case Pane::difference:
            if (view_.page == Page::correct && view_.before && view_.before->settled == scan_->settled)
                return {.note = "Change a correction to see what it does."};
            return differenceOf(image(view_.comparedPlane), image(Pane::reference));
        case Pane::mismatch:
            return differenceOf(gallery_.image(Pane::measured, 0), gallery_.image(Pane::measured, 1));
        case Pane::reprojected:
            if (const ImagePointer computed = gallery_.image(Pane::measured, 1))
                return {.kind = Kind::copy, .first = computed};
            return {};
        case Pane::measured: {
            const ResultPointer result = shownResult();
            if (!result || !result->scan || result->parent != 0 || result->state == Result::State::running)
                return {.note = "This needs a volume that was reconstructed here from its scan."};
            return {.kind = Kind::reprojection,
                    .job = result->scan->settled,
                    .opening = scan_->opening,
                    .result = result,
                    .index = place(pane).index};
        }
        default:
            return scaleOf(pane) == Scale::slices ? sliceRequest(pane) : projectionRequest(pane);
    }
}

Request Panes::sliceRequest(Pane pane) const {
    const std::optional<Grid> grid = shownGrid();
    if (!grid) return {.note = workbench_.obstacle()};
    const Grid plane = pane == Pane::oblique
                           ? obliquePlane(*grid, view_.azimuth, view_.slope, view_.crosshair.value_or(grid->middle()))
                           : orthogonalPlane(*grid, static_cast<int>(view_.leaderOf(pane)), crosshair());
    if (const ResultPointer result = shownResult())
        return {.kind = Kind::sampled,
                .result = result,
                .plane = plane,
                .layer = workbench_.analysis().layer(),
                .turned = workbench_.shaper().trialGrid()};
    if (!workbench_.unresolved().isEmpty()) return {.note = workbench_.unresolved()};
    Request request{.kind = Kind::live, .job = scan_->settled, .opening = scan_->opening, .plane = plane};
    if (pane == Pane::candidate) {
        request.kind = Kind::sweep;
        for (int at = 0; at < Sweep::count; ++at) request.centers.push_back(view_.sweep->center(at));
    }
    return request;
}

Request Panes::slabRequest(Pane pane) const {
    Request request = sliceRequest(Pane::xy);
    if (request.kind != Kind::live) return request;
    request.plane = slabPlane(scan_->resolved.grid, crosshair());
    if (pane == Pane::besideSlab) return request;
    if (const QString reason = slabObstacle(scan_->resolved); !reason.isEmpty()) return {.note = reason};
    request.kind = Kind::solved;
    request.job = slabJob(*scan_, request.plane);
    return request;
}

Request Panes::referenceRequest() const {
    const Request leader = sliceRequest(view_.comparedPlane);
    if (leader.kind == Kind::nothing) return {};
    if (view_.page == Page::align)
        return {.kind = Kind::live, .job = beforeFitting(*scan_), .opening = scan_->opening, .plane = leader.plane};
    const ResultPointer other = view_.page >= Page::inspect ? runs_.find(view_.compared) : nullptr;
    if (other) {
        // On the other volume's own pixels, but in just the same plane.
        Grid plane = orthogonalPlane(other->volume.grid, static_cast<int>(view_.comparedPlane), crosshair());
        plane.origin = plane.origin + plane.axes[2] * dot(leader.plane.origin - plane.origin, plane.axes[2]);
        return {.kind = Kind::sampled, .result = other, .plane = plane};
    }
    const std::shared_ptr<const LoadedScan>& live = view_.page == Page::correct ? view_.before : scan_;
    if (!live || !live->runnable()) return {.note = "There is nothing to compare with yet."};
    return {.kind = Kind::live, .job = live->settled, .opening = live->opening, .plane = leader.plane};
}

Request Panes::projectionRequest(Pane pane) const {
    Request request{.opening = scan_->opening, .corrected = view_.corrected};
    if (pane == Pane::sinogram) {
        request.kind = Kind::sinogram;
        request.index = sinogramRow();
    } else if (pane == Pane::projection) {
        if (scan_->frameCount(view_.frameKind) == 0) return {.note = "The scan has no such images."};
        request.kind = Kind::frame;
        request.frameKind = view_.frameKind;
        request.index = frameIndex();
        request.corrected &= view_.frameKind == FrameKind::projection;
    } else {
        const auto views = scan_->oppositeViews();
        const auto axis = views ? scan_->axisOnDetector(views->first) : std::nullopt;
        if (!axis)
            return {.note = scan_->runnable() ? "No two views of this scan are opposite." : workbench_.obstacle()};
        request.kind = Kind::opposite;
        request.corrected = true;
        request.axis = *axis;
        std::tie(request.index, request.other) = *views;
    }
    request.job = forFrames(*scan_, request.corrected);
    return request;
}

ImagePointer Panes::image(Pane pane) const {
    return gallery_.image(pane, pane == Pane::candidate && view_.sweep ? view_.sweep->index : 0);
}

Tint Panes::tint(Pane pane) const {
    if (!shownResult() || pane > Pane::oblique || !image(pane)) return {};
    const Analyzer& analysis = workbench_.analysis();
    // Until the plane has come, the map at hand may be that of another layer.
    const Gallery::Entry& entry = gallery_.entry(pane);
    if (const LayerPointer layer = analysis.layer(); layer && entry.images.size() > 1 && entry.layer.lock() == layer)
        return {.map = entry.images[1], .layer = layer};
    if (analysis.overlay() != Overlay::material) return {};
    return {analysis.threshold(), analysis.limitIn(*image(pane))};
}

Histogram Panes::histogram(Scale scale) const {
    if (const ResultPointer result = shownResult(); result && scale == Scale::slices) return result->histogram;
    std::optional<Histogram> first;
    for (const Pane pane : view_.allPanes()) {
        // All candidates are shown alike, and so are the two sides of a comparison.
        const ImagePointer shown = gallery_.image(pane);
        if (!shown || scaleOf(pane) != scale || view_.leaderOf(pane) == Pane::besideSlab) continue;
        if (!first) first = shown->histogram;
        // A main slice that holds only air would show its noise at full contrast.
        if (scale == Scale::slices && shown->histogram.bulk.high > 3 * first->bulk.high) first = shown->histogram;
    }
    return first.value_or(Histogram());
}

Interval Panes::window(Scale scale) const {
    if (const auto chosen = view_.windows.find(scale); chosen != view_.windows.end()) return chosen->second;
    const Interval bulk = histogram(scale).bulk;
    if (scale != Scale::differences) return bulk;
    // Differences within the engine's precision stay dark.
    constexpr double precision = 1e-3;
    const Scale compared = view_.allPanes().contains(Pane::mismatch) ? Scale::lineIntegrals : Scale::slices;
    const double reach =
        std::max({std::abs(bulk.low), std::abs(bulk.high), precision * histogram(compared).bulk.width()});
    return {-reach, reach};
}

Panes::Place Panes::place(Pane pane) const {
    if (pane == Pane::candidate) return view_.sweep ? Place{view_.sweep->index, Sweep::count} : Place();
    pane = view_.steppedWith(pane);
    const std::optional<Grid> grid = shownGrid();
    if (grid && isOrthogonal(pane)) {
        const int axis = static_cast<int>(pane);
        return {planeIndex(*grid, axis, crosshair()),
                Vector3<Index>{grid->size.columns, grid->size.rows, grid->size.planes}[axis]};
    }
    if (grid && pane == Pane::oblique) {
        const Vec3 normal = obliqueNormal(*grid, view_);
        const auto steps = [&](Vec3 position) {
            return std::llround(dot(position - grid->middle(), normal) / finestStep(*grid));
        };
        Index half = 0;
        for (const Vec3 corner : grid->corners()) half = std::max<Index>(half, steps(corner));
        return {half + steps(view_.crosshair.value_or(grid->middle())), 2 * half + 1};
    }
    if (scan_ && pane == Pane::projection) return {frameIndex(), scan_->frameCount(view_.frameKind)};
    if (scan_ && pane == Pane::sinogram) return {sinogramRow(), scan_->resolved.frames.rows};
    if (const ResultPointer result = shownResult(); result && result->scan && pane == Pane::measured) {
        const Index views = result->scan->resolved.geometry.viewCount();
        return {std::min(view_.frame, views - 1), views};
    }
    return {};
}

void Panes::lookAt(Vec3 position, double size) {
    const std::optional<Grid> grid = shownGrid();
    if (!grid) return;
    constexpr double sizesInView = 10, leastVoxels = 40;
    editView([&](ViewSettings& view) {
        view.crosshair = position;
        for (const Pane pane : {Pane::yz, Pane::xz, Pane::xy}) {
            const Image slice{orthogonalPlane(*grid, static_cast<int>(pane), position)};
            const QRectF frame = slice.frame();
            const double zoom =
                std::max(frame.width(), frame.height()) / std::max(sizesInView * size, leastVoxels * grid->voxel.x);
            const QPointF off = slice.pointOf(position) - frame.center();
            view.cameras[pane] =
                zoom > 1.5 ? Camera{zoom, {off.x() / frame.width(), off.y() / frame.height()}} : Camera();
        }
    });
}

void Panes::moveTo(Pane pane, Index index) {
    const Place now = place(pane);
    if (now.count == 0) return;
    index = std::clamp<Index>(index, 0, now.count - 1);
    const double steps = static_cast<double>(index - now.index);
    const Pane leader = view_.steppedWith(pane);
    editView([&](ViewSettings& view) {
        const Grid grid = shownGrid().value_or(Grid());
        if (pane == Pane::candidate)
            view.sweep->index = static_cast<int>(index);
        else if (const int axis = static_cast<int>(leader); isOrthogonal(leader))
            view.crosshair = crosshair() + grid.axes[axis] * (grid.voxel[axis] * steps);
        else if (leader == Pane::oblique)
            view.crosshair =
                view.crosshair.value_or(grid.middle()) + obliqueNormal(grid, view) * (finestStep(grid) * steps);
        else if (leader == Pane::sinogram)
            view.row = index;
        else
            view.frame = index;
    });
}

}  // namespace tomodesk::gui
