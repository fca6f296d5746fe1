// The Shape and Segment steps.

#include "engine/volume/keys.hpp"
#include "gui/model/volume/findings.hpp"
#include "gui/panels/commands.hpp"
#include "gui/panels/option_field.hpp"
#include "gui/panels/panel.hpp"
#include "gui/views/handles.hpp"

namespace tomodesk::gui {
namespace {

void addFields(Panel& panel, Workbench& workbench, const QList<OptionId>& options) {
    panel.add(makeOptionForm(workbench, workbench.document(),
                             [options](const Option& each) { return options.contains(OptionId(each)); }));
}

/// Takes these options out of the job.
QPushButton* resetButton(Panel& panel, Workbench& workbench, const QString& text, const QList<OptionId>& options) {
    const auto without = [&workbench, options] {
        Job job = workbench.document().job();
        for (const OptionId each : options) job.unset(each);
        return job;
    };
    return panel.button(
        text, [&workbench, without, text] { workbench.document().edit(without(), text.toLower()); },
        [&workbench, without] { return without() != workbench.document().job(); });
}

QPushButton* toolButton(Panel& panel, Commands& commands, const QString& text, Tool tool) {
    return panel.toolButton(text, commands.tools[static_cast<int>(tool)]);
}

void addScale(Panel& panel, Workbench& workbench, Commands& commands) {
    panel.addHeading("Scale");
    auto* known = new QLineEdit;
    known->setAccessibleName("Known length");
    known->setPlaceholderText("its length, mm");
    const auto length = [known] { return known->text().remove("mm").replace(',', '.').toDouble(); };
    const auto take = [&workbench, length] { workbench.shaper().scaleTo(length()); };
    QPushButton* set = panel.button("Set", take);
    const auto enable = [&workbench, set, length] { set->setEnabled(workbench.panes().view().line && length() > 0); };
    QObject::connect(known, &QLineEdit::returnPressed, &panel, take);
    QObject::connect(known, &QLineEdit::textChanged, &panel, enable);
    panel.onRefresh(enable);
    static_cast<QBoxLayout*>(panel.addRow({}, {toolButton(panel, commands, "Line", Tool::line), known, set})->layout())
        ->setStretch(1, 2);
    addFields(panel, workbench, {keys::lengthScale});
}

void addCalibration(Panel& panel, Workbench& workbench, Commands& commands) {
    Shaper& shaper = workbench.shaper();
    panel.addHeading("Calibrate");
    panel.addHint("Drag a box in each of two known materials, such as air and then water.");
    const auto boxed = [&workbench] { return workbench.panes().view().box.has_value(); };
    panel.addRow({}, {toolButton(panel, commands, "Box", Tool::box),
                      panel.button(
                          "First", [&shaper] { shaper.takeReference(false); }, boxed),
                      panel.button(
                          "Second", [&shaper] { shaper.takeReference(true); },
                          [&shaper, boxed] { return boxed() && shaper.hasFirstReference(); })});
    addFields(panel, workbench, {keys::calibrateTo, keys::references, keys::referenceRegions, keys::referenceValues});
}

QString thresholdText(Workbench& workbench) {
    const std::optional<double> threshold = workbench.analysis().threshold();
    if (!threshold || workbench.document().job().has(keys::threshold)) return {};
    const ResultPointer result = workbench.panes().shownResult();
    return ("Automatic: " + numberText(*threshold) + " " + (result ? result->unit : "")).trimmed() +
           ", half way between the two sides of the surface.";
}

}  // namespace

Panel* makeShapePanel(Workbench& workbench, Commands& commands) {
    Shaper& shaper = workbench.shaper();
    auto* panel = new Panel(workbench, "Shape", "Make a new volume from this one. The steps become part of the job.");
    panel->addRow({}, {toolButton(*panel, commands, "Drag to turn", Tool::turn),
                       toolButton(*panel, commands, "Drag a crop", Tool::region)});
    addFields(*panel, workbench,
              {keys::principalAxes, keys::turn, keys::crop, keys::resample, keys::denoise, keys::denoiseSize,
               keys::denoiseRange});
    addScale(*panel, workbench, commands);
    addCalibration(*panel, workbench, commands);
    panel->beginFooter();
    panel->addText([&shaper] { return shaper.problem(); }, errorRole)->setObjectName("refusal");
    panel->showWhen(
        panel->add(panel->button("Shape this volume as the job says",
                                 [&workbench] { workbench.shaper().apply(workbench.panes().view().shown); })),
        [&shaper] { return !shaper.upToDate() && !shaper.busy() && shaper.problem().isEmpty(); });
    panel->addRow({}, {resetButton(*panel, workbench, "Reset",
                                   {keys::shapeSection.options.begin(), keys::shapeSection.options.end()}),
                       panel->button("Next: Segment", [&workbench] { workbench.panes().showPage(Page::segment); })});
    return panel;
}

Panel* makeSegmentPanel(Workbench& workbench, Commands& commands) {
    Analyzer& analysis = workbench.analysis();
    JobDocument& document = workbench.document();
    auto* panel = new Panel(workbench, "Segment", "Drag the threshold until the color covers just the material.");
    auto* editor = panel->add(new ThresholdEditor);
    const auto gesture = std::make_shared<JobDocument::Gesture>();
    editor->gripped = [gesture, &document] { *gesture = document.beginGesture(); };
    editor->edited = [gesture, &document](double value) { document.setNumber(keys::threshold, value, *gesture); };
    panel->onRefresh([editor, &workbench, &analysis] {
        editor->present(workbench.panes().histogram(Scale::slices), analysis.threshold());
    });
    addFields(*panel, workbench, {keys::threshold});
    panel->addText([&workbench] { return thresholdText(workbench); }, QPalette::PlaceholderText);
    panel->showWhen(panel->add(resetButton(*panel, workbench, "Automatic threshold", {keys::threshold})),
                    [&document] { return document.job().has(keys::threshold); });
    addFields(*panel, workbench, {keys::keep, keys::smallest});
    panel->addHeading("Limit");
    panel->addChoice("Limit to", {"A box", "A cylinder along z"}, &ViewSettings::roundLimit);
    panel->addRow({}, {toolButton(*panel, commands, "Drag a limit", Tool::region),
                       resetButton(*panel, workbench, "No limit", {keys::limitBox, keys::limitCylinder})});
    addFields(*panel, workbench, {keys::limitBox, keys::limitCylinder});
    panel->beginFooter();
    panel->addText([&analysis] { return analysis.problem(); }, errorRole)->setObjectName("refusal");
    panel->add(panel->button("Next: Analyze", [&workbench] { workbench.panes().showPage(Page::analyze); }));
    return panel;
}

}  // namespace tomodesk::gui
