// The steps before the reconstruction.

#include "gui/model/search.hpp"
#include "gui/panels/commands.hpp"
#include "gui/panels/option_field.hpp"
#include "gui/panels/panel.hpp"

namespace tomodesk::gui {
namespace {

QString scanSummary(const ResolvedJob& job) {
    const auto framesText = [](Shape shape) {
        return QString("%1 views of %2 × %3 pixels").arg(shape.planes).arg(shape.columns).arg(shape.rows);
    };
    QString text = framesText(job.frames) + QString("\nFlats: %1. Darks: %2.").arg(job.flatCount).arg(job.darkCount);
    if (job.errors.empty() && job.selection.shape() != job.frames)
        text += "\nIn use: " + framesText(job.selection.shape());
    if (!job.parts.empty()) text += QString("\nThese are of the first of %1 joined scans:").arg(job.parts.size());
    for (const JoinedScan& part : job.parts)
        text += "\n" + pathText(part.input.file.filename()) +
                (job.placed ? " at z = " + numberText(part.place.shift.z) + " mm" : "");
    return text;
}

void addNextButton(Panel& panel, Workbench& workbench, const QString& name, Page page) {
    panel.beginFooter();
    panel.add(panel.button("Next: " + name, [&workbench, page] { workbench.panes().showPage(page); }));
}

void addSweep(Panel& panel, Workbench& workbench) {
    static const QList<double> steps{0.1, 0.25, 0.5, 1, 2, 5, 10, 20};
    QStringList names;
    for (const double step : steps) names << numberText(step) + " px";
    const auto sweeping = [&workbench] { return workbench.panes().view().sweep.has_value(); };
    const auto begin = [&workbench](double middle) {
        workbench.panes().setView(&ViewSettings::sweep, Sweep{middle, workbench.panes().view().sweepStep});
    };
    const auto candidate = [&workbench] {
        return workbench.panes().view().sweep->center(workbench.panes().view().sweep->index);
    };

    panel.addHeading("Sweep");
    panel.addHint(
        QString("Makes the slice for %1 centers. Step through them and take the sharpest.").arg(Sweep::count));
    panel.addRow("Step", {panel.comboBox(
                             names, [&workbench] { return steps.indexOf(workbench.panes().view().sweepStep); },
                             [=, &workbench](int index) {
                                 workbench.panes().setView(&ViewSettings::sweepStep, steps[index]);
                                 if (sweeping()) begin(candidate());
                             })});
    const auto canSweep = [&workbench] { return workbench.obstacle().isEmpty() && workbench.scan()->alignable(); };
    QWidget* start = panel.add(panel.button(
        "Sweep around the center", [=, &workbench] { begin(workbench.scan()->resolved.number(keys::center)); },
        canSweep));
    panel.showWhen(start, [sweeping] { return !sweeping(); });
    const auto stepper = [&](const QString& text, int by) {
        return panel.button(text, [&workbench, by] {
            workbench.panes().moveTo(Pane::candidate, workbench.panes().place(Pane::candidate).index + by);
        });
    };
    panel.showWhen(panel.addRow({}, {stepper("Lower", -1), stepper("Higher", 1)}), sweeping);
    const auto end = [&workbench] { workbench.panes().setView(&ViewSettings::sweep, std::nullopt); };
    const auto take = [=, &workbench] {
        workbench.document().setNumber(keys::center, candidate());
        end();
    };
    panel.showWhen(panel.addRow({}, {panel.button("Take this center", take), panel.button("End the sweep", end)}),
                   sweeping);
}

}  // namespace

Panel* makeStartPanel(Workbench& workbench, Commands& commands) {
    auto* panel = new Panel(workbench, "Start", "Open your own scan, or try everything on a simulated one.");
    for (QAction* action : {commands.openScan, commands.openFolder, commands.openVolume})
        panel->add(panel->button(action));
    addPresetChooser(*panel, workbench, false);
    panel->addHeading("Simulate");

    panel->add(makeOptionForm(workbench, workbench.simulation(),
                              [](const Option& option) { return option.belongsTo(Command::simulate); }));
    panel->add(panel->button(commands.simulate, true));
    return panel;
}

Panel* makeScanPanel(Workbench& workbench, Commands& commands) {
    auto* panel = new Panel(workbench, "Scan", "Look through the images. The axis of rotation must run up them.");
    panel->addText([&workbench] { return scanSummary(workbench.scan()->resolved); });
    panel->addHeading("Show");
    panel->addChoice("Images", {"Projections", "Flats", "Darks"}, &ViewSettings::frameKind);
    panel->addChoice("Values", {"Raw", "Corrected"}, &ViewSettings::corrected);
    panel->addHeading("Use");
    panel->addForm(Step::scan);
    const auto skip = [&workbench] {
        const QString skipped = qt(workbench.document().job().text(keys::skipViews));
        workbench.document().setText(keys::skipViews, skipped + (skipped.isEmpty() ? "" : ",") +
                                                          QString::number(workbench.panes().frameIndex()));
    };
    const auto inUse = [&workbench] {
        return workbench.panes().view().frameKind == FrameKind::projection &&
               std::ranges::binary_search(workbench.scan()->resolved.selection.views, workbench.panes().frameIndex());
    };
    panel->addRow({}, {panel->toolButton("Drag a crop", commands.tools[static_cast<int>(Tool::region)]),
                       panel->button("Skip this view", skip, inUse)});
    panel->addHeading("Health");
    panel->add(makeHealthReport(workbench));
    addNextButton(*panel, workbench, "Geometry", Page::geometry);
    return panel;
}

Panel* makeGeometryPanel(Workbench& workbench, Commands& /*commands*/) {
    auto* panel = new Panel(workbench, "Geometry",
                            "Make the drawing match your scanner. Beside each value is where it came from.");
    panel->addForm(Step::geometry);
    panel->addHeading("Preset");
    addPresetChooser(*panel, workbench, true);
    addNextButton(*panel, workbench, "Align", Page::align);
    return panel;
}

Panel* makeAlignPanel(Workbench& workbench, Commands& commands) {
    auto* panel = new Panel(workbench, "Align",
                            "The axis is found for you. To overrule it, drag the center until edges are single and the "
                            "opposite views turn gray. Set the tilt on a slice near the top.");
    panel->add(panel->button(commands.findAxis, true));
    panel->showWhen(panel->add(panel->button(commands.findGeometry)),
                    [&commands] { return commands.findGeometry->isEnabled(); });
    panel->addText([&workbench] { return describeAxis(workbench.scan()->resolved); })->setObjectName("found");
    panel->add(makeAxisFindings(workbench));
    panel->addForm(Step::align);
    panel->showWhen(panel->addRow({}, {panel->checkBox("Before and after", panel->reads(&ViewSettings::comparesFit),
                                                       panel->changes(&ViewSettings::comparesFit)),
                                       panel->button(commands.exportMotion)}),
                    [&workbench] {
                        return workbench.panes().view().comparesFit ||
                               beforeFitting(*workbench.scan()) != workbench.scan()->settled;
                    });
    addSweep(*panel, workbench);
    addNextButton(*panel, workbench, "Correct", Page::correct);
    return panel;
}

Panel* makeCorrectPanel(Workbench& workbench, Commands& /*commands*/) {
    auto* panel = new Panel(workbench, "Correct", "Change a correction, and compare the same slice before and after.");
    panel->addForm(Step::correct);
    panel->addHeading("Compare");
    panel->addChoice("Plane", {"YZ", "XZ", "XY"}, &ViewSettings::comparedPlane);
    const auto differs = [&workbench] {
        return workbench.panes().view().before && workbench.panes().view().before->job != workbench.scan()->job;
    };
    panel->addRow(
        {},
        {panel->button(
             "Keep as “before”", [&workbench] { workbench.panes().setView(&ViewSettings::before, workbench.scan()); },
             differs),
         panel->button(
             "Back to “before”",
             [&workbench] { workbench.document().edit(workbench.panes().view().before->job, "return to “before”"); },
             differs)});
    addNextButton(*panel, workbench, "Reconstruct", Page::reconstruct);
    return panel;
}

}  // namespace tomodesk::gui
