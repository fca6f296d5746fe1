// Qt would take a file name with tags in it for rich text.
#pragma once

#include <QLabel>

namespace tomodesk::gui {

QLabel* plainLabel(const QString& text = {}, QPalette::ColorRole role = QPalette::WindowText);
/// For a tooltip, which has no plain mode; it also wraps.
QString plainTip(const QString& text);

}  // namespace tomodesk::gui
