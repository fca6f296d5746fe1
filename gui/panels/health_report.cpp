#include <QtWidgets>

#include "gui/model/text.hpp"
#include "gui/panels/panel.hpp"
#include "gui/views/follow.hpp"
#include "gui/views/plain_text.hpp"
#include "gui/views/theme.hpp"

namespace tomodesk::gui {
namespace {

QLabel* addLine(QLayout& layout, const QString& text, QPalette::ColorRole role = QPalette::WindowText) {
    QLabel* label = plainLabel(withFieldNames(text), role);
    label->setWordWrap(true);
    label->setMinimumWidth(1);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    layout.addWidget(label);
    return label;
}

void addFinding(QBoxLayout& layout, const Finding& finding, Workbench& workbench) {
    addLine(layout, qt(finding.problem), warningRole);
    addLine(layout, qt(finding.advice), QPalette::PlaceholderText);
    auto* row = new QHBoxLayout;
    layout.addLayout(row);
    const auto addButton = [&](const QString& text, const std::function<void()>& clicked) {
        auto* button = new QPushButton(text);
        QObject::connect(button, &QPushButton::clicked, &workbench, clicked);
        row->addWidget(button);
    };
    if (finding.view >= 0)
        addButton(QString("Show view %1").arg(finding.view), [&workbench, index = finding.view] {
            workbench.editView([&](ViewSettings& view) { view.frameKind = FrameKind::projection, view.frame = index; });
        });
    static const QMap<Step, std::pair<Page, QString>> pages{{Step::geometry, {Page::geometry, "Geometry"}},
                                                            {Step::correct, {Page::correct, "Correct"}},
                                                            {Step::reconstruct, {Page::reconstruct, "Reconstruct"}}};
    if (const Option* helping = findOption(finding.option); helping != nullptr && pages.contains(helping->step))
        addButton("Go to " + pages[helping->step].second,
                  [&workbench, page = pages[helping->step].first] { workbench.showPage(page); });
}

QWidget* listOf(const HealthCheck::Report* report, Workbench& workbench) {
    auto* list = new QWidget;
    auto* layout = new QVBoxLayout(list);
    layout->setContentsMargins({});
    if (report == nullptr) {
        addLine(*layout, "Checking…", QPalette::PlaceholderText);
        return list;
    }
    if (report->findings.empty()) addLine(*layout, "No fault was found.");
    for (const Finding& finding : report->findings) addFinding(*layout, finding, workbench);
    for (const QString& gap : report->gaps) addLine(*layout, gap, QPalette::PlaceholderText);
    return list;
}

}  // namespace

QWidget* makeHealthReport(Workbench& workbench) {
    auto* holder = new QWidget;
    holder->setObjectName("health");
    auto* layout = new QVBoxLayout(holder);
    layout->setContentsMargins({});
    layout->addWidget(listOf(nullptr, workbench));
    const auto shown = std::make_shared<std::shared_ptr<const HealthCheck::Report>>();
    follow(workbench, holder, [layout, shown, &workbench] {
        if (std::exchange(*shown, workbench.health().report()) == workbench.health().report()) return;
        QWidget* old = layout->itemAt(0)->widget();
        layout->removeWidget(old);
        old->hide();
        old->deleteLater();
        layout->addWidget(listOf(shown->get(), workbench));
    });
    return holder;
}

}  // namespace tomodesk::gui
