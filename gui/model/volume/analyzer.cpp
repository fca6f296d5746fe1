#include "gui/model/volume/analyzer.hpp"

#include "gui/model/text.hpp"
#include "gui/model/volume/findings.hpp"
#include "gui/model/volume/layers.hpp"
#include "gui/model/workbench.hpp"

namespace tomodesk::gui {
namespace {

constexpr int quietMilliseconds = 300;

FindingsPointer measure(const Result& result, const Job& job, Progress& progress) {
    auto found = std::make_shared<VolumeFindings>();
    found->analysis =
        analyzeVolume({result.volume.values, result.volume.grid, result.engineUnit(), result.volume.original}, job,
                      volumeMemory(job), progress);
    const int axis = job.get(keys::profileAxis).value_or("z")[0] - 'x';
    found->profile = porosityAlong(axis, found->analysis.segmentation, found->analysis.measures.porosity, progress);
    found->warnings = progress.warnings();
    return found;
}

FindingsPointer withThickness(const FindingsPointer& findings, const Job& job, Progress& progress) {
    if (findings->analysis.measures.thickness) return findings;
    auto more = std::make_shared<VolumeFindings>(*findings);
    more->analysis.measures.thickness = localThickness(more->analysis.segmentation, volumeMemory(job), progress);
    return more;
}

/// A path that holds nothing in sight, since an empty one stands for no limit.
QPainterPath nothing() {
    QPainterPath path;
    path.addRect(-1e7, -1e7, 1, 1);
    return path;
}

QPainterPath sectionOf(const Image& slice, Vec3 low, Vec3 high) {
    const Vec3 normal = slice.grid.axes[2];
    const double level = dot(slice.grid.origin, normal);
    if ((dot(low, normal) - level) * (dot(high, normal) - level) > 0) return nothing();
    QPainterPath path;
    path.addRect(QRectF(slice.pointOf(low), slice.pointOf(high)).normalized());
    return path;
}

QPainterPath sectionOf(const Image& slice, const Numbers& cylinder) {
    const Vec3 bottom{cylinder[0], cylinder[1], cylinder[3]}, top{cylinder[0], cylinder[1], cylinder[4]};
    const Vec3 normal = slice.grid.axes[2];
    const double radius = cylinder[2], off = dot(slice.grid.origin - bottom, normal);
    if (std::abs(normal.z) > 0.5) {
        if (slice.grid.origin.z < bottom.z || slice.grid.origin.z > top.z) return nothing();
        QPainterPath disc;
        disc.addEllipse(slice.pointOf(bottom), radius, radius);
        return disc;
    }
    if (std::abs(off) >= radius) return nothing();
    const Vec3 half = slice.grid.axes[0] * std::sqrt(radius * radius - off * off) + normal * radius;
    return sectionOf(slice, bottom - half, top + half);
}

}  // namespace

Job optionsOf(const Job& job, Step step, bool run) {
    Job some;
    for (const auto& [option, value] : job.values())
        if (option->step == step || (run && (option == keys::memoryLimit || option == keys::scratch)))
            some.set(option, value);
    return some;
}

Numbers boxFrom(const Image& slice, const QRectF& region, const std::optional<Numbers>& earlier, const Grid& grid) {
    const Vec3 from = slice.positionOf(region.topLeft()), to = slice.positionOf(region.bottomRight());
    const std::array<Vec3, 8> corners = grid.corners(0.5);
    Numbers ends;
    for (int axis = 0; axis < 3; ++axis) {
        const bool across = std::abs(slice.grid.axes[2][axis]) > 0.5;
        const auto [low, high] = !across   ? std::pair(from[axis], to[axis])
                                 : earlier ? std::pair((*earlier)[2 * axis], (*earlier)[2 * axis + 1])
                                           : std::pair(corners[0][axis], corners[7][axis]);
        // To a tenth of a voxel, so that they are short to read.
        const double step = std::pow(10, std::floor(std::log10(grid.voxel[axis])) - 1);
        for (const double end : {std::min(low, high), std::max(low, high)})
            ends.push_back(roundedTo(std::round(end / step) * step, 10));
    }
    return ends;
}

Analyzer::Analyzer(Workbench& workbench) : workbench_(workbench) {
    delay_.setSingleShot(true);
    QObject::connect(&delay_, &QTimer::timeout, &lane_, [this] { start(); });
}

Overlay Analyzer::overlay() const {
    const ViewSettings& view = workbench_.panes().view();
    if (view.page == Page::segment) return Overlay::material;
    return view.page >= Page::inspect && view.page != Page::shape ? view.overlay : Overlay::none;
}

Analyzer::Subject Analyzer::subject() const {
    const ResultPointer result = workbench_.panes().shownResult();
    if (!result || result->state == Result::State::running) return {};
    return {result->id, result->residuals.size(), result->planes,
            optionsOf(workbench_.document().job(), Step::segment, true).unset(keys::simplify)};
}

std::optional<double> Analyzer::threshold() const {
    if (const std::optional<double> typed = workbench_.document().job().get(keys::threshold)) return typed;
    if (const FindingsPointer found = findings()) return found->analysis.measures.threshold;
    const ResultPointer result = workbench_.panes().shownResult();
    return result && result->histogram.levels ? std::optional(result->histogram.levels->surface) : std::nullopt;
}

Histogram Analyzer::histogram() const {
    const ResultPointer result = workbench_.runs().find(workbench_.panes().view().shown);
    Histogram shown = result ? result->histogram : Histogram();
    if (shown.levels && findings_ && measured_.volume == result->id) {
        const double shift = findings_->analysis.measures.threshold - shown.levels->surface;
        shown.levels->surface += shift;
        shown.levels->material += shift;
    }
    return shown;
}

QPainterPath Analyzer::limitIn(const Image& slice) const {
    const Job& job = workbench_.document().job();
    const Vec3 normal = slice.grid.axes[2];
    if (std::max({std::abs(normal.x), std::abs(normal.y), std::abs(normal.z)}) < 1) return {};
    QPainterPath path;
    if (const auto box = job.get(keys::limitBox))
        path = sectionOf(slice, {(*box)[0], (*box)[2], (*box)[4]}, {(*box)[1], (*box)[3], (*box)[5]});
    const auto cylinder = job.get(keys::limitCylinder);
    if (!cylinder) return path;
    if (path.isEmpty()) return sectionOf(slice, *cylinder);
    // Curves are flattened in steps of about one unit, so the unit must be less than a voxel.
    const QTransform fine = QTransform::fromScale(4 / slice.grid.voxel.x, 4 / slice.grid.voxel.x);
    path = fine.inverted().map(fine.map(path) & fine.map(sectionOf(slice, *cylinder)));
    return path.isEmpty() ? nothing() : path;
}

FindingsPointer Analyzer::findings() const {
    return measured_ == subject() ? findings_ : nullptr;
}

LayerPointer Analyzer::layer() const {
    return layered_ == overlay() && measured_ == subject() ? layer_ : nullptr;
}

LayerPointer Analyzer::latestLayer() const {
    return overlay() != Overlay::none && measured_.volume == subject().volume ? layer_ : nullptr;
}

QString Analyzer::problem() const {
    if (subject().volume == 0) return "This needs a volume whose run has ended.";
    if (!problem_.isEmpty() || busy()) return problem_;
    return overlay() != Overlay::none && !layer() ? "Stopped. Any change starts it again." : "";
}

std::function<FindingsPointer(Progress&)> Analyzer::source() const {
    return [known = findings(), result = workbench_.panes().shownResult(),
            job = subject().settings](Progress& progress) { return known ? known : measure(*result, job, progress); };
}

void Analyzer::limitTo(const Image& slice, const QRectF& region, bool cylinder) {
    const std::optional<Grid> grid = workbench_.panes().shownGrid();
    Job job = workbench_.document().job();
    std::optional<Numbers> earlier = job.get(keys::limitBox);
    if (const auto round = job.get(keys::limitCylinder)) {
        const auto [x, y, radius] = std::tuple((*round)[0], (*round)[1], (*round)[2]);
        earlier = {x - radius, x + radius, y - radius, y + radius, (*round)[3], (*round)[4]};
    }
    const Numbers box = boxFrom(slice, region, earlier, grid.value());
    job.unset(keys::limitBox).unset(keys::limitCylinder);
    const auto half = [](double sum) { return roundedTo(sum / 2, 7); };
    if (cylinder)
        job.set(keys::limitCylinder, Numbers{half(box[0] + box[1]), half(box[2] + box[3]),
                                             half(std::min(box[1] - box[0], box[3] - box[2])), box[4], box[5]});
    else
        job.set(keys::limitBox, box);
    workbench_.document().edit(job, "choice of a limit");
}

void Analyzer::sync() {
    if (findings_ && !workbench_.runs().find(measured_.volume)) {
        lane_.dispose(std::exchange(findings_, {}));
        lane_.dispose(std::exchange(layer_, {}));
    }
    const std::pair wanted(subject(), overlay());
    const auto before = std::exchange(asked_, wanted);
    if (before == wanted) return;
    problem_.clear();
    delay_.stop();
    lane_.cancelAll();
    if (wanted.first.volume == 0 || wanted.second == Overlay::none || layer()) return;
    delay_.start(before.first.settings == wanted.first.settings ? 0 : quietMilliseconds);
}

void Analyzer::start() {
    const auto take = [this, asked = asked_](const FindingsPointer& found, const LayerPointer& layer) {
        if (layer || measured_.volume != asked.first.volume) lane_.dispose(std::exchange(layer_, layer));
        layered_ = layer ? asked.second : Overlay::none;
        measured_ = asked.first;
        findings_ = found;
        workbench_.panes().sync();
    };
    const auto work = [this, take, source = source(), asked = asked_](Progress& progress) -> Lane::Then {
        FindingsPointer found = source(progress);
        lane_.post([take, found] { take(found, {}); });
        if (asked.second == Overlay::thickness) found = withThickness(found, asked.first.settings, progress);
        return [take, found, layer = makeLayer(asked.second, found->analysis, progress)] { take(found, layer); };
    };
    lane_.submit({.work = work, .failed = [this](const QString& reason) {
                      problem_ = asSentence(reason);
                      layer_.reset();
                      workbench_.panes().sync();
                  }});
}

}  // namespace tomodesk::gui
