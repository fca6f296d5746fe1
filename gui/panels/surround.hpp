// The parts of the window around the panels and the views.
#pragma once

#include "gui/views/widgets.hpp"

namespace tomodesk::gui {

class Commands;

/// In place of the views at the start: where to drop a scan, the recent ones, and a job left by a crash.
QWidget* makeWelcome(Workbench& workbench, Commands& commands);
/// The scans of the queue, in place of the views.
QWidget* makeQueueList(Workbench& workbench);
/// The scans, their volumes and what was made from those.
QWidget* makeDataTree(Workbench& workbench, Commands& commands);
QWidget* makeViewBar(Workbench& workbench, Commands& commands);
/// Empty unless the scan is a time series.
QWidget* makeTimeSlider(Workbench& workbench);
/// The last error, until it is dismissed.
QWidget* makeAlert(Workbench& workbench);
/// The histogram with the window's handles.
QWidget* makeContrastBox(Workbench& workbench);
QWidget* makeMessageList(Workbench& workbench);
/// The stage, progress and time left of long work, and its Stop button.
QWidget* makeActivityBar(Workbench& workbench);

/// `page` is such as "guide/application.md".
void showManual(QWidget* parent, const QString& page);

}  // namespace tomodesk::gui
