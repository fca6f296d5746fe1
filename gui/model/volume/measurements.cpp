#include "gui/model/volume/measurements.hpp"

#include <QtMath>

#include "gui/model/workbench.hpp"

namespace tomodesk::gui {
namespace {

using Kind = Measurement::Kind;

/// The probe of the view settings that stands for measurements of this kind; null if there is none.
std::optional<Probe>* probeFor(ViewSettings& view, Kind kind) {
    return kind == Kind::line ? &view.line : kind == Kind::box ? &view.box : nullptr;
}

}  // namespace

QList<Measurement> Measurements::shown() const {
    const ResultPointer result = workbench_.panes().shownResult();
    QList<Measurement> some;
    for (const Measurement& each : all_)
        if (result && each.volume == result->id) some << each;
    return some;
}

const Measurement* Measurements::find(int id) const {
    const auto found = std::ranges::find(all_, id, &Measurement::id);
    return found == all_.end() ? nullptr : &*found;
}

int Measurements::store(Measurement measurement, const ImagePointer& slice) {
    if (const auto older = std::ranges::find(all_, measurement.id, &Measurement::id); older != all_.end()) {
        *older = measurement;
    } else {
        measurement.id = ++lastId_;
        for (int number = 1; measurement.name.isEmpty(); ++number)
            if (const QString name = QString("%1 %2").arg(kindName(measurement.kind)).arg(number);
                std::ranges::count(all_, name, &Measurement::name) == 0)
                measurement.name = name;
        all_ << measurement;
    }
    const int id = selected_ = measurement.id;
    if (slice && measurement.kind == Kind::box) {
        const auto work = [this, id, slice, points = measurement.points](Progress&) -> Lane::Then {
            return [this, id, found = statisticsIn(*slice, {points[0], points[1]})] {
                if (const auto box = std::ranges::find(all_, id, &Measurement::id); box != all_.end())
                    box->statistics = found;
                Q_EMIT workbench_.changed();
            };
        };
        workbench_.panes().gallery().samplingLane().submit(
            {.key = QString("box %1").arg(id), .work = work, .finishes = true});
    }
    Q_EMIT workbench_.changed();
    return id;
}

void Measurements::rename(int id, const QString& name) {
    const auto found = std::ranges::find(all_, id, &Measurement::id);
    if (found != all_.end() && !name.trimmed().isEmpty()) found->name = name.trimmed();
    Q_EMIT workbench_.changed();
}

void Measurements::remove(int id) {
    if (find(id) == nullptr) return;
    const Measurement gone = *find(id);
    all_.removeOne(gone);
    workbench_.panes().editView([&](ViewSettings& view) {
        std::optional<Probe>* probe = probeFor(view, gone.kind);
        if (probe != nullptr && *probe && (*probe)->span.p1() == gone.points[0]) probe->reset();
    });
    Q_EMIT workbench_.changed();
}

void Measurements::prune() {
    const ViewSettings& view = workbench_.panes().view();
    all_.removeIf([&](const Measurement& each) {
        const bool beingDrawn = each.id == selected_ && each.volume == view.shown &&
                                view.tool == (each.kind == Kind::angle ? Tool::angle : Tool::circle);
        return !workbench_.runs().find(each.volume) || (each.points.size() < each.pointsNeeded() && !beingDrawn);
    });
}

void Measurements::goTo(int id) {
    if (find(id) == nullptr) return;
    const Measurement wanted = *find(id);
    selected_ = id;
    workbench_.panes().editView([&](ViewSettings& view) {
        view.shown = wanted.volume;
        view.crosshair = wanted.positionOf(wanted.middle());
        if (!view.panes().contains(wanted.pane)) {
            view.maximised.reset();
            view.arrangement = wanted.pane == Pane::oblique ? Arrangement::oblique : Arrangement::slices;
        }
        if (wanted.pane == Pane::oblique) {
            view.azimuth = qRadiansToDegrees(std::atan2(wanted.axes[0].y, wanted.axes[0].x));
            view.slope = qRadiansToDegrees(std::atan2(wanted.axes[1].z, wanted.axes[2].z));
        }
        if (std::optional<Probe>* probe = probeFor(view, wanted.kind))
            *probe = Probe{wanted.pane, {wanted.points[0], wanted.points[1]}};
    });
    Q_EMIT workbench_.changed();
}

}  // namespace tomodesk::gui
