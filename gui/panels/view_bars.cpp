// The controls that belong to the views: the bar above them and the histogram below.

#include "gui/panels/commands.hpp"
#include "gui/panels/option_field.hpp"
#include "gui/panels/panel.hpp"
#include "gui/panels/surround.hpp"
#include "gui/views/handles.hpp"

namespace tomodesk::gui {
namespace {

/// That of the slices if any is on screen; else that of the main image.
Scale scaleInView(const ViewSettings& view) {
    const QList<Pane> panes = view.panes();
    const bool slices = std::ranges::any_of(panes, [](Pane pane) { return scaleOf(pane) == Scale::slices; });
    return slices || panes.isEmpty() || panes.first() >= Pane::scanner ? Scale::slices : scaleOf(panes.first());
}

/// Names its tools where there is room.
class ViewBar : public QToolBar {
protected:
    void resizeEvent(QResizeEvent* event) override {
        const bool roomy = width() > 125 * fontMetrics().horizontalAdvance('x');
        setToolButtonStyle(roomy ? Qt::ToolButtonTextBesideIcon : Qt::ToolButtonIconOnly);
        QToolBar::resizeEvent(event);
    }
};

QIcon swatchOf(const ColourMap& map) {
    QImage ramp(32, 16, QImage::Format_RGB32);
    for (int x = 0; x < ramp.width(); ++x)
        for (int y = 0; y < ramp.height(); ++y) ramp.setPixelColor(x, y, map.at(x / (ramp.width() - 1.0)));
    return QPixmap::fromImage(ramp);
}

}  // namespace

QWidget* makeViewBar(Workbench& workbench, Commands& commands) {
    auto* bar = new ViewBar;
    bar->setIconSize({18, 18});
    for (QAction* action : {commands.undo, commands.redo}) {
        // Their texts change with every edit, so they stay symbols.
        action->setPriority(QAction::LowPriority);
        bar->addAction(action);
    }
    bar->addSeparator();
    // The tools of a single step are in its panel.
    QList<QAction*> tools = commands.tools;
    for (const Tool tool : {Tool::turn, Tool::circle, Tool::angle}) tools.removeAt(static_cast<int>(tool));
    bar->addActions(tools);
    bar->addSeparator();
    bar->addActions({commands.fit, commands.guides});
    for (QAction* action : tools + QList{commands.guides}) tintWhenChecked(*bar->widgetForAction(action));
    bar->addSeparator();

    QComboBox* colours = makeComboBox();
    colours->setAccessibleName("Color map");
    colours->setToolTip("Color map");
    colours->setIconSize({24, 12});
    colours->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    colours->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
    for (const ColourMap& map : colourMaps()) colours->addItem(swatchOf(map), map.name);
    QObject::connect(colours, &QComboBox::activated, bar,
                     [&workbench](int map) { workbench.panes().setView(&ViewSettings::colourMap, map); });
    bar->addWidget(colours);

    follow(workbench, bar, [&workbench, colours] { colours->setCurrentIndex(workbench.panes().view().colourMap); });
    return bar;
}

QWidget* makeContrastBox(Workbench& workbench) {
    auto* box = new QWidget;
    auto* editor = new IntervalEditor;
    editor->setAccessibleName("Histogram");
    const auto setWindow = [&workbench](Interval window) {
        workbench.panes().editView([&](ViewSettings& view) { view.windows[scaleInView(view)] = window; });
    };
    editor->edited = setWindow;
    auto* automatic = new QToolButton;
    automatic->setText("Auto");
    automatic->setToolTip("Let the display range follow the images");
    QObject::connect(automatic, &QToolButton::clicked, box,
                     [&workbench] { workbench.panes().editView([](ViewSettings& view) { view.windows.clear(); }); });

    auto* layout = new QGridLayout(box);
    layout->setContentsMargins(4, 4, 2, 3);
    layout->setSpacing(3);
    QLabel* title = plainLabel();
    title->setIndent(2);
    layout->addWidget(title, 0, 0, 1, 3);
    layout->addWidget(editor, 1, 0, 1, 3);
    layout->addWidget(automatic, 2, 1);
    layout->setRowStretch(1, 1);
    for (const auto end : {&Interval::low, &Interval::high}) {
        auto* edit = new QLineEdit;
        edit->setAccessibleName(end == &Interval::low ? "Value shown as black" : "Value shown as white");
        edit->setToolTip(edit->accessibleName());
        edit->setMinimumWidth(60);
        layout->addWidget(edit, 2, end == &Interval::low ? 0 : 2);
        const auto show = [&workbench, edit, end] {
            if (!edit->isModified())
                edit->setText(numberText(workbench.panes().window(scaleInView(workbench.panes().view())).*end));
        };
        QObject::connect(edit, &QLineEdit::editingFinished, box, [&workbench, edit, end, setWindow, show] {
            Interval window = workbench.panes().window(scaleInView(workbench.panes().view()));
            bool isNumber = false;
            window.*end = edit->text().replace(',', '.').toFloat(&isNumber);
            if (edit->isModified() && isNumber && std::isfinite(window.width()) && window.width() > 0)
                setWindow(window);
            edit->setModified(false);
            show();
        });
        follow(workbench, box, show);
    }
    follow(workbench, box, [&workbench, editor, automatic, title] {
        const Scale scale = scaleInView(workbench.panes().view());
        title->setText(scale == Scale::slices        ? "Contrast of the slices"
                       : scale == Scale::differences ? "Contrast of the difference"
                                                     : "Contrast of the projections");
        editor->present(
            workbench.panes().histogram(scale), workbench.panes().window(scale),
            scale == Scale::differences ? signedColourMap() : colourMaps()[workbench.panes().view().colourMap]);
        automatic->setEnabled(!workbench.panes().view().windows.empty());
    });
    return box;
}

}  // namespace tomodesk::gui
