// The Analyze step.

#include <numeric>

#include "gui/model/volume/findings.hpp"
#include "gui/panels/commands.hpp"
#include "gui/panels/option_field.hpp"
#include "gui/panels/panel.hpp"

namespace tomodesk::gui {
namespace {

/// The pores or the particles. It makes texts only for the rows in sight, so any number of them is quick.
class FeatureTable : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    void present(const FindingsPointer& findings, bool particles) {
        if (findings == findings_ && particles == particles_) return;
        beginResetModel();
        findings_ = findings;
        particles_ = particles;
        order_.resize(findings ? features().size() : 0);
        arrange();
        endResetModel();
    }

    const Feature& featureAt(int row) const { return features()[order_[row]]; }
    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(order_.size());
    }
    int columnCount(const QModelIndex& /*parent*/) const override { return 4; }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        static const QStringList titles{"No.", "Ø (mm)", "V (mm³)", "Sphericity"},
            tips{"By falling volume", "The diameter of a sphere of the same volume", "Volume",
                 "1 for a sphere, and less for all else"};
        if (orientation != Qt::Horizontal) return {};
        return role == Qt::DisplayRole ? titles[section] : role == Qt::ToolTipRole ? tips[section] : QVariant();
    }

    QVariant data(const QModelIndex& index, int role) const override {
        if (role == Qt::TextAlignmentRole) return QVariant::fromValue(Qt::AlignRight | Qt::AlignVCenter);
        if (role != Qt::DisplayRole) return {};
        const double value = valueOf(order_[index.row()], index.column());
        return index.column() == 3 ? QString::number(value, 'f', 2) : numberText(value, index.column() == 0 ? 10 : 3);
    }

    void sort(int column, Qt::SortOrder order) override {
        beginResetModel();
        sorting_ = {column, order};
        arrange();
        endResetModel();
    }

private:
    const std::vector<Feature>& features() const {
        const Porosity& porosity = findings_->analysis.measures.porosity;
        return particles_ ? porosity.particles : porosity.pores;
    }

    double valueOf(int index, int column) const {
        const Feature& feature = features()[index];
        return column == 0   ? index + 1
               : column == 1 ? feature.diameter
               : column == 2 ? feature.volume
                             : feature.sphericity;
    }

    void arrange() {
        const auto [column, order] = sorting_;
        if (column == 3 && findings_)
            order_ = bySphericity(features());
        else
            std::iota(order_.begin(), order_.end(), 0);
        // They come largest first.
        if ((order == Qt::DescendingOrder) == (column == 0 || column == 3)) std::ranges::reverse(order_);
    }

    FindingsPointer findings_;
    bool particles_ = false;
    std::vector<int> order_;
    std::pair<int, Qt::SortOrder> sorting_{0, Qt::AscendingOrder};
};

QTableView* makeTable(Panel& panel, Workbench& workbench) {
    auto* table = new QTableView;
    auto* model = new FeatureTable(table);
    table->setObjectName("features");
    table->setAccessibleName("Pores or particles");
    table->setModel(model);
    table->setShowGrid(false);
    table->setAlternatingRowColors(true);
    table->setSelectionBehavior(QAbstractItemView::SelectRows);
    table->setSelectionMode(QAbstractItemView::SingleSelection);
    table->setTabKeyNavigation(false);
    table->verticalHeader()->hide();
    table->verticalHeader()->setDefaultSectionSize(table->fontMetrics().height() + 5);
    QHeaderView& header = *table->horizontalHeader();
    header.setSectionResizeMode(QHeaderView::Stretch);
    header.setSectionResizeMode(0, QHeaderView::Fixed);
    header.resizeSection(0, table->fontMetrics().horizontalAdvance("8888888"));
    header.setHighlightSections(false);
    header.setSortIndicator(0, Qt::AscendingOrder);
    table->setSortingEnabled(true);
    makeScrollBarSlim(*table);
    const auto goTo = [model, &workbench](const QModelIndex& index) {
        if (!index.isValid()) return;
        const Feature feature = model->featureAt(index.row());
        workbench.panes().lookAt(feature.center, feature.diameter);
    };
    QObject::connect(table->selectionModel(), &QItemSelectionModel::currentRowChanged, table,
                     [table, goTo](const QModelIndex& index) {
                         // The table makes its first row current when it merely gets the focus.
                         QTimer::singleShot(0, table, [table, goTo, index = QPersistentModelIndex(index)] {
                             if (table->selectionModel()->isSelected(index)) goTo(index);
                         });
                     });
    QObject::connect(table, &QTableView::clicked, table, goTo);
    panel.onRefresh([model, &workbench] {
        model->present(workbench.analysis().findings(), workbench.panes().view().overlay == Overlay::particles);
    });
    return table;
}

