#include "gui/model/messages.hpp"

namespace tomodesk::gui {

void Messages::add(const Message& message) {
    constexpr qsizetype kept = 200;
    all_.append(message);
    if (all_.size() > kept) all_.removeFirst();
    Q_EMIT changed();
}

void Messages::warn(const QString& text) {
    const Message warning{Message::Level::warning, text};
    if (!all_.isEmpty() && all_.last() == warning) return;
    all_.removeOne(warning);
    add(warning);
}

void Messages::fail(const QString& text) {
    alert_ = text;
    add({Message::Level::error, text});
}

void Messages::dismissAlert() {
    alert_.clear();
    Q_EMIT changed();
}

std::function<void(const QString&)> Messages::failure(const QString& what) {
    return [this, what](const QString& reason) { fail(what + ": " + reason); };
}

}  // namespace tomodesk::gui
