// The Queue step: its controls, and the list of scans that takes the place of the views.

#include "engine/run/outputs/volume_steps.hpp"
#include "gui/model/display/painting.hpp"
#include "gui/panels/commands.hpp"
#include "gui/panels/dialogs.hpp"
#include "gui/panels/panel.hpp"
#include "gui/panels/surround.hpp"
#include "gui/views/canvas.hpp"

namespace tomodesk::gui {
namespace {

using Entry = ScanQueue::Entry;
using Outputs = ScanQueue::Outputs;

QString stateText(const Entry& entry, const Lane& lane) {
    switch (entry.state) {
        case Entry::State::waiting:
            return "Waiting";
        case Entry::State::running:
            return QString("Running: %1, %2%").arg(lane.status().stage).arg(qRound(100 * lane.status().fraction));
        case Entry::State::done:
            return "Done: " + pathText(entry.volume.filename());
        default:
            return "Failed";
    }
}

/// A thumbnail, the scan's name and state, and then its findings.
class CardDelegate : public QStyledItemDelegate {
public:
    CardDelegate(Workbench& workbench, QListView* list) : QStyledItemDelegate(list), workbench_(workbench) {}

    QSize sizeHint(const QStyleOptionViewItem& /*option*/, const QModelIndex& /*index*/) const override {
        return {1, side + 2 * gap};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        ScanQueue& queue = workbench_.queue();
        const Entry entry = queue.entries().value(index.row());
        if (option.state.testFlag(QStyle::State_Selected)) painter->fillRect(option.rect, QColor(53, 128, 216, 50));
        painter->fillRect(option.rect.adjusted(0, option.rect.height() - 1, 0, 0), option.palette.alternateBase());
        const QRect frame(option.rect.topLeft() + QPoint(gap, gap), QSize(side, side));
        painter->fillRect(frame, viewBackground);
        if (entry.thumbnail)
            painter->drawImage(frame, pictureOf(*entry.thumbnail, painter->device()->devicePixelRatio()));
        else
            symbol(entry.state == Entry::State::failed ? "error" : "scan", QColor(0x60, 0x68, 0x74))
                .paint(painter, frame.adjusted(40, 40, -40, -40));
        QRect room(frame.right() + 2 * gap, frame.top(), option.rect.width() - side - 4 * gap, side);
        const auto write = [&](const QString& text, QPalette::ColorRole role, const QFont& font) {
            painter->setFont(font);
            painter->setPen(option.palette.color(role));
            if (text.isEmpty() || room.height() < painter->fontMetrics().height()) return;
            QRect used;
            painter->drawText(room, Qt::TextWordWrap, text, &used);
            room.setTop(used.bottom() + 4);
        };
        const bool failed = entry.state == Entry::State::failed;
        write(pathText(entry.scan.filename()), QPalette::Text, scaledFont(option.font, 1.15, true));
        write(stateText(entry, queue.lane()), failed ? errorRole : QPalette::PlaceholderText, option.font);
        write(entry.note, failed ? errorRole : QPalette::Text, option.font);
        for (const QString& finding : entry.findings) write(finding, warningRole, option.font);
    }

private:
    static constexpr int side = 128, gap = 8;

    QImage pictureOf(const Image& slice, double ratio) const {
        const int pixels = qRound(side * ratio);
        const QRectF frame = slice.frame();
        const double scale = pixels / std::max(frame.width(), frame.height());
        const QTransform place = QTransform::fromTranslate(pixels / 2.0, pixels / 2.0)
                                     .scale(scale, -scale)
                                     .translate(-frame.center().x(), -frame.center().y());
        return paintValues(slice, {place, {pixels, pixels}}, workbench_.queue().window(),
                           colourMaps()[workbench_.panes().view().colourMap], true);
    }

