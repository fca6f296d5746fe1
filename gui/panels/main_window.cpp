#include "gui/panels/main_window.hpp"

#include "engine/arguments/arguments.hpp"
#include "gui/model/day/workspace_file.hpp"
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
    const char *name, *icon, *keys;
    Panel* (*make)(Workbench&, Commands&);
};

/// In the order of Page.
constexpr StepEntry stepTable[]{{"Start", "start", "Ctrl+1", makeStartPanel},
                                {"Scan", "scan", "Ctrl+2", makeScanPanel},
                                {"Geometry", "geometry", "Ctrl+3", makeGeometryPanel},
                                {"Align", "align", "Ctrl+4", makeAlignPanel},
                                {"Correct", "correct", "Ctrl+5", makeCorrectPanel},
                                {"Reconstruct", "reconstruct", "Ctrl+6", makeReconstructPanel},
                                {"Inspect", "inspect", "Ctrl+7", makeInspectPanel},
                                {"Shape", "shape", "Alt+1", makeShapePanel},
                                {"Segment", "segment", "Alt+2", makeSegmentPanel},
                                {"Analyze", "analyze", "Alt+3", makeAnalyzePanel},
                                {"Measure", "line", "Alt+4", makeMeasurePanel},
                                {"Export", "export", "Ctrl+8", makeExportPanel},
                                {"Queue", "queue", "Ctrl+9", makeQueuePanel}};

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

QList<std::filesystem::path> droppedPaths(const QMimeData& data) {
    QList<std::filesystem::path> paths;
    for (const QUrl& url : data.urls())
        if (url.isLocalFile()) paths << pathFrom(url.toLocalFile());
    return paths;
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
    for (QSplitter* splitter : {columns_, left_, rows_, below_})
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
    const QList<int> rows{std::max(height() - 14 * line, 1), height() > 60 * line ? 12 * line : 9 * line};
    rows_->setSizes(rows);
    left_->setSizes(rows);
    below_->setSizes({2400, 3800, 3800});
}

