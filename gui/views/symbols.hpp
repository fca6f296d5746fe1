#pragma once

#include <QColor>
#include <QIcon>

namespace tomodesk::gui {

/// One of resources/icons/symbols.svg, in `colour` or else in the palette's text color.
QIcon symbol(const QString& name, QColor colour = {});

}  // namespace tomodesk::gui
