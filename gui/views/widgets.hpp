// What all widgets are made with.
#pragma once

#include <QtWidgets>

#include "gui/model/text.hpp"
#include "gui/model/workbench.hpp"
#include "gui/views/theme.hpp"

namespace tomodesk::gui {

/// Calls `refresh` when the workbench changes while `widget` is visible, and when `widget` appears.
void follow(Workbench& workbench, QWidget* widget, const std::function<void()>& refresh);

/// Qt would take a file name with tags in it for rich text.
QLabel* plainLabel(const QString& text = {}, QPalette::ColorRole role = QPalette::WindowText);
/// One that wraps to any width, and whose text can be copied.
QLabel* paragraph(const QString& text = {}, QPalette::ColorRole role = QPalette::WindowText);
/// For a tooltip, which has no plain mode; it also wraps.
QString plainTip(const QString& text);

/// Gives `widget` a layout with no margins.
template <class Layout>
Layout* tightLayout(QWidget* widget) {
    auto* layout = new Layout(widget);
    layout->setContentsMargins({});
    return layout;
}

}  // namespace tomodesk::gui