QString headline(Workbench& workbench) {
    const FindingsPointer found = workbench.analysis().findings();
    if (!found) return workbench.analysis().problem().isEmpty() ? "Measuring…" : "";
    const Measures& measures = found->analysis.measures;
    const Overlay overlay = workbench.panes().view().overlay;
    if (overlay == Overlay::thickness)
        return measures.thickness ? "Median wall " + numberText(measures.thickness->median, 3) + " mm" : "Measuring…";
    if (overlay == Overlay::particles) return QString("Particles: %1").arg(measures.porosity.particles.size());
    return "Porosity " + numberText(100 * measures.porosity.porosity(), 3) + "%";
}

QString details(Workbench& workbench) {
    const FindingsPointer found = workbench.analysis().findings();
    if (!found) return {};
    const Measures& measures = found->analysis.measures;
    const Porosity& all = measures.porosity;
    QStringList lines;
    if (const auto& thickness = measures.thickness; thickness && workbench.panes().view().overlay == Overlay::thickness)
        lines << QString("Mean %1 ± %2 mm, at most %3 mm")
                     .arg(numberText(thickness->mean, 3), numberText(thickness->deviation, 3),
                          numberText(thickness->most, 3));
    lines << QString("Closed pores: %1, of %2 mm³").arg(all.pores.size()).arg(numberText(all.poreVolume))
          << "Material: " + numberText(all.materialVolume, 5) + " mm³"
          << "Surface: " + numberText(all.surfaceArea, 5) + " mm²";
    return lines.join('\n');
}

QString warnings(Workbench& workbench) {
    QStringList lines;
    if (const FindingsPointer found = workbench.analysis().findings())
        for (const std::string& warning : found->warnings) lines << asSentence(qt(warning));
    if (!workbench.shaper().upToDate()) lines << "This volume is not shaped as the job says.";
    return lines.join(' ');
}

}  // namespace

Panel* makeAnalyzePanel(Workbench& workbench, Commands& commands) {
    auto* panel = new Panel(workbench, "Analyze", "Click a row to go to it, or a title to sort.");
    QLabel* title = panel->addText([&workbench] { return headline(workbench); });
    title->setObjectName("headline");
    title->setFont(scaledFont(panel->font(), 1.2, true));
    panel->addText([&workbench] { return details(workbench); })->setObjectName("details");
    panel->addText([&workbench] { return workbench.analysis().problem(); }, errorRole)->setObjectName("refusal");
    panel->addChoice("Color", {"Nothing", "Material", "Pores", "Particles", "Wall thickness"}, &ViewSettings::overlay);
    panel->addChoice("Chart", {"Size distribution", "Porosity by slice"}, &ViewSettings::chartsProfile);
    panel->showWhen(panel->add(makeOptionForm(workbench, workbench.document(),
                                              [](const Option& each) { return each == keys::profileAxis; })),
                    [&workbench] { return workbench.panes().view().chartsProfile; });
    panel->addGrowing(makeTable(*panel, workbench));
    panel->addText([&workbench] { return warnings(workbench); }, warningRole);
    panel->beginFooter();
    panel->addRow({}, {panel->button(commands.exportTable),
                       panel->button("Next: Measure", [&workbench] { workbench.panes().showPage(Page::measure); })});
    return panel;
}

}  // namespace tomodesk::gui
