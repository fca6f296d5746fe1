// The scans, their volumes, and the labels and surfaces that are made from those.

#include "gui/model/volume/findings.hpp"
#include "gui/panels/commands.hpp"
#include "gui/panels/surround.hpp"

namespace tomodesk::gui {
namespace {

struct Row {
    enum class Kind { heading, live, volume, overlay };

    Kind kind = Kind::heading;
    int depth = 0;
    QString name, note, icon;
    int volume = 0;
    Overlay overlay = Overlay::none;

    bool operator==(const Row&) const = default;
};

void addVolume(QList<Row>& rows, Workbench& workbench, const Result& result, int depth) {
    QString note = result.title();
    note.remove(QString::number(result.id).size() + 2, result.name.size()).remove(": ");
    rows.append({Row::Kind::volume, depth, result.name, note, "reconstruct", result.id});
    const FindingsPointer found =
        result.id == workbench.panes().view().shown ? workbench.analysis().findings() : nullptr;
    const auto add = [&](Overlay overlay, const QString& name, const QString& icon) {
        rows.append({Row::Kind::overlay, depth + 1, name, {}, icon, result.id, overlay});
    };
    if (found) {
        const Measures& measures = found->analysis.measures;
        add(Overlay::material, "Surface of the material", "surface");
        add(Overlay::pores, QString("Pores (%1)").arg(measures.porosity.pores.size()), "analyze");
        add(Overlay::particles, QString("Particles (%1)").arg(measures.porosity.particles.size()), "analyze");
        if (measures.thickness) add(Overlay::thickness, "Wall thickness", "line");
    }
    for (const ResultPointer& each : workbench.runs().results())
        if (each->parent == result.id) addVolume(rows, workbench, *each, depth + 1);
}

QList<Row> rowsOf(Workbench& workbench) {
    const std::filesystem::path open = workbench.scan() ? workbench.scan()->job.scan() : "";
    QList<std::filesystem::path> scans;
    if (!open.empty()) scans << open;
    for (const ResultPointer& result : workbench.runs().results())
        if (!scans.contains(result->source)) scans << result->source;
    QList<Row> rows;
    for (const std::filesystem::path& scan : scans) {
        if (!scan.empty())
            rows.append({scan == open ? Row::Kind::live : Row::Kind::heading, 0, scanName(Job(scan)),
                         scan == open ? "live" : "", "scan"});
        for (const ResultPointer& result : workbench.runs().results())
            if (result->source == scan && !workbench.runs().find(result->parent))
                addVolume(rows, workbench, *result, scan.empty() ? 0 : 1);
    }
    return rows;
}

void fill(QTreeWidget& tree, const QList<Row>& rows) {
    tree.clear();
    QList<QTreeWidgetItem*> parents{tree.invisibleRootItem()};
    for (int at = 0; at < rows.size(); ++at) {
        const Row& row = rows[at];
        parents.resize(row.depth + 1);
        auto* item = new QTreeWidgetItem(parents.last(), {row.name, row.note});
        parents << item;
        item->setIcon(0, symbol(row.icon));
        item->setData(0, Qt::UserRole, at);
        item->setToolTip(0, plainTip(row.name));
        item->setFlags(Qt::ItemIsEnabled | (row.kind == Row::Kind::heading ? Qt::NoItemFlags : Qt::ItemIsSelectable) |
                       (row.kind == Row::Kind::volume ? Qt::ItemIsEditable : Qt::NoItemFlags));
    }
    tree.expandAll();
}

}  // namespace

QWidget* makeDataTree(Workbench& workbench, Commands& commands) {
    auto* tree = new QTreeWidget;
    tree->setObjectName("data");
    tree->setAccessibleName("Data");
    tree->setColumnCount(2);
    tree->setHeaderHidden(true);
    tree->header()->setStretchLastSection(false);
    tree->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    tree->header()->setSectionResizeMode(1, QHeaderView::ResizeToContents);
    tree->setFrameShape(QFrame::NoFrame);
    tree->setIndentation(14);
    tree->setTextElideMode(Qt::ElideMiddle);
    tree->setEditTriggers(QAbstractItemView::EditKeyPressed);
    tree->setExpandsOnDoubleClick(false);
    tree->setContextMenuPolicy(Qt::ActionsContextMenu);
    tree->addActions({commands.exportVolume, commands.takeSettings, commands.discard});
    makeScrollBarSlim(*tree);
    const auto rows = std::make_shared<QList<Row>>();
    const auto rowOf = [rows](const QTreeWidgetItem* item) { return rows->value(item->data(0, Qt::UserRole).toInt()); };
    // Acted on later, since that may fill the tree anew while it still handles the event.
    const auto choose = [=, &workbench](const QTreeWidgetItem* item) {
        QTimer::singleShot(0, tree, [row = rowOf(item), &workbench] {
            if (row.kind == Row::Kind::heading) return;
            workbench.panes().editView([&](ViewSettings& view) {
                view.shown = row.volume;
                if (row.kind == Row::Kind::overlay || view.page != Page::analyze) view.overlay = row.overlay;
                if (view.page == Page::queue) view.page = Page::inspect;
            });
        });
    };
    QObject::connect(tree, &QTreeWidget::itemPressed, tree, choose);
    QObject::connect(tree, &QTreeWidget::itemActivated, tree, choose);
    QObject::connect(tree, &QTreeWidget::itemDoubleClicked, tree, [tree](QTreeWidgetItem* item) {
        if (item->flags().testFlag(Qt::ItemIsEditable)) tree->editItem(item);
    });
    QObject::connect(tree, &QTreeWidget::itemChanged, tree, [=, &workbench](const QTreeWidgetItem* item) {
        QTimer::singleShot(0, tree, [rows, id = rowOf(item).volume, name = item->text(0), &workbench] {
            rows->clear();
            workbench.runs().rename(id, name);
        });
    });
    follow(workbench, tree, [=, &workbench] {
        const QSignalBlocker quiet(tree);
        if (const QList<Row> now = rowsOf(workbench); std::exchange(*rows, now) != now) fill(*tree, now);
        QTreeWidgetItem* shown = nullptr;
        for (QTreeWidgetItemIterator item(tree, QTreeWidgetItemIterator::Selectable); *item != nullptr; ++item)
            if (const Row row = rowOf(*item);
                row.volume == workbench.panes().view().shown &&
                (row.overlay == Overlay::none || row.overlay == workbench.analysis().overlay()))
                shown = *item;
        if (shown != tree->currentItem()) tree->setCurrentItem(shown);
    });
    return tree;
}

}  // namespace tomodesk::gui
