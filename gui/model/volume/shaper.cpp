#include "gui/model/volume/shaper.hpp"

#include "engine/run/volume/shaping.hpp"
#include "engine/volume/shape/resampling.hpp"
#include "gui/model/text.hpp"
#include "gui/model/workbench.hpp"

namespace tomodesk::gui {
namespace {

constexpr int quietMilliseconds = 400;

Grid turnedBack(const Grid& grid, Vec3 degrees) {
    return turnedGrid(grid, turnOnto(turnedGrid({}, degrees).axes));
}

/// Such as "turned, cropped".
QString describe(const Job& shaping) {
    const std::pair<OptionId, const char*> words[]{{keys::lengthScale, "scaled"},    {keys::principalAxes, "aligned"},
                                                   {keys::turn, "turned"},           {keys::crop, "cropped"},
                                                   {keys::resample, "resampled"},    {keys::denoise, "denoised"},
                                                   {keys::calibrateTo, "calibrated"}};
    QStringList done;
    for (const auto& [option, word] : words)
        if (shaping.has(option) && shaping.text(option) != "off") done << word;
    return done.join(", ");
}

}  // namespace

Vec3 turnOf(const Job& job) {
    const Numbers degrees = job.get(keys::turn).value_or(Numbers(3));
    return {degrees[0], degrees[1], degrees[2]};
}

std::optional<Grid> beforeShaping(const Grid& grid, const Job& shaping) {
    if (shaping.get(keys::principalAxes) == "on") return {};
    Grid before = shaping.has(keys::turn) ? turnedBack(grid, turnOf(shaping)) : grid;
    const double scale = shaping.get(keys::lengthScale).value_or(1);
    before.voxel = before.voxel / scale;
    before.origin = before.origin / scale;
    return before;
}

Shaper::Shaper(Workbench& workbench) : workbench_(workbench) {
    delay_.setSingleShot(true);
    delay_.setInterval(quietMilliseconds);
    QObject::connect(&delay_, &QTimer::timeout, &lane_, [this] { apply(workbench_.panes().view().shown); });
}

bool Shaper::upToDate() const {
    const ResultPointer shown = workbench_.panes().shownResult();
    return !shown || shown->shaping == seen_ || (shown->shaping == Job() && !shapesVolume(seen_));
}

std::optional<Grid> Shaper::trialGrid() const {
    const ResultPointer shown = workbench_.panes().shownResult();
    if (!shown || !busy() || turnOf(shown->shaping) == turnOf(seen_)) return {};
    return turnedGrid(turnedBack(shown->volume.grid, turnOf(shown->shaping)), turnOf(seen_));
}

void Shaper::jobEdited() {
    const Job shaping = optionsOf(workbench_.document().job(), Step::shape);
    if (std::exchange(seen_, shaping) == shaping) return;
    problem_.clear();
    lane_.cancelAll();
    if (workbench_.panes().view().page >= Page::inspect) delay_.start();
}

void Shaper::apply(int id) {
    Runs& runs = workbench_.runs();
    const ResultPointer given = runs.find(id),
                        source = given && runs.find(given->parent) ? runs.find(given->parent) : given;
    problem_.clear();
    if (!source || source->state == Result::State::running) return workbench_.panes().sync();
    if (source->shaping != Job()) {
        if (source->shaping != seen_)
            problem_ = "This volume was written shaped. Reconstruct its scan here to shape it anew.";
        return workbench_.panes().sync();
    }
    if (!shapesVolume(seen_)) return adopt(*source);
    const auto work = [this, source, shaping = seen_, job = optionsOf(workbench_.document().job(), Step::shape, true)](
                          Progress& progress) -> Lane::Then {
        const ShapedVolume made = shapeVolume({source->volume.values, source->volume.grid, source->engineUnit()}, job,
                                              volumeMemory(job), progress);
        Result shaped{.name = source->name + ", " + describe(shaping),
                      .scan = source->scan,
                      .state = source->state,
                      .volume = {made.values, made.grid, true, source->volume.files, made.unit, made.original},
                      .planes = {0, made.grid.size.planes},
                      .residuals = source->residuals,
                      .histogram = Histogram::ofVolume(made.values, made.grid),
                      .unit = Result::shownUnit(made.unit),
                      .source = source->source,
                      .field = source->field,
                      .parent = source->id,
                      .shaping = shaping};
        return [this, shaped] { adopt(shaped); };
    };
    lane_.submit({"shape", work, [this](const QString& reason) {
                      problem_ = asSentence(reason);
                      workbench_.panes().sync();
                  }});
    workbench_.panes().sync();
}

void Shaper::adopt(const Result& shaped) {
    Runs& runs = workbench_.runs();
    const int source = shaped.id != 0 ? shaped.id : shaped.parent;
    const ResultPointer before = workbench_.panes().shownResult();
    // What the user has moved on to stays on screen.
    const bool watched = before && (before->id == source || before->parent == source);
    const int id = shaped.id != 0 ? shaped.id : runs.adopt(shaped, false);
    workbench_.panes().editView([&](ViewSettings& view) {
        view.shown = watched ? id : before ? before->id : 0;
        if (!watched) return;
        if (before->unit != shaped.unit) view.windows.erase(Scale::slices);
        if (before->volume.grid == shaped.volume.grid) return;
        view.cameras.clear();
        view.line.reset();
        view.box.reset();
    });
    // An earlier try makes way, unless the user has done something with it.
    for (const ResultPointer& earlier : QList(runs.results()))
        if (earlier->parent == source && earlier->id != id && !runs.isSaved(earlier->id) &&
            std::ranges::count(workbench_.measurements().all(), earlier->id, &Measurement::volume) == 0)
            runs.discard(earlier->id);
    workbench_.panes().sync();
}

void Shaper::turn(Vec3 from, int axis, double degrees, JobDocument::Gesture gesture) {
    Vec3 more;
    more[axis] = degrees;
    // The directions that end up along x, y and z are the rows of the rotation.
    const std::array<Vec3, 3> columns = turnedGrid(turnedGrid({}, from), more).axes;
    std::array<Vec3, 3> rows;
    for (int row = 0; row < 3; ++row) rows[row] = {columns[0][row], columns[1][row], columns[2][row]};
    const Vec3 all = turnOnto(rows);
    const auto tidy = [](double angle) { return std::round(angle * 100) / 100 + 0.0; };
    workbench_.document().edit(
        Job(workbench_.document().job()).set(keys::turn, Numbers{tidy(all.x), tidy(all.y), tidy(all.z)}), "turn",
        gesture);
}

void Shaper::cropTo(const Image& slice, const QRectF& region) {
    Job job = workbench_.document().job();
    job.set(keys::crop, boxFrom(slice, region, job.get(keys::crop), workbench_.panes().shownGrid().value()));
    workbench_.document().edit(job, "crop");
}

void Shaper::scaleTo(double length) {
    const ResultPointer shown = workbench_.panes().shownResult();
    const std::optional<Probe>& line = workbench_.panes().view().line;
    if (!shown || !line || !(length > 0)) return;
    Job job = workbench_.document().job();
    const double scale = shown->shaping.get(keys::lengthScale).value_or(1) * length / line->span.length();
    const double change = scale / job.get(keys::lengthScale).value_or(1);
    try {
        job.set(keys::lengthScale, roundedTo(scale, 7));
        // They are given in the scaled volume, and must stay on the same voxels.
        for (const Key<Numbers>* key : {&keys::crop, &keys::referenceRegions, &keys::limitBox, &keys::limitCylinder})
            if (std::optional<Numbers> lengths = job.get(*key)) {
                for (double& each : *lengths) each = roundedTo(each * change, 7);
                job.set(*key, *lengths);
            }
        workbench_.document().edit(job, "change of the scale");
    } catch (const OptionError& error) {
        workbench_.messages().fail(qt(error.what()));
    }
}

void Shaper::takeReference(bool second) {
    const std::optional<Probe>& box = workbench_.panes().view().box;
    const ImagePointer slice = box ? workbench_.panes().image(box->pane) : nullptr;
    if (!slice || !slice->inSpace || (second && !first_)) return;
    const Vec3 center = slice->positionOf(box->span.center());
    const double radius =
        std::max(std::min(std::abs(box->span.dx()), std::abs(box->span.dy())) / 2, slice->grid.voxel.x);
    if (!second) {
        first_ = {center, radius};
        return workbench_.panes().setView(&ViewSettings::box, std::nullopt);
    }
    const auto [other, otherRadius] = std::exchange(first_, {}).value();
    Numbers regions{other.x, other.y, other.z, center.x, center.y, center.z, std::min(radius, otherRadius)};
    for (double& each : regions) each = roundedTo(each, 5);
    Job job = workbench_.document().job();
    if (job.get(keys::calibrateTo).value_or("off") == "off") job.setText(keys::calibrateTo, "hounsfield");
    // A threshold in the old unit would mean something else.
    job.unset(keys::references).unset(keys::threshold).set(keys::referenceRegions, regions);
    workbench_.document().edit(job, "calibration");
}

}  // namespace tomodesk::gui
