// The Measure step.

#include "gui/panels/commands.hpp"
#include "gui/panels/panel.hpp"
#include "gui/views/pane_frame.hpp"

namespace tomodesk::gui {
namespace {

QString planeText(const Measurement& measurement) {
    if (measurement.pane == Pane::oblique) return paneName(Pane::oblique);
    return QString("%1 = %2").arg(QChar("xyz"[static_cast<int>(measurement.pane)]), numberText(measurement.level, 3));
}

QString hintFor(Tool tool) {
    switch (tool) {
        case Tool::line:
        case Tool::box:
            return "Drag on a slice. Drag an end to move it.";
        case Tool::angle:
            return "Click an end, the vertex and the other end.";
        case Tool::circle:
            return "Click three points of the rim.";
        default:
            return "Choose a tool. Click a row to go to it, and double-click to rename it.";
    }
}

QTreeWidget* makeTable(Panel& panel, Measurements& measurements) {
    auto* table = new QTreeWidget;
    table->setObjectName("kept");
    table->setAccessibleName("Measurements");
    table->setHeaderLabels({"Name", "Value", "Plane"});
    table->setRootIsDecorated(false);
    table->setUniformRowHeights(true);
    table->setEditTriggers(QAbstractItemView::EditKeyPressed);
    table->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    makeScrollBarSlim(*table);
    const auto idOf = [](const QTreeWidgetItem* item) { return item->data(0, Qt::UserRole).toInt(); };
    for (const auto signal : {&QTreeWidget::itemClicked, &QTreeWidget::itemActivated})
        QObject::connect(table, signal, table,
                         [=, &measurements](QTreeWidgetItem* item) { measurements.goTo(idOf(item)); });
    QObject::connect(table, &QTreeWidget::itemDoubleClicked, table,
                     [table](QTreeWidgetItem* item) { table->editItem(item); });
    QObject::connect(table, &QTreeWidget::itemChanged, table,
                     [=, &measurements](QTreeWidgetItem* item) { measurements.rename(idOf(item), item->text(0)); });
    panel.onRefresh([table, &measurements] {
        const QSignalBlocker quiet(table);
        const QList<Measurement> shown = measurements.shown();
        while (table->topLevelItemCount() > shown.size())
            delete table->takeTopLevelItem(table->topLevelItemCount() - 1);
        for (int row = 0; row < shown.size(); ++row) {
            QTreeWidgetItem* item =
                row < table->topLevelItemCount() ? table->topLevelItem(row) : new QTreeWidgetItem(table);
            item->setFlags(item->flags() | Qt::ItemIsEditable);
            item->setData(0, Qt::UserRole, shown[row].id);
            item->setText(0, shown[row].name);
            item->setText(1, shown[row].valueText());
            item->setText(2, planeText(shown[row]));
            item->setSelected(measurements.selected() != nullptr && measurements.selected()->id == shown[row].id);
        }
    });
    return table;
}

}  // namespace

Panel* makeMeasurePanel(Workbench& workbench, Commands& commands) {
    Measurements& measurements = workbench.measurements();
    auto* panel = new Panel(workbench, "Measure", "Keep lengths, angles, diameters and means.");
    const auto tool = [&](const QString& text, Tool which) {
        return panel->toolButton(text, commands.tools[static_cast<int>(which)]);
    };
    panel->addRow({}, {tool("Line", Tool::line), tool("Angle", Tool::angle)});
    panel->addRow({}, {tool("Circle", Tool::circle), tool("Box", Tool::box)});
    panel
        ->add(panel->checkBox("Snap ends to the surface", panel->reads(&ViewSettings::snap),
                              panel->changes(&ViewSettings::snap)))
        ->setToolTip(
            plainTip("The surface is at the threshold of the Segment step. Hold Shift to place an end freely."));
    panel->addText([&workbench] { return hintFor(workbench.panes().view().tool); }, QPalette::PlaceholderText);
    panel->addGrowing(makeTable(*panel, measurements));
    panel->beginFooter();
    const auto chosen = [&workbench, &measurements] {
        return measurements.selected() != nullptr && measurements.selected()->volume == workbench.panes().view().shown;
    };
    panel->addRow({}, {panel->button(
                           "Delete", [&measurements] { measurements.remove(measurements.selected()->id); }, chosen),
                       panel->button("Next: Export", [&workbench] { workbench.panes().showPage(Page::exporting); })});
    return panel;
}

}  // namespace tomodesk::gui
