// The steps after the reconstruction.

#include "engine/volume/keys.hpp"
#include "gui/panels/commands.hpp"
#include "gui/panels/option_field.hpp"
#include "gui/panels/panel.hpp"
#include "gui/views/handles.hpp"
#include "gui/views/image_overlay.hpp"
#include "gui/views/pane_frame.hpp"

namespace tomodesk::gui {
namespace {

QString resultSummary(const Workbench& workbench) {
    const ResultPointer result = workbench.panes().shownResult();
    if (!result) return "There is no volume here: the slices are made from the projections.";
    const Grid& grid = result->volume.grid;
    const Vec3 voxel = grid.voxel;
    const bool cubes = numberText(voxel.x) == numberText(voxel.y) && numberText(voxel.x) == numberText(voxel.z);
    const QString side = numberText(voxel.x) + (cubes ? "" : " × " + numberText(voxel.y) + " × " + numberText(voxel.z));
    return QString("%1 voxels of %2 mm, %3").arg(sizeText(grid.size), side, memoryText(grid.size.bytes())) +
           (result->volume.values.inHostMemory() ? "" : ", read from disk as needed");
}

/// Why the job would not give the volume that is shown; empty if it would.
QString caveatOn(Workbench& workbench) {
    const ResultPointer result = workbench.panes().shownResult();
    if (!result || !result->scan) return {};
    if (!sameVolume(result->scan->job, workbench.document().job()))
        return "The job has changed since this volume was made.";
    return result->state == Result::State::stopped ? "This run was stopped; the job runs to its end." : "";
}

QString measurementText(const Workbench& workbench) {
    const ViewSettings& view = workbench.panes().view();
    QStringList lines;
    if (const ImagePointer image = view.line ? workbench.panes().image(view.line->pane) : nullptr)
        lines << "Distance: " + describeLine(*image, view.line->span);
    if (const QString mean = view.box ? describeBox(workbench, view.box->pane) : ""; !mean.isEmpty()) {
        const RegionStatistics found = *workbench.panes().gallery().statistics(view.box->pane);
        lines << "Mean: " + mean
              << QString("%1 pixels, from %2 to %3")
                     .arg(QString::number(found.count), numberText(found.least), numberText(found.most));
    }
    return lines.join('\n');
}

/// A shell's command with each argument on a line of its own.
QString inLines(const QString& command) {
    static const QRegularExpression word(R"((?:'[^']*'|"[^"]*"|\\.|[^\s'"\\])+)");
    QStringList words;
    for (const QRegularExpressionMatch& match : word.globalMatch(command)) words << match.captured();
    return words.first(2).join(' ') + " \\\n  " + words.sliced(2).join(" \\\n  ");
}

void addArrangement(Panel& panel, Workbench& workbench) {
    panel.addChoice("Views", {"Slices and 3D", "Oblique plane", "Two side by side", "Reprojection"},
                    &ViewSettings::arrangement);
    const auto only = [&](Arrangement arrangement, QWidget* row) {
        panel.showWhen(row, [&workbench, arrangement] { return workbench.panes().view().arrangement == arrangement; });
    };
    const auto angle = [&](const QString& label, int most, double ViewSettings::* member) {
        auto* degrees = new QSpinBox;
        degrees->setRange(-most, most);
        degrees->setSuffix("°");
        degrees->setAccessibleName(label + " in degrees");
        QObject::connect(degrees, &QSpinBox::valueChanged, &panel, panel.changes(member));
        panel.onRefresh([degrees, read = panel.reads(member)] {
            if (degrees->value() != read()) degrees->setValue(read());
        });
        QWidget* row = panel.addRow(label, {panel.slider(-most, most, panel.reads(member), panel.changes(member))});
        row->layout()->addWidget(degrees);
        only(Arrangement::oblique, row);
    };
    angle("Turn about z", 180, &ViewSettings::azimuth);
    angle("Slope", 90, &ViewSettings::slope);
    only(Arrangement::compare, panel.addRow("Compare with", {makeResultChooser(workbench, &ViewSettings::compared)}));
    only(Arrangement::compare, panel.addChoice("Plane", {"YZ", "XZ", "XY"}, &ViewSettings::comparedPlane));
}

void addRendering(Panel& panel, Workbench& workbench) {
    using Mode = Rendering::Mode;
    const Rendering& now = workbench.panes().view().rendering;
    const auto edit = [&workbench](auto member, const auto& value) {
        workbench.panes().editView([&](ViewSettings& view) { view.rendering.*member = value; });
    };
    const auto when = [&](std::optional<Mode> mode, QWidget* widget) {
        panel.showWhen(widget, [&workbench, &now, mode] {
            return workbench.panes().view().allPanes().contains(Pane::rendering) && mode.value_or(now.mode) == now.mode;
        });
    };
    when({}, panel.addHeading("3D"));
    when({}, panel.addRow("Render", {panel.comboBox(
                                        {"Shaded volume", "Maximum intensity", "Isosurface"},
                                        [&now] { return static_cast<int>(now.mode); },
                                        [edit](int mode) { edit(&Rendering::mode, static_cast<Mode>(mode)); })}));

    QStringList names{"The sample"};
    for (const TransferPreset& preset : transferPresets()) names << preset.name;
    const auto presetInUse = [&now] {
        const auto found = std::ranges::find(transferPresets(), now.transfer, &TransferPreset::points);
        if (now.transfer.isEmpty()) return 0;
        return found == transferPresets().end() ? -1 : 1 + static_cast<int>(found - transferPresets().begin());
    };
    QComboBox* presets = panel.comboBox(
        names, presetInUse, [edit](int at) { edit(&Rendering::transfer, transferPresets().value(at - 1).points); });
    presets->setPlaceholderText("Your own");
    when(Mode::shaded, panel.addRow("Preset", {presets}));
    auto* transfer = panel.add(new TransferEditor);
    transfer->edited = [edit](const QList<TransferPoint>& points) { edit(&Rendering::transfer, points); };
    const auto settled = [&workbench, &now] { return now.settled(workbench.analysis().histogram()); };
    panel.onRefresh([transfer, &workbench, settled] {
        transfer->present(workbench.panes().histogram(Scale::slices), settled().transfer);
    });
    when(Mode::shaded, transfer);

    constexpr int levels = 200;
    when(Mode::surface,
         panel.addRow("Level", {panel.slider(
                                   0, levels, [settled] { return qRound(*settled().level * levels); },
                                   [edit](int level) { edit(&Rendering::level, 1.0 * level / levels); })}));
    panel.addText(
        [&workbench, &now, settled] {
            const bool shown =
                now.mode == Mode::surface && workbench.panes().view().allPanes().contains(Pane::rendering);
            return shown ? "The surface is at " +
                               numberText(workbench.panes().histogram(Scale::slices).range.at(*settled().level)) + "."
                         : "";
        },
        QPalette::PlaceholderText);

    for (int axis = 0; axis < 3; ++axis) {
        auto* clip = new IntervalEditor;
        clip->edited = [&workbench, axis](Interval kept) {
            workbench.panes().editView([&](ViewSettings& view) { view.rendering.box[axis] = kept; });
        };
        panel.onRefresh([clip, &now, axis] { clip->present({}, now.box[axis]); });
        when({}, panel.addRow(QString("Clip in %1").arg(QChar("xyz"[axis])), {clip}));
    }
    when({}, panel.add(panel.checkBox(
                 "Drag the box in 3D", [&now] { return now.handles; },
                 [edit](bool shown) { edit(&Rendering::handles, shown); })));
}

void addFigure(Panel& panel, Workbench& workbench, Commands& commands) {
    const ViewSettings& view = workbench.panes().view();
    panel.addHeading("Figure");
    QComboBox* panes = makeComboBox();
    QObject::connect(panes, &QComboBox::activated, &panel, [&workbench, &view](int at) {
        workbench.panes().setView(&ViewSettings::figurePane,
                                  at == 0 ? std::nullopt : std::optional(view.panes()[at - 1]));
    });
    panel.onRefresh([panes, &view, listed = std::make_shared<QList<Pane>>()] {
        if (std::exchange(*listed, view.panes()) != view.panes()) {
            panes->clear();
            panes->addItem("All on screen");
            for (const Pane pane : view.panes()) panes->addItem(paneName(pane));
        }
        panes->setCurrentIndex(view.figurePane ? 1 + static_cast<int>(listed->indexOf(*view.figurePane)) : 0);
    });
    panel.addRow("Figure of", {panes});
    QList<QWidget*> sides;
    for (const auto side : {&QSize::rwidth, &QSize::rheight}) {
        auto* pixels = new QSpinBox;
        pixels->setRange(200, 8000);
        pixels->setSingleStep(100);
        pixels->setValue((QSize(view.figureSize).*side)());
        QObject::connect(pixels, &QSpinBox::valueChanged, &panel, [&workbench, side](int count) {
            workbench.panes().editView([&](ViewSettings& edited) { (edited.figureSize.*side)() = count; });
        });
        panel.onRefresh([pixels, side, &view] {
            if (const int count = (QSize(view.figureSize).*side)(); count != pixels->value()) pixels->setValue(count);
        });
        sides << pixels;
    }
    panel.addRow("Size in pixels", sides);
    sides[0]->setAccessibleName("Figure width");
    sides[1]->setAccessibleName("Figure height");
    panel.add(panel.button(commands.exportFigure));
    panel.add(panel.button(commands.exportMovie));
}

}  // namespace

Panel* makeInspectPanel(Workbench& workbench, Commands& commands) {
    auto* panel = new Panel(workbench, "Inspect", "Slice, render, measure and compare.");
    panel->addText([&workbench] { return resultSummary(workbench); });
    addArrangement(*panel, workbench);
    addRendering(*panel, workbench);
    panel->addHeading("Probe");
    const auto toolButton = [&](const QString& text, Tool tool) {
        return panel->toolButton(text, commands.tools[static_cast<int>(tool)]);
    };
    const auto clear = [&workbench] {
        workbench.panes().editView([](ViewSettings& view) {
            view.line.reset();
            view.box.reset();
        });
    };
    panel->addRow(
        {}, {toolButton("Line", Tool::line), toolButton("Box", Tool::box), panel->button("Clear", clear, [&workbench] {
                 return workbench.panes().view().line || workbench.panes().view().box;
             })});
    panel->addText([&workbench] { return measurementText(workbench); })->setObjectName("measurements");
    panel->beginFooter();
    panel->addRow({}, {panel->button(commands.discard),
                       panel->button(
                           "Next: Shape", [&workbench] { workbench.panes().showPage(Page::shape); },
                           [&workbench] { return workbench.panes().canShow(Page::shape); })});
    return panel;
}

Panel* makeExportPanel(Workbench& workbench, Commands& commands) {
    auto* panel = new Panel(workbench, "Export", "Take the result with you, and the means to make it again.");
    panel->addHeading("Volume");
    panel->addText([&workbench] { return resultSummary(workbench); });
    panel->addForm(Step::output);
    panel->add(panel->button(commands.exportVolume, true));
    panel->addHeading("Results");
    panel->add(
        makeOptionForm(workbench, workbench.document(), [](const Option& each) { return each == keys::simplify; }));
    panel->addRow({}, {panel->button(commands.exportSurface), panel->button(commands.exportReport)});
    panel->addRow({}, {panel->button(commands.exportTable), panel->button(commands.exportChart)});
    panel->add(panel->button(commands.exportMeasurements));
    addFigure(*panel, workbench, commands);
    panel->addHeading("Job");
    panel->addText([&workbench] { return caveatOn(workbench); }, warningRole);
    panel->showWhen(panel->add(panel->button(commands.takeSettings)),
                    [&commands] { return commands.takeSettings->isEnabled(); });
    panel->addRow({}, {panel->button(commands.saveJob), panel->button(commands.saveJobAs)});
    panel->add(panel->button(commands.saveWorkspace));
    panel->add(panel->button(commands.copyCommand));
    auto* command = panel->add(new QPlainTextEdit);
    command->setReadOnly(true);
    command->setAccessibleName("Command line");
    command->setFont(scaledFont(QFontDatabase::systemFont(QFontDatabase::FixedFont), 0.95));
    command->setFixedHeight(14 * command->fontMetrics().height());
    command->setWordWrapMode(QTextOption::WrapAnywhere);
    makeScrollBarSlim(*command);
    panel->onRefresh([command, &workbench] {
        const QString text = workbench.scan() ? inLines(commandText(workbench.document().job())) : "";
        if (command->toPlainText() != text) command->setPlainText(text);
        command->setVisible(!text.isEmpty());
    });
    return panel;
}

}  // namespace tomodesk::gui
