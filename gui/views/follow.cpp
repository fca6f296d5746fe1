#include "gui/views/follow.hpp"

#include <QEvent>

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

}  // namespace tomodesk::gui
