#pragma once

#include "gui/views/widgets.hpp"

namespace tomodesk::gui {

/// A view under a bar with its pane's title, a slider through its slices, and a button that maximizes it.
class PaneFrame : public QWidget {
public:
    PaneFrame(Workbench& workbench, QWidget* view, QWidget* parent);

    void setPane(Pane pane);
    /// Covers the view, unless it is empty.
    void setNotice(const QString& text);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    void refresh();

    Workbench& workbench_;
    Pane pane_ = Pane::xy;
    QLabel *title_, *place_, *notice_;
    QSlider* slider_;
    QToolButton* maximise_;
    QWidget* view_;
};

/// The name of a plane or of what else a pane shows.
QString paneName(Pane pane);

}  // namespace tomodesk::gui