QWidget* MainWindow::makeSteps() {
    auto* rail = new QWidget;
    rail->setObjectName("rail");
    rail->setAutoFillBackground(true);
    rail->setBackgroundRole(QPalette::AlternateBase);
    rail->setStyleSheet(
        "QToolButton { border: none; border-radius: 5px; padding: 4px 0 2px 0 }"
        "QToolButton:hover, QToolButton:focus { background: rgba(128, 136, 148, 22%) }"
        "QToolButton:checked { background: rgba(53, 128, 216, 32%) }");
    auto* buttons = new QVBoxLayout(rail);
    buttons->setContentsMargins(4, 6, 4, 6);
    buttons->setSpacing(1);
    auto* panels = new QStackedWidget;
    panels->setMinimumWidth(labelWidth(*this) * 3);
    auto* group = new QActionGroup(this);
    for (const auto& [name, icon, keys, make] : stepTable) {
        const auto page = static_cast<Page>(steps_.size());
        QAction* action = group->addAction(symbol(icon), name);
        action->setCheckable(true);
        action->setShortcut(QString(keys));
        connect(action, &QAction::triggered, this, [this, page] { workbench_.panes().showPage(page); });
        steps_.append(action);
        auto* button = new QToolButton;
        button->setDefaultAction(action);
        button->setToolButtonStyle(Qt::ToolButtonTextUnderIcon);
        button->setIconSize({20, 20});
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
    QWidget* tree = makeDataTree(workbench_, *commands_);
    left_ = makeSplitter(Qt::Vertical, "left", {panels, tree});
    left_->setStretchFactor(0, 1);
    follow(workbench_, panels, [this, tree] {
        const Page page = workbench_.panes().view().page;
        tree->setVisible(page >= Page::reconstruct && !workbench_.runs().results().isEmpty());
    });
    return packed(QBoxLayout::LeftToRight, rail, left_);
}

QWidget* MainWindow::makeMiddle() {
    auto* pages = new QStackedWidget;
    pages->addWidget(makeWelcome(workbench_, *commands_));
    pages->addWidget(packed(QBoxLayout::TopToBottom, makeViewBar(workbench_, *commands_),
                            packed(QBoxLayout::TopToBottom, makeTimeSlider(workbench_), views_)));
    pages->addWidget(makeQueueList(workbench_));
    below_ = makeSplitter(Qt::Horizontal, "below",
                          {makeContrastBox(workbench_), new Plot(workbench_), makeMessageList(workbench_)});
    follow(workbench_, pages, [this, pages] {
        const Page page = workbench_.panes().view().page;
        const bool noViews = page == Page::start || page == Page::queue;
        pages->setCurrentIndex(page == Page::start ? 0 : page == Page::queue ? 2 : 1);
        for (const int part : {0, 1}) below_->widget(part)->setHidden(noViews);
        below_->setHidden(noViews && workbench_.messages().all().isEmpty());
    });
    rows_ = makeSplitter(Qt::Vertical, "rows", {packed(QBoxLayout::TopToBottom, makeAlert(workbench_), pages), below_});
    rows_->setStretchFactor(0, 1);
    return rows_;
}

void MainWindow::addMenus() {
    const Commands& all = *commands_;
    QMenu* file = menuBar()->addMenu("&File");
    file->addActions({all.openScan, all.openFolder, all.openVolume, all.openSlices, all.openWorkspace});
    QMenu* recent = file->addMenu("Open &recent");
    connect(file, &QMenu::aboutToShow, this, [this, recent] {
        recent->clear();
        recent->setEnabled(!workbench_.files().recent().isEmpty());
        for (const Files::Recent& entry : workbench_.files().recent())
            recent->addAction(QString(entry.path).replace("&", "&&"), [this, entry] { commands_->openRecent(entry); });
    });
    file->addActions({all.joinScan, all.joinFolder, all.simulate, file->addSeparator(), all.saveJob, all.saveJobAs,
                      all.saveWorkspace});
    file->addActions({file->addSeparator(), all.exportVolume, all.exportSurface, all.exportTable, all.exportChart,
                      all.exportMeasurements, all.exportMotion, all.exportReport, all.exportFigure, all.exportMovie});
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
    run->addActions({all.findAxis, all.findGeometry, all.reconstruct, all.pause, all.stop, all.goOn,
                     run->addSeparator(), all.queueFolder, all.runQueue, run->addSeparator(), all.discard});

    QMenu* help = menuBar()->addMenu("&Help");
    help->addAction("&Manual", QKeySequence("F1"), this, [this] { showManual(this, "guide/application.md"); });
    help->addAction("&Troubleshooting", this, [this] { showManual(this, "guide/troubleshooting.md"); });
    help->addAction("Mouse and &keys", this, [this] { showManual(this, "guide/application.md#mouse-and-keyboard"); });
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
    for (Lane* lane : {&workbench_.runs().lane(), &workbench_.queue().lane(), &workbench_.shaper().lane(),
                       &workbench_.analysis().lane()})
        lane->cancelAll();
    QSettings settings;
    settings.setValue("geometry", saveGeometry());
    settings.setValue(columns_->objectName(), columns_->saveState());
    // A hidden part would be stored with no size.
    if (!left_->widget(1)->isHidden()) settings.setValue(left_->objectName(), left_->saveState());
    if (!below_->isHidden()) settings.setValue(rows_->objectName(), rows_->saveState());
    if (!below_->widget(0)->isHidden()) settings.setValue(below_->objectName(), below_->saveState());
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (!droppedPaths(*event->mimeData()).isEmpty()) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
    const QList<std::filesystem::path> paths = droppedPaths(*event->mimeData());
    const bool queues = workbench_.panes().view().page == Page::queue;
    if (paths.size() == 1 && (!queues || isJobFile(paths[0]) || isWorkspaceFile(paths[0])))
        commands_->open(paths[0]);
    else if (queues)
        workbench_.queue().add(paths);
    else
        commands_->openSeveral(paths);
    event->acceptProposedAction();
}

}  // namespace tomodesk::gui
