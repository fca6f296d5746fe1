#pragma once

#include <QMainWindow>
#include <memory>

#include "gui/model/workbench.hpp"

class QSplitter;

namespace tomodesk::gui {

class Commands;
class ViewArea;

/// Call before the application exists.
void prepareApplication();

/// Steps on the left, views in the middle, histogram, plot and messages below.
class MainWindow : public QMainWindow {
public:
    /// The workbench must outlive it.
    explicit MainWindow(Workbench& workbench);
    ~MainWindow() override;

    ViewArea& views() const { return *views_; }
    Commands& commands() const { return *commands_; }

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    QWidget* makeSteps();
    QWidget* makeMiddle();
    QSplitter* makeSplitter(Qt::Orientation orientation, const QString& name, const QList<QWidget*>& parts);
    void addMenus();
    void addThemeMenu(QMenu& menu);
    void resetLayout();

    Workbench& workbench_;
    ViewArea* views_;
    std::unique_ptr<Commands> commands_;
    QList<QAction*> steps_;
    QSplitter *columns_ = nullptr, *left_ = nullptr, *rows_ = nullptr, *below_ = nullptr;
    bool mayClose_ = false;
};

}  // namespace tomodesk::gui
