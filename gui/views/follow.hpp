#pragma once

#include <QWidget>
#include <functional>

#include "gui/model/workbench.hpp"

namespace tomodesk::gui {

/// Calls `refresh` when the workbench changes while `widget` is visible, and when `widget` appears.
void follow(Workbench& workbench, QWidget* widget, const std::function<void()>& refresh);

}  // namespace tomodesk::gui
