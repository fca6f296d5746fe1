#include "gui/views/plain_text.hpp"

#include <QTextDocument>

namespace tomodesk::gui {

QLabel* plainLabel(const QString& text, QPalette::ColorRole role) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    label->setForegroundRole(role);
    return label;
}

QString plainTip(const QString& text) {
    return Qt::convertFromPlainText(text, Qt::WhiteSpaceNormal);
}

}  // namespace tomodesk::gui
