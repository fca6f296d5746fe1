#pragma once

#include <QColor>
#include <QIcon>
#include <QPalette>
#include <QWidget>

#include "gui/model/display/view_settings.hpp"

class QAbstractScrollArea;

namespace tomodesk::gui {

enum class Theme { system, light, dark };

void applyTheme(Theme theme);

/// For symbols, on both palettes.
constexpr QColor errorColour(0xe0, 0x4a, 0x42), warningColour(0xd0, 0x8a, 0x10);
/// For text, which needs more contrast than one color has on both. Nothing else uses these roles.
constexpr QPalette::ColorRole errorRole = QPalette::BrightText, warningRole = QPalette::LinkVisited;
/// For marks over images.
constexpr QColor axisColour(0xff, 0xc8, 0x57), gridColour(0x5c, 0xc8, 0xff), measureColour(0xff, 0xf0, 0x80),
    captionColour(0xdc, 0xe0, 0xe8), materialColour(0xff, 0x8a, 0x3c);
/// Of a plane's title and of its trace in the other planes.
QColor planeColour(Pane pane);

QFont scaledFont(QFont font, double scale, bool bold = false);
/// Makes it stand out as what to click next.
void makePrimary(QWidget& button);
/// The style's own mark of a checked button is lost on a dark palette.
void tintWhenChecked(QWidget& button);
void makeScrollBarSlim(QAbstractScrollArea& area);

/// One of resources/icons/symbols.svg, in `colour` or else in the palette's text color.
QIcon symbol(const QString& name, QColor colour = {});

}  // namespace tomodesk::gui
