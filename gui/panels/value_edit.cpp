#include "gui/panels/value_edit.hpp"

namespace tomodesk::gui {
namespace {

/// What its values hold besides digits, a point and a minus; two at most.
QString marksOf(const Option& option) {
    if (option.type == OptionType::byteCount) return "MG";
    return option.type == OptionType::indexList || option.parts.size() > 1 ? QString(option.separator) : QString();
}

QString formOf(const Option& option) {
    if (option.type == OptionType::indexList) return "Such as 0,17,100-120";
    QStringList parts;
    for (const std::string_view part : option.parts) parts << qt(part).toLower();
    const QString form = parts.join(QString(" %1 ").arg(option.separator == 'x' ? u'×' : QChar(option.separator)));
    return option.onePartForAll ? "One number, or " + form : form;
}

bool hasUseFor(const Option& option, QChar key) {
    const bool list = option.type == OptionType::indexList;
    if (key == '-') return list || (option.limits.least < 0 && option.type != OptionType::byteCount);
    return key != '.' || option.type == OptionType::byteCount || !(list || option.limits.whole);
}

void addKeys(QGridLayout& grid, const Option& option, QLineEdit* display) {
    const auto add = [&](const QString& text, int row, int column, int rows, const std::function<void()>& clicked) {
        auto* key = new QPushButton(text);
        key->setFocusPolicy(Qt::NoFocus);
        const int line = key->fontMetrics().height();
        key->setFixedWidth(7 * line / 2);
        key->setMinimumHeight(2 * line + 2);
        key->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Preferred);
        QObject::connect(key, &QPushButton::clicked, display, clicked);
        grid.addWidget(key, row, column, rows, 1);
        return key;
    };
    const auto addSymbol = [&](QChar key, int row, int column) {
        const QChar shown = key == 'x' ? u'×' : key == '-' ? u'−' : key;
        QPushButton* button = add(shown, row, column, 1, [display, key] { display->insert(key); });
        button->setObjectName(key);
        button->setFont(scaledFont(button->font(), 1.2));
        button->setEnabled(hasUseFor(option, key));
    };
    const QString figures = "789456123-0.", marks = marksOf(option);
    for (int at = 0; at < figures.size(); ++at) addSymbol(figures[at], at / 3, at % 3);
    QPushButton* erase = add({}, 0, 3, 1, [display] {
        display->deselect();
        display->backspace();
    });
    erase->setIcon(symbol("erase"));
    erase->setIconSize({18, 18});
    erase->setAccessibleName("Erase");
    erase->setToolTip("Erase the last figure");
    int row = 1;
    for (const QChar mark : marks) addSymbol(mark, row++, 3);
    makePrimary(*add("Set", row, 3, 4 - row, [display] { Q_EMIT display->returnPressed(); }));
}

/// Below the anchor's right end, or above it where the screen ends.
QPoint placeFor(QSize size, const QWidget& anchor) {
    const QRect beside(anchor.mapToGlobal(QPoint()), anchor.size()), screen = anchor.screen()->availableGeometry();
    const bool fitsBelow = beside.bottom() + size.height() + 2 <= screen.bottom();
    return {std::max(screen.left(), std::min(beside.right(), screen.right()) - size.width() + 1),
            fitsBelow ? beside.bottom() + 3 : beside.top() - size.height() - 2};
}

}  // namespace

bool takesFigures(const Option& option) {
    using enum OptionType;
    return option.type != choice && option.type != file && option.type != folder && option.type != device;
}

void showKeypad(QWidget& anchor, const Option& option, const QString& text,
                const std::function<void(const QString&)>& entered) {
    auto* pad = new QFrame(anchor.window(), Qt::Popup);
    pad->setAttribute(Qt::WA_DeleteOnClose);
    pad->setAttribute(Qt::WA_NoMouseReplay);
    pad->setFrameShape(QFrame::Box);
    pad->setForegroundRole(QPalette::PlaceholderText);
    QLabel* title = plainLabel(qt(option.label) + (option.unit.empty() ? "" : " (" + qt(option.unit) + ")"));
    title->setFont(scaledFont(pad->font(), 1, true));
    auto* display = new QLineEdit(text);
    display->setAccessibleName(qt(option.label));
    display->setFont(scaledFont(pad->font(), 1.3));
    display->setAlignment(Qt::AlignRight);
    display->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    display->selectAll();
    QObject::connect(display, &QLineEdit::returnPressed, &anchor, [pad, display, entered] {
        pad->close();
        // Or a default that was only looked at would count as the user's word.
        if (display->isModified()) entered(display->text());
    });

    auto* layout = new QVBoxLayout(pad);
    layout->setContentsMargins(8, 8, 8, 8);
    layout->addWidget(title);
    if (const QString form = formOf(option); !form.isEmpty())
        layout->addWidget(plainLabel(form, QPalette::PlaceholderText));
    layout->addWidget(display);
    auto* grid = new QGridLayout;
    grid->setSpacing(4);
    layout->addLayout(grid);
    addKeys(*grid, option, display);

    pad->adjustSize();
    pad->move(placeFor(pad->size(), anchor));
    pad->show();
    display->setFocus(Qt::PopupFocusReason);
}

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