    Workbench& workbench_;
};

QString jobText(Workbench& workbench) {
    if (!workbench.scan()) return "No job is open, so each scan is taken as its files describe it.";
    return QString("Each scan gets the job of %1: %2. Its axis is found anew.")
        .arg(scanName(workbench.document().job()), methodName(workbench.scan()->resolved));
}

}  // namespace

QWidget* makeQueueList(Workbench& workbench) {
    ScanQueue& queue = workbench.queue();
    auto* page = new QWidget;
    auto* list = new QListWidget;
    list->setObjectName("scans");
    list->setAccessibleName("Scans in the queue");
    list->setFrameShape(QFrame::NoFrame);
    list->setItemDelegate(new CardDelegate(workbench, list));
    list->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
    makeScrollBarSlim(*list);
    QLabel* scale = plainLabel({}, QPalette::PlaceholderText);
    auto *open = new QPushButton("Open the volume"), *remove = new QPushButton("Remove");
    auto* bar = new QHBoxLayout;
    bar->setContentsMargins(10, 5, 6, 5);
    bar->setSpacing(6);
    bar->addWidget(scale, 1);
    bar->addWidget(open);
    bar->addWidget(remove);
    auto* layout = tightLayout<QVBoxLayout>(page);
    layout->setSpacing(0);
    layout->addLayout(bar);
    layout->addWidget(list);
    const auto openChosen = [list, &queue] { queue.open(list->currentRow()); };
    QObject::connect(open, &QPushButton::clicked, list, openChosen);
    QObject::connect(list, &QListWidget::activated, list, openChosen);
    QObject::connect(remove, &QPushButton::clicked, list, [list, &queue] { queue.remove(list->currentRow()); });
    const auto enable = [=, &queue] {
        open->setEnabled(queue.entries().value(list->currentRow()).state == Entry::State::done);
        remove->setEnabled(list->currentRow() >= 0 && !queue.running());
    };
    QObject::connect(list, &QListWidget::currentRowChanged, list, enable);
    QObject::connect(&queue.lane(), &Lane::changed, list, [list] { list->viewport()->update(); });
    follow(workbench, page, [=, &queue] {
        const QList<Entry>& entries = queue.entries();
        while (list->count() > entries.size()) delete list->takeItem(list->count() - 1);
        for (int row = 0; row < entries.size(); ++row) {
            if (row == list->count()) list->addItem("");
            list->item(row)->setText(pathText(entries[row].scan.filename()));
            const QStringList lines =
                QStringList{pathText(entries[row].scan), entries[row].note} + entries[row].findings;
            list->item(row)->setToolTip(plainTip(lines.join('\n').trimmed()));
        }
        const bool any = std::ranges::any_of(entries, [](const Entry& each) { return each.thumbnail != nullptr; });
        scale->setText(any ? QString("All thumbnails show %1 to %2.")
                                 .arg(numberText(queue.window().low, 3), numberText(queue.window().high, 3))
                       : entries.isEmpty() ? "Drop scans here."
                                           : "");
        enable();
        list->viewport()->update();
    });
    return page;
}

Panel* makeQueuePanel(Workbench& workbench, Commands& commands) {
    ScanQueue& queue = workbench.queue();
    const Outputs& outputs = queue.outputs();
    auto* panel = new Panel(workbench, "Queue", "Apply the job to many scans, and write each to files.");
    panel->add(panel->button(commands.queueFolder));
    panel->addHeading("Job");
    panel->addText([&workbench] { return jobText(workbench); });
    addPresetChooser(*panel, workbench, false);
    panel->addHeading("Write");
    panel->addText([&outputs] { return pathText(outputs.folder); }, QPalette::PlaceholderText);
    panel->add(panel->button("Choose the folder…", [panel, &queue] {
        askForPath(panel, Ask::folder, "Where to write the results", {}, queue.outputs().folder.parent_path(),
                   [&queue](const std::filesystem::path& folder) {
                       queue.editOutputs([&](Outputs& to) { to.folder = folder; });
                   });
    }));
    QStringList formats, extensions;
    for (const QString& filter : filtersFor(FileUse::writeVolume))
        if (const auto match = QRegularExpression(R"((.*) \(\*(\.[\w.]+))").match(filter); match.hasMatch()) {
            formats << match.captured(1) + " (" + match.captured(2) + ")";
            extensions << match.captured(2);
        }
    panel->addRow(
        "Volumes as",
        {panel->comboBox(
            formats, [=, &outputs] { return extensions.indexOf(outputs.extension); },
            [=, &queue](int at) { queue.editOutputs([&](Outputs& to) { to.extension = extensions[at]; }); })});
    panel->add(panel->checkBox(
        "A summary of all scans' porosity", [&outputs] { return outputs.summary; },
        [&queue](bool wanted) { queue.editOutputs([&](Outputs& to) { to.summary = wanted; }); }));
    for (const VolumeStep& step : volumeSteps()) {
        const QString name = qt(step.output->name);
        const auto change = [name, &queue](bool wanted) {
            queue.editOutputs([&](Outputs& to) { wanted ? to.steps += name : to.steps -= name; });
        };
        panel->add(panel->checkBox(
            asSentence(qt(step.what)), [name, &outputs] { return outputs.steps.contains(name); }, change));
    }
    panel->add(panel->checkBox(
        "Replace files that exist", [&outputs] { return outputs.overwrite; },
        [&queue](bool replace) { queue.editOutputs([&](Outputs& to) { to.overwrite = replace; }); }));
    panel->beginFooter();
    panel->addText([&workbench] { return workbench.scan() ? workbench.obstacle() : ""; }, errorRole);
    panel->addRow(
        {}, {panel->button(commands.runQueue, true),
             panel->button("Stop the queue", [&queue] { queue.lane().stop(); }, [&queue] { return queue.running(); })});
    return panel;
}

}  // namespace tomodesk::gui
