#include "gui/panels/value_edit.hpp"

#include <QtWidgets>

#include "gui/views/plain_text.hpp"
#include "gui/views/symbols.hpp"

namespace tomodesk::gui {

ValueEdit::ValueEdit(const QString& unit) {
    setMinimumWidth(40);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(0, 0, 2, 0);
    layout->setSpacing(0);
    layout->addStretch(1);
    if (unit.isEmpty()) return;
    QLabel* label = plainLabel(unit == "degrees" ? "°" : unit == "pixels" ? "px" : unit, QPalette::PlaceholderText);
    append(label, label->sizeHint().width() + 3);
}

QAbstractButton* ValueEdit::addButton(const QString& icon, const QString& name) {
    auto* button = new QToolButton;
    button->setAutoRaise(true);
    button->setFocusPolicy(Qt::NoFocus);
    button->setCursor(Qt::ArrowCursor);
    button->setIcon(symbol(icon, QColor(0x80, 0x88, 0x94)));
    button->setIconSize({12, 12});
    button->setText(name);
    button->setToolTip(plainTip(name));
    button->setFixedHeight(fontMetrics().height() + 4);
    append(button, button->height());
    return button;
}

void ValueEdit::append(QWidget* widget, int width) {
    widget->setFixedWidth(width);
    layout()->addWidget(widget);
    setTextMargins(0, 0, textMargins().right() + width, 0);
}

bool ValueEdit::event(QEvent* event) {
    if (event->type() == QEvent::ShortcutOverride && !isModified()) {
        const auto* key = static_cast<QKeyEvent*>(event);
        if (key->matches(QKeySequence::Undo) || key->matches(QKeySequence::Redo)) return false;
    }
    return QLineEdit::event(event);
}

}  // namespace tomodesk::gui
