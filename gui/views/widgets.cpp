#include "gui/views/widgets.hpp"

namespace tomodesk::gui {
namespace {

class Follower : public QObject {
public:
    Follower(QWidget* widget, std::function<void()> refresh) : QObject(widget), refresh_(std::move(refresh)) {
        widget->installEventFilter(this);
    }

    bool eventFilter(QObject* /*watched*/, QEvent* event) override {
        if (event->type() == QEvent::Show) refresh_();
        return false;
    }

private:
    std::function<void()> refresh_;
};

}  // namespace

void follow(Workbench& workbench, QWidget* widget, const std::function<void()>& refresh) {
    QObject::connect(&workbench, &Workbench::changed, new Follower(widget, refresh), [widget, refresh] {
        if (widget->isVisible()) refresh();
    });
}

QLabel* plainLabel(const QString& text, QPalette::ColorRole role) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    label->setForegroundRole(role);
    return label;
}

QLabel* paragraph(const QString& text, QPalette::ColorRole role) {
    QLabel* label = plainLabel(text, role);
    label->setWordWrap(true);
    label->setMinimumWidth(1);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    return label;
}

QString plainTip(const QString& text) {
    return Qt::convertFromPlainText(text, Qt::WhiteSpaceNormal);
}

}  // namespace tomodesk::gui
