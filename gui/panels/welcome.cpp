
#include "gui/panels/commands.hpp"
#include "gui/panels/surround.hpp"

namespace tomodesk::gui {
namespace {

QWidget* makeRecoveryOffer(Workbench& workbench, Commands& commands, QWidget* page) {
    auto* offer = new QFrame;
    offer->setFrameShape(QFrame::StyledPanel);
    offer->setAutoFillBackground(true);
    offer->setBackgroundRole(QPalette::AlternateBase);
    QLabel* text = plainLabel();
    text->setWordWrap(true);
    auto *restore = new QPushButton("Restore it"), *forget = new QPushButton("Forget it");
    auto* layout = new QHBoxLayout(offer);
    layout->addWidget(text, 1);
    layout->addWidget(restore);
    layout->addWidget(forget);
    QObject::connect(restore, &QPushButton::clicked, offer, [&commands] { commands.restoreJob(); });
    QObject::connect(forget, &QPushButton::clicked, offer, [&workbench] { workbench.recovery().withdrawOffer(); });
    follow(workbench, page, [&workbench, offer, text] {
        const std::optional<Job>& job = workbench.recovery().offered();
        offer->setVisible(job.has_value());
        if (job) text->setText("tomodesk ended without saving your job for " + scanName(*job) + ".");
    });
    return offer;
}

QWidget* makeRecentList(Workbench& workbench, Commands& commands, QWidget* page) {
    auto* box = new QWidget;
    auto* layout = new QVBoxLayout(box);
    layout->setContentsMargins(0, 12, 0, 0);
    QLabel* heading = plainLabel("Recent");
    heading->setFont(scaledFont(box->font(), 1, true));
    layout->addWidget(heading);
    auto* list = new QListWidget;
    list->setObjectName("recent");
    list->setAccessibleName("Recent");
    list->setFrameShape(QFrame::NoFrame);
    list->setTextElideMode(Qt::ElideMiddle);
    list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list->setSpacing(2);
    list->setIconSize({18, 18});
    list->setCursor(Qt::PointingHandCursor);
    // One click opens, as with a link.
    list->setStyleSheet("QListWidget { activate-on-singleclick: 1 }");
    layout->addWidget(list);
    QObject::connect(list, &QListWidget::activated, list, [&workbench, &commands](const QModelIndex& index) {
        commands.openRecent(workbench.files().recent().value(index.row()));
    });
    follow(workbench, page, [&workbench, box, list, listed = std::make_shared<QList<Files::Recent>>()] {
        box->setVisible(!workbench.files().recent().isEmpty());
        if (std::exchange(*listed, workbench.files().recent()) == workbench.files().recent()) return;
        list->clear();
        for (const auto& [path, isVolume] : *listed)
            list->addItem(new QListWidgetItem(symbol(isVolume ? "reconstruct" : "scan"), path));
    });
    return box;
}

}  // namespace

QWidget* makeWelcome(Workbench& workbench, Commands& commands) {
    auto* page = new QWidget;
    page->setAutoFillBackground(true);
    page->setBackgroundRole(QPalette::Base);
    auto* column = new QVBoxLayout;
    auto* layout = new QHBoxLayout(page);
    layout->addStretch(1);
    layout->addLayout(column, 3);
    layout->addStretch(1);

    auto* logo = new QLabel;
    logo->setPixmap(QIcon(":/tomodesk.svg").pixmap(QSize(72, 72), qApp->devicePixelRatio()));
    QLabel *title = plainLabel("Drop a scan here"),
           *kinds =
               plainLabel("A scanner's folder, projections, an HDF5 file or a saved job", QPalette::PlaceholderText);
    title->setFont(scaledFont(page->font(), 2));
    kinds->setWordWrap(true);
    column->addStretch(1);
    for (QLabel* label : {logo, title, kinds}) {
        label->setAlignment(Qt::AlignCenter);
        column->addWidget(label);
    }
    column->addSpacing(8);
    column->addWidget(makeRecoveryOffer(workbench, commands, page));
    column->addWidget(makeRecentList(workbench, commands, page));
    column->addStretch(1);
    return page;
}

}  // namespace tomodesk::gui
