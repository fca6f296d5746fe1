#pragma once

#include "gui/views/widgets.hpp"

namespace tomodesk::gui {

class Commands;

/// The controls of one step: a title, a column that scrolls, and a footer that stays in sight.
/// Each control is given how to read its value and how to change it, and holds no state.
class Panel : public QWidget {
public:
    template <class T>
    using Read = std::function<T()>;
    template <class T>
    using Change = std::function<void(T)>;

    Panel(Workbench& workbench, const QString& title, const QString& purpose);

    /// What is added from now on goes into the footer.
    void beginFooter();
    template <class Widget>
    Widget* add(Widget* widget) {
        column_->addWidget(widget);
        return widget;
    }
    /// It takes the room that is left.
    void addGrowing(QWidget* widget);
    /// Side by side, after a label unless that is empty.
    QWidget* addRow(const QString& label, const QList<QWidget*>& widgets);
    QWidget* addHeading(const QString& text);
    QLabel* addHint(const QString& text);
    /// Hidden while it is empty.
    QLabel* addText(const Read<QString>& text, QPalette::ColorRole role = QPalette::WindowText);
    void addForm(Step step);

    QPushButton* button(QAction* action, bool primary = false);
    QPushButton* button(const QString& text, const std::function<void()>& clicked, const Read<bool>& enabled = {});
    /// It stays down while the tool is in use.
    QPushButton* toolButton(const QString& text, QAction* tool);
    QCheckBox* checkBox(const QString& text, const Read<bool>& read, const Change<bool>& change);
    QComboBox* comboBox(const QStringList& items, const Read<int>& read, const Change<int>& change);
    QSlider* slider(int least, int most, const Read<int>& read, const Change<int>& change);

    /// For one of the view settings that is a bool, a number or an enumeration.
    template <class T>
    Read<int> reads(T ViewSettings::* member) {
        return [this, member] { return static_cast<int>(workbench_.panes().view().*member); };
    }
    template <class T>
    Change<int> changes(T ViewSettings::* member) {
        return [this, member](int value) { workbench_.panes().setView(member, static_cast<T>(value)); };
    }

    template <class T>
    QWidget* addChoice(const QString& label, const QStringList& items, T ViewSettings::* member) {
        return addRow(label, {comboBox(items, reads(member), changes(member))});
    }

    void onRefresh(const std::function<void()>& refresh);
    void showWhen(QWidget* widget, const Read<bool>& visible);

private:
    Workbench& workbench_;
    QBoxLayout *column_, *footer_;
};

/// A list of the results, after the live reconstruction, that chooses one of the view settings' ids.
QComboBox* makeResultChooser(Workbench& workbench, int ViewSettings::* id);

/// The list of scanner presets, and if they are `editable` the buttons that save and delete one.
void addPresetChooser(Panel& panel, Workbench& workbench, bool editable);

/// The findings on the scan, each with the way to what it speaks of.
QWidget* makeHealthReport(Workbench& workbench);
/// Those of its findings that are about the axis and the angles, and are not mended.
QWidget* makeAxisFindings(Workbench& workbench);

Panel* makeStartPanel(Workbench& workbench, Commands& commands);
Panel* makeScanPanel(Workbench& workbench, Commands& commands);
Panel* makeGeometryPanel(Workbench& workbench, Commands& commands);
Panel* makeAlignPanel(Workbench& workbench, Commands& commands);
Panel* makeCorrectPanel(Workbench& workbench, Commands& commands);
Panel* makeReconstructPanel(Workbench& workbench, Commands& commands);
Panel* makeInspectPanel(Workbench& workbench, Commands& commands);
Panel* makeShapePanel(Workbench& workbench, Commands& commands);
Panel* makeSegmentPanel(Workbench& workbench, Commands& commands);
Panel* makeAnalyzePanel(Workbench& workbench, Commands& commands);
Panel* makeMeasurePanel(Workbench& workbench, Commands& commands);
Panel* makeExportPanel(Workbench& workbench, Commands& commands);
Panel* makeQueuePanel(Workbench& workbench, Commands& commands);

}  // namespace tomodesk::gui
