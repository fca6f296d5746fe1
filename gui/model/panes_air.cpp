// Values that are taken from the air in a projection.
#include "gui/model/text.hpp"
#include "gui/model/workbench.hpp"

namespace tomodesk::gui {
namespace {

/// Why the box may hold more than air; empty if it looks like air.
QString doubtAbout(const RegionStatistics& box, const Image& frame) {
    constexpr double leastBrightness = 0.8, mostSpread = 0.1;
    if (box.mean < leastBrightness * frame.histogram.bulk.high)
        return "other parts of the image reach " + numberText(frame.histogram.bulk.high);
    if (box.deviation > mostSpread * box.mean)
        return QString("its values vary by %1%").arg(numberText(100 * box.deviation / box.mean, 2));
    return {};
}

}  // namespace

void Panes::pickAir(Tool tool) {
    editView([&](ViewSettings& view) {
        view.tool = tool;
        view.maximised = Pane::projection;
        view.corrected = false;
    });
}

void Panes::takeAir(const QRectF& region) {
    const Gallery::Entry shown = gallery_.entry(Pane::projection);
    const ImagePointer frame = shown.images.value(0);
    // Until it is done, the image on screen may be a corrected one.
    if (!picksAir(view_.tool) || !frame || shown.state != Gallery::Entry::State::done) return;
    const Tool tool = view_.tool;
    setView(&ViewSettings::tool, Tool::point);
    const QRectF box = region.normalized() & frame->frame().adjusted(0.25, 0.25, -0.25, -0.25);
    const auto work = [=, this](Progress&) -> Lane::Then {
        return [=, this, air = box.isEmpty() ? RegionStatistics() : statisticsIn(*frame, box)] {
            if (shown.request.opening != scan_->opening) return;
            if (air.count == 0)
                return workbench_.messages().warn("The box holds no pixel of the image, so nothing was changed.");
            if (tool == Tool::airPatch) {
                const Numbers sides{std::abs(std::ceil(box.left())), std::abs(std::ceil(box.top())),
                                    std::floor(box.right()), std::floor(box.bottom())};
                return workbench_.document().edit(Job(workbench_.document().job()).set(keys::airPatch, sides),
                                                  "choice of a patch of air");
            }
            const QString level = numberText(air.mean, 5), doubt = doubtAbout(air, *frame);
            workbench_.document().edit(Job(workbench_.document().job()).set(keys::flat, level.toDouble()),
                                       "choice of the flat's level");
            const QString taken = QString("The flat is now %1, the mean of %2 pixels of view %3.")
                                      .arg(level, QString::number(air.count), QString::number(shown.request.index));
            if (doubt.isEmpty()) return workbench_.messages().note(taken);
            workbench_.messages().warn("The box may not be all air: " + doubt + ". " + taken);
        };
    };
    workbench_.jobLane().submit({.work = work, .failed = workbench_.messages().failure("Could not measure the air")});
}

}  // namespace tomodesk::gui
