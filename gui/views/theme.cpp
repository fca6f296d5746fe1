#include "gui/views/theme.hpp"

#include <QtWidgets>

namespace tomodesk::gui {
namespace {

QPalette paletteOf(bool dark) {
    const auto pick = [dark](QRgb onLight, QRgb onDark) { return QColor(dark ? onDark : onLight); };
    const QColor text = pick(0x1c2128, 0xe2e5ea), faint = pick(0x626b78, 0x9aa3b0), accent = pick(0x1f6fd0, 0x3580d8);
    QPalette palette(pick(0xf8f9fb, 0x2b3038), pick(0xeff1f4, 0x292d34));
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, text);
        palette.setColor(QPalette::Disabled, role, pick(0x9aa1ac, 0x7d8592));
    }
    palette.setColor(QPalette::Base, pick(0xffffff, 0x1d2026));
    palette.setColor(QPalette::AlternateBase, pick(0xe2e5ea, 0x21242a));
    palette.setColor(QPalette::ToolTipBase, palette.color(QPalette::Base));
    palette.setColor(QPalette::Mid, pick(0xc9ced6, 0x464c57));
    palette.setColor(QPalette::PlaceholderText, faint);
    palette.setColor(QPalette::Highlight, accent);
    palette.setColor(QPalette::Accent, accent);
    palette.setColor(QPalette::Link, pick(0x1a62bc, 0x6cb0ff));
    palette.setColor(QPalette::HighlightedText, Qt::white);
    palette.setColor(errorRole, pick(0xc0261e, 0xff8078));
    palette.setColor(warningRole, pick(0x965800, 0xf0b040));
    return palette;
}

}  // namespace

void applyTheme(Theme theme) {
    const bool systemIsDark = QGuiApplication::styleHints()->colorScheme() == Qt::ColorScheme::Dark;
    const QPalette palette = paletteOf(theme == Theme::dark || (theme == Theme::system && systemIsDark));
    if (QApplication::style()->name() != "fusion") QApplication::setStyle("fusion");
    QApplication::setPalette(palette);
    QToolTip::setPalette(palette);
}

QColor planeColour(Pane pane) {
    constexpr QColor colours[]{{0xf0, 0x6a, 0x62}, {0x58, 0xc4, 0x78}, {0x58, 0xa0, 0xf8}, {0xc8, 0x88, 0xf0}};
    return pane <= Pane::oblique ? colours[static_cast<int>(pane)] : QColor(0x88, 0x90, 0x9c);
}

QFont scaledFont(QFont font, double scale, bool bold) {
    font.setPointSizeF(font.pointSizeF() * scale);
    font.setBold(bold);
    return font;
}

void makePrimary(QWidget& button) {
    button.setStyleSheet(
        "QPushButton { background: #2474d4; color: white; font-weight: bold; border-radius: 4px; padding: 6px 10px }"
        "QPushButton:hover, QPushButton:focus { background: #1a5fb4 }"
        "QPushButton:disabled { background: rgba(128, 136, 148, 25%); color: #8a919c }");
}

void tintWhenChecked(QWidget& button) {
    button.setStyleSheet(
        "QAbstractButton:checked { background: rgba(53, 128, 216, 32%); padding: 2px;"
        " border: 1px solid #3580d8; border-radius: 3px }");
}

void makeScrollBarSlim(QAbstractScrollArea& area) {
    area.verticalScrollBar()->setStyleSheet(
        "QScrollBar { width: 11px; background: transparent }"
        "QScrollBar::handle { margin: 2px; min-height: 24px; border-radius: 3px; background: rgba(128, 136, 148, 60%) }"
        "QScrollBar::handle:hover { background: rgb(128, 136, 148) }"
        "QScrollBar::add-line, QScrollBar::sub-line { height: 0 }"
        "QScrollBar::add-page, QScrollBar::sub-page { background: none }");
}

}  // namespace tomodesk::gui
