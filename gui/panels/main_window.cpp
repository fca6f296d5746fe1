#include "gui/panels/main_window.hpp"

#include "engine/arguments/arguments.hpp"
#include "gui/panels/commands.hpp"
#include "gui/panels/option_field.hpp"
#include "gui/panels/panel.hpp"
#include "gui/panels/surround.hpp"
#include "gui/views/canvas.hpp"
#include "gui/views/plot.hpp"
#include "gui/views/view_area.hpp"

namespace tomodesk::gui {
namespace {

struct StepEntry {
    const char *name, *icon;
    Panel* (*make)(Workbench&, Commands&);
};

/// In the order of Page.
constexpr StepEntry stepTable[]{
    {"Start", "start", makeStartPanel},          {"Scan", "scan", makeScanPanel},
    {"Geometry", "geometry", makeGeometryPanel}, {"Align", "align", makeAlignPanel},
    {"Correct", "correct", makeCorrectPanel},    {"Reconstruct", "reconstruct", makeReconstructPanel},
    {"Inspect", "inspect", makeInspectPanel},    {"Export", "export", makeExportPanel}};

QWidget* packed(QBoxLayout::Direction direction, QWidget* fixed, QWidget* growing) {
    auto* widget = new QWidget;
    auto* layout = new QBoxLayout(direction, widget);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(fixed);
    layout->addWidget(growing, 1);
    return widget;
}

Theme storedTheme() {
    return static_cast<Theme>(std::clamp(QSettings().value("theme").toInt(), 0, 2));
}

bool hasProblem(const Workbench& workbench, Page page) {
    return page > Page::start && std::ranges::any_of(optionTable(), [&](const Option& option) {
               return pageOf(option.step) == page && !workbench.problemWith(option).isEmpty();
           });
}

QString droppedPath(const QMimeData& data) {
    return data.urls().size() == 1 ? data.urls().first().toLocalFile() : QString();
}

}  // namespace

void prepareApplication() {
    prepareOpenGl();
    QCoreApplication::setOrganizationName("tomodesk");
    QCoreApplication::setApplicationName("tomodesk");
    QCoreApplication::setApplicationVersion(qt(version()));
}

MainWindow::MainWindow(Workbench& workbench) : workbench_(workbench) {
    applyTheme(storedTheme());
    setWindowIcon(QIcon(":/tomodesk.svg"));
    setAcceptDrops(true);
    setContextMenuPolicy(Qt::NoContextMenu);
    views_ = new ViewArea(workbench);
    commands_ = std::make_unique<Commands>(workbench, *views_, this);
    columns_ = makeSplitter(Qt::Horizontal, "columns", {makeSteps(), makeMiddle()});
    columns_->setStretchFactor(1, 1);
    setCentralWidget(columns_);
    columns_->setFocus();
    addMenus();
    QLabel* source = plainLabel({}, QPalette::PlaceholderText);
    source->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    source->setIndent(6);
    statusBar()->setSizeGripEnabled(false);
    statusBar()->addWidget(source, 1);
    statusBar()->addPermanentWidget(makeActivityBar(workbench));
    follow(workbench, this, [this, source] {
        const JobDocument& document = workbench_.document();
        const QString name = document.file().empty() ? scanName(document.job()) : pathText(document.file().filename());
        setWindowTitle((workbench_.scan() ? QString(name).replace("[*]", "[*][*]") + "[*] – " : "[*]") + "tomodesk");
        setWindowModified(document.modified());
        source->setToolTip(plainTip(pathText(document.job().scan())));
        source->setText(workbench_.scan()
                            ? QString("%1: %2 beam, %3 views")
                                  .arg(scanName(document.job()),
                                       qt(workbench_.scan()->resolved.get(keys::beam).value_or("unknown")),
                                       QString::number(workbench_.scan()->resolved.frames.planes))
                            : "");
    });

    const QSettings settings;
    if (!restoreGeometry(settings.value("geometry").toByteArray())) {
        resize(screen()->availableSize().boundedTo({1680, 980}));
        if (height() == screen()->availableSize().height()) setWindowState(Qt::WindowMaximized);
    }
    resetLayout();
    for (QSplitter* splitter : {columns_, rows_, below_})
        splitter->restoreState(settings.value(splitter->objectName()).toByteArray());
}

MainWindow::~MainWindow() {
    // The widgets refer to the commands.
    delete takeCentralWidget();
}

QSplitter* MainWindow::makeSplitter(Qt::Orientation orientation, const QString& name, const QList<QWidget*>& parts) {
    auto* splitter = new QSplitter(orientation);
    splitter->setObjectName(name);
    splitter->setChildrenCollapsible(false);
    for (QWidget* part : parts) splitter->addWidget(part);
    return splitter;
}

void MainWindow::resetLayout() {
    const int line = fontMetrics().height();
    columns_->setSizes({1, 10'000});
    rows_->setSizes({std::max(height() - 14 * line, 1), height() > 60 * line ? 12 * line : 9 * line});
    below_->setSizes({2400, 3800, 3800});
}

QWidget* MainWindow::makeSteps() {
    auto* rail = new QWidget;
    rail->setObjectName("rail");
    rail->setAutoFillBackground(true);
    rail->setBackgroundRole(QPalette::AlternateBase);
    rail->setStyleSheet(
        "QToolButton { border: none; border-radius: 5px; padding: 7px 0 4px 0 }"
        "QToolButton:hover, QToolButton:focus { background: rgba(128, 136, 148, 22%) }"
        "QToolButton:checked { background: rgba(53, 128, 216, 32%) }");
    auto* buttons = new QVBoxLayout(rail);
    buttons->setContentsMargins(4, 6, 4, 6);
    buttons->setSpacing(3);
    auto* panels = new QStackedWidget;
    panels->setMinimumWidth(labelWidth(*this) * 3);
    auto* group = new QActionGroup(this);
    for (const auto& [name, icon, make] : stepTable) {
        const auto page = static_cast<Page>(steps_.size());
        QAction* action = group->addAction(symbol(icon), name);
        action->setCheckable(true);
        action->setShortcut(QString("Ctrl+%1").arg(steps_.size() + 1));
        connect(action, &QAction::triggered, this, [this, page] { workbench_.panes().showPage(page); });
        steps_.append(action);
        auto* button = new QToolButton;
        button->setDefaultAction(action);
        button->setToolButtonStyle(Qt::ToolButtonTextUnderIcon);
        button->setIconSize({22, 22});
        button->setFont(scaledFont(font(), 0.9));
        button->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
        buttons->addWidget(button);
        panels->addWidget(make(workbench_, *commands_));
    }
    buttons->addStretch(1);
    follow(workbench_, panels, [this, panels] {
        const int step = static_cast<int>(workbench_.panes().view().page);
        // Or the focus would fall into the new panel's first field, where the tools' keys would type.
        if (step != panels->currentIndex() && panels->isAncestorOf(focusWidget())) columns_->setFocus();
        panels->setCurrentIndex(step);
        steps_[panels->currentIndex()]->setChecked(true);
        for (int at = 0; at < steps_.size(); ++at) {
            const auto page = static_cast<Page>(at);
            steps_[at]->setEnabled(workbench_.panes().canShow(page));
            const bool marked = hasProblem(workbench_, page);
            if (steps_[at]->data().toBool() == marked) continue;
            steps_[at]->setData(marked);
            steps_[at]->setIcon(marked ? symbol("error", errorColour) : symbol(stepTable[at].icon));
        }
    });
    return packed(QBoxLayout::LeftToRight, rail, panels);
}

QWidget* MainWindow::makeMiddle() {
    auto* pages = new QStackedWidget;
    pages->addWidget(makeWelcome(workbench_, *commands_));
    pages->addWidget(packed(QBoxLayout::TopToBottom, makeViewBar(workbench_, *commands_), views_));
    below_ = makeSplitter(Qt::Horizontal, "below",
                          {makeContrastBox(workbench_), new Plot(workbench_), makeMessageList(workbench_)});
    follow(workbench_, pages, [this, pages] {
        const bool atStart = workbench_.panes().view().page == Page::start;
        pages->setCurrentIndex(atStart ? 0 : 1);
        for (const int part : {0, 1}) below_->widget(part)->setHidden(atStart);
        below_->setHidden(atStart && workbench_.messages().all().isEmpty());
    });
    rows_ = makeSplitter(Qt::Vertical, "rows", {packed(QBoxLayout::TopToBottom, makeAlert(workbench_), pages), below_});
    rows_->setStretchFactor(0, 1);
    return rows_;
}

void MainWindow::addMenus() {
    const Commands& all = *commands_;
    QMenu* file = menuBar()->addMenu("&File");
    file->addActions({all.openScan, all.openFolder, all.openVolume, all.openSlices});
    QMenu* recent = file->addMenu("Open &recent");
    connect(file, &QMenu::aboutToShow, this, [this, recent] {
        recent->clear();
        recent->setEnabled(!workbench_.files().recent().isEmpty());
        for (const Files::Recent& entry : workbench_.files().recent())
            recent->addAction(QString(entry.path).replace("&", "&&"), [this, entry] { commands_->openRecent(entry); });
    });
    file->addActions({all.simulate, file->addSeparator(), all.saveJob, all.saveJobAs});
    file->addActions({file->addSeparator(), all.exportVolume, all.exportPicture, all.exportMovie});
    file->addSeparator();
    file->addAction("&Quit", QKeySequence("Ctrl+Q"), this, &QWidget::close);

    QMenu* edit = menuBar()->addMenu("&Edit");
    edit->addActions({all.undo, all.redo, edit->addSeparator(), all.takeSettings, all.copyCommand});
    QMenu* view = menuBar()->addMenu("&View");
    view->addActions(steps_);
    view->addActions({view->addSeparator(), all.fit, all.guides, all.smooth});
    view->addSeparator();
    addThemeMenu(*view->addMenu("&Palette"));
    view->addAction("Reset &layout", this, &MainWindow::resetLayout);
    menuBar()->addMenu("&Tools")->addActions(all.tools);
    QMenu* run = menuBar()->addMenu("&Run");
    run->addActions({all.findAxis, all.reconstruct, all.pause, all.stop, all.goOn, run->addSeparator(), all.discard});

    QMenu* help = menuBar()->addMenu("&Help");
    help->addAction("&Mouse and keys", QKeySequence::HelpContents, this, [this] {
        QMessageBox::information(this, "Mouse and keys",
                                 "In a slice or an image:\n"
                                 "The wheel and the arrow keys step through slices.\n"
                                 "Ctrl+wheel, + and - zoom; the middle button pans; F fits.\n"
                                 "The right button sets window and level.\n"
                                 "The left button uses the chosen tool.\n\n"
                                 "In 3D, a drag or the arrow keys turn; the wheel, + and - zoom.\n\n"
                                 "Ctrl+1 to Ctrl+8 go to the steps.");
    });
    help->addAction("&About tomodesk", this, [this] {
        QMessageBox::about(this, "About tomodesk",
                           "tomodesk " + qt(version()) + "\nA workbench for CT reconstruction.");
    });
}

void MainWindow::addThemeMenu(QMenu& menu) {
    auto* group = new QActionGroup(this);
    const auto apply = [this] {
        applyTheme(storedTheme());
        // Widgets with a style sheet take a new palette only when it is set again.
        for (QWidget* widget : findChildren<QWidget*>())
            if (!widget->styleSheet().isEmpty()) widget->setStyleSheet(widget->styleSheet());
        Q_EMIT workbench_.changed();
    };
    for (const char* name : {"As the &system", "&Light", "&Dark"}) {
        const int theme = static_cast<int>(group->actions().size());
        QAction* action = group->addAction(menu.addAction(name, [theme, apply] {
            QSettings().setValue("theme", theme);
            apply();
        }));
        action->setCheckable(true);
        action->setChecked(static_cast<Theme>(theme) == storedTheme());
    }
    connect(QGuiApplication::styleHints(), &QStyleHints::colorSchemeChanged, this, apply);
}

void MainWindow::closeEvent(QCloseEvent* event) {
    // With nothing to ask, the answer comes at once.
    auto deciding = std::make_shared<bool>(true);
    if (!mayClose_)
        commands_->confirmClosing([this, deciding] {
            mayClose_ = true;
            if (!*deciding) QTimer::singleShot(0, this, &QWidget::close);
        });
    *deciding = false;
    event->setAccepted(mayClose_);
    if (!mayClose_) return;
    workbench_.runs().lane().cancelAll();
    QSettings settings;
    settings.setValue("geometry", saveGeometry());
    settings.setValue(columns_->objectName(), columns_->saveState());
    // A hidden part would be stored with no size.
    if (!below_->isHidden()) settings.setValue(rows_->objectName(), rows_->saveState());
    if (workbench_.panes().view().page != Page::start) settings.setValue(below_->objectName(), below_->saveState());
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (!droppedPath(*event->mimeData()).isEmpty()) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
    commands_->open(pathFrom(droppedPath(*event->mimeData())));
    event->acceptProposedAction();
}

}  // namespace tomodesk::gui
