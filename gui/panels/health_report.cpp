
#include "gui/model/search.hpp"
#include "gui/panels/panel.hpp"

namespace tomodesk::gui {
namespace {

void addFinding(QBoxLayout& layout, const Finding& finding, Workbench& workbench) {
    layout.addWidget(paragraph(qt(finding.problem), finding.mended ? QPalette::WindowText : warningRole));
    if (!finding.advice.empty()) layout.addWidget(paragraph(qt(finding.advice), QPalette::PlaceholderText));
    const auto addButton = [&](const QString& text, const std::function<void()>& clicked) {
        auto* button = new QPushButton(text);
        QObject::connect(button, &QPushButton::clicked, &workbench, clicked);
        layout.addWidget(button);
    };
    if (!finding.remedy.empty())
        addButton(remedyText(finding), [&workbench, finding] {
            workbench.document().edit(withRemedy(workbench.document().job(), finding), "remedy");
        });
    if (finding.view >= 0)
        addButton(QString("Show view %1").arg(finding.view), [&workbench, index = finding.view] {
            workbench.panes().editView([&](ViewSettings& view) {
                view.frameKind = FrameKind::projection;
                view.frame = index;
            });
        });
    static const QMap<Step, std::pair<Page, QString>> pages{{Step::geometry, {Page::geometry, "Geometry"}},
                                                            {Step::align, {Page::align, "Align"}},
                                                            {Step::correct, {Page::correct, "Correct"}},
                                                            {Step::reconstruct, {Page::reconstruct, "Reconstruct"}}};
    if (const OptionId helping = finding.option;
        helping && finding.remedy.empty() && !finding.mended && pages.contains(helping->step))
        addButton("Go to " + pages[helping->step].second,
                  [&workbench, page = pages[helping->step].first] { workbench.panes().showPage(page); });
}

/// What a list shows.
struct Content {
    QStringList notes, gaps;
    std::vector<Finding> findings;

    /// Equal for contents that look the same.
    QStringList texts() const {
        QStringList all = notes + gaps;
        for (const Finding& finding : findings) all << qt(finding.text());
        return all;
    }
};

Content wholeReport(Workbench& workbench) {
    const ResolvedJob& job = workbench.scan()->resolved;
    Content content{.findings = job.findings};
    for (const FoundValue& found : job.found)
        if (!found.confirms) content.notes << QString("%1, as %2.").arg(describe(found), qt(found.evidence));
    const HealthCheck::Report* report = workbench.searching() ? nullptr : workbench.health().report().get();
    if (report == nullptr) {
        content.gaps << "Checking…";
        return content;
    }
    std::ranges::copy(report->findings, std::back_inserter(content.findings));
    content.gaps = report->gaps;
    if (content.findings.empty() && report->framesChecked) content.notes << "No fault was found.";
    return content;
}

Content axisReport(Workbench& workbench) {
    Content content;
    std::ranges::copy_if(
        workbench.scan()->resolved.findings, std::back_inserter(content.findings), [](const Finding& finding) {
            return !finding.mended &&
                   QStringList{"axis", "direction", "angles", "orientation"}.contains(qt(finding.kind));
        });
    return content;
}

QWidget* listOf(const Content& content, Workbench& workbench) {
    auto* list = new QWidget;
    auto* layout = tightLayout<QVBoxLayout>(list);
    for (const Finding& finding : content.findings) addFinding(*layout, finding, workbench);
    for (const QString& note : content.notes) layout->addWidget(paragraph(note));
    for (const QString& gap : content.gaps) layout->addWidget(paragraph(gap, QPalette::PlaceholderText));
    return list;
}

QWidget* following(Workbench& workbench, const char* name, Content (*contentOf)(Workbench&)) {
    auto* holder = new QWidget;
    holder->setObjectName(name);
    auto* layout = tightLayout<QVBoxLayout>(holder);
    layout->addWidget(new QWidget);
    follow(workbench, holder, [layout, contentOf, shown = std::make_shared<QStringList>(), &workbench] {
        const Content content = workbench.scan() ? contentOf(workbench) : Content();
        if (std::exchange(*shown, content.texts()) == content.texts()) return;
        QWidget* old = layout->itemAt(0)->widget();
        layout->removeWidget(old);
        old->hide();
        old->deleteLater();
        QWidget* list = listOf(content, workbench);
        layout->addWidget(list);
        list->show();
    });
    return holder;
}

}  // namespace

QWidget* makeHealthReport(Workbench& workbench) {
    return following(workbench, "health", wholeReport);
}

QWidget* makeAxisFindings(Workbench& workbench) {
    return following(workbench, "doubts", axisReport);
}

}  // namespace tomodesk::gui
