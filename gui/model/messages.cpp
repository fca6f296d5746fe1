#include "gui/model/messages.hpp"

#include <algorithm>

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
    all_.removeIf([&](const Message& each) { return each.text == text; });
    add(warning);
}

void Messages::addCaveat(const QString& text) {
    if (std::ranges::count(all_, text, &Message::text) == 0) add({Message::Level::caveat, text});
}

void Messages::dropCaveats() {
    if (all_.removeIf([](const Message& each) { return each.level == Message::Level::caveat; }) > 0) Q_EMIT changed();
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
