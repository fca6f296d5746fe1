
#include "gui/panels/commands.hpp"
#include "gui/panels/option_help.hpp"
#include "gui/panels/panel.hpp"

namespace tomodesk::gui {
namespace {

QString forecastText(const Workbench& workbench) {
    const std::optional<Forecast>& forecast = workbench.runs().forecast();
    if (!forecast || !workbench.obstacle().isEmpty()) return {};
    QString text = QString("Time: about %1 on %2\nMemory: %3 of %4 free")
                       .arg(durationText(forecast->seconds), qt(forecast->device), memoryText(forecast->memoryBytes),
                            memoryText(forecast->availableMemoryBytes));
    if (forecast->gpuMemoryBytes > 0) text += "\nGPU memory: " + memoryText(forecast->gpuMemoryBytes);
    text += "\nDisk: " + memoryText(forecast->diskBytes) + " as floats";
    return forecast->scratchBytes > 0 ? text + ", and " + memoryText(forecast->scratchBytes) + " of scratch" : text;
}

QString planText(const Workbench& workbench) {
    QStringList sentences;
    if (const std::optional<Forecast>& forecast = workbench.runs().forecast();
        forecast && workbench.obstacle().isEmpty())
        for (const std::string& sentence : forecast->plan) sentences << qt(sentence);
    return sentences.join(' ');
}

QString objection(const Workbench& workbench) {
    if (!workbench.obstacle().isEmpty()) return workbench.obstacle();
    const std::optional<Forecast>& forecast = workbench.runs().forecast();
    if (forecast && forecast->memoryBytes > forecast->availableMemoryBytes)
        return "This needs more memory than is free. Choose a smaller region or larger voxels.";
    return workbench.runs().objection();
}

void addQueue(Panel& panel, Runs& runs) {
    auto* list = panel.add(new QListWidget);
    list->setObjectName("queue");
    list->setAccessibleName("Queue");
    list->setFixedHeight(3 * panel.fontMetrics().height() + 10);
    list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    panel.onRefresh([list, &runs] {
        QStringList waiting, listed;
        for (const Runs::Run& run : runs.queue())
            waiting << QString("Waiting: %1: %2").arg(QString::number(run.id), run.name());
        for (int row = 0; row < list->count(); ++row) listed << list->item(row)->text();
        if (waiting == listed) return;
        list->clear();
        list->addItems(waiting);
        list->setCurrentRow(list->count() - 1);
    });
    QWidget* remove = panel.addRow({}, {panel.button("Remove from the queue",
                                                     [list, &runs] {
                                                         if (list->currentRow() >= 0) runs.dequeue(list->currentRow());
                                                     }),
                                        panel.button("Remove all", [&runs] { runs.dequeue(0, runs.queue().size()); })});
    for (QWidget* widget : {static_cast<QWidget*>(list), remove})
        panel.showWhen(widget, [&runs] { return !runs.queue().isEmpty(); });
}

void addGoingOn(Panel& panel, Workbench& workbench, QAction* goOn) {
    auto* more = new QSpinBox;
    more->setRange(1, 100'000);
    more->setPrefix("+ ");
    more->setSuffix(" iterations");
    more->setAccessibleName("More iterations");
    QObject::connect(more, &QSpinBox::valueChanged, &panel, panel.changes(&ViewSettings::moreIterations));
    QWidget* row = panel.addRow({}, {panel.button(goOn), more});
    panel.onRefresh([&workbench, more, row] {
        const ResultPointer latest = workbench.runs().resumable(workbench.document().job());
        row->setVisible(latest != nullptr);
        more->setVisible(latest && workbench.needsMoreIterations(*latest));
        if (more->value() != workbench.panes().view().moreIterations)
            more->setValue(workbench.panes().view().moreIterations);
    });
}

}  // namespace

Panel* makeReconstructPanel(Workbench& workbench, Commands& commands) {
    auto* panel = new Panel(workbench, "Reconstruct", "Choose how, and what part.");
    panel->addForm(Step::reconstruct);
    const auto whole = [&workbench] {
        return Job(workbench.document().job()).unset(keys::size).unset(keys::volumeCenter);
    };
    panel->addRow({}, {panel->toolButton("Drag a region", commands.tools[static_cast<int>(Tool::region)]),
                       panel->button(
                           "Whole field",
                           [&workbench, whole] { workbench.document().edit(whole(), "choice of the whole field"); },
                           [&workbench, whole] { return whole() != workbench.document().job(); })});
    panel->showWhen(panel->add(panel->checkBox("Preview around the crosshair", panel->reads(&ViewSettings::wantsSlab),
                                               panel->changes(&ViewSettings::wantsSlab))),
                    [&workbench] { return workbench.panes().view().hasSlab; });
    panel->add(panel->checkBox("Write to a file when done", panel->reads(&ViewSettings::writeWhenDone),
                               panel->changes(&ViewSettings::writeWhenDone)));
    panel->showWhen(panel->addHeading("Plan"), [&workbench] { return !planText(workbench).isEmpty(); });
    panel->addText([&workbench] { return planText(workbench); }, QPalette::PlaceholderText)->setObjectName("plan");

    panel->beginFooter();
    panel->addText([&workbench] { return forecastText(workbench); })->setObjectName("forecast");
    panel->addText([&workbench] { return objection(workbench); }, errorRole);
    panel->addText([&workbench] { return describeGuesses(workbench.scan()->resolved); }, warningRole)
        ->setObjectName("guesses");
    Runs& runs = workbench.runs();
    panel->addText([&runs] { return runs.current() ? "Running: " + runs.current()->name() : ""; });
    addQueue(*panel, runs);
    addGoingOn(*panel, workbench, commands.goOn);
    QWidget* row = panel->addRow(
        {}, {panel->button(commands.reconstruct, true), panel->button(commands.pause), panel->button(commands.stop)});
    static_cast<QBoxLayout*>(row->layout())->setStretch(0, 3);
    panel->add(panel->button(
        "Next: Inspect", [&workbench] { workbench.panes().showPage(Page::inspect); },
        [&runs] { return !runs.results().isEmpty(); }));
    return panel;
}

}  // namespace tomodesk::gui
